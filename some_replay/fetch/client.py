"""One HTTP exchange, within limits. Redirects are the caller's, so that each hop is checked."""

import http.client
import socket
import ssl
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import IO
from urllib.parse import quote, urlsplit

from msgspec import Struct

from some_replay import times
from some_replay.config import FetchSettings
from some_replay.fetch.addresses import AddressPolicy

_CONNECT_SECONDS = 15
_PORTS = {"http": 80, "https": 443}


class FetchError(Exception):
    """Raised when a URL cannot be fetched. Its message completes "URL was not fetched: ..."."""


class RunIsOverError(FetchError):
    pass


class TooLargeError(FetchError):
    pass


class Target(Struct, frozen=True):
    """A URL as it is sent: ASCII, and without credentials or fragment."""

    scheme: str
    host: str
    port: int
    path: str

    @classmethod
    def of(cls, url: str) -> "Target":
        try:
            parts = urlsplit(url.strip())
            host = (parts.hostname or "").encode("idna").decode()
            port = parts.port or _PORTS[parts.scheme]
            path = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
            path = quote(path, safe="%/:=&?~+!$,;'@()*[]|")
        except (ValueError, KeyError):
            raise FetchError("it is not a valid web URL") from None
        if parts.scheme not in _PORTS or not host or quote(host, safe=":") != host:
            raise FetchError("it is not a valid web URL")
        return cls(parts.scheme, host, port, path)

    @property
    def authority(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return host if self.port == _PORTS[self.scheme] else f"{host}:{self.port}"

    @property
    def url(self) -> str:
        return f"{self.scheme}://{self.authority}{self.path}"


class Exchange(Struct):
    """One HTTP request and its response."""

    target: Target
    address: str
    started_at: int
    request_headers: list[tuple[str, str]]
    status: int
    reason: str
    headers: http.client.HTTPMessage
    body: IO[bytes]  # with any chunking undone
    size: int


class _Response(http.client.HTTPResponse):
    def _read_status(self) -> tuple[str, int, str]:
        """Reads the status line, and passes 102 and 103 off as 100.

        http.client skips `100 Continue`, but would take `103 Early Hints` for the answer.
        """
        version, status, reason = super()._read_status()  # type: ignore[misc]
        return version, 100 if status in (102, 103) else status, reason


class Budget:
    """The run's limits, shared by its threads."""

    def __init__(self, settings: FetchSettings) -> None:
        self.deadline = time.monotonic() + settings.max_run_seconds
        self._bytes_left = settings.max_run_bytes
        self._lock = threading.Lock()
        self.interrupted = False

    def spend(self, size: int) -> None:
        with self._lock:
            self._bytes_left -= size

    def used_up(self) -> str | None:
        """Returns why the run must stop, or None if it may go on."""
        if self.interrupted:
            return "it was interrupted"
        if self._bytes_left < 0:
            return "it reached max_run_bytes"
        return "it reached max_run_seconds" if time.monotonic() >= self.deadline else None


class Client:
    def __init__(self, settings: FetchSettings, budget: Budget) -> None:
        self._settings, self._budget = settings, budget
        self._policy = AddressPolicy(settings.allow_addresses)
        self._sockets: set[socket.socket] = set()

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return ssl.create_default_context()  # which reads every trusted certificate

    def get(self, target: Target) -> Exchange:
        seconds = self._settings.max_url_seconds
        deadline = min(time.monotonic() + seconds, self._budget.deadline)
        try:
            with self._connection(target, deadline) as connected:
                exchange = self._exchange(target, connected, deadline)
        except (OSError, http.client.HTTPException, ValueError) as error:
            self._check_time(deadline)
            cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
            raise FetchError(cause[:200]) from None
        return exchange

    def interrupt(self) -> None:
        self._budget.interrupted = True
        for connected in list(self._sockets):
            _hang_up(connected)

    def _check_time(self, deadline: float) -> None:
        if reason := self._budget.used_up():
            raise RunIsOverError(reason)
        if time.monotonic() >= deadline:
            limit = self._settings.max_url_seconds
            raise FetchError(f"it took more than max_url_seconds ({limit:g})")

    @contextmanager
    def _connection(self, target: Target, deadline: float) -> Iterator[socket.socket]:
        with self._connect(target, deadline) as plain, plain.dup() as handle:
            # A socket's timeout covers one read, so a server that drips bytes would never meet it.
            watchdog = threading.Timer(deadline - time.monotonic(), _hang_up, [handle])
            watchdog.daemon = True
            watchdog.start()
            self._sockets.add(handle)
            try:
                plain.settimeout(None)
                self._check_time(deadline)
                if target.scheme == "http":
                    yield plain
                else:
                    with self._tls.wrap_socket(plain, server_hostname=target.host) as secure:
                        yield secure
            finally:
                watchdog.cancel()
                self._sockets.discard(handle)

    def _connect(self, target: Target, deadline: float) -> socket.socket:
        """Connects to a permitted address of the host, without a second look-up of its name."""
        found = socket.getaddrinfo(target.host, target.port, type=socket.SOCK_STREAM)
        addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
        failure: Exception = FetchError(
            f"{addresses[0]} is not a public address (see allow_addresses in config.yaml)"
        )
        for address in filter(self._policy.permits, addresses):
            self._check_time(deadline)
            patience = max(min(_CONNECT_SECONDS, deadline - time.monotonic()), 0.001)
            try:
                return socket.create_connection((address, target.port), patience)
            except OSError as error:
                failure = error
        raise failure

    def _exchange(self, target: Target, connected: socket.socket, deadline: float) -> Exchange:
        started_at, address = times.now(), connected.getpeername()[0]
        headers = [
            ("Host", target.authority),
            ("User-Agent", self._settings.user_agent),
            ("Accept", "*/*"),
            ("Accept-Encoding", "identity"),
            ("Connection", "close"),
        ]
        head = "".join(f"{name}: {value}\r\n" for name, value in headers)
        connected.sendall(f"GET {target.path} HTTP/1.1\r\n{head}\r\n".encode())
        with _Response(connected, method="GET") as response:
            response.begin()
            body = tempfile.SpooledTemporaryFile(2**20)  # noqa: SIM115 - the caller closes it
            try:
                size = self._download(response, body, deadline)
            except BaseException:
                body.close()
                raise
        status, reason = response.status, response.reason
        return Exchange(
            target, address, started_at, headers, status, reason, response.msg, body, size
        )

    def _download(
        self, response: http.client.HTTPResponse, body: IO[bytes], deadline: float
    ) -> int:
        limit, size = self._settings.max_url_bytes, 0
        while size + (response.length or 0) <= limit:
            chunk = response.read1(2**16)
            size += body.write(chunk)
            self._budget.spend(len(chunk))
            self._check_time(deadline)  # also after the watchdog, whose hang-up looks like the end
            if not chunk:
                if response.length:
                    raise FetchError("the server sent only part of it")
                body.seek(0)
                return size
        raise TooLargeError(f"it is larger than max_url_bytes ({limit:,})")


def _hang_up(connected: socket.socket) -> None:
    with suppress(OSError):
        connected.shutdown(socket.SHUT_RDWR)
