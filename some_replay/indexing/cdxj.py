"""Keeps the collection's CDXJ sorted and in at most two files, since pywb opens all of them."""

import heapq
import json
import os
from collections.abc import Collection as Names
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import groupby
from pathlib import Path

from some_replay.catalog.writer import CatalogWriter
from some_replay.util.files import publish, unfinished
from some_replay.util.scratch import sweep

MAIN, RECENT = "index.cdxj", "recent.cdxj"
SMALL = 16 * 2**20  # a main file below this is always rewritten
RUN_BYTES = 48 * 2**20
MOST_OPEN = 200

_FILENAME = b'"filename": '


class CdxjWriter:
    """Collects new CDXJ lines, and merges them into the collection's index files.

    New lines wait in sorted runs, whose names the catalog commits together with their rows.
    """

    def __init__(self, indexes: Path, spool: Path, catalog: CatalogWriter) -> None:
        self.indexes, self.spool, self.catalog = indexes, spool, catalog
        self._lines: list[bytes] = []
        self._size = 0
        spool.mkdir(exist_ok=True)

    def add(self, lines: list[bytes]) -> None:
        self._lines += lines
        self._size += sum(map(len, lines))
        if self._size > RUN_BYTES:
            self.save_run()

    def save_run(self) -> None:
        if self._lines:
            self._lines.sort()
            run = self._new_run()
            _write(run, self._lines)
            self.catalog.queue_run(run.name)
            self._lines, self._size = [], 0

    def _new_run(self) -> Path:
        return self.spool / os.urandom(8).hex()

    def publish(self, *, from_scratch: bool = False) -> None:
        """Merges the committed runs into indexes/. Safe to repeat after a crash."""
        runs = [self.spool / name for name in self.catalog.outbox_runs()]
        stale = self.catalog.stale_files()
        if runs or stale or from_scratch:
            main, recent = self.indexes / MAIN, self.indexes / RECENT
            pending = sum(map(_size, [recent, *runs]))
            rewrite = from_scratch or any(stale.values()) or _size(main) < max(SMALL, 8 * pending)
            old = [] if from_scratch else [main, recent] if rewrite else [recent]
            kept = [_without(path, stale) for path in old if path.exists()]
            self._merge(kept, runs, main if rewrite else recent)
            if rewrite:
                recent.unlink(missing_ok=True)
            self.catalog.cdxj_is_current()
        sweep(self.spool)
        for leftover in self.spool.iterdir():
            leftover.unlink()

    def _merge(self, kept: list[Iterator[bytes]], runs: list[Path], target: Path) -> None:
        while len(runs) > MOST_OPEN:
            merged = self._new_run()
            self._merge([], runs[:MOST_OPEN], merged)
            runs = [*runs[MOST_OPEN:], merged]
        with ExitStack() as stack:
            sources = [*kept, *(stack.enter_context(run.open("rb")) for run in runs)]
            _write(target, (line for line, _ in groupby(heapq.merge(*sources))))


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _write(path: Path, lines: Iterable[bytes]) -> None:
    with unfinished(path) as partial:
        with partial.open("wb", buffering=2**20) as file:
            file.writelines(lines)
        publish(partial, path)


def quoted_filename(line: bytes) -> bytes:
    return line.rpartition(_FILENAME)[2].partition(b', "')[0].rstrip(b"}\r\n")


def _without(path: Path, filenames: Names[str]) -> Iterator[bytes]:
    """Yields the lines of a CDXJ file that are not about the named files.

    That includes any lines that wb-manager wrote about remote WARCs.
    """
    quoted = {json.dumps(name).encode() for name in filenames}
    with path.open("rb") as file:
        for line in file:
            if quoted_filename(line) not in quoted:
                yield line if line.endswith(b"\n") else line + b"\n"
