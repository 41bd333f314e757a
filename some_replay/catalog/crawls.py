"""The captures of networks' own pages, by what they are about and by the posts read from them."""

from some_replay.catalog.captures import CAPTURE_COLUMNS, Capture
from some_replay.catalog.database import Queries
from some_replay.catalog.keys import file_id
from some_replay.model import Location, Ref
from some_replay.util.hashing import hashed

_CRAWLS = f"""SELECT {CAPTURE_COLUMNS} FROM {{}}
CROSS JOIN captures USING (urlkey, captured_at, file, offset) CROSS JOIN files ON files.id = file"""


def subject_key(ref: Ref) -> int:
    """Returns a number that is the same for every URL of one post, profile or search."""
    return hashed(repr(ref).lower().encode())


class CrawlQueries(Queries):
    def exist(self) -> bool:
        return bool(self._kept("SELECT 1 FROM crawls LIMIT 1"))

    def about(self, ref: Ref) -> list[Capture]:
        sql = f"{_CRAWLS.format('crawls')} WHERE subject = ?"
        return [Capture(*row) for row in self._all(sql, (subject_key(ref),))]

    def has(self, ref: Ref, moment: int) -> bool:
        sql = "SELECT 1 FROM crawls WHERE subject = ? AND captured_at = ?"
        return bool(self._all(sql, (subject_key(ref), moment)))

    def at(self, location: Location) -> Capture | None:
        sql = f"{_CRAWLS.format('crawls')} WHERE crawls.file = ? AND crawls.offset = ?"
        rows = self._all(sql, (file_id(location.filename), location.offset))
        return Capture(*rows[0]) if rows else None

    def showing(self, post: int, limit: int) -> list[Capture]:
        """Returns the latest pages that a post was read from, oldest first."""
        source = "crawled_posts CROSS JOIN crawls USING (file, offset)"
        sql = f"{_CRAWLS.format(source)} WHERE post = ? ORDER BY captured_at DESC, url LIMIT ?"
        return [Capture(*row) for row in reversed(self._all(sql, (post, limit)))]

    def posts_on(self, location: Location) -> list[int]:
        sql = "SELECT post FROM crawled_posts WHERE file = ? AND offset = ? ORDER BY post"
        return self._column(sql, (file_id(location.filename), location.offset))
