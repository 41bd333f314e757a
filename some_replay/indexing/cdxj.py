"""Keeps the collection's CDXJ sorted and in at most two files, since pywb opens all of them."""

import heapq
import json
import os
from collections.abc import Callable, Iterable, Iterator
from collections.abc import Collection as Names
from contextlib import ExitStack, contextmanager
from itertools import chain, groupby, islice
from pathlib import Path

from some_replay.catalog.writer import CatalogWriter
from some_replay.errors import DamagedError
from some_replay.util.files import publish, unfinished
from some_replay.util.manifest import Manifest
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

    def __init__(
        self, indexes: Path, spool: Path, catalog: CatalogWriter, manifest: Manifest
    ) -> None:
        self.indexes, self.spool, self.catalog, self._manifest = indexes, spool, catalog, manifest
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

    def publish(self) -> None:
        """Merges the committed runs into indexes/. Safe to repeat after a crash."""
        stale = self.catalog.stale_files()
        if stale or self._runs():
            main, recent = self.indexes / MAIN, self.indexes / RECENT
            pending = sum(map(_size, [recent, *self._runs()]))
            rewrite = any(stale.values()) or _size(main) < max(SMALL, 8 * pending)
            # What is merged gets a new checksum, which would vouch for any damage in it.
            if rewrite and (fault := self._manifest.fault(is_locked=True, every_byte=True)):
                raise DamagedError(f"The CDXJ is damaged: {fault}")
            old = [main, recent] if rewrite else [recent]
            with self._merged(self._runs(), [_without(path, stale) for path in old]) as lines:
                self._replace(MAIN if rewrite else RECENT, lines)
        self._finish()

    def publish_anew(self, ours: Names[str]) -> None:
        """Replaces the index files with the committed runs of a new catalog.

        `ours` are the names of the collection's WARCs. Sound lines about any others are kept.
        """
        old = [_without(self.indexes / name, ours) for name in (MAIN, RECENT)]
        others = filter(_is_whole, heapq.merge(*old))
        with self._merged(self._runs(), []) as lines:
            first = list(islice(others, 1))
            self._replace(MAIN, _with_others(lines, chain(first, others)) if first else lines)
        self._finish()

    def _runs(self) -> list[Path]:
        return [self.spool / name for name in self.catalog.outbox_runs()]

    @contextmanager
    def _merged(self, runs: list[Path], kept: list[Iterator[bytes]]) -> Iterator[Iterator[bytes]]:
        while len(runs) > MOST_OPEN:
            with self._merged(runs[:MOST_OPEN], []) as lines:
                _write(merged := self._new_run(), lines)
            runs = [*runs[MOST_OPEN:], merged]
        with ExitStack() as stack:
            sources = [*kept, *(stack.enter_context(run.open("rb")) for run in runs)]
            yield (line for line, _ in groupby(heapq.merge(*sources)))

    def _replace(self, name: str, lines: Iterable[bytes]) -> None:
        _write(self.indexes / name, lines, lambda written: self._manifest.expect(name, written))
        if name == MAIN and (self.indexes / RECENT).exists():
            self._manifest.expect(RECENT, None)
            (self.indexes / RECENT).unlink()
        self.catalog.cdxj_is_current()

    def _finish(self) -> None:
        self._manifest.record((MAIN, RECENT))
        sweep(self.spool)
        for leftover in self.spool.iterdir():
            leftover.unlink()


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _write(path: Path, lines: Iterable[bytes], announce: Callable[[Path], object] = bool) -> None:
    with unfinished(path) as partial:
        with partial.open("wb", buffering=2**20) as file:
            file.writelines(lines)
        announce(partial)
        publish(partial, path)


def quoted_filename(line: bytes) -> bytes:
    return line.rpartition(_FILENAME)[2].partition(b', "')[0].rstrip(b"}\r\n")


def _without(path: Path, filenames: Names[str]) -> Iterator[bytes]:
    """Yields the lines of a CDXJ file that are not about the named files.

    That includes any lines that wb-manager wrote about remote WARCs.
    """
    if not path.exists():
        return
    quoted = {json.dumps(name).encode() for name in filenames}
    with path.open("rb") as file:
        for line in file:
            if quoted_filename(line) not in quoted:
                yield line if line.endswith(b"\n") else line + b"\n"


def _is_whole(line: bytes) -> bool:
    try:
        return isinstance(json.loads(line.decode().split(" ", 2)[2]), dict)
    except (ValueError, IndexError):
        return False


def _with_others(ours: Iterable[bytes], others: Iterable[bytes]) -> Iterator[bytes]:
    """Yields both, sorted, but no other line that differs from one of ours in its file alone.

    That would be our own, with its file's name damaged.
    """
    marked = heapq.merge(((line, True) for line in ours), ((line, False) for line in others))
    for _, alike in groupby(marked, lambda pair: pair[0].rsplit(_FILENAME, 1)[0]):
        group = list(alike)
        yield from [line for line, is_ours in group if is_ours] or [line for line, _ in group]
