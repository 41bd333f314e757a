"""Lists an archive's captures through its CDX API. The shape of an answer tells its dialect.

The Wayback Machine answers with one array of rows, which may end in a key to go on from. pywb
answers with an object on each line. It has pages only over a ZipNum index, ignores `page`
otherwise, and cuts an answer at its limit without a sign. some-replay does so with status 206.
"""

import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import count
from statistics import median_low
from typing import Any

import msgspec
from msgspec import Struct

from some_replay import times
from some_replay.fetch.client import Exchange, FetchError
from some_replay.recover.client import ArchiveClient, RefusedError, StoppedError

ROWS = {"wayback": 25_000, "pywb": 100_000}  # asked for at once; the Wayback Machine is slow

Query = dict[str, object]

_NAMES = {"original": "url", "mimetype": "mime", "statuscode": "status"}


class Listed(Struct, frozen=True, gc=False):
    """A capture in another archive. One that is only hoped for has just a URL and a time."""

    url: str
    captured_at: int
    urlkey: str = ""
    status: int | None = None  # a revisit has none
    mime: str | None = None
    digest: str | None = None
    is_derived: bool = False  # some-replay lists a post inside another record as a capture too


class _Answer(Struct):
    rows: list[Listed]
    is_wayback: bool = False
    resume_key: str | None = None

    def reaches(self, end: str | None) -> bool:
        """Tells whether it goes as far as a URL key. Keys of another form never do."""
        last = self.rows[-1].urlkey if self.rows else ""
        return end is not None and last.startswith(end[:-1]) and last >= end


class Index:
    def __init__(self, client: ArchiveClient) -> None:
        self._client = client
        self._may_not_exist = client.source.software == "pywb"

    def nearest(self, url: str, moment: int, limit: int) -> list[Listed]:
        """Returns the captures of one URL that are nearest a time."""
        closest = {"sort": "closest", "closest": times.timestamp(moment)}
        return [*_captured(self._ask({"url": url, "limit": limit, **closest}).rows)]

    def first(self, prefix: str, limit: int) -> list[Listed]:
        """Returns the first captures whose URLs have a prefix.

        The Wayback Machine refuses prefixes on some popular sites. It is then taken as a whole URL.
        """
        try:
            answer = self._ask({"url": prefix, "matchType": "prefix", "limit": limit})
        except RefusedError:
            answer = self._ask({"url": prefix, "limit": limit})
        return [*_captured(answer.rows)]

    def every(self, prefix: str, *, end: str | None = None, rows: int = 0) -> Iterator[Listed]:
        """Yields all captures whose URLs have a prefix, some perhaps twice, asking as it goes.

        Those from the URL key `end` on may be left out. `rows` are asked for at once.
        """
        limit = rows or ROWS[self._client.source.software]
        query: Query = {"url": prefix, "matchType": "prefix", "limit": limit}
        answer = self._ask({**query, "showResumeKey": "true"})
        go_on = self._resumed if answer.is_wayback else self._paged
        yield from _captured(go_on(query, answer, end))

    def _resumed(self, query: Query, answer: _Answer, end: str | None) -> Iterator[Listed]:
        keys = set()
        yield from answer.rows
        while (key := answer.resume_key) and not answer.reaches(end):
            if key in keys:
                raise FetchError("the archive's list goes round in a circle")
            keys.add(key)
            answer = self._ask({**query, "showResumeKey": "true", "resumeKey": key})
            yield from answer.rows

    def _paged(self, query: Query, answer: _Answer, end: str | None) -> Iterator[Listed]:
        earlier: set[Listed] = set()
        for page in count(1):
            if earlier.issuperset(answer.rows):
                return
            yield from self._uncut(query, answer, end, range(times.END_OF_TIME))
            if answer.reaches(end):
                return
            earlier, query = set(answer.rows), {**query, "page": page}
            answer = self._ask(query)

    def _uncut(
        self, query: Query, answer: _Answer, end: str | None, span: range
    ) -> Iterator[Listed]:
        """Yields an answer's rows and, if it was cut, those of each half of its span of time."""
        yield from answer.rows
        if not answer.rows or answer.reaches(end) or not self._is_cut(query, answer):
            return
        within = [row.captured_at for row in answer.rows if row.captured_at in span]
        if len(span) == 1 or len(within) < len(answer.rows):
            raise FetchError("the archive cuts its list short")
        middle = min(median_low(within) + 1, span[-1])
        for half in (range(span.start, middle), range(middle, span.stop)):
            part = {**query, "from": times.timestamp(half[0]), "to": times.timestamp(half[-1])}
            yield from self._uncut(part, self._ask(part), end, half)

    def _is_cut(self, query: Query, answer: _Answer) -> bool:
        """Tells whether an answer lacks the last row. The server's own limit may be lower."""
        if len(answer.rows) == query["limit"]:
            return True
        last = self._ask({**query, "sort": "reverse", "limit": 1}).rows[:1]
        return any(row not in answer.rows for row in last)

    def _ask(self, query: Query) -> _Answer:
        read = partial(self._read, "page" in query)
        answer = self._client.query({**query, "output": "json"}, read)
        if self._may_not_exist and not answer.rows:
            with suppress(FetchError):  # not every archive shows that page
                self._client.front_page(self._check_exists)
        self._may_not_exist = False
        return answer

    def _check_exists(self, front_page: Exchange) -> None:
        """Raises StoppedError for a misspelt collection, which pywb's CDX API takes for empty."""
        if front_page.status == 404 and b"Collection not found" in front_page.body.read():
            raise StoppedError(f"there is no collection at {self._client.source.replay}")

    def _read(self, is_later_page: bool, exchange: Exchange) -> _Answer:
        text, status = exchange.body.read().strip(), exchange.status
        if (status == 404 and b"No Captures found" in text) or (status == 400 and is_later_page):
            return _Answer([])
        if status == 400:
            raise FetchError("the archive answered 400")
        if status not in (200, 206) or text[:1] not in b"[{":
            place = exchange.headers.get("Location")
            how = f"redirects to {place}" if place else f"answers {status}, and not with JSON"
            raise StoppedError(f"{self._client.source.cdx} is no CDX API: it {how}")
        try:
            return _parse(text.decode("utf-8", "replace"))
        except (ValueError, LookupError, TypeError, AttributeError):
            raise FetchError("the archive's list cannot be read") from None


def _captured(rows: Iterable[Listed]) -> Iterator[Listed]:
    """Leaves out derived rows: the site never gave that answer at that URL and time."""
    return (row for row in rows if not row.is_derived)


def _parse(text: str) -> _Answer:
    if not text.startswith("["):
        return _Answer(_rows(msgspec.json.Decoder().decode_lines(text)))
    names, *table = msgspec.json.decode(text) or [[]]
    key = table.pop()[0] if table and len(table[-1]) == 1 else None  # an empty row is before it
    names = [_NAMES.get(name, name) for name in names]
    return _Answer(_rows([dict(zip(names, row, strict=True)) for row in table if row]), True, key)


def _rows(rows: list[dict[str, Any]]) -> list[Listed]:
    # A pywb collection may stand for the live web, and then lists whatever is asked for.
    return [_row(row) for row in rows if not row.get("is_live")]


def _row(row: dict[str, Any]) -> Listed:
    status, digest = str(row.get("status")), str(row.get("digest") or "-")
    return Listed(
        str(row["url"]),
        times.parse_timestamp(str(row["timestamp"])) or 0,
        str(row.get("urlkey") or ""),
        int(status) if status.isdecimal() else None,
        sys.intern(str(row.get("mime") or "")),
        None if digest == "-" else digest,
        "derived" in row,
    )
