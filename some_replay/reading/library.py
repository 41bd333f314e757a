"""Opens collections for reading, and keeps them open."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from some_replay.access import Gate
from some_replay.archive.collection import Collection, existing_collection
from some_replay.catalog.reader import Catalog
from some_replay.config import Config
from some_replay.errors import UnavailableError
from some_replay.reading.accounts import Accounts
from some_replay.reading.derived import DerivedCaptures
from some_replay.reading.linked import Linked
from some_replay.reading.payloads import Payloads
from some_replay.reading.posts import Posts
from some_replay.reading.provenance import Provenance
from some_replay.reading.resources import Resources
from some_replay.reading.searching import Searcher
from some_replay.reading.short_links import ShortLinks
from some_replay.reading.threads import Threads

if TYPE_CHECKING:
    from some_replay.matching.rules import Rules


class Reader:
    """One collection, open."""

    def __init__(
        self, config: Config, collection: Collection, generation: Path, rules: Callable[[], "Rules"]
    ) -> None:
        self.collection, self.generation = collection, generation
        self.gate = Gate(config, collection)
        catalog = Catalog(generation / "catalog.db")
        self.posts = Posts(catalog, self.gate)
        self.accounts = Accounts(catalog, self.gate, self.posts)
        self.resources = Resources(catalog, self.gate, rules)
        self.threads = Threads(catalog, self.posts)
        self.short_links = ShortLinks(catalog, self.posts, self.accounts)
        self.linked = Linked(catalog, self.gate, self.posts, self.resources)
        self.payloads = Payloads(collection, self.gate, self.posts)
        self.provenance = Provenance(collection, catalog, self.payloads)
        self.derived = DerivedCaptures(catalog, self.posts, self.accounts)
        self.searcher = Searcher(generation / "search", catalog, self.posts, self.accounts)


class Library:
    def __init__(self, config: Config) -> None:
        self.config = config
        self._readers: dict[str, Reader] = {}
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
            reader = self._readers[name] = Reader(self.config, collection, generation, self.rules)
        reader.gate.refresh()
        return reader
