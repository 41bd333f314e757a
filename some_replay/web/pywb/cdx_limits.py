"""Keeps one index query from exhausting memory, or from stalling other requests."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import regex
from pywb.warcserver.index.cdxobject import CDXException, CDXObject
from pywb.warcserver.index.cdxops import CDXFilter
from pywb.warcserver.index.query import CDXQuery

from some_replay.util.concurrency import cooperative

MOST_ROWS = 100_000

_SECONDS_PER_MATCH = 0.05
_PATTERN = regex.compile(r"(!?)~(?:([^:]*):)?(.*)", regex.DOTALL)
_REPEATS = regex.compile(r"\{\s*(\d+)")
_SET_ASIDE, _EARLY = "_patterns", "_early_filters"

Params = dict[str, Any]


def paced(rows: Iterable[CDXObject], params: Params) -> Iterator[CDXObject]:
    query = CDXQuery(dict(params))
    is_long = query.limit > MOST_ROWS + 1  # the one more shows whether an answer is cut
    is_held = query.closest or query.resolve_revisits or (query.reverse and is_long)
    for number, row in enumerate(cooperative(rows), 1):
        if is_held and number > MOST_ROWS and not query.is_exact:
            raise CDXException(f"More than {MOST_ROWS:,} rows would be sorted. Ask for fewer URLs.")
        yield row


def set_patterns_aside(params: Params) -> None:
    """Moves a query's `~` filters aside for `filtered`: pywb would run them with no timeout."""
    filters = params.get("filter") or []
    filters = [filters] if isinstance(filters, str) else filters
    params[_SET_ASIDE] = list(filter(None, map(_PATTERN.fullmatch, filters)))
    params["filter"] = [each for each in filters if not _PATTERN.fullmatch(each)]


def choose_early_filters(query: CDXQuery) -> None:
    """Notes the filters that may run before rows are parsed, derived or judged, which is slow.

    They are those on `mime` and `status`, which only `resolveRevisits` changes on the way. An exact
    query has none, as it looks for other URLs if it finds no row.
    """
    is_replaced = query.params.get("content_type")  # pywb puts that in the place of all filters
    if not (query.is_exact or query.resolve_revisits or query.page_count or is_replaced):
        filters = map(CDXFilter, query.filters)
        query.params[_EARLY] = [each for each in filters if each.field in ("mime", "status")]


def early_filters(params: Params) -> list[CDXFilter]:
    filters: list[CDXFilter] = params.get(_EARLY, [])
    return filters


def filtered(rows: Iterator[CDXObject], params: Params) -> Iterator[CDXObject]:
    for found in params.get(_SET_ASIDE, ()):
        rows = _matching(rows, *found.groups(""))
    return rows


def _matching(
    rows: Iterable[CDXObject], inverted: str, field: str, text: str
) -> Iterator[CDXObject]:
    field = CDXObject.CDX_ALT_FIELDS.get(field, field)
    try:
        if math.prod(max(int(count), 1) for count in _REPEATS.findall(text)) > 10_000:
            raise TimeoutError  # compiling it would take long
        pattern = regex.compile(text)
        for row in rows:
            value = str(row.get(field, "") if field else row)
            if bool(pattern.match(value, timeout=_SECONDS_PER_MATCH)) != bool(inverted):
                yield row
    except regex.error as error:
        raise CDXException(f"The filter is not a regular expression: {error}.") from None
    except TimeoutError:
        raise CDXException("The filter's regular expression takes too long.") from None
