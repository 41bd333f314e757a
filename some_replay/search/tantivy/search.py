"""One query, put to tantivy in as few passes as exact answers allow."""

from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import pairwise
from operator import itemgetter
from pathlib import Path
from typing import Any, TypeVar

import tantivy
from tantivy import Occur, Order

from some_replay.errors import UnavailableError, UserError
from some_replay.search.engine import (
    SORT_FIELDS,
    Buckets,
    Cursor,
    Hit,
    HitPage,
    Sort,
    most_frequent,
)
from some_replay.search.query import TOO_MANY_WORDS, Query, Range
from some_replay.search.tantivy.schema import UNREADABLE, compile_query, open_index
from some_replay.util.concurrency import in_thread

MOST_BUCKETS = 60_000  # tantivy refuses more than 65,000

_EVERY_TERM = 2**31  # per segment; with fewer, counts are approximate
_KEYS_AT_ONCE = 250_000  # each takes 150 bytes, until it is packed
_SPARE = 100  # hits beyond those wanted, so that a tie at the cut seldom needs another pass
_SLOWEST_FIRST = ("mention", "author", "hashtag", "domain", "lang", "kind", "network")

Found = tuple[Any, tantivy.DocAddress]
Placed = tuple[int, int, int]  # the value that a hit is sorted by, its key and its uid

T = TypeVar("T")


@contextmanager
def _without_panic() -> Iterator[None]:
    """Raises RuntimeError for a panic of tantivy's, which is no Exception and cannot be pickled."""
    try:
        yield
    except BaseException as error:
        if type(error).__name__ != "PanicException":  # nor can its class be imported
            raise
        raise RuntimeError(f"tantivy failed: {error}") from None


class OpenIndex:
    """An index that is open for reading. Sent to a child process, it stays open there."""

    @_without_panic()
    def __init__(self, folder: Path) -> None:
        self._folder, self._index = folder, open_index(folder)
        self._loaded: object = None

    def __reduce__(self) -> tuple[object, ...]:
        return _kept_open, (self._folder,)

    @_without_panic()
    def ask(self, version: object, query: Query, question: Callable[["Search"], T]) -> T:
        if version != self._loaded:
            try:
                self._index.reload()
            except ValueError:
                raise UnavailableError(UNREADABLE) from None
            self._loaded = version
        try:
            return question(Search(self._index.searcher(), query))
        except ValueError as error:
            if "max expansions" not in str(error):
                raise
            raise UserError(TOO_MANY_WORDS) from None


_kept: dict[Path, OpenIndex] = {}  # in a child process


def _kept_open(folder: Path) -> OpenIndex:
    if folder not in _kept:
        for replaced in [each for each in _kept if not each.exists()]:
            del _kept[replaced]  # or its files would keep their room on the disk
        _kept[folder] = OpenIndex(folder)
    return _kept[folder]


class Search:
    def __init__(self, searcher: tantivy.Searcher, query: Query) -> None:
        self._searcher, self._query = searcher, compile_query(query)
        self._total: int | None = None

    def find(self, limit: int, *more: Query, **options: Any) -> list[Found]:
        """Returns up to `limit` of the matches that also match every query in `more`."""
        parts = (self._query, *map(compile_query, more))
        query = tantivy.Query.boolean_query([(Occur.Must, part) for part in parts])
        counts = not more and self._total is None
        search = partial(self._searcher.search, query if more else self._query, limit, counts)
        result: Any = in_thread(partial(search, **options))[0]
        self._total = result.count if counts else self._total
        return list(result.hits)

    def count(self) -> int:
        if self._total is None:
            self.find(1, order_by_field="key")
        return self._total or 0

    def page(self, sort: Sort, limit: int, after: Cursor | None) -> HitPage:
        if sort == "relevance":
            total = self.count()
            start = min(max(after[0], 0), total) if after else 0
            following = (start + limit, 0) if start + limit < total else None
            return HitPage(total, self.best(start, limit), following)
        found = Walk(self, SORT_FIELDS[sort], ascending=sort == "oldest").take(limit + 1, after)
        following = found[limit - 1][:2] if len(found) > limit else None
        return HitPage(self.count(), [Hit(key, uid) for _, key, uid in found[:limit]], following)

    def keys(self) -> "array[int]":
        keys = array("q")
        while len(keys) < self.count():
            rest = [Range.beyond("key", keys[-1], ascending=True)] if keys else []
            wanted = min(self.count() - len(keys), _KEYS_AT_ONCE)
            if not (found := self.find(wanted, *rest, order_by_field="key", order=Order.Asc)):
                break
            keys.extend(map(itemgetter(0), found))
        return keys

    def days(self) -> Buckets:
        return sorted(self.terms(MOST_BUCKETS, ["day"])["day"])

    def periods(self, edges: Sequence[int]) -> list[int]:
        ranges = [{"from": since, "to": until} for since, until in pairwise(edges)]
        asked = {"periods": {"range": {"field": "created", "ranges": ranges}}}
        (answer,) = in_thread(partial(self._searcher.aggregate, self._query, asked))
        counts = {each.get("from"): each["doc_count"] for each in answer["periods"]["buckets"]}
        return [counts.get(since, 0) for since in edges[:-1]]

    def best(self, start: int, limit: int) -> list[Hit]:
        found = self.find(limit, offset=start)
        return list(map(Hit, self.values("key", found), self.values("uid", found)))

    def values(self, field: str, found: list[Found]) -> list[int]:
        values = self._searcher.fast_field_values(field, [address for _, address in found])
        return [int(value or 0) for value in values]

    def terms(self, size: int, *groups: Sequence[str]) -> dict[str, Buckets]:
        """Returns the most frequent values of each field.

        Each group of fields is counted in a pass of its own, on its own core.
        """
        options = {"size": size, "segment_size": _EVERY_TERM}
        asked = ({name: {"terms": {"field": name, **options}} for name in each} for each in groups)
        answers = in_thread(
            *(partial(self._searcher.aggregate, self._query, a) for a in asked if a)
        )
        return {
            field: [(bucket["key"], bucket["doc_count"]) for bucket in found["buckets"]]
            for answer in answers
            for field, found in answer.items()
        }

    def most_frequent(self, fields: Sequence[str], top: int) -> dict[str, Buckets]:
        """Returns the `top` most frequent values of each field.

        Equal counts are ordered by value, so enough is fetched to see every value that ties for
        last place.
        """
        slowest = sorted(fields, key=_SLOWEST_FIRST.index)
        counts = self.terms(20 * top, slowest[:1] + slowest[3:], slowest[1:3])
        for field, found in list(counts.items()):
            if len(found) == 20 * top and found[-1][1] == found[top - 1][1]:
                counts |= self.terms(MOST_BUCKETS, [field])
        return {field: most_frequent(counts[field], top) for field in fields}

    def hashtags(self, prefix: str, top: int) -> Buckets:
        count = partial(self._searcher.terms_with_prefix, "hashtag", prefix, self._query)
        (counts,) = in_thread(count)
        return most_frequent([pair for pair in counts if pair[1]], top)


class Walk:
    """Pages through matches in order of a field, then of key.

    tantivy itself leaves ties in index order.
    """

    def __init__(self, search: Search, field: str, *, ascending: bool) -> None:
        self.search, self.field, self.ascending = search, field, ascending

    def take(self, wanted: int, after: Cursor | None) -> list[Placed]:
        found, rest = [], []
        if after:
            found = self._tied(after[0], wanted, Range.beyond("key", after[1], self.ascending))
            rest = [Range.beyond(self.field, after[0], self.ascending)]
        if not (wanted := wanted - len(found)):
            return found
        ordered = self._top(self.field, wanted + _SPARE, *rest)
        if len(ordered) == wanted + _SPARE and ordered[-1][0] == ordered[wanted - 1][0]:
            cut = ordered[-1][0]  # documents with this value lie on both sides of the cut
            ordered = [each for each in ordered if each[0] != cut]
            ordered += self._tied(cut, wanted - len(ordered))
        return found + ordered[:wanted]

    def _tied(self, value: int, wanted: int, *more: Query) -> list[Placed]:
        return self._top("key", wanted, Range(self.field, value, value), *more)

    def _top(self, by: str, wanted: int, *more: Query) -> list[Placed]:
        search, order = self.search, Order.Asc if self.ascending else Order.Desc
        found = search.find(wanted, *more, order_by_field=by, order=order)
        values, keys, uids = (search.values(field, found) for field in (self.field, "key", "uid"))
        return sorted(zip(values, keys, uids, strict=True), reverse=not self.ascending)
