"""Search, from the user's text to posts that may be shown."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from some_replay.catalog.reader import Catalog
from some_replay.errors import UserError
from some_replay.reading.accounts import Accounts
from some_replay.reading.cursors import read_cursor, write_cursor
from some_replay.reading.posts import Posts, PostView
from some_replay.search.embedded import EmbeddedEngine
from some_replay.search.engine import SORTS, Sort
from some_replay.search.parser import parse
from some_replay.search.query import And, Not, Query, Term
from some_replay.times import DAY

MAX_LIMIT = 1000
TOP = 10


class Results(Struct):
    total: int
    hits: list[PostView]
    next: str | None


class Summary(Struct):
    """What a query's matches have in common, and when they were posted."""

    facets: dict[str, list[tuple[str, int]]]
    days: list[tuple[int, int]]

    @property
    def total(self) -> int:
        return sum(count for _, count in self.days)

    @property
    def first(self) -> int:
        return self.days[0][0] * DAY

    @property
    def last(self) -> int:
        return self.days[-1][0] * DAY


class Searcher:
    def __init__(self, folder: Path, catalog: Catalog, posts: Posts, accounts: Accounts) -> None:
        self._folder, self._catalog, self._posts, self._accounts = folder, catalog, posts, accounts
        self._overview: tuple[object, Summary] | None = None

    @cached_property
    def _engine(self) -> EmbeddedEngine:
        return EmbeddedEngine(self._folder)

    def count(self, text: str) -> int:
        return self._engine.count(self._query(text))

    def search(
        self, text: str, sort: str = "newest", limit: int = 20, cursor: str | None = None
    ) -> Results:
        if not 1 <= limit <= MAX_LIMIT:
            raise UserError(f"limit must be from 1 to {MAX_LIMIT}.")
        page = self._engine.page(self._query(text), _sort(sort), limit, read_cursor(cursor))
        return Results(page.total, list(self._posts.visible(page.keys)), write_cursor(page.next))

    def every(self, text: str, sort: str = "newest") -> Iterator[PostView]:
        results = self.search(text, sort, MAX_LIMIT)
        yield from results.hits
        while results.next:
            results = self.search(text, sort, MAX_LIMIT, results.next)
            yield from results.hits

    def summary(self, text: str) -> Summary:
        breakdown = self._engine.breakdown(self._query(text), TOP)
        facets = {
            field: [(self._label(value), count) for value, count in counts]
            for field, counts in breakdown.facets.items()
        }
        return Summary(facets, breakdown.days)

    def overview(self) -> Summary:
        """The summary of the whole collection, kept until the collection changes."""
        version = (self._engine.version(), self._posts.hidden.keys())
        if self._overview is None or self._overview[0] != version:
            self._overview = version, self.summary("")
        return self._overview[1]

    def _label(self, value: str | int) -> str:
        """Authors are counted by account, and named by their latest handle."""
        account = self._accounts.latest(value) if isinstance(value, int) else None
        return account.handle if account else str(value)

    def _query(self, text: str) -> Query:
        query, hidden = parse(text, self._catalog.accounts.holders), self._posts.hidden.keys()
        return And((query, Not(Term("key", hidden)))) if hidden else query


def _sort(name: str) -> Sort:
    for sort in SORTS:
        if sort == name:
            return sort
    raise UserError(f"sort must be one of {', '.join(SORTS)}.")
