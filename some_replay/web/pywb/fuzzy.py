"""Our matcher in the place of pywb's, for replay, CDX and TimeMaps alike."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from msgspec import Struct
from pywb.utils.format import to_bool
from pywb.warcserver.index.cdxobject import CDXObject
from pywb.warcserver.index.cdxops import process_cdx
from pywb.warcserver.index.query import CDXQuery
from warcio.timeutils import timestamp_now

from some_replay import networks
from some_replay.matching.matcher import Matcher, is_content, is_redirect
from some_replay.matching.rules import Rules
from some_replay.web.pywb.cdx_limits import choose_early_filters, set_patterns_aside

Params = dict[str, Any]


class Row(Struct):
    """A CDX row as the matcher sees it."""

    urlkey: str
    url: str
    status: int | None
    mime: str | None
    cdx: CDXObject

    @classmethod
    def of(cls, cdx: CDXObject) -> "Row":
        status = str(cdx.get("status", ""))
        return cls(
            cdx["urlkey"],
            cdx.get("url", ""),
            int(status) if status.isdecimal() else None,
            cdx.get("mime"),
            cdx,
        )


Index = Callable[[str, str], Iterable[Row]]


class Fuzzy:
    """Replaces pywb's fuzzy matcher, which forgets the time asked for and ignores letter case."""

    def __init__(self, rules: Rules, theirs: Any) -> None:
        self._rules, self._theirs = rules, theirs

    def __call__(self, source: Any, params: Params) -> tuple[Iterable[CDXObject], Any]:
        if params.get("closest") == "now":
            params["closest"] = timestamp_now()
        set_patterns_aside(params)
        query, url = CDXQuery(params), params["url"]
        is_post = params.get("alt_url", url) != url  # a POST, whose body is part of its key
        if is_post:
            return self._theirs(source, params)  # type: ignore[no-any-return]
        choose_early_filters(query)
        asked = self._rules.parse(url)
        if (
            not (asked and query.is_exact and to_bool(params.get("allowFuzzy", True)))
            or query.page_count
        ):
            return source(params)  # type: ignore[no-any-return]

        rows, errors = source.load_index(params)
        same_key = list(map(Row.of, rows))
        is_replay = params.get("mode") == "resource"
        pages = [row for row in same_key if not ("derived" in row.cdx or "signal" in row.cdx)]
        if len(pages) < len(same_key) or networks.locate(url):
            # A handle's case means nothing, and a card is not for pywb.
            return _in_order(pages if is_replay and pages else same_key, query), dict(errors)
        if same_key and not (is_replay or (asked.rule and asked.rule.is_id)):
            return _in_order(same_key, query), dict(errors)  # as pywb's CDX API answers

        def index(start: str, end: str) -> Iterable[Row]:
            if (start, end) == (asked.urlkey, f"{asked.urlkey}!"):
                return same_key
            keys = {"key": start.encode(), "end_key": end.encode(), "matchType": "prefix"}
            return map(Row.of, source.load_index({**params, **keys})[0])

        return self._matches(index, url, query, is_replay), dict(errors)

    def _matches(
        self, index: Index, url: str, query: CDXQuery, is_replay: bool
    ) -> Iterator[CDXObject]:
        matcher = Matcher(self._rules, index)
        exact = matcher.exact(url)
        matches = exact if exact and not is_replay else matcher.matches(url)
        if is_replay:
            matches.sort(key=lambda row: self._rules.size_rank(row.url))  # settles ties in time
        else:
            matches.sort(key=lambda row: row.cdx["timestamp"])
        yield from _in_order(_marked(matches, exact), query)
        if is_replay and matches and all(map(is_redirect, matches)):
            # pywb comes this far only after passing over redirects back to the same key, such as
            # from /About to /about.
            same_key = index(matches[0].urlkey, f"{matches[0].urlkey}!")
            yield from _in_order(_marked(list(filter(is_content, same_key)), exact), query)


def _marked(rows: list[Row], exact: list[Row]) -> list[Row]:
    """Marks the inexact rows as fuzzy, so that pywb names the URL served in Content-Location."""
    exact_urls = {row.url for row in exact}
    for row in rows:
        if row.url not in exact_urls:
            row.cdx["is_fuzzy"] = "1"
    return rows


def _in_order(rows: list[Row], query: CDXQuery) -> Iterator[CDXObject]:
    """Applies the query's filters, time and limit."""
    yield from process_cdx((row.cdx for row in rows), query)
