"""Turns the HTML in which some networks give a text into plain text and link spans."""

import io
import re
from collections.abc import Callable
from functools import partial
from html.parser import HTMLParser

import nh3

from some_replay.model import Span
from some_replay.networks.limits import LONGEST_TEXT, MOST_BYTES, TooLargeError
from some_replay.util.isolation import OverrunError
from some_replay.util.webpages import within_limits

_TOO_LONG = (
    f"its HTML is beyond the limit of {MOST_BYTES:,} characters, or {LONGEST_TEXT:,} as text"
)

_PARAGRAPHS = {"p", "blockquote", "pre", "ul", "ol", "h1", "h2", "h3", "h4", "h5", "h6"}
_LINES = {"li", "div"}
_CLEANER = nh3.Cleaner(
    tags={"a", "br", *_PARAGRAPHS, *_LINES},
    attributes={"a": {"href", "class"}},
    url_schemes={"http", "https"},
    link_rel=None,
)

# A link's text, target and classes give its kind and value, or None if it is to be plain text.
Classify = Callable[[str, str, str], Span | None]


def as_link(text: str, href: str, classes: str) -> Span | None:
    return Span("url", href) if re.match(r"(?i)https?://", href) else None


def read_html(
    html: str, classify: Classify = as_link, before: str = ""
) -> tuple[str, tuple[Span, ...]]:
    """Returns the plain text of some HTML, appended to `before`, and the spans of its links.

    No markup is kept: scripts, styles and all but web links are gone with it. Raises
    UnreadableError if the HTML is beyond the limits.
    """
    if len(html) > MOST_BYTES or len(before) > LONGEST_TEXT:
        raise TooLargeError(_TOO_LONG)
    try:
        cleaned = within_limits(partial(_clean, html), html.encode())
    except OverrunError as error:
        raise TooLargeError(f"its HTML is beyond the limits, as it {error}") from None
    reader = _Reader(classify, before)
    reader.feed(cleaned)
    reader.close()
    return reader.text.getvalue(), tuple(reader.spans)


def _clean(html: str) -> str:
    cleaned = _CLEANER.clean(html)
    if len(cleaned) > MOST_BYTES:  # a link that is left open is repeated in each paragraph
        raise TooLargeError(_TOO_LONG)
    return cleaned


class _Reader(HTMLParser):
    def __init__(self, classify: Classify, before: str) -> None:
        super().__init__()
        self.text, self._classify = io.StringIO(newline=""), classify
        self.text.write(before)
        self.spans: list[Span] = []
        self._breaks = 2 if before else 0  # line breaks to write, if more text follows
        self._link: dict[str, str | None] | None = None
        self._start: int | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "a":
            self._link, self._start = dict(attrs), None
        elif tag == "br":
            self._breaks += 1
        else:
            self._end_block(tag)

    def handle_endtag(self, tag: str) -> None:
        if tag != "a":
            self._end_block(tag)
        elif (link := self._link) is not None and (start := self._start) is not None:
            self.text.seek(start)
            span = self._classify(self.text.read(), link.get("href") or "", link.get("class") or "")
            self.spans += [Span(span.kind, span.value, start, self.text.tell())] if span else []
            self._link = None

    def _end_block(self, tag: str) -> None:
        self._breaks = max(self._breaks, 2 if tag in _PARAGRAPHS else 1)

    def handle_data(self, data: str) -> None:
        if self._breaks and data.isspace():
            return
        self.text.write("\n" * self._breaks if self.text.tell() else "")
        self._breaks = 0
        if self._start is None:
            self._start = self.text.tell()
        self.text.write(data)
