"""The embedded engine: tantivy, in a folder of the collection."""

import os
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import tantivy
from tantivy import Order

from some_replay.catalog.database import connect
from some_replay.catalog.debts import Batch
from some_replay.errors import UnavailableError, UserError
from some_replay.search import embedded_schema
from some_replay.search.documents import Type, changes
from some_replay.search.embedded_files import Mirror
from some_replay.search.embedded_schema import compile_query
from some_replay.search.engine import (
    FACETS,
    SORT_FIELDS,
    Counts,
    Cursor,
    Hit,
    Page,
    Sort,
    most_frequent,
)
from some_replay.search.query import TOO_MANY_WORDS, And, Query, Range, Term

_UNWRITABLE = (
    "The search index cannot be written ({}). If the disk is full, make room and try again."
)
_WRITER_HEAP = 96 * 2**20  # of each thread
_EVERY_TERM = 2**31  # per segment; with fewer, counts are approximate
_MOST_BUCKETS = 60_000  # tantivy refuses more than 65,000

Prepared = tuple[list[int], bytes]  # the uids, and their documents as lines of JSON
Found = tuple[Any, tantivy.DocAddress]


def _prepare(catalog: Path, batch: Batch) -> Prepared:
    uids, documents = [], []
    with closing(connect(catalog)) as db:
        for change in changes(db, batch):
            uids.append(change.uid)
            documents += change.documents
    return uids, msgspec.json.Encoder().encode_lines(documents)


@contextmanager
def _failing_as(message: str) -> Iterator[None]:
    """tantivy raises ValueError for everything, a full disk included."""
    try:
        yield
    except ValueError as error:
        raise UnavailableError(message.format(error)) from None


class EmbeddedWriter:
    @_failing_as(_UNWRITABLE)
    def __init__(self, folder: Path, catalog: Path, threads: int) -> None:
        folder.mkdir(exist_ok=True)
        index = embedded_schema.open_index(folder, create=True)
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
        self._index = embedded_schema.open_index(self._mirror.folder if self._mirror else folder)
        self._meta = folder / "meta.json"
        self._loaded: object = None

    def version(self) -> object:
        try:
            stat = self._meta.stat()
        except FileNotFoundError:
            raise UnavailableError(embedded_schema.UNREADABLE) from None
        return stat.st_mtime_ns, stat.st_ino

    @contextmanager
    def _searching(self, type_: Type, query: Query) -> Iterator["_Search"]:
        if (version := self.version()) != self._loaded:
            if self._mirror:
                self._mirror.refresh()
            with _failing_as(embedded_schema.UNREADABLE):
                self._index.reload()
            self._loaded = version
        try:
            yield _Search(self._index.searcher(), And((Term("type", (type_,)), query)))
        except ValueError as error:
            if "max expansions" not in str(error):
                raise
            raise UserError(TOO_MANY_WORDS) from None

    def count(self, type_: Type, query: Query) -> int:
        with self._searching(type_, query) as search:
            return search.count()

    def page(self, type_: Type, query: Query, sort: Sort, limit: int, after: Cursor | None) -> Page:
        with self._searching(type_, query) as search:
            total = search.count()
            if sort == "relevance":
                start = min(max(after[0], 0), total) if after else 0
                following = (start + limit, 0) if start + limit < total else None
                return Page(total, search.best(start, limit), following)
            found = _Walk(search, SORT_FIELDS[sort], ascending=sort == "oldest").take(
                limit + 1, after
            )
        following = found[limit - 1][:2] if len(found) > limit else None
        return Page(total, [Hit(key, uid) for _, key, uid in found[:limit]], following)

    def facets(self, type_: Type, query: Query, top: int) -> Mapping[str, Counts]:
        with self._searching(type_, query) as search:
            return {field: search.most_frequent(field, top) for field in FACETS[type_]}

    def days(self, type_: Type, query: Query) -> Counts:
        with self._searching(type_, query) as search:
            return sorted(search.terms("day", _MOST_BUCKETS))

    def hashtags(self, query: Query, prefix: str, top: int) -> Counts:
        with self._searching("post", query) as search:
            counts = search.searcher.terms_with_prefix("hashtag", prefix, search.compiled)
        return most_frequent([pair for pair in counts if pair[1]], top)


class _Search:
    def __init__(self, searcher: tantivy.Searcher, query: Query) -> None:
        self.searcher, self.query, self.compiled = searcher, query, compile_query(query)

    def count(self) -> int:
        result: Any = self.searcher.search(self.compiled, 1, True, "key")
        return int(result.count)

    def best(self, start: int, limit: int) -> list[Hit]:
        found = self.searcher.search(self.compiled, limit, False, offset=start).hits
        return list(map(Hit, self.values("key", found), self.values("uid", found)))

    def values(self, field: str, found: list[Found]) -> list[int]:
        values = self.searcher.fast_field_values(field, [address for _, address in found])
        return [int(value or 0) for value in values]

    def terms(self, field: str, size: int) -> Counts:
        asked = {"terms": {"field": field, "size": size, "segment_size": _EVERY_TERM}}
        buckets = self.searcher.aggregate(self.compiled, {"counts": asked})["counts"]["buckets"]
        return [(bucket["key"], bucket["doc_count"]) for bucket in buckets]

    def most_frequent(self, field: str, top: int) -> Counts:
        """Ties go by value, so enough is fetched to see every value that ties for last place."""
        counts = self.terms(field, 20 * top)
        if len(counts) == 20 * top and counts[-1][1] == counts[top - 1][1]:
            counts = self.terms(field, _MOST_BUCKETS)
        return most_frequent(counts, top)


class _Walk:
    """Documents in order of a field, then of key. tantivy itself leaves ties in index order."""

    def __init__(self, search: _Search, field: str, *, ascending: bool) -> None:
        self.search, self.field, self.ascending = search, field, ascending

    def take(self, wanted: int, after: Cursor | None) -> list[tuple[int, int, int]]:
        """The field's value, key and uid of each."""
        found, rest = [], []
        if after:
            found = self._tied(after[0], wanted, Range.beyond("key", after[1], self.ascending))
            rest = [Range.beyond(self.field, after[0], self.ascending)]
        if not (wanted := wanted - len(found)):
            return found
        ordered = self._top(self.field, wanted + 1, *rest)
        if len(ordered) > wanted and ordered[-1][0] == ordered[-2][0]:
            cut = ordered[-1][0]  # documents with this value lie on both sides of the cut
            ordered = [each for each in ordered if each[0] != cut]
            ordered += self._tied(cut, wanted - len(ordered))
        return found + ordered[:wanted]

    def _tied(self, value: int, wanted: int, *more: Query) -> list[tuple[int, int, int]]:
        return self._top("key", wanted, Range(self.field, value, value), *more)

    def _top(self, by: str, wanted: int, *more: Query) -> list[tuple[int, int, int]]:
        search, order = self.search, Order.Asc if self.ascending else Order.Desc
        compiled = compile_query(And((search.query, *more)))
        found = search.searcher.search(compiled, wanted, False, by, order=order).hits
        values, keys, uids = (search.values(field, found) for field in (self.field, "key", "uid"))
        return sorted(zip(values, keys, uids, strict=True), reverse=not self.ascending)
