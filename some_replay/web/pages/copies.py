"""The page of copies, and that of the other posts with a picture."""

from collections.abc import Callable
from typing import Any

from pywb.apps.wbrequestresponse import WbResponse

from some_replay.analysis.copies import ACCOUNTS, MINUTES, Copies, Elsewhere
from some_replay.catalog.keys import key_of
from some_replay.views.search import MAX_LIMIT
from some_replay.web.pages.questions import query_of, question_page
from some_replay.web.site import Visit

_SHOWN = 20
_MOST = 10**8  # minutes or accounts


def _settings(visit: Visit) -> dict[str, Any]:
    return {
        "of": visit.args.get("of", "all"),
        "minutes": visit.number("minutes", MINUTES, _MOST),
        "accounts": visit.number("accounts", ACCOUNTS, _MOST),
        "top": visit.number("top", _SHOWN, MAX_LIMIT),
    }


def copies(visit: Visit) -> Copies:
    return visit.collection.copies(query_of(visit), **_settings(visit))


def copies_page(visit: Visit) -> WbResponse:
    return question_page(
        visit, "copies", lambda: {"found": copies(visit), "settings": _settings(visit)}
    )


def elsewhere(visit: Visit) -> Elsewhere:
    return visit.collection.picture_elsewhere(
        visit.required("picture"),
        post=visit.args.get("post"),
        limit=visit.number("limit", _SHOWN, MAX_LIMIT),
        cursor=visit.args.get("cursor"),
    )


def elsewhere_page(visit: Visit) -> WbResponse:
    found = elsewhere(visit)
    views = visit.reader.posts.visible(key_of(post.network, post.id) for post in found.posts)
    return visit.page("elsewhere.html", found=found, views=list(views))


ROUTES: dict[str, Callable[[Visit], WbResponse]] = {
    "copies": copies_page,
    "elsewhere": elsewhere_page,
}
API: dict[str, Callable[[Visit], object]] = {"copies": copies, "elsewhere": elsewhere}
