"""Opens collections for reading, and keeps them open."""

import sqlite3
from pathlib import Path
from typing import TYPE_CHECKING

from some_replay.access import Gate
from some_replay.archive.collection import Collection, existing_collection
from some_replay.archive.storage import Storage
from some_replay.catalog.reader import Catalog
from some_replay.config import Config
from some_replay.errors import UnavailableError
from some_replay.reading.accounts import Accounts
from some_replay.reading.derived import DerivedCaptures
from some_replay.reading.engines import Engines
from some_replay.reading.hits import Hits
from some_replay.reading.linked import Linked
from some_replay.reading.payloads import Payloads
from some_replay.reading.posts import Posts
from some_replay.reading.provenance import Provenance
from some_replay.reading.resources import Resources
from some_replay.reading.searching import Searcher
from some_replay.reading.short_links import ShortLinks
from some_replay.reading.threads import Threads
from some_replay.reading.ties import Ties
from some_replay.search.engine import Engine

if TYPE_CHECKING:
    from some_replay.matching.rules import Rules


class Reader:
    """One collection, open."""

    def __init__(self, library: "Library", collection: Collection, generation: Path) -> None:
        self.collection, self.generation, self._library = collection, generation, library
        self.gate = gate = Gate(library.config, collection)
        self._catalog = catalog = Catalog(generation / "catalog.db")
        self._engine: tuple[str, Engine] | None = None
        self.posts = Posts(catalog, gate)
        self.accounts = Accounts(catalog, gate, self.posts)
        self.resources = Resources(catalog, gate, library.rules)
        self.threads = Threads(catalog, self.posts)
        self.ties = Ties(catalog, self.posts, self.accounts)
        self.short_links = ShortLinks(catalog, self.posts, self.accounts)
        self.linked = Linked(catalog, gate, self.posts, self.resources)
        self.payloads = Payloads(Storage(library.config, collection), catalog, gate, self.posts)
        self.provenance = Provenance(catalog, self.payloads)
        self.derived = DerivedCaptures(catalog, self.posts, self.accounts)
        hits = Hits(catalog, gate, self.posts, self.accounts)
        self.searcher = Searcher(self._open_engine, catalog, self.accounts, hits)

    @property
    def is_searchable(self) -> bool:
        """Whether it was indexed for the engine that is configured."""
        return self._catalog.debts.engine() == self._library.config.engine_name(
            self.collection.name
        )

    def _open_engine(self) -> Engine:
        name = self.collection.name
        if not self.is_searchable:
            raise UnavailableError(
                f'"{name}" is not indexed for this search engine. Run `some-replay index {name}`.'
            )
        mark, _ = self._catalog.debts.filling()
        if self._engine is None or self._engine[0] != mark:
            engines = self._library.engines
            self._engine = mark, engines.open(name, self.generation, self._catalog, self.gate)
        return self._engine[1]


class Library:
    def __init__(self, config: Config) -> None:
        self.config = config
        self._readers: dict[str, Reader] = {}
        self.engines = Engines(config)
        self._rules: Rules | None = None

    def rules(self) -> "Rules":
        if self._rules is None:
            from some_replay.matching.rules import load_rules  # imports much of pywb

            self._rules = load_rules(self.config)
        return self._rules

    def reader(self, name: str) -> Reader:
        """The collection as it is now. Raises a UserError if it is unknown or not indexed."""
        collection = existing_collection(self.config, name)
        generation = collection.generation()
        if generation is None or not generation.is_dir():
            raise UnavailableError(
                f'"{name}" is not indexed for this version yet. Run `some-replay index {name}`.'
            )
        reader = self._readers.get(name)
        if reader is None or reader.generation != generation:
            try:
                reader = self._readers[name] = Reader(self, collection, generation)
            except sqlite3.DatabaseError:
                raise UnavailableError(
                    f'The catalog of "{name}" cannot be read. Run `some-replay index {name}`.'
                ) from None
        reader.gate.refresh()
        return reader
