"""Puts the gate between pywb and its indexes, for replay, CDX and TimeMaps alike."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from typing import Any

from pywb.warcserver.index.aggregator import BaseAggregator
from pywb.warcserver.index.cdxobject import CDXObject

from some_replay import times
from some_replay.access import LISTED
from some_replay.access.routes import RouteGates
from some_replay.errors import UnreadableError
from some_replay.util.urlkeys import url_key
from some_replay.views.library import Library
from some_replay.web.pywb import cdx_limits
from some_replay.web.site import ACL_USER

Params = dict[str, Any]

_METHOD = re.compile(r"[?&](__wb_method=(?:post|put|patch|delete|head|options))\b")


def install(warcserver: Any, library: Library) -> None:
    """Puts the gate in place of pywb's access checkers, which miss much and some routes lack."""
    routes = {**warcserver.fixed_routes, None: warcserver.auto_handler}
    for name, route in routes.items():
        if route and not (name and route is warcserver.auto_handler):
            for handler in handlers(route):
                # A step of a `sequence` may have rules of its own.
                own = handler.access_checker if handler is not route else None
                handler.index_source = Gated(handler.index_source, library, name, own)
                handler.access_checker = None


def user_of(params: Params) -> str | None:
    """Returns the request's user, if any.

    pywb has no request when it seeks a revisit's original.
    """
    return params["_input_req"].env.get(ACL_USER) if "_input_req" in params else None


def handlers(route: Any) -> list[Any]:
    steps = getattr(route, "handlers", None)
    return [route] if steps is None else [each for step in steps for each in handlers(step)]


class Gated(BaseAggregator):  # type: ignore[misc]
    """An index source that gives only the rows which the gate lets be listed.

    Rows are judged before any limit, sorting or regular expression, so that those cannot reveal
    what is hidden. An early filter looks at one row, and can only drop it.
    """

    def __init__(self, source: Any, library: Library, route: str | None, own: Any) -> None:
        """Wraps a source. Without a `route`, each row is judged by the folder that it names."""
        self._source, self._library, self._route, self._own = source, library, route, own

    def load_index(self, params: Params) -> tuple[Iterator[CDXObject], Any]:
        params.pop("nosource", None)  # a row without its source could not be judged
        rows, errors = self._source.load_index(params)
        user = user_of(params)
        rows = self._own.wrap_iter(rows, user) if self._own else rows
        if not self._route and params["param.coll"] != "*":
            self._library.gates(params["param.coll"], user)  # if it is closed, say so at once
        rows = cdx_limits.paced(rows, params)
        for accepts in cdx_limits.early_filters(params):
            rows = filter(accepts, rows)
        rows = self._judged(rows, user)
        if params.get("mode") != "resource":
            rows = cdx_limits.filtered(_without_requests(rows, params), params)
        return rows, errors

    def _judged(self, rows: Iterable[CDXObject], user: str | None) -> Iterator[CDXObject]:
        known: dict[str, RouteGates] = {}
        for row in rows:
            if "urlkey" not in row:  # a count of pages
                yield row
                continue
            route = self._route or row.get("source-coll", "")
            if route not in known:
                known[route] = self._library.gates(route, user)
            if "url" not in row:  # a line of a ZipNum summary, which names a URL all the same
                continue
            moment = times.parse_timestamp(row["timestamp"]) or 0
            verdict = known[route].for_record(row.get("filename", "")).capture(row["url"], moment)
            if verdict in LISTED:
                row["access"] = row.get("access", "allow") if verdict == "allow" else verdict
                yield row


def _without_requests(rows: Iterable[CDXObject], params: Params) -> Iterator[CDXObject]:
    """Yields the rows without the bodies and headers of their requests.

    pywb keys a POST by its body, which may hold a password. Other indexers add its headers.
    """
    for row in rows:
        for name in [name for name in row if name.startswith("req.")]:
            del row[name]
        if "__wb_" in row.get("urlkey", "") or "requestBody" in row:
            try:
                _replace_body(row)
            except UnreadableError:
                continue
            if not params["key"] <= row["urlkey"].encode() < params["end_key"]:
                continue
        yield row


def _replace_body(row: CDXObject) -> None:
    """Puts a name for the row's record wherever the row has the body of its request.

    The name is made from the record's place. A hash of the body would let a password be guessed.
    """
    found = _METHOD.search(row["urlkey"])
    url = f"{row['url']}{'&' if '?' in row['url'] else '?'}"
    url += found[1] if found else "__wb_method=post"
    is_in_key = row["urlkey"] not in (url_key(url), url_key(row["url"]))
    if is_in_key or row.get("requestBody"):
        place = ascii([row.get(name) for name in ("filename", "offset", "timestamp")])
        row["requestBody"] = f"__wb_record={hashlib.sha256(place.encode()).hexdigest()[:16]}"
    if is_in_key:
        row["urlkey"] = url_key(f"{url}&{row['requestBody']}")
