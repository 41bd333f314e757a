"""Our own pages, outside pywb's frame."""

from collections.abc import Callable

from pywb.apps.wbrequestresponse import WbResponse

from some_replay.archive.collection import collection_names
from some_replay.errors import UserError
from some_replay.reading.searching import Summary
from some_replay.search.engine import SORTS
from some_replay.web.site import Environ, Site, Visit, explain

LATEST_POSTS = 10


def front_page(site: Site, environ: Environ, declared: list[str]) -> WbResponse:
    names = sorted({*collection_names(site.library.config), *declared})
    collections = [(visit, _overview(visit)) for visit in (Visit(site, environ, n) for n in names)]
    return Visit(site, environ).page("index.html", collections=collections)


def _overview(visit: Visit) -> Summary | None:
    try:
        return visit.reader.searcher.overview()
    except Exception as error:  # one broken collection must not hide the others
        explain(error)
        return None


def home(visit: Visit) -> WbResponse:
    searcher = visit.reader.searcher
    latest = searcher.search("is:direct -is:retweet", limit=LATEST_POSTS)
    return visit.page("collection.html", overview=searcher.overview(), latest=latest.hits)


def search(visit: Visit) -> WbResponse:
    query, sort = visit.args.get("q", ""), visit.args.get("sort", "newest")
    cursor, searcher = visit.args.get("cursor"), visit.reader.searcher
    form = {"query": query, "sort": sort, "sorts": SORTS, "cursor": cursor}
    try:
        results = searcher.search(query, sort, visit.settings.page_size, cursor)
    except UserError as error:
        return visit.page("results.html", explain(error)[0], error=str(error), form=form)
    return visit.page("results.html", results=results, form=form)


ROUTES: dict[str, Callable[[Visit], WbResponse]] = {"search": search}
