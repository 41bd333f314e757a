"""Accounts, and their profiles through time."""

from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Struct

from some_replay.catalog.database import Queries, known
from some_replay.catalog.marks import UNMARKED, Standing
from some_replay.model import Account, AccountCounts, Location

decode_account = msgspec.msgpack.Decoder(Account).decode

_COLUMNS = """body, seen_at, estimated, followers, following, posts, likes,
    name, offset, length, line"""
_JOINS = "CROSS JOIN profiles ON key = profile CROSS JOIN files ON id = file"
_SIGHTING = f"""SELECT {_COLUMNS} FROM account_sightings AS s {_JOINS}
WHERE s.account = :account AND (:handle IS NULL OR handle = :handle)"""
_ORDER = ("seen_at", "posts", "likes", "followers", "following", "profile", "file")
_OLDEST_FIRST = "ORDER BY " + ", ".join(_ORDER)
_NEWEST_FIRST = "ORDER BY " + ", ".join(f"{column} DESC" for column in _ORDER)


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
        return self._column(sql, (handle.lower(),))

    def handles(self, account: int) -> list[str]:
        return self._column("SELECT DISTINCT handle FROM profiles WHERE account = ?", (account,))

    def handles_like(self, beginning: str, limit: int) -> list[int]:
        """Accounts with a handle that begins so."""
        sql = "SELECT DISTINCT account FROM profiles WHERE handle >= ? AND handle < ? LIMIT ?"
        return self._column(sql, (beginning.lower(), f"{beginning.lower()}\x7f", limit))

    def before(
        self, account: int, moment: int | None, handle: str | None = None
    ) -> AccountSeen | None:
        """The last sighting up to that time; under this handle, if one is given."""
        asked = {"account": account, "handle": handle and handle.lower(), "at": moment or 2**62}
        rows = self._all(f"{_SIGHTING} AND seen_at <= :at {_NEWEST_FIRST} LIMIT 1", asked)
        return next(map(_seen, rows), None)

    def near(
        self, account: int, moment: int | None, handle: str | None = None
    ) -> AccountSeen | None:
        """The sighting nearest that time, else the latest."""
        earlier = self.before(account, moment, handle)
        if not moment:
            return earlier
        asked = {"account": account, "handle": handle and handle.lower(), "at": moment}
        later = self._column(
            f"SELECT seen_at FROM ({_SIGHTING} AND seen_at > :at {_OLDEST_FIRST} LIMIT 1)", asked
        )
        if later and not (earlier and moment - earlier.seen_at <= later[0] - moment):
            return self.before(account, later[0], handle)
        return earlier

    def sightings(self, account: int) -> Iterator[AccountSeen]:
        """Oldest first."""
        asked = {"account": account, "handle": None}
        return map(_seen, self._all(f"{_SIGHTING} {_OLDEST_FIRST}", asked))

    def versions(self, account: int) -> list[AccountSeen]:
        """The sightings at which the stored profile differs from the one before, oldest first."""
        sql = f"""SELECT {_COLUMNS} FROM (
                SELECT *, lag(profile) OVER ({_OLDEST_FIRST}) AS previous
                FROM account_sightings WHERE account = ?) {_JOINS}
            WHERE previous IS NOT profile {_OLDEST_FIRST}"""
        return [_seen(row) for row in self._all(sql, (account,))]

    def followers_over_time(self, account: int, points: int) -> list[tuple[int, int]]:
        """The first count seen, and the last in each of up to `points` periods."""
        sql = """WITH seen AS (SELECT seen_at, max(followers) AS followers FROM account_sightings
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
