"""Gets a capture from an archive's raw (`id_`) replay, and restores what the site had sent."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from email.utils import parsedate_to_datetime
from functools import partial
from typing import IO
from urllib.parse import urlsplit

from msgspec import Struct
from pywb.rewrite.header_rewriter import DefaultHeaderRewriter

from some_replay import networks, times
from some_replay.fetch.client import Exchange, FetchError
from some_replay.fetch.output import received_headers, response_head
from some_replay.matching.matcher import REDIRECTS
from some_replay.recover.cdx import Listed
from some_replay.recover.client import ArchiveClient, RefusedError, is_memento
from some_replay.util import webpages
from some_replay.util.compression import Break, Chunks
from some_replay.util.inputs import FREE_BYTES, MOST_GROWTH, beginning, bounded
from some_replay.views.resources import MAX_REDIRECTS
from some_replay.warc import http_bodies, writer
from some_replay.warc.extension_headers import RECOVERED_AT, RECOVERED_FROM

Headers = list[tuple[str, str]]

_PREFIX = "x-archive-orig-"
_ORIGINAL = re.compile(r'<(https?://[^>]*)>\s*;\s*rel="original"')
# pywb puts the prefix on these, so without it they are its own, or its proxy's.
_THE_ARCHIVES = {
    "memento-datetime",
    *(name for name, rule in DefaultHeaderRewriter.header_rules.items() if rule == "prefix"),
}


class Memento(Struct):
    """A capture as another archive gave it."""

    url: str
    captured_at: int
    source_url: str
    status: int
    head: bytes
    mime: str  # with its parameters
    encoding: str
    location: str | None  # of a redirect, on the original web
    body: IO[bytes]

    def payload(self, limit: int) -> bytes:
        """Returns up to `limit` bytes of the body, decompressed."""
        return beginning(_decoded(self.body, self.encoding), limit)

    def write(self, file: IO[bytes], warcinfo_id: str) -> None:
        """Writes a response record. There is no request record, as the crawler's is not known."""
        about = {
            "WARC-Target-URI": self.url,
            "WARC-Date": times.iso(self.captured_at),
            "WARC-Warcinfo-ID": warcinfo_id,
            RECOVERED_FROM: self.source_url,
            RECOVERED_AT: times.iso(times.now()),
        }
        writer.write_response(file, about, self.head, self.body)
        file.flush()


class Replay:
    def __init__(self, client: ArchiveClient) -> None:
        self._client, self._source = client, client.source
        self._dates_mementos = self._source.software == "wayback"  # pywb can be told not to
        replay = urlsplit(self._source.replay)
        self._match_replay_url = re.compile(
            rf"(?:(?:https?:)?//(?i:{re.escape(replay.netloc)}))?{re.escape(replay.path)}"
            r"(\d{4,14})(?:[a-z]{2}_)?/(https?:)/+(.*)"
        ).fullmatch

    @contextmanager
    def nearest(self, capture: Listed) -> Iterator[Memento | None]:
        """Gives the capture, or whichever the archive has in its place, or None.

        Raises RefusedError if the archive will never give it whole, and else FetchError.
        """
        with tempfile.SpooledTemporaryFile(2**20) as body:
            for _ in range(MAX_REDIRECTS):
                read = partial(self._read, capture, body)
                found = self._client.replay(capture.url, times.timestamp(capture.captured_at), read)
                if not isinstance(found, Listed):
                    yield found
                    return
                capture = found
        raise RefusedError("the archive's redirects do not end")

    def _read(self, asked: Listed, body: IO[bytes], exchange: Exchange) -> Memento | Listed | None:
        """Returns an answer's capture, or the one that the archive sends us on to."""
        received = received_headers(exchange)
        location = _value(received, "location") if exchange.status in REDIRECTS else ""
        onward = self._in_archive(location)
        self._dates_mementos |= is_memento(exchange)
        if not is_memento(exchange):
            if onward and not _is_elsewhere(asked, onward):
                return onward
            if exchange.status == 404:
                return None
            if self._dates_mementos or exchange.status != (asked.status or 200):
                where = f", towards {location}" if location else ", but with no capture"
                raise FetchError(f"the archive answered {exchange.status}{where}")
        url, captured_at = _identity(asked, exchange)
        headers = self._original_headers(received)
        location = onward.url if onward else location
        if location and not _value(headers, "location"):
            headers.append(("Location", location))
        encoding = _checked_encoding(exchange, received)
        headers += [("Content-Encoding", encoding)] if encoding else []
        exchange.body.seek(0)
        shutil.copyfileobj(exchange.body, body)
        return Memento(
            url,
            captured_at,
            self._client.replay_url(url, times.timestamp(captured_at)),
            exchange.status,
            response_head(exchange, headers),
            _value(headers, "content-type"),
            encoding,
            webpages.resolve(url, location and _value(headers, "location")),
            body,
        )

    def _in_archive(self, location: str) -> Listed | None:
        found = self._match_replay_url(location)
        return found and Listed(f"{found[2]}//{found[3]}", times.parse_timestamp(found[1]) or 0)

    def _original_headers(self, received: Headers) -> Headers:
        """Returns the site's own headers, but for Content-Encoding and a redirect's Location."""
        prefixed = [(n[len(_PREFIX) :], v) for n, v in received if n.lower().startswith(_PREFIX)]
        stated = {name.lower() for name, _ in prefixed}
        prefixes_all = self._source.software == "wayback" or _value(received, "x-archive-src")

        def is_original(name: str, value: str) -> bool:
            if name in stated or name.startswith(_PREFIX):
                return False
            if prefixes_all or name == "content-type":
                return name == "content-type"
            is_added = self._in_archive(value) or (name == "link" and _ORIGINAL.search(value))
            return not (is_added or name in _THE_ARCHIVES)

        kept = [(name, value) for name, value in received if is_original(name.lower(), value)]
        return [(n, v) for n, v in (*prefixed, *kept) if n.lower() != "content-encoding"]


def _is_elsewhere(asked: Listed, onward: Listed) -> bool:
    """Tells whether a redirect is the site's, which an archive without Memento does not say."""
    return asked.status in REDIRECTS and asked.captured_at == onward.captured_at


def _identity(asked: Listed, exchange: Exchange) -> tuple[str, int]:
    """Returns the URL and time of the capture that was given."""
    if not is_memento(exchange):
        return asked.url, asked.captured_at
    try:
        captured_at = int(parsedate_to_datetime(exchange.headers["Memento-Datetime"]).timestamp())
    except (ValueError, OverflowError):
        raise RefusedError("the archive gives it no valid time") from None
    if asked.urlkey and captured_at == asked.captured_at:
        return asked.url, captured_at
    links = (value for name, value in received_headers(exchange) if name.lower() == "link")
    url = [asked.url, *_ORIGINAL.findall(",".join(links))][-1]
    # pywb passes a site's own Memento headers on, and so any site could pose as a network.
    if networks.serving(url) and not networks.serving(asked.url):
        raise RefusedError(f"a capture of {asked.url} claims to be of {url}")
    return url, captured_at


def _checked_encoding(exchange: Exchange, received: Headers) -> str:
    """Returns the encoding that the body is in now. Raises RefusedError if the capture is cut.

    An archive may decompress a body, or compress it, and its headers do not always say so.
    """
    if exchange.status != 200:  # a redirect's body may be left out, and is of no use
        return _value(received, "content-encoding")
    original = _value(received, f"{_PREFIX}content-encoding")
    encoding, size = _value(received, "content-encoding") or original, 0
    for chunk in bounded(
        _decoded(exchange.body, encoding), FREE_BYTES + MOST_GROWTH * exchange.size
    ):
        if isinstance(chunk, Break):
            raise RefusedError(f"in the archive's copy, {chunk.cause}")
        size += len(chunk)
    stated = _value(received, f"{_PREFIX}content-length")
    is_short = not encoding and stated.isdecimal() and int(stated[:20]) > size
    if is_short or "truncated" in _value(received, "warning"):
        raise RefusedError("the archive has only part of it")
    return encoding if size != exchange.size else ""


def _decoded(body: IO[bytes], encoding: str) -> Chunks:
    body.seek(0)
    blocks = iter(partial(body.read, 2**16), b"")
    return http_bodies.decoded(blocks, "", encoding, is_endless=False)


def _value(headers: Headers, name: str) -> str:
    """Returns a header's first value that is not empty, as the Wayback Machine sends such twins."""
    return next((value for key, value in headers if key.lower() == name and value), "")
