"""What a takedown, or a setting, reaches."""

from collections.abc import Iterable, Iterator
from typing import Any

from some_replay.catalog.accounts import decode_account
from some_replay.catalog.database import Queries, json_list
from some_replay.catalog.marks import MarkQueries
from some_replay.catalog.posts import decode_post
from some_replay.model import Media, State

# A post that was seen without its author's standing is taken to be as the account was at worst.
_FROM_PROTECTED = """
SELECT key FROM posts WHERE author IN (SELECT account FROM profiles WHERE protected = 1) AND (
    SELECT coalesce(max(protected), -1) FROM sightings CROSS JOIN profiles ON profiles.key = profile
    WHERE post = posts.key) != 0"""

_MAY_BE_MARKED = """
SELECT key FROM marks WHERE state = :state AND is_post = 1
UNION SELECT key FROM aliases
WHERE alias IN (SELECT key FROM marks WHERE state = :state AND is_post = 1)
UNION SELECT key FROM posts
WHERE author IN (SELECT key FROM marks WHERE state = :state AND is_post = 0)"""


class HidingQueries(Queries):
    def _each(self, sql: str, values: Iterable[Any]) -> list[Any]:
        """The query's `asked` is a table of these values."""
        asked = "WITH asked AS (SELECT value FROM json_each(?))"
        return self._column(f"{asked} {sql}", (json_list(values),))

    def has_post(self, key: int) -> bool:
        return bool(self._value("SELECT 1 FROM posts WHERE key = ?", key))

    def holders(self, handles: Iterable[str]) -> list[int]:
        return self._each("SELECT account FROM profiles WHERE handle IN asked", handles)

    def handles(self, accounts: Iterable[int]) -> list[str]:
        return self._each("SELECT DISTINCT handle FROM profiles WHERE account IN asked", accounts)

    def by_authors(self, accounts: Iterable[int]) -> list[int]:
        return self._each("SELECT key FROM posts WHERE author IN asked", accounts)

    def repeating(self, handles: Iterable[str]) -> list[int]:
        """Posts whose own text repeats one by any of these."""
        return self._each("SELECT key FROM posts WHERE repeats IN asked", handles)

    def reposts(self, posts: Iterable[int]) -> list[int]:
        return self._each("SELECT key FROM posts WHERE repost_of IN asked", posts)

    def versions(self, posts: Iterable[int]) -> list[int]:
        """Every version of those that were edited."""
        sql = """, firsts AS (SELECT value FROM asked
                UNION SELECT first_version FROM posts WHERE key IN asked AND first_version NOT NULL)
            SELECT value FROM firsts UNION SELECT key FROM posts WHERE first_version IN firsts"""
        return self._each(sql, posts)

    def marked(self, state: State) -> list[int]:
        standings = MarkQueries(self._db).of_posts(self._column(_MAY_BE_MARKED, {"state": state}))
        return [key for key, standing in standings.items() if getattr(standing, state)]

    def protected(self) -> set[int]:
        return {*self._column(_FROM_PROTECTED), *self.marked("protected")}

    def protected_accounts(self) -> list[int]:
        """Those that have ever been."""
        sql = """SELECT account FROM profiles WHERE protected = 1
            UNION SELECT key FROM marks WHERE state = 'protected' AND is_post = 0"""
        return self._column(sql)

    def deleted_accounts(self) -> list[int]:
        sql = """SELECT account FROM account_marks WHERE state = 'deleted'
            AND NOT EXISTS (SELECT 1 FROM posts WHERE author = account AND created_at > at)"""
        return self._column(sql)

    def media(self, posts: Iterable[int]) -> Iterator[Media]:
        """A repost's media are its original's."""
        sql = "SELECT body FROM posts WHERE key IN asked AND (has_media OR key < 0)"
        for post in map(decode_post, self._each(sql, posts)):
            yield from (*post.media, *(Media("photo", url) for url in post.files))

    def pictures(self, accounts: Iterable[int]) -> Iterator[str]:
        for body in self._each("SELECT body FROM profiles WHERE account IN asked", accounts):
            profile = decode_account(body)
            yield from filter(None, (profile.avatar, profile.banner, *profile.stills))
