"""One post, and its sightings."""

from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Struct

from some_replay.catalog.accounts import decode_account
from some_replay.catalog.database import Queries, known
from some_replay.model import Account, Counts, Location, Post

decode_post = msgspec.msgpack.Decoder(Post).decode
_decode_others = msgspec.json.Decoder(tuple[tuple[int, ...], int | None, str | None]).decode

NO_OTHERS = ((), None, None)  # votes, views and reply settings

_SIGHTING = """
SELECT direct, seen_at, estimated, likes, reposts, replies, quotes, others, name, offset, length,
    line, digest, url, (SELECT body FROM profiles WHERE key = profile)
FROM sightings CROSS JOIN files ON files.id = file WHERE post = ?"""
_OLDEST_FIRST = "ORDER BY seen_at, likes, reposts, name, offset"
_LATEST_FIRST = """
ORDER BY counted DESC, seen_at DESC, likes DESC, reposts DESC, replies DESC, quotes DESC,
    file DESC, offset DESC"""


class PostSeen(Struct):
    direct: bool
    seen_at: int
    estimated: bool
    counts: Counts
    location: Location
    digest: str | None
    url: str | None  # of the record, if it is the post's own
    author: Account | None

    def recency(self) -> tuple[bool, int, int, int]:
        likes, reposts = self.counts.likes, self.counts.reposts
        return likes is not None or reposts is not None, self.seen_at, likes or 0, reposts or 0


class PostQueries(Queries):
    def get(self, key: int) -> Post | None:
        body = self._value("SELECT body FROM posts WHERE key = ?", key)
        return decode_post(body) if body else None

    def every_key(self) -> Iterator[int]:
        last = -(2**63)
        sql = "SELECT key FROM posts WHERE key > ? ORDER BY key LIMIT 5000"
        while keys := self._column(sql, (last,)):
            yield from keys
            last = keys[-1]

    def sample(self, one_in: int) -> list[int]:
        """The same posts every time, picked by their checksum."""
        # SQLite uses a partial index only if the query repeats its condition.
        indexed = "AND checksum < 0x4000000" if one_in >= 64 else ""
        sql = f"SELECT key FROM posts WHERE checksum < ? {indexed}"
        return self._column(sql, (2**32 // one_in,))

    def latest_sightings(self, key: int) -> list[PostSeen]:
        """The latest direct sighting, then the latest embedded one, of those that exist."""
        sql = f"{_SIGHTING} AND direct = ? {_LATEST_FIRST} LIMIT 1"
        return [_seen(row) for direct in (1, 0) for row in self._all(sql, (key, direct))]

    def own_records(self, key: int) -> list[PostSeen]:
        # Asked apart, since a popular post has very many embedded sightings and few of its own.
        embedded = _SIGHTING.replace("FROM sightings", "FROM sightings INDEXED BY own_but_embedded")
        parts = (f"{_SIGHTING} AND direct = 1", f"{embedded} AND NOT direct")
        return [
            _seen(row) for sql in parts for row in self._all(f"{sql} AND url IS NOT NULL", (key,))
        ]

    def sightings(self, key: int, skip: int, limit: int) -> tuple[int, list[PostSeen]]:
        """How many there are, and some of them, oldest first."""
        sql = f"{_SIGHTING} {_OLDEST_FIRST} LIMIT ? OFFSET ?"
        total = self._value("SELECT count(*) FROM sightings WHERE post = ?", key)
        return total, [_seen(row) for row in self._all(sql, (key, limit, skip))]

    def every_sighting(self, key: int) -> list[PostSeen]:
        return [_seen(row) for row in self._all(f"{_SIGHTING} {_OLDEST_FIRST}", (key,))]

    def distinct_embedded(self, key: int) -> list[PostSeen]:
        """One for each form in which other posts' records have shown it."""
        sql = f"{_SIGHTING} AND NOT direct GROUP BY checksum"
        return [_seen(row) for row in self._all(sql, (key,))]

    def direct_sightings(self, key: int) -> list[PostSeen]:
        return [_seen(row) for row in self._all(f"{_SIGHTING} AND direct = 1", (key,))]

    def counts_over_time(self, key: int, points: int) -> list[tuple[int, Counts]]:
        """The first sighting with counts, and the last in each of up to `points` periods."""
        rows = self._all(
            """WITH seen AS (SELECT seen_at, max(likes) AS likes, max(reposts) AS reposts,
                    max(replies) AS replies, max(quotes) AS quotes
                FROM sightings WHERE post = :key AND counted GROUP BY seen_at),
            span (first, size) AS (SELECT min(seen_at), max(seen_at) - min(seen_at) + 1 FROM seen)
            SELECT max(seen_at), likes, reposts, replies, quotes FROM seen, span
            GROUP BY seen_at > first, (seen_at - first) * :points / size ORDER BY 1""",
            {"key": key, "points": points},
        )
        return [(seen_at, _counts(numbers, None)) for seen_at, *numbers in rows]


def _counts(numbers: list[int], others: str | None) -> Counts:
    likes, reposts, replies, quotes = map(known, numbers)
    return Counts(
        likes, reposts, replies, quotes, *(_decode_others(others) if others else NO_OTHERS)
    )


def _seen(row: Any) -> PostSeen:
    (
        direct,
        seen_at,
        estimated,
        *numbers,
        others,
        name,
        offset,
        length,
        line,
        digest,
        url,
        profile,
    ) = row
    author = decode_account(profile) if profile else None
    counts, location = _counts(numbers, others), Location(name, offset, length, line)
    return PostSeen(bool(direct), seen_at, bool(estimated), counts, location, digest, url, author)
