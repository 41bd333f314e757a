"""Accounts, and their profiles through time."""

import heapq
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from operator import itemgetter
from typing import Any

import msgspec
from msgspec import Struct, structs

from some_replay.catalog.compliance import UNMARKED, Status
from some_replay.catalog.database import Connection, Queries, known
from some_replay.catalog.keys import key_of
from some_replay.catalog.pins import Pin, best_match, short_hash
from some_replay.model import Account, AccountCounts, Location
from some_replay.times import END_OF_TIME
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
OLDEST_FIRST = "ORDER BY " + ", ".join(_ORDER)
NEWEST_FIRST = "ORDER BY " + ", ".join(f"{column} DESC" for column in _ORDER)
_NEXT = f"""SELECT {", ".join(_ORDER)}, {_COLUMNS} FROM profiles CROSS JOIN account_sightings
ON profile = key WHERE key = ? AND ({", ".join(_COUNTED)}) {{}} (?, ?, ?, ?, ?)
{OLDEST_FIRST} LIMIT 1"""
_UNDATED = f"""SELECT {", ".join(_ORDER)}, {_COLUMNS} FROM profiles CROSS JOIN account_sightings
ON profile = key WHERE account = ? AND seen_at < 0 {OLDEST_FIRST}"""


class AccountSeen(Struct):
    """One sighting of an account: its profile and counts, and when and where it was seen."""

    account: Account
    seen_at: int
    estimated: bool
    counts: AccountCounts
    location: Location
    is_dated: bool  # if not, nothing tells its time, and `seen_at` is the earliest that it can be
    stated: Account  # the profile as this sighting gave it; `account` may be filled in from others
    status: Status = UNMARKED  # filled in by views/accounts.py

    def pin(self) -> Pin:
        """Returns its pin, whose content ends in a sum of the counts that SQLite can look for."""
        said, at = self.stated, self.location
        counts = [-1 if each is None else each for each in structs.astuple(self.counts)]
        stated = (
            *(said.stated_id, said.handle, said.name, said.description, said.location),
            *(
                said.avatar,
                said.banner,
                said.website and said.website.text,
                said.verified,
                said.protected,
            ),
        )
        content = f"{short_hash((*stated, *counts), 8)}{(sum(counts) + 4) % 10_000:04}"
        return Pin(self.seen_at, content, short_hash((at.filename, at.offset, at.line), 4))


def lacks_handle(account: Account) -> bool:
    """Tells whether a source gave only a part of a profile, without the handle."""
    return account.handle == account.id and account.verified is None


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

    def noindex(self) -> frozenset[int]:
        """Returns the accounts that have ever asked to be left out of search engines."""
        return frozenset(self._column("SELECT account FROM profiles WHERE noindex"))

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

    def last_counted(self, account: int, moment: int) -> AccountSeen | None:
        """Returns the last sighting up to a time that has a count of followers."""
        counted = "followers >= 0 AND seen_at <= :at"
        sql = f"SELECT {_COLUMNS} {_SIGHTINGS} AND {counted} {NEWEST_FIRST} LIMIT 1"
        asked = {"account": account, "handle": None, "at": moment}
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
        """Returns the sighting nearest a time or, without a time, the latest.

        An undated one is returned only if there is no other.
        """
        earlier = self.before(account, moment, handle)
        if not moment:
            return earlier
        asked = self._asking(account, max(moment, 0), handle)
        sql = f"SELECT seen_at {asked['among']} AND seen_at > :at ORDER BY seen_at LIMIT 1"
        later = next(iter(self._column(sql, asked)), None)
        since = moment - earlier.seen_at if earlier and earlier.is_dated else END_OF_TIME
        return self.before(account, later, handle) if later and later - moment < since else earlier

    def has_more_sightings(self, account: int, than: int) -> bool:
        sql = f"SELECT 1 {_OF_PROFILES} IN (SELECT key FROM profiles WHERE account = ?)"
        return bool(self._kept(f"{sql} LIMIT 1 OFFSET ?", account, than))

    def pinned(self, account: int, pin: Pin) -> AccountSeen | None:
        """Returns the sighting with a pin's content, and with either its time or its place.

        An account that does nothing looks the same at every sighting.
        """
        asked = {"account": account, "handle": None, "at": pin.seen_at, "sum": pin.content[8:]}
        sql = f"""SELECT {_COLUMNS} {_SIGHTINGS}
            AND (followers + following + posts + likes + 4) % 10000 = cast(:sum AS INTEGER)"""
        then = self._all(f"{sql} AND seen_at IN (:at, :at - {END_OF_TIME})", asked)
        if found := best_match(pin, map(self._seen, cooperative(then))):
            return found
        found = best_match(pin, map(self._seen, cooperative(self._all(sql, asked))))
        return found if found and found.pin().place == pin.place else None

    def sightings(self, account: int) -> Iterator[AccountSeen]:
        """Yields every sighting of an account, oldest first."""
        asked = {"account": account, "handle": None}
        return map(self._seen, self._all(f"SELECT {_COLUMNS} {_SIGHTINGS} {OLDEST_FIRST}", asked))

    def versions(self, account: int) -> Iterator[AccountSeen]:
        """Yields the undated sightings, then each whose profile differs from the one before."""
        return (self._seen(row[len(_ORDER) :]) for row in self._changing(account))

    def _changing(self, account: int) -> Iterator[Any]:
        profiles = self._column("SELECT key FROM profiles WHERE account = ?", (account,))
        yield from self._all(_UNDATED, (account,))
        start = (0,) * len(_ORDER)
        ahead = sorted(row for key in cooperative(profiles) for row in self._next_of(key, start))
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
                WHERE account = :account AND followers >= 0 AND seen_at > 0 GROUP BY seen_at),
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
        account = stated = decode_account(row[0])
        if lacks_handle(account):  # so the last one holds
            sql = f"""SELECT body FROM profiles CROSS JOIN account_sightings ON profile = key
                WHERE account = ? AND handle != lower(?) AND seen_at <= ? {NEWEST_FIRST} LIMIT 1"""
            body = self._value(sql, key_of(account.network, account.id), account.id, row[1])
            account = structs.replace(
                stated, handle=decode_account(body).handle if body else stated.id
            )
        counts, location = AccountCounts(*map(known, row[3:7])), Location(*row[7:])
        seen_at = row[1] % END_OF_TIME
        return AccountSeen(account, seen_at, bool(row[2]), counts, location, row[1] > 0, stated)
