"""The posts' ids, a line each."""

from collections.abc import Iterator

from some_replay.exports.arrays import joined
from some_replay.exports.export import Export


def as_ids(export: Export) -> Iterator[bytes]:
    with export.table() as db:
        for batch in export.rows(db, ["id"], "id || chr(10)"):
            yield bytes(joined(batch.column(0)))
