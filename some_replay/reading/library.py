"""Opens collections for reading, and keeps them open."""

from pathlib import Path

from some_replay.access import Gate
from some_replay.archive.collection import Collection, existing_collection
from some_replay.catalog.reader import Catalog
from some_replay.config import Config
from some_replay.errors import UnavailableError
from some_replay.reading.accounts import Accounts
from some_replay.reading.derived import DerivedCaptures
from some_replay.reading.payloads import Payloads
from some_replay.reading.posts import Posts
from some_replay.reading.resources import Resources
from some_replay.reading.searching import Searcher


class Reader:
    """One collection, open."""

    def __init__(self, config: Config, collection: Collection, generation: Path) -> None:
        self.collection, self.generation = collection, generation
        self.gate = Gate(config, collection)
        catalog = Catalog(generation / "catalog.db")
        self.posts = Posts(catalog, self.gate)
        self.accounts = Accounts(catalog, self.gate, self.posts)
        self.resources = Resources(catalog, self.gate)
        self.payloads = Payloads(collection, self.gate, self.posts)
        self.derived = DerivedCaptures(catalog, self.posts, self.accounts)
        self.searcher = Searcher(generation / "search", catalog, self.posts, self.accounts)


class Library:
    def __init__(self, config: Config) -> None:
        self.config = config
        self._readers: dict[str, Reader] = {}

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
            reader = self._readers[name] = Reader(self.config, collection, generation)
        reader.gate.refresh()
        return reader
