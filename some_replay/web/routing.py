"""A short way through pywb's routing and URL parsing, for the plainest and commonest requests."""

import re
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from pywb.rewrite.wburl import BaseWbUrl, WbUrl

from some_replay.errors import UserError

_CAPTURE = r"(\d{14})([a-z]{2}_)?/(https?://(?:[a-z0-9-]{1,63}\.)+[a-z]{2,63}(?:/[\w.-]+)+)"
_match_capture = re.compile(_CAPTURE, re.ASCII).fullmatch
_match_path = re.compile(rf"/([\w.-]+)/({_CAPTURE})", re.ASCII).fullmatch


class Routes:
    """In the place of werkzeug's Map, where no locale or root collection shifts the path."""

    def __init__(self, routes: Any, replay: Callable[..., Any], static_prefix: str) -> None:
        self._routes, self._replay, self._static = routes, replay, static_prefix.split("/")[0]
        self.iter_rules = routes.iter_rules

    def bind_to_environ(self, environ: dict[str, Any]) -> Any:
        found = _match_path(environ["PATH_INFO"])
        if found and found[1] != self._static:
            return _Matched(self._replay, {"coll": found[1], "url": found[2]})
        return self._routes.bind_to_environ(environ)


class _Matched:
    def __init__(self, endpoint: Callable[..., Any], arguments: dict[str, str]) -> None:
        self.match = lambda: (endpoint, arguments)


def parse(wb_url: str) -> WbUrl:
    if found := _match_capture(wb_url):
        asked = WbUrl.__new__(WbUrl)
        BaseWbUrl.__init__(asked, found[3], found[2] or "", found[1], type=WbUrl.REPLAY)
        asked._original_url, asked._do_percent_encode = wb_url, True
        return asked
    try:
        asked = WbUrl(wb_url.replace("#", "%23"))
        urlsplit(asked.url).port  # noqa: B018 - reading it checks it
    except ValueError:
        raise UserError(f"{wb_url} is not a valid URL.") from None
    return asked
