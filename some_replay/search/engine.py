"""What a search engine is asked, and what it answers."""

from collections.abc import Mapping
from typing import Literal, Protocol, get_args

from msgspec import Struct

from some_replay.search.query import Query

Sort = Literal["newest", "oldest", "relevance", "likes"]
SORTS: tuple[Sort, ...] = get_args(Sort)
FACETS = ("author", "hashtag", "mention", "lang", "domain")

# The last hit's sort value and key, or for relevance the number of hits so far and 0.
Cursor = tuple[int, int]


class Page(Struct):
    total: int
    keys: list[int]
    next: Cursor | None


class Breakdown(Struct):
    """Exact counts over every post that matches."""

    facets: Mapping[str, list[tuple[str | int, int]]]  # most frequent first; authors are keys
    days: list[tuple[int, int]]  # days since 1970, ascending, and their posts


class Engine(Protocol):
    def count(self, query: Query) -> int: ...

    def page(self, query: Query, sort: Sort, limit: int, after: Cursor | None) -> Page: ...

    def breakdown(self, query: Query, top: int) -> Breakdown: ...
