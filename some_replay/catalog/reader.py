"""Questions that the catalog answers. It knows nothing of access: only reading/ may show these."""

from pathlib import Path

from some_replay.catalog.accounts import AccountQueries
from some_replay.catalog.captures import CaptureQueries
from some_replay.catalog.database import Queries, connect
from some_replay.catalog.debts import Debts
from some_replay.catalog.pages import PageQueries
from some_replay.catalog.posts import PostQueries
from some_replay.catalog.relations import RelationQueries


class Catalog(Queries):
    def __init__(self, path: Path) -> None:
        db = connect(path)
        super().__init__(db)
        self.posts = PostQueries(db)
        self.relations = RelationQueries(db)
        self.accounts = AccountQueries(db)
        self.pages = PageQueries(db)
        self.debts = Debts(db)
        self.captures = CaptureQueries(db)

    def version(self) -> int:
        """Changes whenever the catalog does."""
        return int(self._value("PRAGMA data_version"))
