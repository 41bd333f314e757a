"""The records of streams, and the messages in them."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from typing import Any

from isal import isal_zlib
from msgspec import Struct

from some_replay.catalog.database import Queries
from some_replay.catalog.keys import file_id
from some_replay.model import Location

MESSAGES_PER_ROW = 32

_SEGMENTS = """SELECT origin, number, is_read, name, offset, length
FROM segments CROSS JOIN files ON id = file"""


class Segment(Struct):
    """One record of a stream. The same one can be in several files."""

    number: int
    is_read: bool
    location: Location


def message_rows(
    location: Location, first: int, messages: list[bytes]
) -> Iterator[tuple[Any, ...]]:
    for start in range(0, len(messages), MESSAGES_PER_ROW):
        text = b"\n".join(
            m.replace(b"\n", b" ") for m in messages[start : start + MESSAGES_PER_ROW]
        )
        yield file_id(location.filename), location.offset, first + start, isal_zlib.compress(text)


class StreamQueries(Queries):
    def with_unread(self) -> Iterator[list[Segment]]:
        """Yields the segments, in order, of each stream that is not yet fully read."""
        sql = f"""{_SEGMENTS} WHERE origin IN (SELECT origin FROM segments WHERE NOT is_read)
            ORDER BY origin, number, name, offset"""
        for _, rows in groupby(self._all(sql), itemgetter(0)):
            yield [Segment(row[1], row[2], Location(*row[3:])) for row in rows]

    def files_continuing(self, names: list[str]) -> list[str]:
        """Returns the files that continue a stream of the named files, and so depend on them."""
        sql = """SELECT DISTINCT name FROM segments AS earlier
            JOIN segments AS later USING (origin)
            JOIN files ON id = later.file WHERE later.number > earlier.number
            AND earlier.file IN (SELECT value FROM json_each(?))"""
        return self._column(sql, (str([file_id(name) for name in names]),))

    def message(self, location: Location) -> bytes:
        sql = """SELECT first, text FROM messages WHERE file = ? AND offset = ? AND first <= ?
            ORDER BY first DESC LIMIT 1"""
        place = (file_id(location.filename), location.offset, location.line)
        ((first, text),) = self._all(sql, place)
        return bytes(_messages_in(text)[location.line - first])


@lru_cache(2)  # an export asks for a row's messages one after the other
def _messages_in(text: bytes) -> list[bytes]:
    return isal_zlib.decompress(text).split(b"\n")
