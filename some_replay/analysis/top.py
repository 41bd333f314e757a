"""What top lists share: an entry, the query that finds its posts, and their order."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from some_replay.columns.database import Database
from some_replay.search import query_text
from some_replay.search.parser import MAX_LENGTH, top_level
from some_replay.search.words import tag
from some_replay.util.concurrency import cooperative

SPARE_ROWS = 50  # fetched beyond a list's length, as some may not be shown
_PLAIN_HANDLE = 64  # bytes: too few for `tag` to cut


class Top(Struct, frozen=True):
    """One entry of a top list."""

    value: str
    count: int
    query: str | None = None  # finds just the posts counted; None for a figure from a profile


def narrowed(counted: str, part: str | None) -> str | None:
    """Returns the query for the posts of `counted` that match `part`; None if it is too long."""
    if part is None or len(counted) + len(part) >= MAX_LENGTH:
        return None
    return query_text.with_parts(counted, *top_level(part))


def ranked(db: Database, counts: str, top: int) -> Iterator[Any]:
    """Yields the rows of SQL that has `value` and `n`, highest first and then by value.

    It fetches few more than `top`, unless the caller passes over so many that it needs them.
    """
    start, size = 0, top + SPARE_ROWS
    while True:
        rows = db.rows(f"FROM ({counts}) ORDER BY n DESC, value LIMIT {size} OFFSET {start}")
        yield from cooperative(rows)
        if len(rows) < size:
            return
        start, size = start + size, size * 8


def add_tags(db: Database, table: str, rows: str) -> None:
    """Makes a table of rows with a `handle`, adding as `tag` the form that it is searched by."""
    db.run(f"CREATE OR REPLACE TABLE {table} AS SELECT *, lower(handle) AS tag FROM ({rows})")
    # Outside ASCII, DuckDB's lower case is not Python's.
    sql = f"SELECT DISTINCT handle FROM {table} WHERE strlen(handle) > least(length(handle), ?)"
    if odd := [handle for (handle,) in db.rows(sql, [_PLAIN_HANDLE])]:
        sql = f"""UPDATE {table} SET tag = folded
            FROM (SELECT unnest(?) AS written, unnest(?) AS folded) WHERE handle = written"""
        db.run(sql, [odd, list(map(tag, cooperative(odd)))])
