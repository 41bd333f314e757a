"""Asks one archive, one request at a time: at its pace, again after a fault, and not for ever."""

import time
from collections.abc import Callable
from typing import TypeVar
from urllib.parse import urlencode

from msgspec import Struct, structs

from some_replay.config import FetchSettings
from some_replay.fetch.client import (
    Budget,
    Client,
    Exchange,
    FetchError,
    RunIsOverError,
    Target,
    TooLargeError,
)
from some_replay.fetch.fetcher import retry_after
from some_replay.recover.sources import Source
from some_replay.util.report import Report

PAUSES = (0, 1, 4, 10)  # seconds before each further attempt
PAUSE_AFTER_429 = 60  # unless it says how long; the Wayback Machine bans those who go on sooner
MOST_FAILURES_IN_A_ROW = 10

T = TypeVar("T")

_HARMLESS = "http://example.com/"


class StoppedError(Exception):
    """Raised when the run cannot go on. Its message completes "The run stopped because ..."."""


class RefusedError(FetchError):
    """Raised when the archive will not give what was asked for, however often it is asked."""


class _BusyError(FetchError):
    def __init__(self, status: int, seconds: float | None) -> None:
        super().__init__(f"the archive answered {status}")
        self.status, self.seconds = status, seconds


class _Endpoint(Struct):
    """The CDX API or replay, each of which has a rate limit of its own."""

    interval: float
    harmless: str  # a request that tells whether it answers at all
    not_before: float = 0


class ArchiveClient:
    """Gives each answer to a `read` function, which may raise FetchError to ask again."""

    def __init__(self, source: Source, settings: FetchSettings, report: Report) -> None:
        self.source, self._settings, self._report = source, settings, report
        # The operator named this host, and no other is ever asked.
        anywhere = structs.replace(settings, allow_addresses=["0.0.0.0/0", "::/0"])
        self._client = Client(anywhere, Budget(settings))
        harmless = self._query_url({"url": _HARMLESS, "limit": 1})
        self._cdx = _Endpoint(60 / source.queries_per_minute, harmless)
        self._replay = _Endpoint(60 / source.replays_per_minute, self.replay_url(_HARMLESS, "2020"))
        self._failures = 0

    def replay_url(self, url: str, timestamp: str) -> str:
        return f"{self.source.replay}{timestamp}id_/{url}"

    def _query_url(self, parameters: dict[str, object]) -> str:
        return f"{self.source.cdx}?{urlencode(parameters)}"

    def query(self, parameters: dict[str, object], read: Callable[[Exchange], T]) -> T:
        return self._get(self._cdx, self._query_url(parameters), read)

    def replay(self, url: str, timestamp: str, read: Callable[[Exchange], T]) -> T:
        return self._get(self._replay, self.replay_url(url, timestamp), read)

    def front_page(self, read: Callable[[Exchange], T]) -> T:
        return self._get(self._replay, self.source.replay, read)

    def _get(self, endpoint: _Endpoint, url: str, read: Callable[[Exchange], T]) -> T:
        try:
            answer = self._persist(endpoint, Target.of(url), read)
        except TooLargeError:
            raise
        except FetchError as error:
            self._check_health(endpoint, error)
            raise
        self._failures = 0
        return answer

    def _check_health(self, endpoint: _Endpoint, error: FetchError) -> None:
        """Raises StoppedError unless the fault seems to be with just what was asked for."""
        host = self.source.host
        try:
            self._persist(endpoint, Target.of(endpoint.harmless), lambda _: None, PAUSES[:1])
        except RefusedError as refusal:
            raise StoppedError(f"{host} seems to block us: {refusal}") from None
        except FetchError as fault:
            raise StoppedError(f"{host} seems to be down: {fault}") from None
        self._failures += not isinstance(error, RefusedError)
        if self._failures >= MOST_FAILURES_IN_A_ROW:
            raise StoppedError(f"{host} has failed {self._failures} requests in a row: {error}")

    def _persist(
        self,
        endpoint: _Endpoint,
        target: Target,
        read: Callable[[Exchange], T],
        pauses: tuple[float, ...] = PAUSES,
    ) -> T:
        sizes: set[int] = set()
        for pause in (*pauses, None):
            try:
                return self._attempt(endpoint, target, read, sizes)
            except RunIsOverError as reason:
                raise StoppedError(str(reason)) from None
            except (RefusedError, TooLargeError):
                raise
            except FetchError as error:
                fault = error
            self._hold_back(self._pause_after(fault, pause))
        raise fault

    def _attempt(
        self, endpoint: _Endpoint, target: Target, read: Callable[[Exchange], T], sizes: set[int]
    ) -> T:
        time.sleep(max(endpoint.not_before - time.monotonic(), 0))
        endpoint.not_before = time.monotonic() + endpoint.interval
        exchange = self._client.get(target)
        with exchange.body:
            if not is_memento(exchange):  # whose status is the original site's
                _check_status(exchange)
            is_framed = any(n in exchange.headers for n in ("Content-Length", "Transfer-Encoding"))
            # Without either, a dropped connection looks like the end. So it must end there twice.
            if exchange.status == 200 and not is_framed and exchange.size not in sizes:
                sizes.add(exchange.size)
                raise FetchError("the archive may have sent only part of it")
            return read(exchange)

    def _pause_after(self, error: FetchError, usual: float | None) -> float:
        """Returns how long to wait. `usual` is None after the last attempt."""
        if not isinstance(error, _BusyError) or (error.status != 429 and error.seconds is None):
            return usual or 0
        host = self.source.host
        seconds = PAUSE_AFTER_429 if error.seconds is None else error.seconds
        if (error.seconds or 0) > self._settings.max_retry_after_seconds:
            raise StoppedError(f"{host} asks to be left alone for {seconds:,.0f} seconds")
        if usual is None and error.status == 429:
            raise StoppedError(f"{host} keeps answering 429, Too Many Requests")
        self._report.say(f"{host} answered {error.status}. Waiting for {seconds:,.0f} seconds.")
        return max(seconds, usual or 0)

    def _hold_back(self, seconds: float) -> None:
        for endpoint in (self._cdx, self._replay):
            endpoint.not_before = max(endpoint.not_before, time.monotonic() + seconds)


def is_memento(exchange: Exchange) -> bool:
    return "Memento-Datetime" in exchange.headers


def _check_status(exchange: Exchange) -> None:
    status = exchange.status
    if status in (401, 403, 451):
        raise RefusedError(f"the archive answered {status}")
    if status in (408, 429) or status >= 500:
        raise _BusyError(status, retry_after(exchange.headers.get("Retry-After")))
