"""What the pages under the row of tabs have in common."""

from collections.abc import Callable, Mapping
from typing import Any

from pywb.apps.wbrequestresponse import WbResponse

from some_replay.errors import UserError
from some_replay.web.site import Visit, explain


def query_of(visit: Visit) -> str:
    return visit.args.get("q", "").strip()


def question_page(visit: Visit, tab: str, answer: Callable[[], Mapping[str, Any]]) -> WbResponse:
    """Renders TAB.html, which extends question.html, with the values that `answer` returns."""
    query, template = query_of(visit), f"{tab}.html"
    try:
        values = answer()
        notices = visit.collection.notices(query)
    except UserError as error:
        status, message = explain(error)
        return visit.page(template, status, query=query, error=message)

    def fixed(other: str) -> str:
        return visit.links.own(tab, q=other)

    return visit.page(template, query=query, notices=notices, fixed=fixed, **values)
