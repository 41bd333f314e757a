"""Requests to a network's API, within its rate limits."""

import re
import socket
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urlsplit

import requests
import urllib3
from msgspec import Struct, field

from some_replay import times
from some_replay.config import FetchSettings
from some_replay.errors import UnreadableError
from some_replay.fetch.addresses import AddressPolicy
from some_replay.fetch.fetcher import retry_after
from some_replay.harvest.failures import ConnectionLostError, HarvestError, RefusedError
from some_replay.networks.decoding import load, object_at, text_at

LONGEST_MESSAGE = 8 * 2**20
_TIMEOUTS = (10, 60)
_LIMIT_HEADERS = ("RateLimit-", "X-RateLimit-", "X-Rate-Limit-")


class RequestPolicy(Struct):
    """The address checks and rate limits that all of one harvester's connections share."""

    settings: FetchSettings
    is_guarded: bool
    wait: Callable[[float], None]
    log: Callable[[str], None]
    not_before: dict[str, float] = field(default_factory=dict)  # by host and path

    def check(self, url: str) -> None:
        """Raises HarvestError if a guarded order's URL is not on a public server with TLS.

        allow_addresses makes exceptions. TLS stops a name that changes its address after the check.
        """
        if not self.is_guarded:
            return
        parts, policy = urlsplit(url), AddressPolicy(self.settings.allow_addresses)
        try:
            found = [str(each[4][0]) for each in socket.getaddrinfo(parts.hostname, None)]
        except (OSError, UnicodeError) as error:
            raise ConnectionLostError(f"{parts.hostname}: {error}") from None
        permits = policy.permits if parts.scheme in ("https", "wss") else policy.lists
        if not all(map(permits, found)):
            raise HarvestError(
                f"{parts.netloc} is no public server with TLS (see allow_addresses in config.yaml)"
            )

    def wait_for_limit(self, host: str, headers: Mapping[str, str], refusals: int) -> None:
        """Waits after a 429 for as long as the headers ask, or else backs off."""
        seconds = max(retry_after(headers.get("Retry-After")) or _until_reset(headers), 0)
        seconds = seconds or min(2**refusals, 300)
        self.log(f"{host} has reached its rate limit: waiting {seconds:,.0f} s.")
        self.wait(max(seconds, 1))


def _until_reset(headers: Mapping[str, str]) -> float:
    """Returns the seconds until a rate limit is reset, by the server's own clock."""
    text = next(filter(None, (headers.get(f"{each}Reset") for each in _LIMIT_HEADERS)), "")
    moment = float(text) if text.isdecimal() else times.parse_iso(text)
    if not moment or moment < 10**9:  # some give the seconds that are left
        return moment or 0
    try:
        now = parsedate_to_datetime(headers.get("Date", "")).timestamp()
    except ValueError:
        now = time.time()
    return moment - now + (0 if text.isdecimal() else 1)  # an ISO time's fraction was cut off


class Http(requests.Session):
    """Waits out a 429. Raises RefusedError for another 4xx, and ConnectionLostError for worse."""

    def __init__(self, policy: RequestPolicy) -> None:
        super().__init__()
        self.headers["User-Agent"] = policy.settings.user_agent
        self.auth = lambda request: request  # or .netrc would replace a token
        self._policy = policy
        self.last: requests.Response | None = None

    def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:
        policy, url = self._policy, (request.url or "").partition("?")[0]
        options["timeout"], host = options.get("timeout") or _TIMEOUTS, urlsplit(url).netloc
        policy.wait(policy.not_before.pop(url, 0) - time.monotonic())
        policy.check(url)
        refusals = 0
        while (response := self._once(request, host, options)).status_code == 429:
            response.close()
            policy.wait_for_limit(host, response.headers, refusals)
            refusals += 1
        if any(response.headers.get(f"{each}Remaining") == "0" for each in _LIMIT_HEADERS):
            policy.not_before[url] = time.monotonic() + _until_reset(response.headers)
        if (status := response.status_code) < 400:
            self.last = response
            return response
        with response:
            body, code = b"" if options.get("stream") else response.content, None
        with suppress(UnreadableError):
            code = text_at(object_at(load(body)), "error")
        said = f"{response.reason} {body[:300].decode(errors='replace')}"
        message = f"{url} answered {status} {before_markup(said)}".strip()
        if status >= 500 or status == 408:
            raise ConnectionLostError(message)
        raise RefusedError(message, status, code or "")

    def _once(
        self, request: requests.PreparedRequest, host: str, options: dict[str, Any]
    ) -> requests.Response:
        try:
            return super().send(request, **options)
        except requests.RequestException as error:
            raise ConnectionLostError(f"{host}: {_root_cause(error)}") from None


def before_markup(text: str) -> str:
    """Returns a server's words on one line, up to any HTML, which would not help in a message."""
    return " ".join(re.split(r"<[A-Za-z!?/]", text, maxsplit=1)[0].split())


def _root_cause(error: BaseException) -> str:
    while inner := error.__cause__ or error.__context__:
        error = inner
    return getattr(error, "strerror", None) or str(error) or type(error).__name__


def json_of(response: requests.Response) -> Any:
    try:
        return load(response.content)
    except UnreadableError as error:
        raise ConnectionLostError(f"in an answer, {error}") from None


def lines_of(response: requests.Response) -> Iterator[bytes]:
    """Yields each line of a stream once it is whole, and raises ConnectionLostError at the end."""
    rest = b""
    try:
        with response:
            while len(rest) < LONGEST_MESSAGE and (chunk := response.raw.read1(2**16, True)):
                *lines, rest = (rest + chunk).split(b"\n")
                yield from (line.removesuffix(b"\r") for line in lines)
    except (urllib3.exceptions.HTTPError, OSError) as error:
        raise ConnectionLostError(f"the stream broke: {_root_cause(error)}") from None
    raise ConnectionLostError("the stream ended")
