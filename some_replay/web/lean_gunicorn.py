"""Spares gunicorn a third of its work on each request, most of which it repeats unchanged."""

import os
import time
from contextlib import suppress
from functools import cache, lru_cache
from json.encoder import encode_basestring_ascii as quoted
from typing import Any

from gunicorn import glogging, util
from gunicorn.http import message, wsgi

from some_replay import times

_SMALL = 2**16


class Log(glogging.Logger):  # type: ignore[misc]
    def access(self, response: Any, request: Any, environ: dict[str, str], _: object) -> None:
        """In the combined format."""
        asked = quoted(f"{request.method} {request.uri} {environ['SERVER_PROTOCOL']}")
        referer, agent = environ.get("HTTP_REFERER", "-"), environ.get("HTTP_USER_AGENT", "-")
        line = (
            f"{environ.get('REMOTE_ADDR', '-')} - - {_log_time(int(time.time()))} {asked} "
            f"{str(response.status)[:3]} {response.sent} {quoted(referer)} {quoted(agent)}\n"
        )
        with suppress(OSError):  # a full disk or a closed pipe must not stop the serving
            os.write(1, line.encode())


@lru_cache(maxsize=1)
def _log_time(second: int) -> str:
    return time.strftime("[%d/%b/%Y:%H:%M:%S %z]", time.localtime(second))


class _Response(wsgi.Response):  # type: ignore[misc]
    headers_sent: bool

    def write(self, body: bytes) -> None:
        """A small page goes in one packet with its headers."""
        is_whole = self.response_length == len(body) < _SMALL and not self._omits_body
        if self.headers_sent or not is_whole:
            super().write(body)
            return
        lines = [*self.default_headers(), *(f"{name}: {value}\r\n" for name, value in self.headers)]
        self.headers_sent, self.sent = True, len(body)
        whole = f"{''.join(lines)}\r\n".encode("latin-1") + body
        if rest := whole[self.sock.send(whole) :]:
            self.sock.sendall(rest)


def install(settings: Any) -> None:
    """In a worker, whose settings no longer change."""
    for name in settings.settings:
        vars(settings)[name] = getattr(settings, name)
    trusted = settings.forwarded_allow_ips, settings.forwarded_allow_networks()
    is_listed = message._ip_in_allow_list
    is_trusted = lru_cache(maxsize=1024)(lambda address: is_listed(address, *trusted))
    message._ip_in_allow_list = lambda address, *_: is_trusted(address)
    wsgi.Response, wsgi.WSGIErrorsWrapper = _Response, cache(wsgi.WSGIErrorsWrapper)
    util.http_date = lambda moment=None: times.http_date(int(moment or time.time()))
