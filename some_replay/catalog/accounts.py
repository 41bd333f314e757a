"""Accounts, and their profiles through time."""

import heapq
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Struct

from some_replay.catalog.database import Queries, known
from some_replay.catalog.marks import UNMARKED, Standing
from some_replay.model import Account, AccountCounts, Location

decode_account = msgspec.msgpack.Decoder(Account).decode

_COLUMNS = """body, seen_at, estimated, followers, following, posts, likes,
    (SELECT name FROM files WHERE id = file), offset, length, line"""
_SIGHTINGS = """FROM profiles CROSS JOIN account_sightings ON profile = key
WHERE account = :account AND (:handle IS NULL OR handle = :handle)"""
_COUNTED = ("seen_at", "posts", "likes", "followers", "following")
_ORDER = (*_COUNTED, "profile", "file")
# With a LIMIT, SQLite reads only the first few sightings of each profile.
_OLDEST_FIRST = "ORDER BY " + ", ".join(_ORDER)
NEWEST_FIRST = "ORDER BY " + ", ".join(f"{column} DESC" for column in _ORDER)
_NEXT = f"""SELECT {", ".join(_ORDER)}, {_COLUMNS} FROM profiles CROSS JOIN account_sightings
ON profile = key WHERE key = ? AND ({", ".join(_COUNTED)}) {{}} (?, ?, ?, ?, ?)
{_OLDEST_FIRST} LIMIT 1"""


class AccountSeen(Struct):
    account: Account
    seen_at: int
    estimated: bool
    counts: AccountCounts
    location: Location
    standing: Standing = UNMARKED  # set by those who show it


class AccountQueries(Queries):
    def holders(self, handle: str) -> list[int]:
        """Every account that has been seen with this handle."""
        sql = "SELECT DISTINCT account FROM profiles WHERE handle = ? ORDER BY account"
        return [*self._kept(sql, handle.lower())]

    def handles(self, account: int) -> list[str]:
        return [*self._kept("SELECT DISTINCT handle FROM profiles WHERE account = ?", account)]

    def handles_like(self, beginning: str, limit: int) -> list[int]:
        """Accounts with a handle that begins so."""
        sql = "SELECT DISTINCT account FROM profiles WHERE handle >= ? AND handle < ? LIMIT ?"
        return self._column(sql, (beginning.lower(), f"{beginning.lower()}\x7f", limit))

    def before(
        self, account: int, moment: int | None, handle: str | None = None
    ) -> AccountSeen | None:
        """The last sighting up to that time; under this handle, if one is given."""
        asked = {"account": account, "handle": handle and handle.lower(), "at": moment or 2**62}
        sql = f"SELECT {_COLUMNS} {_SIGHTINGS} AND seen_at <= :at {NEWEST_FIRST} LIMIT 1"
        return next(map(_seen, self._all(sql, asked)), None)

    def near(
        self, account: int, moment: int | None, handle: str | None = None
    ) -> AccountSeen | None:
        """The sighting nearest that time, else the latest."""
        earlier = self.before(account, moment, handle)
        if not moment:
            return earlier
        asked = {"account": account, "handle": handle and handle.lower(), "at": moment}
        later = self._column(
            f"SELECT seen_at {_SIGHTINGS} AND seen_at > :at ORDER BY seen_at LIMIT 1", asked
        )
        if later and not (earlier and moment - earlier.seen_at <= later[0] - moment):
            return self.before(account, later[0], handle)
        return earlier

    def sightings(self, account: int) -> Iterator[AccountSeen]:
        """Oldest first."""
        asked = {"account": account, "handle": None}
        return map(_seen, self._all(f"SELECT {_COLUMNS} {_SIGHTINGS} {_OLDEST_FIRST}", asked))

    def versions(self, account: int) -> list[AccountSeen]:
        """The sightings at which the stored profile differs from the one before, oldest first."""
        profiles = self._column("SELECT key FROM profiles WHERE account = ?", (account,))
        ahead = sorted(row for key in profiles for row in self._next_of(key, (0,) * len(_ORDER)))
        rows: list[Any] = []
        while ahead:  # holds each other profile's next sighting
            rows.append(heapq.heappop(ahead))
            for row in self._next_of(rows[-2][5], rows[-1]) if len(rows) > 1 else ():
                heapq.heappush(ahead, row)
        return [_seen(row[len(_ORDER) :]) for row in rows]

    def _next_of(self, profile: int, after: Any) -> list[Any]:
        """Its first sighting after one of another profile, if it has any."""
        return self._all(_NEXT.format(">=" if profile > after[5] else ">"), (profile, *after[:5]))

    def followers_over_time(self, account: int, points: int) -> list[tuple[int, int]]:
        """The first count seen, and the last in each of up to `points` periods."""
        sql = """WITH seen AS (SELECT seen_at, max(followers) AS followers
                FROM profiles CROSS JOIN account_sightings ON profile = key
                WHERE account = :account AND followers >= 0 GROUP BY seen_at),
            span (first, size) AS (SELECT min(seen_at), max(seen_at) - min(seen_at) + 1 FROM seen)
            SELECT max(seen_at), followers FROM seen, span
            GROUP BY seen_at > first, (seen_at - first) * :points / size ORDER BY 1"""
        return self._all(sql, {"account": account, "points": points})

    def every_profile(self) -> Iterator[Account]:
        last = -1
        sql = "SELECT key, body FROM profiles WHERE key > ? ORDER BY key LIMIT 5000"
        while rows := self._all(sql, (last,)):
            yield from (decode_account(body) for _, body in rows)
            last = rows[-1][0]


def _seen(row: Any) -> AccountSeen:
    counts = AccountCounts(*map(known, row[3:7]))
    return AccountSeen(decode_account(row[0]), row[1], bool(row[2]), counts, Location(*row[7:]))
