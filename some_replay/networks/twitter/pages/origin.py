"""Finds where and when a page was taken, by what it says of itself."""

import html
import re
from collections.abc import Iterator

from some_replay import times
from some_replay.networks.twitter.pages import addresses
from some_replay.networks.twitter.pages.elements import Element, attribute, select

_START = 2048  # a browser's comment is at the top of the file
_SAVED_FROM = re.compile(
    rb"<!--\s*(?:saved from url=\(\d{4}\)|Page saved with SingleFile\s+url: )(\S+?)\s*(?:-->|\s)"
)
_REPLAY_SCRIPTS = (
    re.compile(r'__wm\.wombat\("([^"]+)",\s*"(\d{14})"'),
    re.compile(r'wbinfo\.url = "([^"]+)";\s*wbinfo\.timestamp = "(\d{14})"'),  # pywb's
)

Claim = tuple[str | None, str | None]  # a URL and a timestamp


def of(root: Element, body: bytes) -> tuple[str | None, int | None]:
    """Returns a page's own URL, and the time at which a web archive captured it."""
    claims = list(_claims(root, body))
    url = next((url for url, _ in claims if url), None)
    moment = next((moment for _, moment in claims if moment), None)
    return url, times.parse_timestamp(moment) if moment else None


def _claims(root: Element, body: bytes) -> Iterator[Claim]:
    """Yields what each part of the page says, best first. None of them holds a tweet's words."""
    head = root.query_selector("head")
    for script in select(head, "script:not([src])"):
        for found in filter(None, (each.search(script.text) for each in _REPLAY_SCRIPTS)):
            yield addresses.original(html.unescape(found[1])), found[2]
    if (toolbar := root.get_element_by_id("wmtb")) is not None:
        url = addresses.original(attribute(toolbar, "#wmtbURL", "value"))
        yield url, attribute(toolbar, "[name=date]", "value")
    saved = _SAVED_FROM.search(body[:_START].partition(b"<head")[0])
    for reference in (
        saved[1].decode(errors="replace") if saved else None,
        attribute(head, "meta[property='og:url']", "content"),
        attribute(head, "link[rel=canonical]", "href"),  # which has the handle in lower case
    ):
        yield addresses.original(reference), addresses.archived_at(reference)
    yield None, addresses.archived_at(attribute(head, "link[href*='_/http']", "href"))
