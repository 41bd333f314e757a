"""Adds a layer to the Parquet files, and merges layers when they have piled up."""

from concurrent.futures import Future
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Self

from some_replay.catalog.outbox import Kind
from some_replay.columns.database import database, literal
from some_replay.columns.layers import latest_rows, layer_name, listed
from some_replay.columns.rows import Table, schema_of
from some_replay.util import concurrency
from some_replay.util.files import flush
from some_replay.util.manifest import Manifest

if TYPE_CHECKING:
    import pyarrow

_GROUP_BYTES = 24 * 2**20  # of a group of rows, in memory
_GROUP_ROWS = 30_000  # about as many, in a merged layer
_GROWTH = 4  # a layer is merged with the later ones unless it is so many times their size
_FEW_LAYERS, _FEW_BYTES = 8, 16 * 2**20  # up to so much, a merge is not worth its time
# Retweets repeat the last two. Other columns vary too much for a dictionary to help.
_REPETITIVE = ["network", "lang", "source", "country", "transcribed_from", "text", "words"]
_RISING = ("key", "created_at", "seen_at")


class _Layer:
    """One new file. A thread compresses each group of rows while the next is gathered."""

    def __init__(self, table: Table, path: Path) -> None:
        from pyarrow.parquet import ParquetWriter

        self.path, self._file = (
            path,
            ParquetWriter(
                path,
                schema_of(table),
                compression="zstd",
                use_dictionary=_REPETITIVE,
                dictionary_pagesize_limit=_GROUP_BYTES,
                column_encoding=dict.fromkeys(_RISING, "DELTA_BINARY_PACKED"),
                write_statistics=["key", "created_at"],
            ),
        )
        self._group: list[pyarrow.RecordBatch] = []
        self._size = 0
        self._writing: Future[None] | None = None

    def add(self, rows: "pyarrow.RecordBatch") -> None:
        self._group.append(rows)
        self._size += rows.get_total_buffer_size()
        if self._size > _GROUP_BYTES:
            self._wait()
            self._writing = concurrency.threads.submit(self._write, self._group)
            self._group, self._size = [], 0

    def _write(self, group: list["pyarrow.RecordBatch"]) -> None:
        import pyarrow

        if group:
            self._file.write_table(pyarrow.Table.from_batches(group))

    def _wait(self) -> None:
        if self._writing:
            self._writing.result()

    def finish(self) -> None:
        self._wait()
        self._write(self._group)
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

    def add(self, kind: Kind, rows: "pyarrow.RecordBatch | None") -> None:
        """Takes what `rows_of` gives for a batch of the outbox."""
        if kind != "pages":
            self._layer(kind).add(rows)

    def _layer(self, table: Table) -> _Layer:
        if table not in self._new:
            self._new[table] = _Layer(table, self._next_path(table))
            self._stack.callback(self._new[table].abandon)
        return self._new[table]

    def _next_path(self, table: Table) -> Path:
        numbers = [int(name.removesuffix(".parquet")[-9:]) for name in self._layers[table]]
        return self._folder / layer_name(table, max(numbers, default=0) + 1)

    def finish(self) -> None:
        for table, names in self._layers.items():
            if table in self._new or not names:  # readers need one to take the columns from
                layer = self._layer(table)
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
