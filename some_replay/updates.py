"""`add` and `index`, from start to finish. Neither may publish what was hidden."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from msgspec import structs

from some_replay.access.inheritance import Inheritance
from some_replay.config import Config
from some_replay.errors import UserError
from some_replay.folder import CollectionFolder
from some_replay.indexing.indexer import index_collection
from some_replay.ingest.converter import Converter
from some_replay.ingest.importer import Importer
from some_replay.ingest.ledger import Ledger
from some_replay.ingest.sources import find_sources
from some_replay.util.processes import Workers
from some_replay.util.report import Report, Tally
from some_replay.views.library import Library


def add(
    collection: CollectionFolder,
    paths: Sequence[Path],
    config: Config,
    report: Report,
    *,
    in_place: bool = False,
    collected_at: int | None = None,
) -> Tally:
    """Brings files into a collection, with any takedowns that they were under, and indexes them."""
    skipped = report.skipped
    sources, origins = find_sources(paths, report)
    inheritance = Inheritance(config, collection, origins)
    with collection.locked(report), Workers(config.settings.processes) as workers:
        inheritance.apply(report)
        converter = Converter(config.settings.operator, workers, report)
        ledger = Ledger(collection.ledger)
        importer = Importer(collection.archive, converter, ledger, in_place, collected_at)
        importer.bring_in(sources)
        tally = _index(config, collection, workers, report, added=importer.files)
    return structs.replace(tally, skipped=report.skipped - skipped)


def index(
    collection: CollectionFolder, config: Config, report: Report, *, rebuild: bool = False
) -> Tally:
    """Indexes what is new, changed or gone in a collection's archive/ folder."""
    skipped = report.skipped
    with collection.locked(report), Workers(config.settings.processes) as workers:
        tally = _index(config, collection, workers, report, rebuild=rebuild)
    return structs.replace(tally, skipped=report.skipped - skipped)


def _index(
    config: Config,
    collection: CollectionFolder,
    workers: Workers,
    report: Report,
    *,
    rebuild: bool = False,
    added: Sequence[str] = (),
) -> Tally:
    keep = partial(_keep_hidden, config, collection)
    tally = index_collection(config, collection, workers, report, keep, rebuild, added)
    # A collection whose list or rules cannot be read is closed, and says so to every reader.
    with suppress(UserError):
        tally.protected = keep()
    return tally


def _keep_hidden(config: Config, collection: CollectionFolder) -> int:
    """Stores why things are hidden now. Returns how many posts are withheld as protected."""
    library = Library(config)
    with suppress(sqlite3.DatabaseError):  # a damaged catalog is about to be replaced
        if catalog := library.catalog(collection):
            with closing(catalog):
                gate = library.gate(collection, catalog)
                gate.keep()
                return gate.count_protected()
    return 0
