"""The embedded engine: tantivy, in a folder of the collection."""

import os
from array import array
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TypeVar

import msgspec

from some_replay.catalog.outbox import KeyRange
from some_replay.catalog.reader import Catalog
from some_replay.errors import UnavailableError
from some_replay.search.documents import Replacement, Type
from some_replay.search.engine import FACETS, Buckets, Cursor, HitPage, Sort
from some_replay.search.query import And, Query, Term
from some_replay.search.tantivy import schema
from some_replay.search.tantivy.files import Mirror
from some_replay.search.tantivy.search import OpenIndex, Search
from some_replay.util.concurrency import stoppable

T = TypeVar("T")

_UNWRITABLE = (
    "The search index cannot be written ({}). If the disk is full, make room and try again."
)

Prepared = tuple[list[int], bytes]  # the uids, and their documents as lines of JSON


def _prepare(_catalog: Catalog, _batch: KeyRange, changes: list[Replacement]) -> Prepared:
    documents = (document for change in changes for document in change.documents)
    return [change.uid for change in changes], msgspec.json.Encoder().encode_lines(documents)


@contextmanager
def _failing_as(message: str) -> Iterator[None]:
    """Turns a ValueError into an UnavailableError with this message.

    tantivy raises ValueError for everything, a full disk included.
    """
    try:
        yield
    except ValueError as error:
        raise UnavailableError(message.format(error)) from None


class EmbeddedWriter:
    @_failing_as(_UNWRITABLE)
    def __init__(self, folder: Path, threads: int, heap: int) -> None:
        folder.mkdir(exist_ok=True)
        index = schema.open_index(folder, create=True)
        self.prepare = _prepare
        self._before = index.searcher()
        self._had_documents = self._before.num_docs > 0
        self._writer = index.writer(heap, threads)

    @_failing_as(_UNWRITABLE)
    def write(self, prepared: Prepared) -> None:
        uids, documents = prepared
        for uid in uids if self._had_documents else ():
            if self._before.doc_freq("uid", uid):  # deleting all would double the writer's memory
                self._writer.delete_documents_by_term("uid", uid)
        for document in documents.splitlines():
            self._writer.add_json(document.decode())

    @_failing_as(_UNWRITABLE)
    def finish(self) -> None:
        self._writer.commit()
        self._writer.wait_merging_threads()


class EmbeddedEngine:
    def __init__(self, folder: Path) -> None:
        self._mirror = None if os.access(folder, os.W_OK) else Mirror(folder)
        self._index = OpenIndex(self._mirror.folder if self._mirror else folder)
        self._meta = folder / "meta.json"
        self._mirrored: object = None

    def version(self) -> object:
        try:
            stat = self._meta.stat()
        except FileNotFoundError:
            raise UnavailableError(schema.UNREADABLE) from None
        return stat.st_mtime_ns, stat.st_ino

    def _ask(self, type_: Type, query: Query, question: Callable[[Search], T]) -> T:
        """Puts a question to a query's matches. tantivy cannot be stopped but with its process."""
        version = self.version()
        if self._mirror and version != self._mirrored:
            self._mirror.refresh()
            self._mirrored = version
        matching = And((Term("type", (type_,)), query))
        return stoppable(partial(OpenIndex.ask, self._index, version, matching, question))

    def count(self, type_: Type, query: Query) -> int:
        return self._ask(type_, query, Search.count)

    def page(
        self, type_: Type, query: Query, sort: Sort, limit: int, after: Cursor | None
    ) -> HitPage:
        return self._ask(type_, query, partial(Search.page, sort=sort, limit=limit, after=after))

    def keys(self, type_: Type, query: Query) -> "array[int]":
        return self._ask(type_, query, Search.keys)

    def facets(self, type_: Type, query: Query, top: int) -> Mapping[str, Buckets]:
        return self._ask(type_, query, partial(Search.most_frequent, fields=FACETS[type_], top=top))

    def days(self, type_: Type, query: Query) -> Buckets:
        return self._ask(type_, query, Search.days)

    def periods(self, query: Query, edges: Sequence[int]) -> list[int]:
        return self._ask("post", query, partial(Search.periods, edges=edges))

    def hashtags(self, query: Query, prefix: str, top: int) -> Buckets:
        return self._ask("post", query, partial(Search.hashtags, prefix=prefix, top=top))
