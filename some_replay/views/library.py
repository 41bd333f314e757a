"""Opens collections for reading, and keeps them open."""

import os
import sqlite3
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from some_replay.access.gate import Gate
from some_replay.access.inspector import Inspector
from some_replay.access.routes import RouteGates, folders_behind
from some_replay.catalog.reader import Catalog
from some_replay.config import Config
from some_replay.errors import NotArchivedError, UnavailableError
from some_replay.folder import CollectionFolder, collection_names, existing_collection
from some_replay.model import ApiError
from some_replay.search.engine import Engine
from some_replay.search.tantivy.engine import EmbeddedEngine
from some_replay.util.concurrency import VersionedCache
from some_replay.views.accounts import Accounts
from some_replay.views.citations import Citations
from some_replay.views.derived_captures import DerivedCaptures
from some_replay.views.hits import Hits
from some_replay.views.linked_resources import LinkedResources
from some_replay.views.payloads import Originals, Payloads
from some_replay.views.posts import Posts
from some_replay.views.provenance import Provenance
from some_replay.views.relations import Relations
from some_replay.views.requisites import Requisites
from some_replay.views.resources import Resources
from some_replay.views.search import Searcher
from some_replay.views.short_links import ShortLinks
from some_replay.views.threads import Threads
from some_replay.warc.storage import Storage

if TYPE_CHECKING:
    from some_replay.search.solr.client import Solr


class Engines:
    """Opens each collection's search engine: Solr if it is configured, else the embedded one."""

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


if TYPE_CHECKING:
    from some_replay.matching.rules import Rules

T = TypeVar("T")


class Reader:
    """One open collection: its catalog, its gate, and the views of what may be shown."""

    def __init__(
        self, library: "Library", collection: CollectionFolder, catalog: Catalog, gate: Gate
    ) -> None:
        self.collection, self.generation, self._library = collection, catalog.path.parent, library
        self.catalog, self.gate = catalog, gate
        self._engine: tuple[str, Engine] | None = None
        self.hold, self.release = catalog.hold, catalog.release
        self.posts = Posts(catalog, gate)
        self.accounts = Accounts(catalog, gate, self.posts)
        self.resources = Resources(catalog, gate, library.rules)
        self.threads = Threads(catalog, gate, self.posts)
        self.relations = Relations(catalog, gate, self.posts, self.accounts)
        self.short_links = ShortLinks(catalog, self.posts, self.accounts)
        self.linked = LinkedResources(catalog, gate, self.posts, self.resources)
        self.inspector = Inspector(gate, catalog)
        self.payloads = Payloads(Storage(library.config, collection), catalog, self.inspector)
        self.provenance = Provenance(catalog, self.payloads)
        self.citations = Citations(catalog, gate, self.posts, self.accounts, self.payloads)
        self.derived = DerivedCaptures(catalog, self.posts, self.accounts)
        hits = Hits(catalog, gate, self.posts, self.accounts)
        self.searcher = Searcher(self._open_engine, catalog, self.accounts, hits)
        self.is_shown = hits.is_shown
        self.config = library.config
        self.originals = Originals(self.payloads, self.inspector)
        self.requisites = Requisites(self.resources, self.linked, self.payloads)
        self.last_analysis = VersionedCache[Any](waits=False)  # a page and its JSON share it
        self.locate = catalog.locator.locate

    def api_errors(self) -> Iterator[tuple[str, ApiError]]:
        """Yields the API's errors that are about nothing hidden, each with its WARC's name."""
        errors = self.catalog.observations.every_error()
        return (pair for pair in errors if self.gate.allows_name(pair[1].resource_id or ""))

    @property
    def is_searchable(self) -> bool:
        """Whether it was indexed for the engine that is configured."""
        return self.catalog.outbox.engine() == self._library.config.engine_name(
            self.collection.name
        )

    def _open_engine(self) -> Engine:
        name = self.collection.name
        if not self.is_searchable:
            raise UnavailableError(
                f'"{name}" is not indexed for this search engine. Run `some-replay index {name}`.'
            )
        mark, _ = self.catalog.outbox.sync_run()
        if self._engine is None or self._engine[0] != mark:
            engines = self._library.engines
            self._engine = mark, engines.open(name, self.generation, self.catalog, self.gate)
        return self._engine[1]


class Library:
    """The collections under one root, each opened when it is first asked for and then kept open."""

    def __init__(self, config: Config, *, is_public: bool = False) -> None:
        self.config, self._is_public = config, is_public
        self._readers: dict[tuple[Path, str, str | None], Reader] = {}
        self.engines = Engines(config)
        self._rules: Rules | None = None
        self._checked: dict[Hashable, Any] | None = None

    def close(self) -> None:
        """Closes every collection's files. They are opened again if they are asked for."""
        while self._readers:
            self._readers.popitem()[1].catalog.close()

    def admit(self, wait: Callable[[], None]) -> None:
        """Begins a server's request. It shares any checks that others begin while it waits."""
        earlier = self._checked
        wait()
        if self._checked is earlier:
            self._checked = {}

    def checked(self, check: Callable[..., T], *arguments: Hashable) -> T:
        """Returns the result of a check of the disk, run once for all the waiting requests."""
        checked, key = self._checked, (check, *arguments)
        if checked is None:
            return check(*arguments)
        if key not in checked:
            checked[key] = check(*arguments)
        result: T = checked[key]
        return result

    def rules(self) -> "Rules":
        if self._rules is None:
            from some_replay.matching.rules import load_rules  # imports much of pywb

            self._rules = load_rules(self.config)
        return self._rules

    def names(self) -> list[str]:
        """Returns the names of the collection folders that are served under their own names."""
        pywb, names = self.config.pywb, collection_names(self.config)
        is_open = pywb.enable_auto_colls or not self._is_public
        return names if is_open else [name for name in names if name in (pywb.collections or ())]

    def collection(self, name: str) -> CollectionFolder:
        return self.checked(self._collection, name)

    def _collection(self, name: str) -> CollectionFolder:
        is_open = self.config.pywb.enable_auto_colls or not self._is_public
        if not (is_open or name in self.names()):
            raise NotArchivedError(f'No collection "{name}".')
        return existing_collection(self.config, name)

    def reader(self, name: str, user: str | None = None) -> Reader:
        """Returns a collection as it is now. Raises UserError if it is unknown or not indexed."""
        return self.checked(self._reader, self.collection(name), name, user)

    def gates(self, route: str, user: str | None) -> RouteGates:
        """Returns the gates of everything that pywb serves under this name."""
        return self.checked(self._gates, route, user)

    def _gates(self, route: str, user: str | None) -> RouteGates:
        if (self.config.pywb.collections or {}).get(route) == "$all":
            folders = [
                (f, name) for name in self.names() for f in folders_behind(self.config, name)
            ]
        else:
            folders = [(folder, route) for folder in folders_behind(self.config, route)]
        return RouteGates([self._inspector(*pair, user) for pair in folders])

    def _inspector(self, folder: CollectionFolder, route: str, user: str | None) -> Inspector:
        if folder.derived.exists() or folder.withheld.exists() or folder.restrictions.exists():
            # Without its catalog, we could not tell which media are withheld.
            return self.checked(self._reader, folder, route, user).inspector
        gate = self.gate(folder, None, route, user)
        gate.refresh()
        return Inspector(gate, None)

    def catalog(self, collection: CollectionFolder) -> Catalog | None:
        generation = collection.generation()
        with suppress(sqlite3.DatabaseError):
            if generation:
                return Catalog(generation / "catalog.db", is_mapped=self._is_public)
        return None

    def gate(
        self,
        collection: CollectionFolder,
        catalog: Catalog | None,
        route: str = "",
        user: str | None = None,
    ) -> Gate:
        return Gate(self.config, collection, catalog, self.rules, route, user)

    def _reader(self, collection: CollectionFolder, route: str, user: str | None) -> Reader:
        # Each user that a rule names has a reader. All others share one.
        if user and not self._reader(collection, route, None).gate.has_rules_for(user):
            user = None
        key, generation = (collection.path, route, user), collection.generation()
        reader = self._readers.get(key)
        is_current = reader and reader.generation == generation
        if not (reader and is_current and os.access(reader.generation, os.F_OK)):
            if (catalog := self.catalog(collection)) is None:
                name = collection.name
                raise UnavailableError(
                    f'"{name}" is not indexed for this version yet. Run `some-replay index {name}`.'
                )
            gate = self.gate(collection, catalog, route, user)
            reader = self._readers[key] = Reader(self, collection, catalog, gate)
        reader.gate.refresh()
        return reader
