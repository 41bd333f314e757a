"""Accounts, and their profiles through time."""

import heapq
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from operator import itemgetter
from typing import Any

import msgspec
from msgspec import Struct

from some_replay.catalog.compliance import UNMARKED, Status
from some_replay.catalog.database import Connection, Queries, known
from some_replay.catalog.keys import key_of
from some_replay.model import Account, AccountCounts, Location
from some_replay.util.concurrency import cooperative

decode_account = msgspec.msgpack.Decoder(Account).decode

_COLUMNS = """body, seen_at, estimated, followers, following, posts, likes,
    (SELECT name FROM files WHERE id = file), offset, length, line"""
_SIGHTINGS = """FROM profiles CROSS JOIN account_sightings ON profile = key
WHERE account = :account AND (:handle IS NULL OR handle = :handle)"""
_OF_PROFILES = "FROM profiles CROSS JOIN account_sightings ON profile = key WHERE key"
_FEW = 32  # profiles of one account, which are quick to look through
_COUNTED = ("seen_at", "posts", "likes", "followers", "following")
_ORDER = (*_COUNTED, "profile", "file")
# With a LIMIT, SQLite reads only the first few sightings of each profile.
_OLDEST_FIRST = "ORDER BY " + ", ".join(_ORDER)
NEWEST_FIRST = "ORDER BY " + ", ".join(f"{column} DESC" for column in _ORDER)
_NEXT = f"""SELECT {", ".join(_ORDER)}, {_COLUMNS} FROM profiles CROSS JOIN account_sightings
ON profile = key WHERE key = ? AND ({", ".join(_COUNTED)}) {{}} (?, ?, ?, ?, ?)
{_OLDEST_FIRST} LIMIT 1"""


class AccountSeen(Struct):
    """One sighting of an account: its profile and counts, and when and where it was seen."""

    account: Account
    seen_at: int
    estimated: bool
    counts: AccountCounts
    location: Location
    status: Status = UNMARKED  # filled in by views/accounts.py


class AccountQueries(Queries):
    def __init__(self, db: Connection) -> None:
        super().__init__(db)
        self._version, self._runs = db.version, lru_cache(maxsize=64)(self._find_runs)

    def holders(self, handle: str) -> list[int]:
        """Returns every account that has been seen with this handle."""
        sql = "SELECT DISTINCT account FROM profiles WHERE handle = ? ORDER BY account"
        return [*self._kept(sql, handle.lower())]

    def handles(self, account: int) -> list[str]:
        return [*self._kept("SELECT DISTINCT handle FROM profiles WHERE account = ?", account)]

    def handles_like(self, beginning: str, limit: int) -> list[int]:
        """Returns the accounts that have had a handle with this beginning."""
        sql = "SELECT DISTINCT account FROM profiles WHERE handle >= ? AND handle < ? LIMIT ?"
        return self._column(sql, (beginning.lower(), f"{beginning.lower()}\x7f", limit))

    def before(
        self, account: int, moment: int | None, handle: str | None = None
    ) -> AccountSeen | None:
        """Returns the last sighting up to a time, under `handle` if one is given."""
        asked = self._asking(account, moment or 2**62, handle)
        sql = f"SELECT {_COLUMNS} {asked['among']} AND seen_at <= :at {NEWEST_FIRST} LIMIT 1"
        return next(map(self._seen, self._all(sql, asked)), None)

    def _asking(self, account: int, moment: int, handle: str | None) -> dict[str, Any]:
        """Returns the parameters of a query for sightings, with its FROM clause as `among`.

        If an account has many profiles, only the one at that time and the next are searched.
        """
        asked = {"account": account, "handle": handle and handle.lower(), "at": moment}
        sql = f"SELECT 1 FROM profiles WHERE account = ? LIMIT 1 OFFSET {_FEW}"
        if handle or not self._kept(sql, account):
            return {**asked, "among": _SIGHTINGS}
        runs = self._runs(account, self._version())
        place = bisect_right(runs, moment, key=itemgetter(0))
        near = [profile for _, profile in runs[max(place - 1, 0) : place + 1]]
        return {**asked, "among": f"{_OF_PROFILES} IN (:a, :b)", "a": near[0], "b": near[-1]}

    def _find_runs(self, account: int, _version: int) -> list[tuple[int, int]]:
        """Returns (start time, profile) for each run of sightings with the same profile."""
        return [(row[0], row[5]) for row in cooperative(self._changing(account))]

    def near(
        self, account: int, moment: int | None, handle: str | None = None
    ) -> AccountSeen | None:
        """Returns the sighting nearest a time or, without a time, the latest."""
        earlier = self.before(account, moment, handle)
        if not moment:
            return earlier
        asked = self._asking(account, moment, handle)
        later = self._column(
            f"SELECT seen_at {asked['among']} AND seen_at > :at ORDER BY seen_at LIMIT 1", asked
        )
        if later and not (earlier and moment - earlier.seen_at <= later[0] - moment):
            return self.before(account, later[0], handle)
        return earlier

    def sightings(self, account: int) -> Iterator[AccountSeen]:
        """Yields every sighting of an account, oldest first."""
        asked = {"account": account, "handle": None}
        return map(self._seen, self._all(f"SELECT {_COLUMNS} {_SIGHTINGS} {_OLDEST_FIRST}", asked))

    def versions(self, account: int) -> Iterator[AccountSeen]:
        """Yields the sightings whose profile differs from the one before, oldest first."""
        return (self._seen(row[len(_ORDER) :]) for row in self._changing(account))

    def _changing(self, account: int) -> Iterator[Any]:
        profiles = cooperative(
            self._column("SELECT key FROM profiles WHERE account = ?", (account,))
        )
        ahead = sorted(row for key in profiles for row in self._next_of(key, (0,) * len(_ORDER)))
        previous: int | None = None
        while ahead:  # holds each other profile's next sighting
            yield (row := heapq.heappop(ahead))
            for following in self._next_of(previous, row) if previous is not None else []:
                heapq.heappush(ahead, following)
            previous = row[5]

    def _next_of(self, profile: int, after: Any) -> list[Any]:
        """Returns a profile's first sighting after the row `after`, as a list of 0 or 1 rows."""
        return self._all(_NEXT.format(">=" if profile > after[5] else ">"), (profile, *after[:5]))

    def followers_over_time(self, account: int, points: int) -> list[tuple[int, int]]:
        """Returns the first follower count, and the last in each of up to `points` periods."""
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

    def _seen(self, row: Any) -> AccountSeen:
        account, counts = decode_account(row[0]), AccountCounts(*map(known, row[3:7]))
        # A source that is silent on both gave only part of the profile, so the last handle holds.
        if account.handle == account.id and account.verified is None:
            sql = f"""SELECT body FROM profiles CROSS JOIN account_sightings ON profile = key
                WHERE account = ? AND handle != lower(?) AND seen_at <= ? {NEWEST_FIRST} LIMIT 1"""
            body = self._value(sql, key_of(account.network, account.id), account.id, row[1])
            account.handle = decode_account(body).handle if body else account.id
        return AccountSeen(account, row[1], bool(row[2]), counts, Location(*row[7:]))
