"""The notices of pages that ask several collections."""

from some_replay.views.query_notices import QueryNotice
from some_replay.views.search import Results
from some_replay.web.site import Visit

Notices = list[QueryNotice]


def in_all_collections(
    query: str, found: list[tuple[Visit, Results | str]]
) -> tuple[Notices, dict[str, Notices]]:
    """Returns the notices that hold in every collection, and each one's others by its name.

    Why a collection has no matches is worked out only if none has any.
    """
    searched = [(visit, results.total) for visit, results in found if not isinstance(results, str)]
    total = sum(count for _, count in searched)
    each = {visit.name: visit.reader.searcher.notices(query, total=total) for visit, _ in searched}
    first = next(iter(each.values()), [])
    shared = [n for n in first if not n.type and all(n in others for others in each.values())]
    return shared, {name: [n for n in own if n not in shared] for name, own in each.items()}
