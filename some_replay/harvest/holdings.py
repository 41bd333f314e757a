"""Tells whether the collection has a post or an account, be it indexed or just collected."""

import threading
import time

from some_replay.catalog.keys import key_of
from some_replay.catalog.reader import Catalog
from some_replay.folder import CollectionFolder
from some_replay.model import Contents

_PATIENCE = 30  # seconds, for the first indexing


class Holdings:
    """The posts and accounts in the catalog, plus those that this run has collected."""

    def __init__(self, collection: CollectionFolder) -> None:
        self._collection, self._lock = collection, threading.Lock()
        self._catalog: Catalog | None = None
        self._new: set[int] = set()
        self._being_indexed: set[int] = set()
        self._is_indexed, self._patience = threading.Event(), time.monotonic() + _PATIENCE

    def add(self, contents: Contents) -> None:
        posts = [seen.post for seen in contents.posts]
        names = [
            (post.network, each) for post in posts for each in (post.id, post.author_id) if each
        ]
        names += ((seen.post.network, each) for seen in contents.posts for each in seen.aliases)
        names += ((seen.account.network, seen.account.id) for seen in contents.accounts)
        with self._lock:
            self._new.update(key_of(*name) for name in names)

    def holds(self, network: str, identifier: str) -> bool:
        """Tells whether the collection has a post or account.

        A killed run's posts may not be indexed yet, so in doubt the answer is yes.
        """
        key = key_of(network, identifier)
        if key in self._new or not self._is_indexed.wait(self._patience - time.monotonic()):
            return True
        with self._lock:
            if key in self._new or key in self._being_indexed:
                return True
            generation = self._collection.generation()
            if generation and not (self._catalog and self._catalog.path.parent == generation):
                self._catalog = Catalog(generation / "catalog.db")
            if self._catalog is None:
                return False
            catalog = self._catalog
            return bool(
                catalog.posts.has(key)
                or catalog.accounts.handles(key)
                or catalog.locator.called(network, identifier)
            )

    def closing(self) -> None:
        """Marks the newly collected ids as being indexed. Call it before closing a spool."""
        with self._lock:
            self._being_indexed |= self._new
            self._new = set()

    def indexed(self) -> None:
        """Notes that every closed spool is now in the catalog."""
        with self._lock:
            self._being_indexed = set()
        self._is_indexed.set()
