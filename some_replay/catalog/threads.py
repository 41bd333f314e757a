"""Posts that belong together: timelines, threads, reposts and edits."""

from typing import Literal, NamedTuple, get_args

from some_replay.catalog.database import Queries
from some_replay.model import Tab

Position = tuple[int, int]  # a post's time and key, which is the order of every list here
Reference = Literal["reply_to", "repost_of", "quote_of"]
REFERENCES: tuple[Reference, ...] = get_args(Reference)

FIRST: Position = (0, 0)
LAST: Position = (2**63 - 1, 2**63 - 1)

_ON_TAB: dict[Tab, str] = {
    "posts": "NOT answers_another",
    "replies": "(answers_another OR reply_to IS NOT NULL)",
    "media": "has_media",
}


_COUNTS = "SELECT " + ", ".join(
    f"(SELECT count(*) FROM posts WHERE {column} = ?1 {condition})"
    for column, condition in (
        *((reference, "AND key != ?1") for reference in REFERENCES),
        ("conversation", ""),
        ("first_version", ""),
    )
)
_COUNTS += ", (SELECT 1 FROM sightings WHERE post = ?1 LIMIT 1 OFFSET 1) NOT NULL"


class Referrers(NamedTuple):
    """How many posts refer to one, in each way."""

    reply_to: int
    repost_of: int
    quote_of: int
    conversation: int
    first_version: int
    is_seen_again: bool  # so that its counts may have changed


class ThreadQueries(Queries):
    def timeline(self, account: int, tab: Tab, before: Position, limit: int) -> list[Position]:
        """Returns the positions of an account's posts on one tab, newest first."""
        sql = f"""SELECT created_at, key FROM posts
            WHERE author = ? AND (created_at, key) < (?, ?) AND {_ON_TAB[tab]}
            ORDER BY created_at DESC, key DESC LIMIT ?"""
        return self._all(sql, (account, *before, limit))

    def posted_at(self, account: int, moment: int) -> list[int]:
        sql = "SELECT key FROM posts WHERE author = ? AND created_at = ?"
        return self._column(sql, (account, moment))

    def posted_after(self, account: int, moment: int) -> bool:
        sql = "SELECT 1 FROM posts WHERE author = ? AND created_at > ? LIMIT 1"
        return bool(self._value(sql, account, moment))

    def referring(
        self, reference: Reference, key: int, after: Position, limit: int
    ) -> list[Position]:
        """Returns the positions of a post's replies, reposts or quotes, oldest first."""
        sql = f"""SELECT created_at, key FROM posts WHERE {reference} = ? AND key != {reference}
            AND (created_at, key) > (?, ?) ORDER BY created_at, key LIMIT ?"""
        return self._all(sql, (key, *after, limit))

    def counts(self, key: int) -> Referrers:
        return Referrers(*self._all(_COUNTS, (key,))[0])

    def continuation(self, key: int, author: int) -> int | None:
        """Returns the key of the author's own first reply to a post."""
        sql = """SELECT key FROM posts INDEXED BY replies WHERE reply_to = ? AND author = ?
            ORDER BY created_at, key LIMIT 1"""
        return self._value(sql, key, author)  # type: ignore[no-any-return]

    def orphans(self, first: int, limit: int) -> list[int]:
        """Returns the replies with missing parents in the conversation that a post began."""
        sql = """SELECT key FROM posts AS reply WHERE conversation = ?
            AND NOT EXISTS (SELECT 1 FROM posts WHERE key = reply.reply_to)
            ORDER BY created_at, key LIMIT ?"""
        return self._column(sql, (first, limit))

    def descendants(self, key: int) -> list[Position]:
        """Returns the position of every reply below a post, oldest first.

        UNION visits each reply once, so a cycle ends.
        """
        sql = """WITH RECURSIVE below (created_at, key) AS (
                SELECT created_at, key FROM posts WHERE reply_to = :key OR conversation = :key
                UNION SELECT posts.created_at, posts.key FROM below CROSS JOIN posts
                ON reply_to = below.key)
            SELECT created_at, key FROM below WHERE key != :key ORDER BY 1, 2"""
        return self._all(sql, {"key": key})

    def with_missing_references(self) -> list[int]:
        """Returns the posts whose parent, quote, original or thread's first post is not held."""
        missing = " OR ".join(
            f"({each} NOT NULL AND NOT EXISTS (SELECT 1 FROM posts WHERE key = post.{each}))"
            for each in (*REFERENCES, "conversation")
        )
        return self._column(f"SELECT key FROM posts AS post WHERE {missing}", ())

    def edits(self, first: int) -> list[int]:
        """Returns the posts that name this post as their first version."""
        return self._column("SELECT key FROM posts WHERE first_version = ?", (first,))
