"""What a search engine is given, what it is asked, and what it answers."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, Protocol, get_args

from msgspec import Struct

if TYPE_CHECKING:  # the processes that only search start sooner without them
    from some_replay.catalog.outbox import KeyRange
    from some_replay.catalog.pages import WebPage
    from some_replay.catalog.reader import Catalog
    from some_replay.search.documents import Replacement, Type
    from some_replay.search.query import Query

Sort = Literal["newest", "oldest", "relevance", "likes"]
SORTS: tuple[Sort, ...] = get_args(Sort)
SORT_FIELDS = {"newest": "created", "oldest": "created", "likes": "likes"}

_OF_POSTS = ("network", "author", "hashtag", "mention", "lang", "domain", "kind")
FACETS: dict[Type, tuple[str, ...]] = {
    "post": _OF_POSTS,
    "image": _OF_POSTS,
    "account": ("network", "hashtag", "domain"),
    "page": ("domain",),
}

# The last hit's sort value and key or, where hits have no such order, how many came before and 0.
Cursor = tuple[int, int]
Buckets = list[tuple[Any, int]]


class Hit(Struct):
    key: int
    uid: int
    page: WebPage | None = None  # one that another indexer put in Solr, and the catalog may lack


class HitPage(Struct):
    total: int
    hits: list[Hit]
    next: Cursor | None


class Engine(Protocol):
    """A search engine, as readers query it. Any method may raise UnavailableError."""

    def version(self) -> object:
        """Returns a value that changes with the documents, if they can without the catalog."""

    def count(self, type_: Type, query: Query) -> int: ...

    def page(
        self, type_: Type, query: Query, sort: Sort, limit: int, after: Cursor | None
    ) -> HitPage: ...

    def keys(self, type_: Type, query: Query) -> array[int]:
        """Returns the keys of all matches, in no order."""

    def facets(self, type_: Type, query: Query, top: int) -> Mapping[str, Buckets]:
        """Returns each facet's top values, most frequent first and then in order of value.

        Authors are given as keys.
        """

    def days(self, type_: Type, query: Query) -> Buckets:
        """Returns (day since 1970, number of matching documents) pairs, in ascending order."""

    def periods(self, query: Query, edges: Sequence[int]) -> list[int]:
        """Returns how many matching posts were made from each of these times up to the next."""

    def hashtags(self, query: Query, prefix: str, top: int) -> Buckets:
        """Returns the most frequent hashtags with a prefix, among the posts that match."""


class Writer(Protocol):
    """A search engine, as indexing writes to it."""

    @property
    def prepare(self) -> Callable[[Catalog, KeyRange, list[Replacement]], Any]:
        """The function that prepares a batch in a worker process. Its result goes to `write`."""

    def write(self, prepared: Any) -> None: ...

    def finish(self) -> None:
        """Makes what was written permanent and visible."""


def most_frequent(counts: Buckets, top: int) -> Buckets:
    return sorted(counts, key=lambda pair: (-pair[1], pair[0]))[:top]
