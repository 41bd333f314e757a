"""Chooses the search engine for a collection."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from some_replay.access.gate import Gate
from some_replay.catalog.reader import Catalog
from some_replay.config import Config
from some_replay.search.embedded import EmbeddedEngine
from some_replay.search.engine import Engine

if TYPE_CHECKING:
    from some_replay.search.solr.client import Solr


class Engines:
    def __init__(self, config: Config) -> None:
        self._config = config

    @cached_property
    def solr(self) -> "Solr":
        from some_replay.search.solr.client import Solr  # imports requests, which takes a while

        return Solr(self._config)

    def open(self, collection: str, generation: Path, catalog: Catalog, gate: Gate) -> Engine:
        if not self._config.solr_urls:
            return EmbeddedEngine(generation / "search")
        from some_replay.search.solr.engine import SolrEngine

        # We cannot tell which of another indexer's pages a rule hides, so a rule hides them all.
        wanted = self._config.settings.solr_other_pages
        return SolrEngine(
            self.solr, collection, catalog, lambda: wanted and gate.allows_unseen_pages
        )
