"""Questions that the catalog answers. It knows nothing of access: only reading/ may show these."""

import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from some_replay.model import Account, AccountCounts, Counts, Location, Post

decode_post = msgspec.msgpack.Decoder(Post).decode
_decode_account = msgspec.msgpack.Decoder(Account).decode

_SIGHTING = """
SELECT direct, seen_at, estimated, likes, reposts, replies, quotes, votes, name, offset, length,
    url, (SELECT body FROM profiles WHERE key = profile)
FROM sightings JOIN files ON files.id = file WHERE post = ?"""
_LATEST_FIRST = """
ORDER BY counted DESC, seen_at DESC, likes DESC, reposts DESC, replies DESC, quotes DESC,
    file DESC, offset DESC"""

_ACCOUNT_SIGHTING = """
SELECT body, seen_at, estimated, followers, following, posts, likes, name, offset, length
FROM account_sightings AS s CROSS JOIN profiles ON key = profile CROSS JOIN files ON id = file
WHERE s.account = :account AND (:handle IS NULL OR handle = :handle)"""
_ACCOUNT_ORDER = ("seen_at", "posts", "likes", "followers", "following", "profile", "file")
_OLDEST_FIRST = " ORDER BY " + ", ".join(_ACCOUNT_ORDER)
_NEWEST_FIRST = " ORDER BY " + ", ".join(f"{column} DESC" for column in _ACCOUNT_ORDER)


class PostSeen(Struct):
    direct: bool
    seen_at: int
    estimated: bool
    counts: Counts
    location: Location
    url: str | None  # of the record, if it is the post's own
    author: Account | None

    def recency(self) -> tuple[bool, int, int, int]:
        likes, reposts = self.counts.likes, self.counts.reposts
        return likes is not None or reposts is not None, self.seen_at, likes or 0, reposts or 0


class AccountSeen(Struct):
    account: Account
    seen_at: int
    estimated: bool
    counts: AccountCounts
    location: Location


class Capture(Struct):
    """An ordinary web capture."""

    url: str
    captured_at: int
    status: int | None  # None for revisit and resource records
    mime: str | None
    location: Location


def connect(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, check_same_thread=False)


class Catalog:
    """Every answer is read in full: an open cursor would pin all readers to an old snapshot."""

    def __init__(self, path: Path) -> None:
        self.db = connect(path)

    def _all(self, sql: str, parameters: Any = ()) -> list[Any]:
        return self.db.execute(sql, parameters).fetchall()

    def _value(self, sql: str, *parameters: Any) -> Any:
        return next(iter(self._all(sql, parameters)), (None,))[0]

    def version(self) -> int:
        """Changes whenever the catalog does."""
        return int(self._value("PRAGMA data_version"))

    # Posts

    def post(self, key: int) -> Post | None:
        body = self._value("SELECT body FROM posts WHERE key = ?", key)
        return decode_post(body) if body else None

    def post_keys(self) -> Iterator[int]:
        last = -(2**63)
        sql = "SELECT key FROM posts WHERE key > ? ORDER BY key LIMIT 5000"
        while rows := self._all(sql, (last,)):
            yield from (key for (key,) in rows)
            last = rows[-1][0]

    def timeline(self, account: int, before: tuple[int, int], limit: int) -> list[tuple[int, int]]:
        """Time and key of the account's posts before that time and key, newest first."""
        sql = """SELECT created_at, key FROM posts WHERE author = ? AND (created_at, key) < (?, ?)
            ORDER BY created_at DESC, key DESC LIMIT ?"""
        return self._all(sql, (account, *before, limit))

    def latest_sightings(self, key: int) -> list[PostSeen]:
        """The latest direct sighting, then the latest embedded one, of those that exist."""
        sql = f"{_SIGHTING} AND direct = ? {_LATEST_FIRST} LIMIT 1"
        return [_post_seen(row) for direct in (1, 0) for row in self._all(sql, (key, direct))]

    def own_records(self, key: int) -> list[PostSeen]:
        sql = f"{_SIGHTING} AND url IS NOT NULL {_LATEST_FIRST}"
        return [_post_seen(row) for row in self._all(sql, (key,))]

    def deletion(self, key: int) -> tuple[bool, int | None]:
        """Whether a notice says that the post was deleted, and when that was first seen."""
        sql = "SELECT count(*), min(seen_at) FROM notices WHERE post = ? AND kind = 'delete'"
        ((notices, seen_at),) = self._all(sql, (key,))
        return bool(notices), seen_at

    # Accounts

    def holders(self, handle: str) -> list[int]:
        """Every account that has been seen with this handle."""
        sql = "SELECT DISTINCT account FROM profiles WHERE handle = ? ORDER BY account"
        return [account for (account,) in self._all(sql, (handle.lower(),))]

    def account_near(
        self, account: int, moment: int | None, handle: str | None = None
    ) -> AccountSeen | None:
        """The sighting nearest that time, else the latest; under this handle, if one is given."""
        asked = {"account": account, "handle": handle and handle.lower(), "at": moment or 2**62}
        found = self._all(f"{_ACCOUNT_SIGHTING} AND seen_at <= :at {_NEWEST_FIRST} LIMIT 1", asked)
        if moment:
            later = f"{_ACCOUNT_SIGHTING} AND seen_at > :at {_OLDEST_FIRST} LIMIT 1"
            found += self._all(later, asked)
        sightings = map(_account_seen, found)
        return min(sightings, key=lambda seen: abs(seen.seen_at - (moment or 0)), default=None)

    def profile_versions(self, account: int) -> list[AccountSeen]:
        """The sightings at which the stored profile differs from the one before, oldest first."""
        sql = f"""
            SELECT body, seen_at, estimated, followers, following, posts, likes,
                name, offset, length
            FROM (SELECT *, lag(profile) OVER ({_OLDEST_FIRST}) AS previous
                  FROM account_sightings WHERE account = ?)
            CROSS JOIN profiles ON key = profile CROSS JOIN files ON id = file
            WHERE previous IS NOT profile {_OLDEST_FIRST}"""
        return [_account_seen(row) for row in self._all(sql, (account,))]

    # Captures

    def derived_keys(self, start: str, end: str) -> Iterator[tuple[str, bool, int]]:
        """URL key, whether it is a post's, and that post's or account's key; in CDX order."""
        last = (start, -1, 0)
        sql = """SELECT urlkey, is_post, key FROM derived_keys
            WHERE (urlkey, is_post, key) > (?, ?, ?) AND urlkey < ? ORDER BY 1, 2, 3 LIMIT 200"""
        while rows := self._all(sql, (*last, end)):
            yield from rows
            last = rows[-1]

    def captures(self, start: str, end: str) -> list[Capture]:
        """Web captures whose URL keys are in that range."""
        sql = """SELECT url, captured_at, status, mime, name, offset, length
            FROM captures JOIN files ON files.id = file WHERE urlkey >= ? AND urlkey < ?"""
        return [
            Capture(url, captured_at, status, mime, Location(*location))
            for url, captured_at, status, mime, *location in self._all(sql, (start, end))
        ]


def _known(count: int) -> int | None:
    return count if count >= 0 else None


def _post_seen(row: Any) -> PostSeen:
    direct, seen_at, estimated, *numbers, votes, name, offset, length, url, profile = row
    likes, reposts, replies, quotes = map(_known, numbers)
    counts = Counts(likes, reposts, replies, quotes, tuple(map(int, (votes or "").split())))
    author = _decode_account(profile) if profile else None
    location = Location(name, offset, length)
    return PostSeen(bool(direct), seen_at, bool(estimated), counts, location, url, author)


def _account_seen(row: Any) -> AccountSeen:
    counts = AccountCounts(*map(_known, row[3:7]))
    return AccountSeen(_decode_account(row[0]), row[1], bool(row[2]), counts, Location(*row[7:]))
