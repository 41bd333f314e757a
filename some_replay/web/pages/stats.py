"""The statistics page."""

from pywb.apps.wbrequestresponse import WbResponse

from some_replay.analysis.statistics import KINDS, Figures
from some_replay.errors import UserError
from some_replay.search import query_text
from some_replay.views.search import MAX_LIMIT, TOP
from some_replay.web.site import Visit, explain

_FIELDS = {"tags": "hashtag", "mentions": "mention", "domains": "domain", "languages": "lang"}


def figures(visit: Visit) -> Figures:
    kinds = visit.every("kind") or KINDS
    top = visit.number("top", TOP, MAX_LIMIT)
    return visit.collection.top_lists(kinds, visit.args.get("q", ""), top)


def stats(visit: Visit) -> WbResponse:
    query = visit.args.get("q", "").strip()
    try:
        found = figures(visit)
    except UserError as error:
        return visit.page("stats.html", explain(error)[0], query=query, error=str(error))

    def search(kind: str, value: str) -> str:
        """Returns a link to the posts that a value was counted in, else to its account.

        The query language cannot express every kind of list.
        """
        if kind == "authors_by_replies":
            part = query_text.operator("to", value)
        elif kind == "links":
            part = query_text.operator("link", value)
        elif kind in _FIELDS or kind == "authors_by_tweets":
            part = query_text.facet_filter(_FIELDS.get(kind, "author"), value)
        else:
            return visit.links.own("go", q=f"@{value}")
        return visit.links.search(query_text.with_parts(query, "is:direct", part))

    return visit.page("stats.html", query=query, figures=found, search=search)
