"""The search pages: the box, results, the advanced form, trends, and search across collections."""

from collections.abc import Callable
from functools import partial
from http import HTTPStatus
from typing import Any

from msgspec import Struct, structs
from pywb.apps.wbrequestresponse import WbResponse

from some_replay.errors import UnavailableError, UserError
from some_replay.rendering.links import Links
from some_replay.search import form, query_text
from some_replay.search.documents import TYPES
from some_replay.search.engine import Buckets
from some_replay.search.operators import HAS, KINDS
from some_replay.search.parser import parse, top_level
from some_replay.util.isolation import OverrunError
from some_replay.views.as_json import LINKING_POSTS
from some_replay.views.search import Results
from some_replay.web.pages import box, charts, downloads, notices
from some_replay.web.pages.paging import Paging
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
    paging: Paging = Paging()

    @classmethod
    def of(cls, visit: Visit) -> "SearchState":
        args = visit.args
        type_ = args.get("type", "post")
        sort = args.get("sort") or next(iter(_SORTS.get(type_, _POST_SORTS)))
        return cls(visit.links, args.get("q", "").strip(), type_, sort)

    @property
    def sorts(self) -> dict[str, str]:
        return _SORTS.get(self.type, _POST_SORTS)

    @property
    def fields(self) -> dict[str, str]:
        """What the advanced form opens with."""
        return form.to_fields(self.q)

    @property
    def json_url(self) -> str:
        return self.links.own(
            "api/search", q=self.q, type=self.type, sort=self.sort, cursor=self.paging.cursor
        )

    def url(self, **changes: Any) -> str:
        """Returns the URL of this search with changes, on page one unless they include paging."""
        state = structs.replace(self, **{"paging": Paging(), **changes})
        keeps_sort = state.type == self.type and state.sort != next(iter(state.sorts))
        type_ = state.type if state.type != "post" else None
        return self.links.search(
            state.q, type=type_, sort=keeps_sort and state.sort, **state.paging.parameters
        )

    def asking(self, query: str) -> str:
        return self.url(q=query)

    def has(self, part: str) -> bool:
        return query_text.has(self.q, part)

    def toggled(self, part: str) -> str:
        return self.url(q=query_text.toggled(self.q, part))

    def narrowed(self, period: charts.Period) -> str:
        return self.url(q=_within(self.q, period))


def _within(query: str, period: charts.Period) -> str:
    """Returns the query with a period as one more part, so that removing it restores the query."""
    return query_text.with_parts(query, f"(since:{period.since} until:{period.until})")


def go(visit: Visit) -> WbResponse:
    """Redirects to what was typed in a collection's box, or to the search for it."""
    state = SearchState.of(visit)
    named = box.destination([visit], state.q, visit.args.get("at", ""), state.type)
    return redirect(named or state.url())


def search(visit: Visit) -> WbResponse:
    state, searcher, size = SearchState.of(visit), visit.reader.searcher, visit.settings.page_size
    always: dict[str, Any] = {"state": state, "kinds": KINDS, "things": HAS}

    def find(limit: int, cursor: str | None) -> Results:
        return searcher.search(state.q, state.sort, limit, cursor, state.type)

    try:
        state.paging = paging = Paging.of(visit).with_cursor(find)
        results = find(size, paging.cursor)
        summary = searcher.summary(state.q, state.type)
        totals = {
            t: results.total if t == state.type else visit.collection.count(state.q, type=t)
            for t in TYPES
        }
        pages = results.hits if state.type == "page" else []
        linking = [searcher.linking_to(hit.url, LINKING_POSTS) for hit in pages]
        advice = searcher.notices(state.q, state.type, results.total)
    except UserError as error:
        return visit.page("results.html", explain(error)[0], error=str(error), **always)
    visit.show.highlighter = results.highlighter
    return visit.page(
        "results.html",
        results=results,
        summary=summary,
        totals=totals,
        notices=advice,
        linking=linking,
        places=box.places([visit], state.q),
        span=paging.span(results),
        previous=paging.previous(size),
        following=paging.next(results, size),
        parts=top_level(state.q),
        activity=charts.activity(summary.days),
        downloads=downloads.offered(visit.reader.gate, state.type, results.total),
        is_behind=searcher.is_behind,
        **always,
    )


def advanced(visit: Visit) -> WbResponse:
    """Redirects from the advanced form to the query that its fields mean."""
    return redirect(SearchState.of(visit).url(q=form.to_query(visit.args)))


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
    always: dict[str, Any] = {
        "queries": queries + [""] * (MOST_TRENDS - len(queries)),
        "asked": queries,
    }
    try:
        series = trend_series(visit)
        advice = notices.of_series(visit, series)
    except UserError as error:
        return visit.page("trends.html", explain(error)[0], error=str(error), **always)

    def narrowed(query: str, period: charts.Period) -> str:
        return visit.links.search(_within(query, period))

    def fixed(query: str, other: str) -> str:
        return visit.links.own("trends", q=[other if e.strip() == query else e for e in queries])

    return visit.page(
        "trends.html",
        chart=charts.trends(series),
        narrowed=narrowed,
        notices={query: (found, partial(fixed, query)) for query, found in advice.items()},
        **always,
    )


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
            with site.library.diagnosing(name):
                results = visit.reader.searcher.search(query, "relevance", HITS_PER_COLLECTION)
            visit.show.highlighter = results.highlighter
            found.append((visit, results))
        except Exception as error:  # one broken collection must not hide the others
            status, message = explain(error)
            if status == HTTPStatus.BAD_REQUEST or isinstance(error, OverrunError):
                raise  # the query is at fault
            found.append((visit, message))
    if found and all(isinstance(results, str) for _, results in found):
        raise UnavailableError(str(found[0][1]))
    return sorted(found, key=lambda pair: -pair[1].total if isinstance(pair[1], Results) else 1)


def everywhere(visit: Visit) -> WbResponse:
    """Searches every collection. With `go`, as the box sends it, opens what only one holds."""
    query, site = visit.args.get("q", "").strip(), visit.site
    try:
        if "go" in visit.args:
            visits = (Visit(site, visit.environ, name) for name in site.library.names())
            named = box.destination([each for each in visits if each.is_usable], query)
            return redirect(named or visit.links.search(box.query_in(query)))
        found = in_each_collection(site, visit.environ)
        shared, own = notices.in_all_collections(query, found)
    except UserError as error:
        return visit.page("everywhere.html", explain(error)[0], query=query, error=str(error))
    return visit.page(
        "everywhere.html",
        query=query,
        found=found,
        notices=shared,
        own_notices=own,
        places=box.places([each for each, hits in found if not isinstance(hits, str)], query),
    )


ROUTES: dict[str, Callable[[Visit], WbResponse]] = {
    "go": go,
    "search": search,
    "advanced": advanced,
    "trends": trends,
}
