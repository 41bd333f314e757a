"""Keeps the collection's CDXJ sorted and in at most two files, since pywb opens all of them."""

import heapq
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, groupby, islice
from pathlib import Path

from some_replay.catalog.writer import CatalogWriter
from some_replay.errors import DamagedError
from some_replay.indexing.foreign_lines import ForeignLines, quoted, quoted_filename
from some_replay.util.files import publish, unfinished
from some_replay.util.manifest import Manifest
from some_replay.util.scratch import sweep

MAIN, RECENT = "index.cdxj", "recent.cdxj"
SMALL = 16 * 2**20  # a main file below this is always rewritten
RUN_BYTES = 48 * 2**20
MOST_OPEN = 200


class CdxjWriter:
    """Collects new CDXJ lines, and merges them into the collection's index files.

    New lines wait in sorted runs, whose names the catalog commits together with their rows.
    """

    def __init__(
        self,
        indexes: Path,
        spool: Path,
        catalog: CatalogWriter,
        manifest: Manifest,
        is_elsewhere: Callable[[str], bool] = lambda _: False,
    ) -> None:
        """`is_elsewhere` tells which WARCs have left but still replay, and so keep their lines."""
        self._is_elsewhere = is_elsewhere
        self.indexes, self.spool, self.catalog, self._manifest = indexes, spool, catalog, manifest
        self._lines: list[bytes] = []
        self._size = 0
        self._foreign = ForeignLines(indexes)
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
            stale = {name: stale[name] for name in self._without_moved(stale)}
            main, recent = self.indexes / MAIN, self.indexes / RECENT
            pending = sum(map(_size, [recent, *self._runs()]))
            names = quoted(stale)
            shared = names & self._foreign.files
            rewrite = shared or any(stale.values()) or _size(main) < max(SMALL, 8 * pending)
            # What is merged gets a new checksum, which would vouch for any damage in it.
            if rewrite and (fault := self._manifest.fault(is_locked=True, every_byte=True)):
                raise DamagedError(f"The CDXJ is damaged: {fault}")
            old = [main, recent] if rewrite else [recent]
            kept = [_lines(path, lambda line: quoted_filename(line) not in names) for path in old]
            with self._merged(self._runs(), kept) as lines:
                if shared:
                    others = self._others([name for name in stale if stale[name]], among=shared)
                    lines = self._foreign.merged(lines, others, self.catalog.signatures())
                self._replace(MAIN if rewrite else RECENT, lines)
        self._finish()

    def publish_anew(self, ours: Iterable[str], *, is_damaged: bool = False) -> None:
        """Replaces our lines in the index files with the committed runs of a new catalog.

        `ours` names the WARCs whose lines we wrote, but for those known to be another's.
        """
        others = self._others(self._without_moved(ours))
        with self._merged(self._runs(), []) as lines:
            if first := list(islice(others, 1)):
                others, read = chain(first, others), self.catalog.signatures()
                lines = self._foreign.merged(lines, others, read, is_damaged=is_damaged)
            self._replace(MAIN, lines)
        self._finish()

    def _without_moved(self, warcs: Iterable[str]) -> set[str]:
        names = set(warcs)
        return names - self._foreign.adopt(filter(self._is_elsewhere, names))

    def _others(self, ours: Iterable[str], among: set[bytes] | None = None) -> Iterator[bytes]:
        """Yields the lines that we may not have written, about any WARC or about those `among`."""
        names, namesakes = quoted(ours), frozenset(self._foreign.namesakes)

        def is_wanted(line: bytes) -> bool:
            name = quoted_filename(line)
            return (among is None or name in among) and (name not in names or line in namesakes)

        return heapq.merge(*(_lines(self.indexes / name, is_wanted) for name in (MAIN, RECENT)))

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


def _lines(path: Path, is_wanted: Callable[[bytes], bool]) -> Iterator[bytes]:
    if path.exists():
        with path.open("rb") as file:
            whole = (line if line.endswith(b"\n") else line + b"\n" for line in file)
            yield from filter(is_wanted, whole)
