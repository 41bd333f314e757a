"""Transcribes Twitter's web pages, and the JSON in which they load more HTML.

Each era of markup has a module. A page is read by the first that finds something in it.
"""

import codecs

from some_replay.errors import UnreadableError
from some_replay.networks.decoding import every_object, load
from some_replay.networks.twitter.pages import (
    early,
    microdata,
    mobile,
    nitter,
    oembed,
    origin,
    rendered,
    state,
    stream,
    trimming,
)
from some_replay.networks.twitter.pages.page import Era, Page
from some_replay.util import webpages

__all__ = ["Page", "transcribe"]

ERAS: tuple[Era, ...] = (
    stream.ERA,
    state.ERA,
    microdata.ERA,
    rendered.ERA,
    nitter.ERA,
    oembed.ERA,
    mobile.ERA,
    early.ERA,
)

_HTML_KEYS = ("items_html", "conversation_html", "page", "html")
_UTF8 = "text/html; charset=utf-8"


def transcribe(body: bytes, content_type: str) -> Page:
    """Returns what a page shows, which is nothing if its markup is unknown.

    Parsing HTML can take very long, so a stranger's page needs `webpages.within_limits`.
    """
    body = body.removeprefix(codecs.BOM_UTF8)
    if body[:64].lstrip().startswith(b"{"):
        body, content_type = _html_in(body), _UTF8
    body = trimming.trimmed(body)
    root = webpages.parse(body, _UTF8 if _is_utf8(body, content_type) else content_type)[0].document
    page = Page()
    for era in ERAS:
        if any(word in body for word in era.telltales):
            page = era.read(root)
            if page.tweets or page.users:
                break
    url, page.captured_at = origin.of(root, body)
    page.url = url or page.url
    return page


def _html_in(body: bytes) -> bytes:
    try:
        parts = [each.get(key) for each in every_object([load(body)]) for key in _HTML_KEYS]
    except UnreadableError:
        return b""
    return "".join(part for part in parts if isinstance(part, str)).encode(errors="replace")


def _is_utf8(body: bytes, content_type: str) -> bool:
    """Tells whether a page is in UTF-8, as Twitter sent all. A browser may save it otherwise.

    An archive's scripts can push the page's own declaration beyond where parsers look for it.
    """
    try:
        if "utf-8" not in content_type.lower():
            codecs.getincrementaldecoder("utf-8")().decode(body)  # which allows for a cut end
    except UnicodeDecodeError:
        return False
    return True
