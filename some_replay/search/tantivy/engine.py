"""The embedded engine: tantivy, in a folder of the collection."""

import os
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

import msgspec

from some_replay.catalog.database import connect
from some_replay.catalog.outbox import KeyRange
from some_replay.errors import UnavailableError, UserError
from some_replay.search.documents import Type, changes
from some_replay.search.engine import (
    FACETS,
    SORT_FIELDS,
    Buckets,
    Cursor,
    Hit,
    HitPage,
    Sort,
    most_frequent,
)
from some_replay.search.query import TOO_MANY_WORDS, And, Query, Term
from some_replay.search.tantivy import schema
from some_replay.search.tantivy.files import Mirror
from some_replay.search.tantivy.search import MOST_BUCKETS, Search, Walk

_UNWRITABLE = (
    "The search index cannot be written ({}). If the disk is full, make room and try again."
)
_WRITER_HEAP = 96 * 2**20  # of each thread

Prepared = tuple[list[int], bytes]  # the uids, and their documents as lines of JSON


def _prepare(catalog: Path, batch: KeyRange) -> Prepared:
    uids, documents = [], []
    with closing(connect(catalog)) as db:
        for change in changes(db, batch):
            uids.append(change.uid)
            documents += change.documents
    return uids, msgspec.json.Encoder().encode_lines(documents)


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
    def __init__(self, folder: Path, catalog: Path, threads: int) -> None:
        folder.mkdir(exist_ok=True)
        index = schema.open_index(folder, create=True)
        self.prepare = partial(_prepare, catalog)
        self._before = index.searcher()
        self._had_documents = self._before.num_docs > 0
        self._writer = index.writer(threads * _WRITER_HEAP, threads)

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
        self._index = schema.open_index(self._mirror.folder if self._mirror else folder)
        self._meta = folder / "meta.json"
        self._loaded: object = None

    def version(self) -> object:
        try:
            stat = self._meta.stat()
        except FileNotFoundError:
            raise UnavailableError(schema.UNREADABLE) from None
        return stat.st_mtime_ns, stat.st_ino

    @contextmanager
    def _searching(self, type_: Type, query: Query) -> Iterator[Search]:
        if (version := self.version()) != self._loaded:
            if self._mirror:
                self._mirror.refresh()
            with _failing_as(schema.UNREADABLE):
                self._index.reload()
            self._loaded = version
        try:
            yield Search(self._index.searcher(), And((Term("type", (type_,)), query)))
        except ValueError as error:
            if "max expansions" not in str(error):
                raise
            raise UserError(TOO_MANY_WORDS) from None

    def count(self, type_: Type, query: Query) -> int:
        with self._searching(type_, query) as search:
            return search.count()

    def page(
        self, type_: Type, query: Query, sort: Sort, limit: int, after: Cursor | None
    ) -> HitPage:
        with self._searching(type_, query) as search:
            if sort == "relevance":
                total = search.count()
                start = min(max(after[0], 0), total) if after else 0
                following = (start + limit, 0) if start + limit < total else None
                return HitPage(total, search.best(start, limit), following)
            walk = Walk(search, SORT_FIELDS[sort], ascending=sort == "oldest")
            found, total = walk.take(limit + 1, after), search.count()
        following = found[limit - 1][:2] if len(found) > limit else None
        return HitPage(total, [Hit(key, uid) for _, key, uid in found[:limit]], following)

    def facets(self, type_: Type, query: Query, top: int) -> Mapping[str, Buckets]:
        with self._searching(type_, query) as search:
            return search.most_frequent(FACETS[type_], top)

    def days(self, type_: Type, query: Query) -> Buckets:
        with self._searching(type_, query) as search:
            return sorted(search.terms(MOST_BUCKETS, ["day"])["day"])

    def hashtags(self, query: Query, prefix: str, top: int) -> Buckets:
        with self._searching("post", query) as search:
            return most_frequent(search.beginning_with("hashtag", prefix), top)
