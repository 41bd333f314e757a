"""Brings a collection's three indexes into line with its archive/ folder.

The catalog commits first and records what the CDXJ and the search index are still owed, so an
interrupted run is finished by the next.
"""

import shutil
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from msgspec import Struct, structs

from some_replay.archive import convention
from some_replay.archive.collection import Collection
from some_replay.archive.records import read_record
from some_replay.catalog.keys import key_of
from some_replay.catalog.reader import Catalog
from some_replay.catalog.rows import Rows
from some_replay.catalog.writer import CatalogWriter
from some_replay.config import Config
from some_replay.errors import UnavailableError, UnreadableError
from some_replay.indexing.cdxj import MAIN, CdxjWriter
from some_replay.indexing.feeding import Feeder
from some_replay.indexing.scanning import Stretch, holds_posts, scan
from some_replay.networks import BY_SIGNAL
from some_replay.parallel import Workers
from some_replay.report import Report, Tally
from some_replay.search.embedded import EmbeddedEngine

STRETCH_BYTES = 4 * 2**20
COMMIT_BYTES = 256 * 2**20


class ArchiveFile(Struct):
    name: str
    size: int
    signature: str


def index_collection(
    config: Config,
    collection: Collection,
    workers: Workers,
    report: Report,
    *,
    rebuild: bool = False,
) -> Tally:
    """The caller holds the collection's lock."""
    current = collection.generation()
    intact = current and _is_intact(collection, current)
    if not (intact or rebuild) and (collection.derived / "current").exists():
        report.say(
            f'The indexes of "{collection.name}" are incomplete or of another format: rebuilding.'
        )
        rebuild = True
    generation = current if current and not rebuild else collection.next_generation()
    with closing(CatalogWriter(generation / "catalog.db")) as catalog:
        run = _Run(collection, generation, catalog, workers, report)
        tally = run.update(from_scratch=rebuild)
        Feeder(config, collection, generation, catalog.debts, workers, report).feed()
    if generation != current:
        collection.use_generation(generation)
    for folder in collection.derived.glob("v*-*/"):
        if folder != generation:
            shutil.rmtree(folder)
    return tally


def _is_intact(collection: Collection, generation: Path) -> bool:
    if not ((generation / "catalog.db").exists() and (collection.indexes / MAIN).exists()):
        return False
    try:
        if Catalog(generation / "catalog.db").debts.engine() == "embedded":
            EmbeddedEngine(generation / "search")
    except UnavailableError:
        return False
    return True


class _Run:
    def __init__(
        self,
        collection: Collection,
        generation: Path,
        catalog: CatalogWriter,
        workers: Workers,
        report: Report,
    ) -> None:
        self.collection, self.generation, self.catalog = collection, generation, catalog
        self.workers, self.report = workers, report
        self.cdxj = CdxjWriter(collection.indexes, generation / "spool", catalog)

    def update(self, *, from_scratch: bool) -> Tally:
        self.cdxj.publish()  # whatever an interrupted run still owes
        new, stale = self._plan()
        if stale:
            self._retire(stale)
        self._read(new)
        self.cdxj.publish(
            from_scratch=from_scratch or not (self.collection.indexes / MAIN).exists()
        )
        return self.catalog.final_tally()

    def _plan(self) -> tuple[list[ArchiveFile], list[str]]:
        """The files to read, and those to forget first because they have changed or gone."""
        stale, new = self.catalog.signatures(), []
        for name in self.collection.archive_files():
            path = self.collection.archive / name
            try:
                stat = path.stat()
                file = ArchiveFile(name, stat.st_size, f"{stat.st_size} {int(stat.st_mtime)}")
                if stale.get(name) != file.signature:
                    name.encode()
                    path.open("rb").close()
                    new.append(file)
                    continue
            except UnicodeError:
                self.report.skip(f"{name!a} is skipped: its name is not UTF-8. Rename it.")
            except OSError as error:
                # Perhaps a link to a disk that is not mounted: what we know of it stays.
                self.report.skip(f"{name} cannot be read: {error.strerror}.")
            stale.pop(name, None)
        return new, list(stale)

    def _retire(self, names: list[str]) -> None:
        rows = Rows(0)
        for key, location in self.catalog.retire(names):
            try:
                record = read_record(self.collection.archive / location.filename, location.offset)
                network = BY_SIGNAL[convention.signal_of(record) or ""]
                for seen in network.read(record.payload()).posts:
                    if key_of(seen.post.network, seen.post.id) == key:
                        rows.add_body(seen.post)
            except (OSError, UnreadableError, KeyError):
                self.report.skip(
                    f"{location.filename}: record at byte {location.offset:,} can no longer be "
                    "read. Restore the file, then run `index --rebuild`."
                )
        self.catalog.add_bodies(rows)
        self.catalog.tally.new = 0
        self.report.say(f"Dropped {len(names):,} changed or removed file(s) from the indexes.")

    def _read(self, files: list[ArchiveFile]) -> None:
        total = sum(file.size for file in files)
        self.report.begin("Indexing", total)
        plans = [(file, list(self._stretches(file))) for file in files]
        tasks = (stretch for _, stretches in plans for stretch in stretches)
        results = self.workers.map(scan, tasks, large=total > 2 * STRETCH_BYTES)
        uncommitted = 0
        for file, stretches in plans:
            reached = 0
            for stretch in stretches:
                scanned = next(results)
                if scanned.first != reached:  # bytes inside a record looked like a record's start
                    scanned = scan(structs.replace(stretch, start=reached, start_is_exact=True))
                reached = scanned.last
                self.catalog.add(scanned.rows)
                self.cdxj.add(scanned.lines)
                for problem in scanned.problems:
                    self.report.skip(f"{file.name}: {problem}")
                self.report.advance(min(stretch.end, file.size) - stretch.start)
            self.catalog.finish_file(file.name, file.signature)
            uncommitted += file.size
            if uncommitted > COMMIT_BYTES:
                self._commit()
                uncommitted = 0
        self._commit()

    def _stretches(self, file: ArchiveFile) -> Iterator[Stretch]:
        path = self.collection.archive / file.name
        collected_at = convention.file_collection_time(path)
        shared = file.size > STRETCH_BYTES and holds_posts(path)
        step = STRETCH_BYTES if shared else file.size or 1
        for start in range(0, file.size, step):
            yield Stretch(path, file.name, start, min(start + step, file.size), collected_at)

    def _commit(self) -> None:
        self.cdxj.save_run()
        self.catalog.commit()
