"""Adds a layer to the Parquet files, and merges layers when they have piled up."""

from concurrent.futures import Future
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from msgspec import inspect

from some_replay.columns.database import database, literal
from some_replay.columns.layers import latest_rows, layer_name, listed
from some_replay.columns.rows import ROWS, Table
from some_replay.util import concurrency
from some_replay.util.files import flush
from some_replay.util.manifest import Manifest

if TYPE_CHECKING:
    import pyarrow

_GROUP_BYTES = 20 * 2**20  # of JSON, for one group of rows
_GROUP_ROWS = 30_000  # about as many, in a merged layer
_GROWTH = 4  # a layer is merged with the later ones unless it is so many times their size
_FEW_LAYERS, _FEW_BYTES = 8, 16 * 2**20  # up to so much, a merge is not worth its time
# Other columns have too many different values for a dictionary to help.
_REPETITIVE = ["network", "lang", "source", "country", "transcribed_from"]


@cache
def schema_of(table: Table) -> "pyarrow.Schema":
    import pyarrow  # slow to import

    scalars: dict[type, pyarrow.DataType] = {
        inspect.IntType: pyarrow.int64(),
        inspect.FloatType: pyarrow.float64(),
        inspect.StrType: pyarrow.string(),
        inspect.BoolType: pyarrow.bool_(),
    }

    def arrow_type(declared: Any) -> "pyarrow.DataType":
        if isinstance(declared, inspect.UnionType):
            return arrow_type(declared.types[0])
        return scalars.get(type(declared)) or pyarrow.list_(arrow_type(declared.item_type))

    row: Any = inspect.type_info(ROWS[table])
    return pyarrow.schema([(field.name, arrow_type(field.type)) for field in row.fields])


def arrow_table(table: Table, lines: bytes) -> "pyarrow.Table":
    """Returns rows that are lines of JSON as a table."""
    import pyarrow.json

    if not lines:
        return pyarrow.Table.from_batches([], schema_of(table))
    reading = pyarrow.json.ReadOptions(use_threads=False, block_size=len(lines) + 1)
    parsing = pyarrow.json.ParseOptions(schema_of(table), unexpected_field_behavior="error")
    return pyarrow.json.read_json(pyarrow.BufferReader(lines), reading, parsing)


class _Layer:
    """One new file. A thread compresses each group of rows while the next is gathered."""

    def __init__(self, table: Table, path: Path) -> None:
        from pyarrow.parquet import ParquetWriter

        self._table, self.path = table, path
        self._file = ParquetWriter(
            path,
            schema_of(table),
            compression="zstd",
            use_dictionary=_REPETITIVE,
            write_statistics=["key", "created_at"],
        )
        self._lines: list[bytes] = []
        self._writing: Future[None] | None = None

    def add(self, lines: bytes) -> None:
        self._lines.append(lines)
        if sum(map(len, self._lines)) > _GROUP_BYTES:
            self._wait()
            self._writing = concurrency.threads.submit(self._write, self._lines)
            self._lines = []

    def _write(self, batches: list[bytes]) -> None:
        import pyarrow

        if batches:
            tables = [arrow_table(self._table, lines) for lines in batches]
            self._file.write_table(pyarrow.concat_tables(tables))

    def _wait(self) -> None:
        if self._writing:
            self._writing.result()

    def finish(self) -> None:
        self._wait()
        self._write(self._lines)
        self._file.close()
        flush(self.path)

    def abandon(self) -> None:
        with suppress(OSError):
            self._wait()
        with suppress(OSError):
            self._file.close()


class ColumnWriter:
    """Rows count from `finish`. A kill before it leaves files, which the next writer removes."""

    def __init__(self, manifest: Manifest) -> None:
        self._manifest, self._folder = manifest, manifest.folder
        self._layers = listed(manifest)
        self._new: dict[Table, _Layer] = {}
        self._stack = ExitStack()
        self._folder.mkdir(exist_ok=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()
        for name in {path.name for path in self._folder.iterdir()} - set(self._manifest.names()):
            (self._folder / name).unlink()

    def add(self, table: Table, lines: bytes) -> None:
        if table not in self._new:
            self._new[table] = _Layer(table, self._next_path(table))
            self._stack.callback(self._new[table].abandon)
        self._new[table].add(lines)

    def _next_path(self, table: Table) -> Path:
        numbers = [int(name.removesuffix(".parquet")[-9:]) for name in self._layers[table]]
        return self._folder / layer_name(table, max(numbers, default=0) + 1)

    def finish(self) -> None:
        for table, names in self._layers.items():
            if not names and table not in self._new:
                self.add(table, b"")  # readers need a file to take the columns from
            if layer := self._new.get(table):
                layer.finish()
                names.append(layer.path.name)
                self._merge(table)
        flush(self._folder)
        self._manifest.record(name for names in self._layers.values() for name in names)

    def _merge(self, table: Table) -> None:
        names = self._layers[table]
        paths = [self._folder / name for name in names]
        sizes = [path.stat().st_size for path in paths]
        outgrown = (n for n, size in enumerate(sizes) if size < _GROWTH * sum(sizes[n + 1 :]))
        first = next(outgrown, None)
        if first is None or (len(names) <= _FEW_LAYERS and sum(sizes[1:]) <= _FEW_BYTES):
            return
        merged = self._next_path(table)
        with database() as db:
            rows = f"FROM ({latest_rows(paths[first:])})"
            rows += "" if first else " WHERE network NOT NULL"  # no earlier row is left to replace
            options = f"FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE {_GROUP_ROWS}"
            db.run(f"COPY ({rows}) TO {literal(merged)} ({options})")
        flush(merged)
        names[first:] = [merged.name]
