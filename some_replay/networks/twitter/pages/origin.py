"""Finds where and when a page was taken, by what it says of itself."""

import re

from some_replay import times
from some_replay.networks.twitter.pages import addresses
from some_replay.networks.twitter.pages.elements import Element, attribute

_TOOLBAR = re.compile(rb'__wm\.wombat\("([^"]+)",\s*"(\d{14})"')


def of(root: Element, body: bytes) -> tuple[str | None, int | None]:
    """Returns a page's own URL, and the time at which the Wayback Machine captured it."""
    url = addresses.original(attribute(root, "link[rel=canonical]", "href"))
    toolbar = _TOOLBAR.search(body)
    return url, times.parse_timestamp(toolbar[2].decode()) if toolbar else None
