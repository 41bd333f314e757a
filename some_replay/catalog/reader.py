"""Questions that the catalog answers. It knows nothing of access: only reading/ may show these."""

from pathlib import Path

from some_replay.catalog.accounts import AccountQueries
from some_replay.catalog.captures import CaptureQueries
from some_replay.catalog.database import Queries, connect
from some_replay.catalog.debts import Debts
from some_replay.catalog.hiding import HidingQueries
from some_replay.catalog.locating import Locator
from some_replay.catalog.marks import MarkQueries
from some_replay.catalog.observations import ObservationQueries
from some_replay.catalog.pages import PageQueries
from some_replay.catalog.posts import PostQueries
from some_replay.catalog.relations import RelationQueries
from some_replay.catalog.streams import StreamQueries
from some_replay.catalog.ties import TieQueries


class Catalog(Queries):
    def __init__(self, path: Path) -> None:
        self.path, db = path, connect(path)
        super().__init__(db)
        self._value("SELECT 1 FROM files")  # fails now if the file is not a catalog
        self.version, self.hold, self.release = db.version, db.hold, db.release
        self.notes = db.notes
        self.posts = PostQueries(db)
        self.relations = RelationQueries(db)
        self.accounts = AccountQueries(db)
        self.pages = PageQueries(db)
        self.debts = Debts(db)
        self.marks = MarkQueries(db)
        self.hiding = HidingQueries(db)
        self.ties = TieQueries(db)
        self.streams = StreamQueries(db)
        self.observations = ObservationQueries(db)
        self.locator = Locator(db)
        self.captures = CaptureQueries(db)

    def files(self) -> dict[str, int]:
        """Those that are indexed, and the size that each had then."""
        return dict(self._all("SELECT name, cast(signature AS INTEGER) FROM files"))
