"""Keeps one index query from exhausting memory, or from stalling other requests."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import regex
from pywb.warcserver.index.cdxobject import CDXException, CDXObject
from pywb.warcserver.index.query import CDXQuery

from some_replay.util.concurrency import cooperative

MOST_ROWS = 100_000

_SECONDS_PER_MATCH = 0.05
_PATTERN = regex.compile(r"(!?)~(?:([^:]*):)?(.*)", regex.DOTALL)
_REPEATS = regex.compile(r"\{\s*(\d+)")
_SET_ASIDE = "_patterns"

Params = dict[str, Any]


def paced(rows: Iterable[CDXObject], params: Params) -> Iterator[CDXObject]:
    query = CDXQuery(dict(params))
    is_held = query.closest or query.resolve_revisits or (query.reverse and query.limit > MOST_ROWS)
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
