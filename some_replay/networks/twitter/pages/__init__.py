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
    state,
    stream,
    trimming,
)
from some_replay.networks.twitter.pages.page import Page
from some_replay.util import webpages

__all__ = ["Page", "transcribe"]

ERAS = (stream.read, state.read, microdata.read, nitter.read, oembed.read, mobile.read, early.read)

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
    # Twitter sent all in UTF-8, but a browser may save a page otherwise.
    root = webpages.parse(body, content_type, expected="utf-8")[0].document
    found = (read(root) for read in ERAS)
    page = next((each for each in found if each.tweets or each.users), Page())
    url, page.captured_at = origin.of(root, body)
    page.url = url or page.url
    return page


def _html_in(body: bytes) -> bytes:
    try:
        parts = [each.get(key) for each in every_object([load(body)]) for key in _HTML_KEYS]
    except UnreadableError:
        return b""
    return "".join(part for part in parts if isinstance(part, str)).encode(errors="replace")
