"""Gives the search engine and the columns what is queued in the catalog's outbox."""

import shutil
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, closing
from functools import partial
from pathlib import Path
from typing import Any

from some_replay.catalog.outbox import KeyRange, Kind, Omissions, Outbox, in_words
from some_replay.catalog.reader import Catalog
from some_replay.columns.rows import rows_of
from some_replay.columns.writer import ColumnWriter
from some_replay.config import Config
from some_replay.errors import UserError
from some_replay.folder import CollectionFolder
from some_replay.indexing.integrity import Integrity
from some_replay.search.documents import changes
from some_replay.search.engine import Writer
from some_replay.search.query import EVERYTHING
from some_replay.search.tantivy.engine import EmbeddedWriter
from some_replay.search.tantivy.files import REWRITTEN, index_files
from some_replay.util.processes import Workers
from some_replay.util.report import Report

DOCUMENTS_PER_BATCH = 2500
PAGES_PER_BATCH = 200

_LARGE = 50_000
_MOST_THREADS = 4
_HEAP, _SMALL_HEAP = 96 * 2**20, 24 * 2**20  # of each thread

# Asks the gate about the catalog at a path. The gate is in a layer above this one.
Omit = Callable[[Path], AbstractContextManager[Omissions]]


def unsent(collection: CollectionFolder, cause: UserError, counts: Mapping[Kind, int]) -> str:
    """Returns the message that says why Solr is behind, and by how much."""
    owed = f"changes to {in_words(counts)}" if any(counts.values()) else "whatever has changed"
    return (
        f"{cause.for_operators} Replay and takedowns are in effect here. Still to be sent to Solr: "
        f"{owed}. The next `some-replay index {collection.name}` sends that."
    )


class SearchSync:
    def __init__(
        self,
        config: Config,
        collection: CollectionFolder,
        integrity: Integrity,
        outbox: Outbox,
        workers: Workers,
        report: Report,
        omit: Omit,
    ) -> None:
        self._config, self._collection, self._outbox = config, collection, outbox
        self._workers, self._report, self._omit = workers, report, omit
        self._manifest, generation = integrity.search, integrity.generation
        self._columns, self._has_written_columns = integrity.columns, False
        self._catalog, self._folder = generation / "catalog.db", generation / "search"

    def sync(self, *, saves_memory: bool = False) -> None:
        engine = self._config.engine_name(self._collection.name)
        is_new = self._outbox.engine() != engine
        if self._config.solr_urls:
            self._manifest.path.unlink(missing_ok=True)
        elif is_new or self._outbox.has_items():
            self._manifest.open(*REWRITTEN)
        if is_new:
            shutil.rmtree(self._folder, ignore_errors=True)
            self._outbox.start_over(engine)
        elif self._outbox.has_items():
            self._outbox.queue_posts_without_profile()
        if self._config.solr_urls:
            try:
                with self._omit(self._catalog) as omissions:
                    self._sync_solr(engine, omissions)
            except UserError as error:  # also if the gate cannot tell what is withheld
                self._report.skip(unsent(self._collection, error, self._outbox.counts()))
            if self._lacks_columns():  # they must not wait for Solr
                self._write(None)
        else:
            self._sync_embedded(saves_memory)

    def _lacks_columns(self) -> bool:
        is_due = self._outbox.has_items() or not self._columns.names()
        return is_due and not self._has_written_columns

    def _sync_embedded(self, saves_memory: bool) -> None:
        if self._outbox.has_items() or not self._folder.exists():
            is_large = self._outbox.count() > _LARGE  # each thread leaves a segment of its own
            threads = min(self._workers.processes, _MOST_THREADS) if is_large else 1
            heap = (_SMALL_HEAP if saves_memory else _HEAP) * threads
            self._send(EmbeddedWriter(self._folder, threads, heap))
        self._manifest.record(index_files(self._folder))

    def _sync_solr(self, engine: str, omissions: Omissions) -> None:
        # These import requests, which takes a while.
        from some_replay.search.solr.client import Solr
        from some_replay.search.solr.engine import SolrEngine
        from some_replay.search.solr.fields import Schema
        from some_replay.search.solr.removal import OthersDocuments
        from some_replay.search.solr.writer import SolrWriter, Translator

        solr, name = Solr(self._config), self._collection.name

        def send_outbox() -> None:
            self._outbox.omit(omissions)
            mark, is_swept = self._outbox.sync_run()
            if self._outbox.has_items() or not is_swept:
                translator = Translator(self._collection.archive, name, mark, Schema.of(solr))
                self._send(SolrWriter(solr, translator, sweep=not is_swept))

        def is_complete() -> bool:
            count = SolrEngine(solr, name, Catalog(self._catalog), lambda: False).count
            return (count("post", EVERYTHING), count("page", EVERYTHING)) == totals

        send_outbox()
        if omissions.version:
            others = OthersDocuments(solr, self._collection, Catalog(self._catalog).files())
            if removed := others.remove(omissions, self._catalog.with_name("solr-judged")):
                self._report.say(
                    f"Removed from Solr as withheld: {removed:,} document(s) of another indexer. "
                    "After a release, run that indexer again to have them all back."
                )
        totals = self._outbox.totals()
        if not is_complete():
            self._report.say(f'Solr does not hold what "{name}" does: sending it all.')
            self._outbox.start_over(engine)
            send_outbox()
            if not is_complete():
                self._report.skip(f'Solr still does not hold what "{name}" does. See its log.')
        self._outbox.note_sent(totals[0])

    def _send(self, writer: Writer) -> None:
        self._write(writer)
        writer.finish()
        self._outbox.clear()

    def _write(self, writer: Writer | None) -> None:
        """Reads the outbox once, for the columns and for a search engine's writer."""
        batches = list(self._outbox.batches(DOCUMENTS_PER_BATCH, PAGES_PER_BATCH))
        self._report.begin("Updating search", sum(batch.size for batch in batches))
        prepare = partial(_prepare, self._catalog, writer.prepare if writer else None)
        prepared = self._workers.map(prepare, batches, large=len(batches) > 8)
        with ColumnWriter(self._columns) as columns:
            for batch, (rows, documents) in zip(batches, prepared, strict=True):
                columns.add(batch.kind, rows)
                if writer:
                    writer.write(documents)
                self._report.advance(batch.size)
            columns.finish()
        self._has_written_columns = True


def _prepare(
    path: Path, translate: Callable[..., object] | None, batch: KeyRange
) -> tuple[Any, Any]:
    """Returns a batch's rows and its search documents. This runs in worker processes."""
    with closing(Catalog(path, is_mapped=True)) as catalog:
        changed = list(changes(catalog, batch))
        return rows_of(batch, changed, catalog), translate and translate(catalog, batch, changed)
