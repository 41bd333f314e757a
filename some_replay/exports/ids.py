"""The posts' ids, a line each."""

from collections.abc import Iterator

from some_replay.exports.arrays import joined
from some_replay.exports.export import OLDEST_FIRST, Export


def as_ids(export: Export) -> Iterator[bytes]:
    with export.table() as db:
        for batch in export.batches(db, f"SELECT id || chr(10) FROM matches {OLDEST_FIRST}"):
            yield bytes(joined(batch.column(0)))
