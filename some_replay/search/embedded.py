"""The embedded engine: tantivy, in a folder of the collection."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import tantivy
from tantivy import Order

from some_replay.search import embedded_schema
from some_replay.search.embedded_schema import compile_query
from some_replay.search.engine import FACETS, Breakdown, Cursor, Page, Sort
from some_replay.search.query import And, Query, Range

_WRITER_HEAP = 128 * 2**20
_EVERY_TERM = 2**31  # per segment; with fewer, counts are approximate
_MOST_BUCKETS = 60_000  # tantivy refuses more than 65,000
_SORT_FIELDS = {"newest": "created", "oldest": "created", "likes": "likes"}


class EmbeddedWriter:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        index = embedded_schema.open_index(folder, create=True)
        self._before = index.searcher()
        self._had_documents = self._before.num_docs > 0
        self._writer = index.writer(_WRITER_HEAP, 1)

    def replace(self, documents: Iterable[tuple[int, str | None]]) -> None:
        for key, document in documents:
            # Deleting before every add would double the writer's memory.
            if self._had_documents and self._before.doc_freq("key", key):
                self._writer.delete_documents_by_term("key", key)
            if document:
                self._writer.add_json(document)

    def commit(self) -> None:
        self._writer.commit()
        self._writer.wait_merging_threads()


class EmbeddedEngine:
    def __init__(self, folder: Path) -> None:
        self._index = embedded_schema.open_index(folder)
        self._meta = folder / "meta.json"
        self._loaded: tuple[int, int] | None = None

    def version(self) -> tuple[int, int]:
        """Changes at each commit."""
        stat = self._meta.stat()
        return stat.st_mtime_ns, stat.st_ino

    def _searcher(self) -> tantivy.Searcher:
        if (version := self.version()) != self._loaded:
            self._index.reload()
            self._loaded = version
        return self._index.searcher()

    def count(self, query: Query) -> int:
        return _count(self._searcher(), query)

    def page(self, query: Query, sort: Sort, limit: int, after: Cursor | None) -> Page:
        searcher = self._searcher()
        total = _count(searcher, query)
        if sort == "relevance":
            start = min(max(after[0], 0), total) if after else 0
            hits = searcher.search(compile_query(query), limit, False, offset=start).hits
            more = start + limit < total
            return Page(total, _keys(searcher, hits), (start + limit, 0) if more else None)
        walk = _Walk(searcher, query, _SORT_FIELDS[sort], ascending=sort == "oldest")
        found = walk.take(limit + 1, after)
        keys = [key for _, key in found[:limit]]
        return Page(total, keys, found[limit - 1] if len(found) > limit else None)

    def breakdown(self, query: Query, top: int) -> Breakdown:
        searcher, compiled = self._searcher(), compile_query(query)
        facets = {field: _most_frequent(searcher, compiled, field, top) for field in FACETS}
        return Breakdown(facets, sorted(_terms(searcher, compiled, "day", _MOST_BUCKETS)))


class _Walk:
    """Posts in order of a field, then of key. tantivy itself leaves ties in index order."""

    def __init__(
        self, searcher: tantivy.Searcher, query: Query, field: str, *, ascending: bool
    ) -> None:
        self.searcher, self.query, self.field, self.ascending = searcher, query, field, ascending

    def take(self, wanted: int, after: Cursor | None) -> list[Cursor]:
        found: list[Cursor] = []
        rest: tuple[Query, ...] = ()
        if after:
            found = self._tied(after[0], wanted, self._beyond("key", after[1]))
            rest = (self._beyond(self.field, after[0]),)
        if not (wanted := wanted - len(found)):
            return found
        hits = self._top(self.field, wanted + 1, *rest)
        pairs = zip([value for value, _ in hits], _keys(self.searcher, hits), strict=True)
        ordered = sorted(pairs, reverse=not self.ascending)
        if len(ordered) > wanted and ordered[-1][0] == ordered[-2][0]:
            cut = ordered[-1][0]  # posts with this value lie on both sides of the cut
            ordered = [pair for pair in ordered if pair[0] != cut]
            ordered += self._tied(cut, wanted - len(ordered))
        return found + ordered[:wanted]

    def _tied(self, value: int, wanted: int, *more: Query) -> list[Cursor]:
        hits = self._top("key", wanted, Range(self.field, value, value), *more)
        return [(value, key) for key, _ in hits]

    def _top(self, field: str, wanted: int, *more: Query) -> list[tuple[Any, tantivy.DocAddress]]:
        order = Order.Asc if self.ascending else Order.Desc
        compiled = compile_query(And((self.query, *more)))
        return self.searcher.search(compiled, wanted, False, field, order=order).hits

    def _beyond(self, field: str, value: int) -> Query:
        return Range(field, low=value + 1) if self.ascending else Range(field, high=value - 1)


def _count(searcher: tantivy.Searcher, query: Query) -> int:
    result: Any = searcher.search(compile_query(query), 1, True, "key")
    return int(result.count)


def _keys(searcher: tantivy.Searcher, hits: list[tuple[Any, tantivy.DocAddress]]) -> list[int]:
    keys = searcher.fast_field_values("key", [address for _, address in hits])
    return [int(key or 0) for key in keys]


def _terms(
    searcher: tantivy.Searcher, query: tantivy.Query, field: str, size: int
) -> list[tuple[Any, int]]:
    asked = {"terms": {"field": field, "size": size, "segment_size": _EVERY_TERM}}
    buckets = searcher.aggregate(query, {"counts": asked})["counts"]["buckets"]
    return [(bucket["key"], bucket["doc_count"]) for bucket in buckets]


def _most_frequent(
    searcher: tantivy.Searcher, query: tantivy.Query, field: str, top: int
) -> list[tuple[str | int, int]]:
    """Ties go by value, so enough is fetched to see every value that ties for last place."""
    counts = _terms(searcher, query, field, 20 * top)
    if len(counts) == 20 * top and counts[-1][1] == counts[top - 1][1]:
        counts = _terms(searcher, query, field, _MOST_BUCKETS)
    return sorted(counts, key=lambda pair: (-pair[1], pair[0]))[:top]
