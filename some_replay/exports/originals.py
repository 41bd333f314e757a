"""The payloads that an export takes from the WARCs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from some_replay.errors import UnavailableError
from some_replay.exports.export import Export
from some_replay.exports.scratch import scratch_database
from some_replay.model import AccountRef, Item, Location, PostRef
from some_replay.views.originals import SCHEMA, Originals
from some_replay.views.posts import PostView


class Source:
    """Gives an export's payloads, and notes those that must be left out."""

    def __init__(self, export: Export, originals: Originals) -> None:
        self._export, self._originals, self.refresh = export, originals, originals.refresh

    def of_post(self, view: PostView, location: Location) -> Item | None:
        return self.of(PostRef(view.post.network, view.post.id), view, location)

    def of(self, ref: PostRef | AccountRef, view: PostView, location: Location) -> Item | None:
        """Returns the payload of a post or of its author, or None if that is left out."""
        try:
            if location.filename in self._export.altered_files:
                self._export.check_record(location)
            return self._originals.of(ref, location, view.post.created_at)
        except UnavailableError as error:
            self._export.leave_out(f"A record of {view.url}", error)
            return None


@contextmanager
def source(export: Export, keys: Sequence[int]) -> Iterator[Source]:
    """Yields a source that is ready to be asked for the posts with these keys."""
    reader = export.reader
    with scratch_database(SCHEMA) as db:
        originals = Originals(reader.payloads, reader.inspector, db, keys, export.altered_files)
        yield Source(export, originals)
