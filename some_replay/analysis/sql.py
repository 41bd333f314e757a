"""Read-only SQL over what is visible.

A statement runs in a DuckDB of its own, which can open no file and holds no table. Its views are
streams of Arrow batches from the database that has the columns, so nothing hidden is there to find.
"""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from some_replay.columns.database import Database, database
from some_replay.errors import UserError
from some_replay.views import sql_views
from some_replay.views.library import Reader
from some_replay.views.sql_views import VIEWS

if TYPE_CHECKING:
    import duckdb
    import pyarrow

TABLE_FUNCTIONS = ("unnest", "range", "generate_series", "json_each", "json_tree")

_READING = ("SELECT_NODE", "SET_OPERATION_NODE", "CTE_NODE", "RECURSIVE_CTE_NODE")
_ONLY_SELECT = "Only one SELECT can be run: nothing can be changed, and no file read or written."
_SOURCE_MB, _OWN_MB = 200, 350  # with the batches between them, they stay under 1 GB
_LOCKED = "SET enable_external_access = false; SET lock_configuration = true"
_AT_ONCE = 2048  # rows
_NESTED = ("list", "array", "struct", "map", "union")


class Texts(NamedTuple):
    """An answer for printing."""

    columns: list[str]
    rows: Iterator[tuple[str | None, ...]]


def answer(reader: Reader, statement: str) -> "pyarrow.Table":
    import pyarrow

    with _bound(reader, statement) as (db, relation):
        table: pyarrow.Table = db.call(relation.to_arrow_table)
        types = [each.id for each in relation.types]
    table = table.rename_columns(_distinct(table.column_names))
    for place, name in enumerate(table.column_names):
        if types[place] == "hugeint":  # a sum, which would reach pandas as Decimals
            with suppress(pyarrow.ArrowInvalid):
                table = table.set_column(place, name, table[place].cast(pyarrow.int64()))
    return table


@contextmanager
def as_texts(reader: Reader, statement: str, *, as_json: bool) -> Iterator[Texts]:
    """Yields an answer that is read a part at a time, with each value as plain text or as JSON."""
    with _bound(reader, statement) as (db, relation):
        cells = (_as_text(f"#{n}", each.id, as_json) for n, each in enumerate(relation.types, 1))
        texts = relation.project(", ".join(f"{cell} AS c{n}" for n, cell in enumerate(cells)))
        with closing(db.call(lambda: texts.to_arrow_reader(_AT_ONCE))) as batches:
            yield Texts(_distinct(relation.columns), _rows(db, batches))


def _rows(db: Database, batches: "pyarrow.RecordBatchReader") -> Iterator[tuple[str | None, ...]]:
    import pyarrow

    try:
        while (batch := db.call(lambda: next(batches, None))) is not None:
            yield from zip(*batch.to_pydict().values(), strict=True)
    except (OSError, pyarrow.ArrowException) as error:  # DuckDB's, as Arrow passes them on
        raise _refusal(error) from None


def _as_text(column: str, type_: str, as_json: bool) -> str:
    if type_ == "timestamp with time zone":
        column = rf"regexp_replace({column}::TEXT, ' (\S+)\+00$', 'T\1Z')"
    return f"to_json({column})::TEXT" if as_json or type_ in _NESTED else f"{column}::TEXT"


def _distinct(names: list[str]) -> list[str]:
    """Numbers the names that come again, as after a join: JSON and pandas would lose a column."""
    found: list[str] = []
    for name in names:
        numbered = (f"{name}_{n}" for n in range(1, len(names) + 1))
        free = (each for each in numbered if each not in names and each not in found)
        found.append(next(free) if name in found else name)
    return found


@contextmanager
def _bound(reader: Reader, statement: str) -> Iterator[tuple[Database, "duckdb.DuckDBPyRelation"]]:
    """Yields a statement that is ready to run, and the locked database that it is to run in."""
    with ExitStack() as stack:
        source = stack.enter_context(reader.tables.matching(with_accounts=True, with_authors=True))
        source.run(f"SET memory_limit = '{_SOURCE_MB}MB'; SET GLOBAL TimeZone = 'UTC'")
        cursors = stack.enter_context(ExitStack())
        db = stack.enter_context(database())
        db.run(f"SET memory_limit = '{_OWN_MB}MB'; {_LOCKED}")
        with _explained():
            named = _views_in(db, statement)
        sql_views.prepare(source, reader, named)
        streams = {name: _Stream(source, name, cursors) for name in VIEWS}
        for name, stream in streams.items():
            db.connection.register(name, stream)
        with _explained():
            relation = db.call(lambda: db.connection.sql(statement))
            columns = _columns_read(db, statement)
            for name in named:
                streams[name].wanted = streams[name].types if columns is None else columns
            yield db, relation


class _Stream:
    """A view, as Arrow's stream interface gives it: anew for each scan, and only as it is read."""

    def __init__(self, source: Database, name: str, cursors: ExitStack) -> None:
        self._source, self._name, self._cursors = source, name, cursors
        empty = source.connection.sql(VIEWS[name].sql).limit(0)
        self.types = dict(zip(empty.columns, empty.types, strict=True))
        self._schema = empty.to_arrow_table().schema
        self.wanted: Collection[str] | None = None  # the columns; None until the view is prepared

    def __arrow_c_schema__(self) -> object:
        return self._schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        if self.wanted is None:
            raise UserError(f"Name {self._name} plainly, after FROM.")
        # The interface cannot say which columns it needs, so the others are sent as nulls.
        cells = ", ".join(
            f'"{name}"' if name in self.wanted else f'NULL::{type_} AS "{name}"'
            for name, type_ in self.types.items()
        )
        cursor = self._cursors.enter_context(closing(self._source.connection.cursor()))
        rows = cursor.sql(f"SELECT {cells} FROM ({sql_views.narrowed(self._name, self.wanted)})")
        return rows.to_arrow_reader(10 * _AT_ONCE).__arrow_c_stream__()


def _views_in(db: Database, statement: str) -> set[str]:
    """Returns the views that a statement names. Raises UserError if it does more than read them."""
    if "\0" in statement or statement.encode(errors="ignore").decode() != statement:
        raise UserError("The statement has bytes that are not text.")
    tree = json.loads(db.value("SELECT json_serialize_sql(?)", [statement]))
    if tree["error"]:
        db.connection.extract_statements(statement)  # it tells more of a syntax error
        has_pivot = re.search(r"(?i)\bpivot", statement)
        raise UserError("PIVOT needs its values: ON lang IN (...)." if has_pivot else _ONLY_SELECT)
    if len(tree["statements"]) != 1:
        raise UserError(_ONLY_SELECT if tree["statements"] else "The statement is empty.")
    nodes = list(_nodes(tree))
    own = {entry["key"].lower() for n in nodes if "cte_map" in n for entry in n["cte_map"]["map"]}
    named = set()
    for node in nodes:
        kind = str(node.get("type"))
        if "cte_map" in node and kind not in _READING:  # WITH may hold a statement of any kind
            raise UserError(_ONLY_SELECT)
        if kind == "TABLE_FUNCTION":
            if (name := node["function"].get("function_name", "")).lower() not in TABLE_FUNCTIONS:
                raise UserError(
                    f"{name}() cannot be used. FROM takes the views, {', '.join(TABLE_FUNCTIONS)}."
                )
        elif kind == "BASE_TABLE":
            name = ".".join(node["qualified_name"]["path"])
            if name.lower() not in (*VIEWS, *own):
                raise UserError(f'No view "{name}". There are: {", ".join(VIEWS)}.')
            named.add(name.lower())
    return named & VIEWS.keys()


def _nodes(tree: object) -> Iterator[dict[str, Any]]:
    pending = [tree]
    while pending:
        if isinstance(node := pending.pop(), dict):
            yield node
            pending += node.values()
        elif isinstance(node, list):
            pending += node


def _columns_read(db: Database, statement: str) -> set[str] | None:
    """Returns the names of the columns that a statement's plan reads; None if it does not tell."""
    plan = json.loads(db.rows(f"EXPLAIN (FORMAT JSON) {statement}")[0][1])
    scans = [n["extra_info"] for n in _nodes(plan) if "ARROW_SCAN" in str(n.get("name"))]
    if not (scans and all(scan.get("Projections") for scan in scans)):
        return None
    return set(re.findall(r"\w+", str(scans)))


@contextmanager
def _explained() -> Iterator[None]:
    import duckdb

    try:
        yield
    except RecursionError:
        raise UserError("The statement is nested too deeply.") from None
    except duckdb.Error as error:
        raise _refusal(error) from None


def _refusal(error: Exception) -> UserError:
    """Returns DuckDB's message on one line, without the mark that pointed into another."""
    lines = (line.strip() for line in str(error).splitlines())
    return UserError(" ".join(line for line in lines if line.strip("^")))
