"""An export's rows, as SQL that each format of one row per post selects from."""

from array import array
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING

from some_replay.columns.database import Database
from some_replay.exports.arrays import packed
from some_replay.views.post_table import COLUMNS, post_table

if TYPE_CHECKING:
    import pyarrow

    from some_replay.exports.export import Export

IN_ORDER = "ORDER BY moment, key"  # oldest first

_BATCH = 20_000  # also the rows in a group of a Parquet export
_SORT_MB = 250  # with more it is no faster


def post_rows(
    export: "Export", db: Database, names: Sequence[str], stored: Sequence[str] = ()
) -> str:
    """Returns SQL for some public columns of the export's posts, pseudonymised if it has a key.

    `db` is from `Export.table`. The rows can be put `IN_ORDER`, and also have the `stored`
    columns of `matches`, as they are.
    """
    carried = ["post.key", "post.created_at AS moment", *(f"post.{name}" for name in stored)]
    if export.pseudonyms is None:
        return post_table("matches", names, carried)
    from some_replay.exports.pseudonymised_rows import pseudonymised_rows

    return pseudonymised_rows(export, export.pseudonyms, db, names, carried)


def oldest_first(
    db: Database, selected: str, rows: str, keys: "array[int]"
) -> Iterator["pyarrow.RecordBatch"]:
    """Yields what is `selected` from some rows, whose `keys` are known and in order.

    Tweets are mostly stored in that order already, and sorting whole rows takes longer than
    reading them. So they are taken as they come, for as long as they turn out to be in order.
    """
    sql, done = f"SELECT {selected}, key FROM ({rows})", 0
    db.run("SET threads = 1")  # several would shuffle the rows of a join
    for batch in db.batches(sql, size=_BATCH):
        if bytes(packed(batch.column("key"))) != keys[done : done + batch.num_rows].tobytes():
            break
        done += batch.num_rows
        yield batch.drop_columns("key")
    if done < len(keys):
        db.run(f"SET memory_limit = '{_SORT_MB}MB'")
        db.add_keys("given", keys[:done])
        for batch in db.batches(f"{sql} ANTI JOIN given USING (key) {IN_ORDER}", size=_BATCH):
            yield batch.drop_columns("key")


@cache
def arrow_schema(*names: str) -> "pyarrow.Schema":
    import pyarrow  # slow to import

    types = {
        "text": pyarrow.string(),
        "texts": pyarrow.list_(pyarrow.string()),
        "time": pyarrow.timestamp("s", "UTC"),
        "count": pyarrow.int64(),
        "number": pyarrow.float64(),
        "flag": pyarrow.bool_(),
    }
    return pyarrow.schema([(name, types[COLUMNS[name].type]) for name in names])
