"""The statistics page."""

from pywb.apps.wbrequestresponse import WbResponse

from some_replay.analysis.statistics import KINDS, Figures
from some_replay.errors import UserError
from some_replay.views.search import MAX_LIMIT, TOP
from some_replay.web.site import Visit, explain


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

    notices = visit.reader.searcher.notices(query, total=found.posts + found.embedded)

    def fixed(other: str) -> str:
        return visit.links.own("stats", q=other)

    return visit.page("stats.html", query=query, figures=found, notices=notices, fixed=fixed)
