"""The statistics page."""

from pywb.apps.wbrequestresponse import WbResponse

from some_replay.analysis.statistics import PAGE_KINDS, Figures
from some_replay.analysis.words import sample_sentence
from some_replay.views.search import MAX_LIMIT, TOP
from some_replay.web.pages.questions import query_of, question_page
from some_replay.web.site import Visit


def figures(visit: Visit) -> Figures:
    kinds = visit.every("kind") or PAGE_KINDS
    return visit.collection.top_lists(kinds, query_of(visit), visit.number("top", TOP, MAX_LIMIT))


def stats(visit: Visit) -> WbResponse:
    return question_page(
        visit, "stats", lambda: {"figures": figures(visit), "sample_sentence": sample_sentence}
    )
