"""Transcribes Twitter's web pages, and the JSON in which they load more HTML.

Each era of markup has a module, which eras.py lists.
"""

import codecs
from functools import partial

from some_replay.errors import UnreadableError
from some_replay.networks.decoding import every_object, load
from some_replay.networks.twitter.pages import trimming
from some_replay.networks.twitter.pages.page import Page
from some_replay.util import webpages

__all__ = ["Page", "transcribe"]

_HTML_KEYS = ("items_html", "conversation_html", "page", "html")


def transcribe(body: bytes, content_type: str) -> Page:
    """Returns what a page shows, which is nothing if its markup is unknown.

    Raises OverrunError if it cannot be read within the limits on time and memory.
    """
    body = body.removeprefix(codecs.BOM_UTF8)
    if body[:64].lstrip().startswith(b"{"):
        body, content_type = _html_in(body), "text/html; charset=utf-8"
    body = trimming.trimmed(body)  # now, or all of it would be copied to the child process
    return webpages.within_limits(partial(_read, body, content_type), body)


def _read(html: bytes, content_type: str) -> Page:
    from some_replay.networks.twitter.pages import eras  # slow to import

    return eras.read(html, content_type)


def _html_in(body: bytes) -> bytes:
    try:
        parts = [each.get(key) for each in every_object([load(body)]) for key in _HTML_KEYS]
    except UnreadableError:
        return b""
    return "".join(part for part in parts if isinstance(part, str)).encode(errors="replace")
