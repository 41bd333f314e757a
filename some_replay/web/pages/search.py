"""The search pages: results, the advanced form, trends, and search across collections."""

from collections.abc import Callable
from datetime import date
from typing import Any

from msgspec import Struct, structs
from pywb.apps.wbrequestresponse import WbResponse

from some_replay.errors import UnavailableError, UserError
from some_replay.rendering.links import Links
from some_replay.search import query_text
from some_replay.search.documents import TYPES
from some_replay.search.engine import Buckets
from some_replay.search.operators import HAS, KINDS
from some_replay.search.parser import parse, top_level
from some_replay.views.as_json import LINKING_POSTS
from some_replay.views.search import Results
from some_replay.web.pages import charts, downloads
from some_replay.web.site import Environ, Site, Visit, explain, redirect

MOST_TRENDS = 5
HITS_PER_COLLECTION = 3

_SORTS = {
    "account": {
        "likes": "Followers",
        "relevance": "Relevance",
        "newest": "Newest",
        "oldest": "Oldest",
    },
    "page": {"newest": "Newest", "oldest": "Oldest", "relevance": "Relevance"},
}
_POST_SORTS = {"newest": "Newest", "oldest": "Oldest", "relevance": "Relevance", "likes": "Likes"}


class SearchState(Struct):
    """The state of the search page, which is read from its URL and decides all that it shows."""

    links: Links
    q: str
    type: str
    sort: str
    cursor: str | None

    @classmethod
    def of(cls, visit: Visit) -> "SearchState":
        args = visit.args
        type_ = args.get("type", "post")
        sort = args.get("sort") or next(iter(_SORTS.get(type_, _POST_SORTS)))
        return cls(visit.links, args.get("q", "").strip(), type_, sort, args.get("cursor"))

    @property
    def sorts(self) -> dict[str, str]:
        return _SORTS.get(self.type, _POST_SORTS)

    @property
    def json_url(self) -> str:
        return self.links.own(
            "api/search", q=self.q, type=self.type, sort=self.sort, cursor=self.cursor
        )

    def url(self, **changes: Any) -> str:
        """Returns the URL of this search with changes, on page one unless they include a cursor."""
        state = structs.replace(self, **{"cursor": None, **changes})
        keeps_sort = state.type == self.type and state.sort != next(iter(state.sorts))
        type_ = state.type if state.type != "post" else None
        return self.links.search(
            state.q, type=type_, sort=keeps_sort and state.sort, cursor=state.cursor
        )

    def has(self, part: str) -> bool:
        return query_text.has(self.q, part)

    def toggled(self, part: str) -> str:
        return self.url(q=query_text.toggled(self.q, part))

    def narrowed(self, since: date, until: date) -> str:
        return self.url(q=query_text.narrowed(self.q, since, until))


def search(visit: Visit) -> WbResponse:
    state, searcher = SearchState.of(visit), visit.reader.searcher
    form: dict[str, Any] = {"state": state, "kinds": KINDS, "things": HAS}
    try:
        results = searcher.search(
            state.q, state.sort, visit.settings.page_size, state.cursor, state.type
        )
        summary = searcher.summary(state.q, state.type)
        totals = {
            t: results.total if t == state.type else visit.collection.count(state.q, type=t)
            for t in TYPES
        }
        pages = results.hits if state.type == "page" else []
        linking = [searcher.linking_to(hit.url, LINKING_POSTS) for hit in pages]
    except UserError as error:
        return visit.page("results.html", explain(error)[0], error=str(error), **form)
    visit.show.highlighter = results.highlighter
    return visit.page(
        "results.html",
        results=results,
        summary=summary,
        totals=totals,
        linking=linking,
        parts=top_level(state.q),
        activity=charts.activity(summary.days),
        downloads=downloads.offered(visit, totals["post"]) if state.type == "post" else {},
        is_behind=searcher.is_behind,
        **form,
    )


def advanced(visit: Visit) -> WbResponse:
    """Redirects from the advanced form to the query that its fields mean."""
    return redirect(SearchState.of(visit).url(q=query_text.from_form(visit.args)))


def trend_series(visit: Visit) -> list[tuple[str, Buckets]]:
    queries = list(dict.fromkeys(filter(None, map(str.strip, visit.every("q")))))
    if len(queries) > MOST_TRENDS:
        raise UserError(f"Up to {MOST_TRENDS} queries can be compared; these are {len(queries)}.")
    series = []
    for query in queries:
        try:
            series.append((query, visit.reader.searcher.days(query)))
        except UnavailableError:
            raise
        except UserError as error:
            raise UserError(f"In {query[:60]}: {error}") from None
    return series


def trends(visit: Visit) -> WbResponse:
    queries = [query for query in visit.every("q") if query.strip()]
    form: dict[str, Any] = {
        "queries": queries + [""] * (MOST_TRENDS - len(queries)),
        "asked": queries,
    }
    try:
        series = trend_series(visit)
    except UserError as error:
        return visit.page("trends.html", explain(error)[0], error=str(error), **form)

    def narrowed(query: str, period: charts.Period) -> str:
        return visit.links.search(query_text.narrowed(query, period.since, period.until))

    return visit.page("trends.html", chart=charts.trends(series), narrowed=narrowed, **form)


def in_each_collection(site: Site, environ: Environ) -> list[tuple[Visit, Results | str]]:
    """Returns each collection's best few hits, or why it could not be searched.

    The collection with the most matches comes first.
    """
    query = Visit(site, environ).args.get("q", "")
    parse(query, lambda handle: ())
    found: list[tuple[Visit, Results | str]] = []
    for name in site.library.names():
        visit = Visit(site, environ, name)
        try:
            results = visit.reader.searcher.search(query, "relevance", HITS_PER_COLLECTION)
            visit.show.highlighter = results.highlighter
            found.append((visit, results))
        except UnavailableError as error:
            found.append((visit, explain(error)[1]))
    if found and all(isinstance(results, str) for _, results in found):
        raise UnavailableError(str(found[0][1]))
    return sorted(found, key=lambda pair: -pair[1].total if isinstance(pair[1], Results) else 1)


def everywhere(visit: Visit) -> WbResponse:
    query = visit.args.get("q", "")
    try:
        found = in_each_collection(visit.site, visit.environ)
    except UserError as error:
        return visit.page("everywhere.html", explain(error)[0], query=query, error=str(error))
    return visit.page("everywhere.html", query=query, found=found)


ROUTES: dict[str, Callable[[Visit], WbResponse]] = {
    "search": search,
    "advanced": advanced,
    "trends": trends,
}
