"""pywb's CDX server, called in this process, with paging and without pywb's day of caching.

pywb pages only ZipNum indexes. For others it answers every `page` with the first, so a client
that asks until it is refused never stops.
"""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any
from urllib.parse import parse_qsl, urlencode

import msgspec
from pywb.apps.wbrequestresponse import WbResponse
from pywb.utils.format import to_bool

from some_replay.web.pywb.cdx_limits import MOST_ROWS
from some_replay.web.site import Environ, respond

PAGE_ROWS = 50_000

_UNLIMITED = 2**62
_INTERNAL = ("_", "param.", "alt_url", "custom_ops", "memento_format")  # pywb's, to itself


class CdxApi:
    def __init__(self, warcserver: Any, query_limit: int | None) -> None:
        self._warcserver, self._query_limit = warcserver, query_limit

    def answer(self, environ: Environ, coll: str, *, pages_itself: bool) -> WbResponse:
        pairs = parse_qsl(environ.get("QUERY_STRING", ""), keep_blank_values=True)
        pairs = [pair for pair in pairs if not pair[0].startswith(_INTERNAL)]
        asked = dict(pairs)
        counting = to_bool(asked.get("showNumPages"))
        numbers = [asked.get("page") or "0", asked.get("limit") or "0"]
        if not all(number.isdecimal() and len(number) < 10 for number in numbers):
            return _json(400, message="page and limit must be whole numbers.")
        page, limit = map(int, numbers)
        most = self._query_limit or MOST_ROWS
        limit = min(limit or most, most)
        if error := _mistake(asked):
            return _json(400, message=error)
        if pages_itself or not (counting or "page" in asked):
            pairs = [pair for pair in pairs if pair[0] != "limit"]
            return self._ask(environ, coll, [*pairs, ("limit", str(limit))])

        last = _UNLIMITED if counting else page * PAGE_ROWS + min(limit, PAGE_ROWS)
        pairs = [pair for pair in pairs if pair[0] not in ("page", "showNumPages", "limit")]
        response = self._ask(environ, coll, [*pairs, ("limit", str(last))])
        if not response.status_headers.statusline.startswith("200"):
            return response
        if counting:
            pages = -(-sum(1 for _ in response.body) // PAGE_ROWS)
            return _json(200, pages=pages, pageSize=1, blocks=pages)
        rows: Iterator[bytes] = islice(response.body, page * PAGE_ROWS, None)
        first = list(islice(rows, 1))
        if page and not first:
            return _json(400, message=f"Page {page} is past the last page.")
        response.body = chain(first, rows)
        return response

    def _ask(self, environ: Environ, coll: str, pairs: Iterable[tuple[str, str]]) -> WbResponse:
        inner = {"SCRIPT_NAME": "", "PATH_INFO": f"/{coll}/index", "REQUEST_METHOD": "GET"}
        started: list[Any] = []
        body = self._warcserver(
            {**environ, **inner, "QUERY_STRING": urlencode(list(pairs))},
            lambda *reply: started.extend(reply),
        )
        status, headers = started
        content_type = dict(headers).get("Content-Type", "text/plain")
        return WbResponse.bin_stream(
            body,
            content_type,
            status,
            [("Cache-Control", "no-cache"), ("X-Content-Type-Options", "nosniff")],
        )


def _mistake(asked: dict[str, str]) -> str | None:
    """Returns a message for a bad parameter that pywb would answer with an internal error."""
    for name in ("closest", "collapseTime"):
        if not (asked.get(name) or "0").replace("now", "0").isdecimal():
            return f"{name} must be a number."
    return None


def _json(status: int, **body: object) -> WbResponse:
    return respond(msgspec.json.encode(body), "application/json", status)
