"""The front page, a collection's home page and its box, health, and the routes of all pages."""

import re
from collections.abc import Callable

from pywb.apps.wbrequestresponse import WbResponse

from some_replay import networks
from some_replay.errors import UnavailableError
from some_replay.model import Account, PostRef
from some_replay.networks import NETWORKS
from some_replay.views.posts import PostView
from some_replay.views.search import Summary
from some_replay.web.pages import charts, details, downloads, search, stats
from some_replay.web.site import Environ, Site, Visit, explain, redirect

_WEB_URL = re.compile(r"(?i)https?://\S+")
_BARE_URL = re.compile(r"[\w-]+(\.[\w-]+)+(:\d+)?(?P<path>/\S*)?")


def front_page(site: Site, environ: Environ, declared: list[str]) -> WbResponse:
    names = sorted({*site.library.names(), *declared})
    collections = [(visit, _overview(visit)) for visit in (Visit(site, environ, n) for n in names)]
    return Visit(site, environ).page("collections.html", collections=collections)


def health(visit: Visit) -> dict[str, object]:
    """Reports that the server is up, and which collections it cannot open. It asks no engine."""
    states = {}
    for name in visit.site.library.names():
        states[name] = "ok" if Visit(visit.site, visit.environ, name).is_indexed else "unavailable"
    return {"status": "ok", "collections": states}


def _overview(visit: Visit) -> Summary | None:
    try:
        return visit.reader.searcher.overview()
    except Exception as error:  # one broken collection must not hide the others
        explain(error)
        return None


def home(visit: Visit) -> WbResponse:
    reader, starting_pages = visit.reader, _starting_pages(visit)
    try:
        overview = reader.searcher.overview()
        latest = reader.searcher.latest()
    except UnavailableError as error:  # the box still opens URLs, ids and handles
        return visit.page("collection.html", error=explain(error)[1], starting_pages=starting_pages)
    return visit.page(
        "collection.html",
        overview=overview,
        activity=charts.activity(overview.days),
        state=search.SearchState(visit.links, "", "post", "newest", None),
        coverage=reader.linked.coverage(overview.total),
        starting_pages=starting_pages,
        latest=latest,
    )


def _starting_pages(visit: Visit) -> list[tuple[str, str]]:
    """Returns the title and link of each starting page.

    In metadata.yaml each is a text that the search box would take, or `{url, title}`.
    """
    entries = visit.metadata.get("starting_pages")
    pages = []
    for entry in entries if isinstance(entries, list) else [entries]:
        fields = entry if isinstance(entry, dict) else {"url": entry}
        if target := fields.get("url"):
            pages.append((str(fields.get("title") or target), visit.links.own("go", q=target)))
    return pages


def go(visit: Visit) -> WbResponse:
    """Redirects to what was typed in the search box: a URL, a post's id, a handle or a query."""
    text = visit.args.get("q", "").strip()
    return redirect(_destination(visit, text.replace("/#!/", "/")) or visit.links.search(text))


def _destination(visit: Visit, text: str) -> str | None:
    reader, links = visit.reader, visit.links
    bare = _BARE_URL.fullmatch(text)
    if (
        not _WEB_URL.fullmatch(text)
        and "://" in text
        and isinstance(ref := reader.locate(text), PostRef)
    ):
        return links.replay(NETWORKS[ref.network].post_url(ref.id, None))
    if _WEB_URL.fullmatch(text) or (bare and reader.locate(text)):
        return links.replay(text)
    if bare and (bare["path"] or reader.resources.served(f"http://{text}", 0)):  # not "node.js"
        return links.replay(f"http://{text}")
    for network in networks.every():
        ref = network.locate(network.post_url(text, None)) if text.isalnum() else None
        if isinstance(ref, PostRef):
            view = reader.posts.get(ref.network, ref.id)
            if isinstance(view, PostView):
                return links.post(view)
            if len(text) > 14:  # too long to be any other number
                return links.replay(network.post_url(text, None))
    # A bare word is a handle only where searching for it would find nothing.
    account = _account_named(visit, text)
    if account and (text.startswith("@") or not reader.searcher.count(text)):
        return visit.show.account(account)
    return None


def _account_named(visit: Visit, text: str) -> Account | None:
    holders = visit.reader.accounts.holders(text.strip().removeprefix("@"))
    return holders[-1].account if holders else None


ROUTES: dict[str, Callable[[Visit], WbResponse]] = {
    "go": go,
    **search.ROUTES,
    "stats": stats.stats,
    "export": downloads.export,
    "about": details.about,
    "history": details.history,
    "shares": details.shares,
    "relations": details.relations,
}
