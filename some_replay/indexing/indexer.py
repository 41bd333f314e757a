"""Brings a collection's three indexes into line with its archive/ folder.

The catalog commits first and queues work for the CDXJ and the search index in its outbox, so an
interrupted run is finished by the next.
"""

import shutil
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path

from some_replay.catalog.database import connect
from some_replay.catalog.reader import Catalog
from some_replay.catalog.restrictions import Restrictions
from some_replay.catalog.writer import CatalogWriter
from some_replay.config import Config
from some_replay.errors import UnavailableError
from some_replay.folder import CollectionFolder
from some_replay.indexing.cataloguer import Cataloguer
from some_replay.indexing.cdxj import MAIN, CdxjWriter
from some_replay.indexing.search_sync import SearchSync
from some_replay.ingest.harvest_spool import publish_spools
from some_replay.search.tantivy.engine import EmbeddedEngine
from some_replay.util.files import flush
from some_replay.util.processes import Workers
from some_replay.util.report import Report, Tally


def index_collection(
    config: Config,
    collection: CollectionFolder,
    workers: Workers,
    report: Report,
    before_loss: Callable[[], object],
    rebuild: bool = False,
    added: Sequence[str] = (),
) -> Tally:
    """Indexes a collection whose lock the caller holds.

    `before_loss` is called while the catalog still has what is about to be dropped. Damage in
    `added` files is reported even if they are not new.
    """
    publish_spools(collection)
    restrictions = Restrictions(collection.restrictions)
    if earlier := collection.generation(of_any_format=True):
        with suppress(sqlite3.DatabaseError), closing(connect(earlier / "catalog.db")) as db:
            restrictions.copy_from(db, earlier.name)
    current = collection.generation()
    # While this exists, the CDXJ may be ahead of the catalog that is in use.
    rebuilding = collection.derived / "rebuilding"
    intact = current and not rebuilding.exists() and _is_intact(collection, current)
    if not (intact or rebuild) and (collection.derived / "current").exists():
        report.say(
            f'The indexes of "{collection.name}" are incomplete or of another format: rebuilding.'
        )
        rebuild = True
    if rebuild:
        before_loss()
    _remove_generations(collection, but=current)
    generation = current if current and not rebuild else collection.next_generation()
    with closing(CatalogWriter(generation / "catalog.db")) as catalog:
        cdxj = CdxjWriter(collection.indexes, generation / "spool", catalog)
        cdxj.publish()  # whatever an interrupted run left queued
        restrictions.copy_into(catalog)
        tally = Cataloguer(collection, catalog, cdxj, workers, report).update(added, before_loss)
        restrictions.copy_from(catalog.db, generation.name)
        if rebuild:
            rebuilding.touch()
        cdxj.publish(from_scratch=rebuild or not (collection.indexes / MAIN).exists())
        SearchSync(config, collection, generation, catalog.outbox, workers, report).sync()
    if generation != current:
        flush(generation / "catalog.db")
        collection.use_generation(generation)
    rebuilding.unlink(missing_ok=True)
    _remove_generations(collection, but=generation)
    return tally


def _remove_generations(collection: CollectionFolder, *, but: Path | None) -> None:
    for folder in collection.derived.glob("v*-*/"):
        if folder != but:
            shutil.rmtree(folder)


def _is_intact(collection: CollectionFolder, generation: Path) -> bool:
    if not ((generation / "catalog.db").exists() and (collection.indexes / MAIN).exists()):
        return False
    try:
        outbox = Catalog(generation / "catalog.db").outbox
        if outbox.engine() == "embedded" and outbox.sync_run()[1]:
            EmbeddedEngine(generation / "search")
    except (UnavailableError, sqlite3.DatabaseError):
        return False
    return True
