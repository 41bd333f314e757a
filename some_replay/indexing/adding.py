"""`add` and `index`, from start to finish."""

from collections.abc import Sequence
from pathlib import Path

from some_replay.archive.collection import Collection
from some_replay.archive.converting import Converter
from some_replay.archive.importing import Importer
from some_replay.archive.ledger import Ledger
from some_replay.archive.sources import find_sources
from some_replay.config import Config
from some_replay.indexing.indexer import index_collection
from some_replay.parallel import Workers
from some_replay.report import Report, Tally


def add(
    collection: Collection,
    paths: Sequence[Path],
    config: Config,
    report: Report,
    *,
    in_place: bool = False,
    collected_at: int | None = None,
) -> Tally:
    sources = find_sources(paths, report)
    with collection.locked(report), Workers(config.settings.processes) as workers:
        converter = Converter(config.settings.operator, workers, report)
        ledger = Ledger(collection.ledger)
        importer = Importer(collection.archive, converter, ledger, in_place, collected_at)
        importer.bring_in(sources)
        return index_collection(config, collection, workers, report, added=importer.files)


def index(
    collection: Collection, config: Config, report: Report, *, rebuild: bool = False
) -> Tally:
    with collection.locked(report), Workers(config.settings.processes) as workers:
        return index_collection(config, collection, workers, report, rebuild=rebuild)
