"""The pages that carry pywb's banner: the frame around a replay, and the calendar."""

from contextlib import suppress
from typing import Any

from pywb.apps.wbrequestresponse import WbResponse
from pywb.rewrite.wburl import WbUrl

from some_replay import networks, times
from some_replay.catalog.captures import Capture
from some_replay.errors import UserError
from some_replay.model import PostRef, SearchRef
from some_replay.util.webpages import HTML_TYPES
from some_replay.views.posts import PostView
from some_replay.web.pages.cards import find_card
from some_replay.web.site import STRICT_POLICY, Visit, respond

# pywb's banner needs inline styles. Like our other pages, it has no inline script.
POLICY = f"{STRICT_POLICY}; style-src 'self' 'unsafe-inline'; img-src 'self' data:"


def with_banner(
    template: str, visit: Visit, asked: WbUrl, settings: dict[str, Any], **values: Any
) -> WbResponse:
    environ = visit.environ
    return visit.page(
        template,
        policy=POLICY,
        wb_url=asked,
        url=asked.get_url(),
        wb_prefix=f"{environ['pywb.host_prefix']}{environ.get('SCRIPT_NAME', '')}/",
        embed_url=asked.to_str(mod="mp_"),
        hashbang=routes_by_fragment(asked.url),
        ui=settings.get("ui", {}),
        **values,
    )


def words(visit: Visit) -> WbResponse:
    """Serves the banner's translations, which pywb would put in an inline script."""
    environ = {**visit.environ, "pywb_lang": visit.args.get("lang")}
    script = visit.site.templates.render("", "vue_loc.html", env=environ)
    return respond(
        script[script.index("var i18n") : script.rindex("</")].encode(), "text/javascript"
    )


def routes_by_fragment(url: str) -> bool:
    return any(network.routes_by_fragment(url) for network in networks.every())


def crawled_page(visit: Visit, url: str, moment: int | None) -> Capture | None:
    """Returns the crawl to serve for a post's or profile's URL, or None to serve the card.

    A crawl of such a page is served at its exact time, and that of a search at any.
    """
    if not (visit.reader.resources.exist() and (ref := visit.reader.locate(url))):
        return None
    if isinstance(ref, SearchRef):
        return visit.reader.crawls.nearest(url, moment or times.now())
    if isinstance(ref, PostRef) and not visit.reader.resources.has_crawls(ref.network):
        return None
    if isinstance(ref, PostRef) and not (networks.locate(url) or networks.handle_in(url)):
        # A blog's article is a web page first, and its card is served at the post's exact time.
        view = visit.reader.posts.get(ref.network, ref.id)
        if isinstance(view, PostView) and moment != view.post.created_at:
            return visit.reader.resources.served(url, moment or times.now())
    captures = visit.reader.resources.same_key(url) if moment else []
    crawl = next((capture for capture in captures if capture.captured_at == moment), None)
    if crawl and isinstance(ref, PostRef) and crawl.mime not in HTML_TYPES:
        # The Wayback Machine has JSON from the very second of posting, which is the card's time.
        view = visit.reader.posts.get(ref.network, ref.id)
        return None if isinstance(view, PostView) and moment == view.post.created_at else crawl
    return crawl


def notices(visit: Visit, asked: WbUrl) -> dict[str, Any]:
    """Returns what the frame says of a web capture: its time, any other URL, and its cards."""
    moment = times.parse_timestamp(asked.timestamp)
    with suppress(UserError):  # a collection that only pywb knows
        reader, near = visit.reader, moment or times.now()
        served = crawl = crawled_page(visit, asked.url, moment)
        served = served or reader.resources.served(asked.url, near)
        served = served or reader.crawls.nearest(asked.url, near)
        if served:
            is_same = crawl in reader.resources.same_key(asked.url)
            is_same = is_same or served in reader.resources.exact(asked.url)
            return {
                # pywb's buttons for the next and previous capture need its exact time.
                "timestamp": times.timestamp(served.captured_at),
                "served_url": "" if is_same else served.url,
                "posts": reader.crawls.posts_on(served),
                **_way_back(visit, reader.gate.trust.page_of(asked.url), moment),
            }
    return {}


def _way_back(visit: Visit, url: str, moment: int | None) -> dict[str, str]:
    """Returns the link from a crawled page to our own card or search for the same."""
    ref = networks.locate(url)
    if isinstance(ref, SearchRef):
        return {"search_link": visit.links.search(ref.query)}
    if not (card := find_card(visit, url, moment)):
        return {}
    at = visit.reader.crawls.card_time(card.url, card.moment)
    return {"card_link": visit.links.replay(card.url, None if ref and at == card.moment else at)}
