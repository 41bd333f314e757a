"""What the pages under the row of tabs have in common."""

from collections.abc import Callable, Mapping
from typing import Any

from pywb.apps.wbrequestresponse import WbResponse

from some_replay.errors import UserError
from some_replay.web.site import Visit, explain


def query_of(visit: Visit) -> str:
    return visit.args.get("q", "").strip()


def index_state(visit: Visit) -> dict[str, Any]:
    """Returns what question.html says of the collection as a whole."""
    searcher = visit.reader.searcher
    is_behind = searcher.is_behind
    return {"is_behind": is_behind, "is_empty": not (is_behind or searcher.count(""))}


def question_page(visit: Visit, tab: str, answer: Callable[[], Mapping[str, Any]]) -> WbResponse:
    """Renders TAB.html, which extends question.html, with the values that `answer` returns."""
    query, template = query_of(visit), f"{tab}.html"
    try:
        values = {**answer(), **index_state(visit)}
        notices = visit.collection.notices(query)
    except UserError as error:
        status, message = explain(error)
        return visit.page(template, status, query=query, error=message)

    def fixed(other: str) -> str:
        return visit.links.own(tab, q=other)

    return visit.page(template, query=query, notices=notices, fixed=fixed, **values)
