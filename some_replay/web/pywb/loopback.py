"""Stands before pywb's inner server, which listens on a port that any local user can reach."""

import hmac
import json
import logging
import secrets
from collections.abc import Iterable
from typing import Any

from some_replay.web.site import Environ

_log = logging.getLogger("some_replay")


class Loopback:
    """WSGI middleware that lets only requests with our secret reach pywb's inner server."""

    def __init__(self) -> None:
        self.secret = secrets.token_hex(16)
        self.warcserver: Any = None

    def address(self, template: str) -> str:
        """Returns one of pywb's URLs for its inner server, with the secret in it."""
        return template.replace("localhost:%s", f"localhost:%s/{self.secret}")

    def __call__(self, environ: Environ, start_response: Any) -> Iterable[bytes]:
        given, _, path = environ["PATH_INFO"].removeprefix("/").partition("/")
        if not hmac.compare_digest(given.encode(), self.secret.encode()):
            start_response("404 Not Found", [("Content-Length", "0")])
            return []
        return self.ask({**environ, "PATH_INFO": f"/{path}"}, start_response)

    def ask(self, environ: Environ, start_response: Any) -> Iterable[bytes]:
        """Calls the inner server, and hides the details of index errors, which reach visitors."""
        started: list[Any] = []
        body: Iterable[bytes] = self.warcserver(environ, lambda *reply: started.extend(reply))
        status, headers = started
        if environ["PATH_INFO"].endswith("/index") and status.startswith("5"):
            _log.error("An index query failed: %s", b"".join(body).decode("utf-8", "replace"))
            status, headers = "503 Service Unavailable", [("Content-Type", "application/json")]
            body = [json.dumps({"message": "The index cannot be read. The log says why."}).encode()]
        start_response(status, [pair for pair in headers if pair[0] != "ResErrors"])
        return body


class Unlogged:
    """Takes the access log of pywb's requests to itself."""

    def write(self, line: str) -> None:
        pass
