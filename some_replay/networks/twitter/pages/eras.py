"""Reads a page by the first era of markup that finds something in it."""

from some_replay.networks.twitter.pages import (
    early,
    microdata,
    mobile,
    nitter,
    oembed,
    origin,
    state,
    stream,
)
from some_replay.networks.twitter.pages.page import Page
from some_replay.util import webpages

ERAS = (stream.read, state.read, microdata.read, nitter.read, oembed.read, mobile.read, early.read)


def read(html: bytes, content_type: str) -> Page:
    # Twitter sent all in UTF-8, but a browser may save a page otherwise.
    root = webpages.parse(html, content_type, expected="utf-8")[0].document
    found = (era(root) for era in ERAS)
    page = next((each for each in found if each.tweets or each.users), Page())
    url, page.captured_at = origin.of(root, html)
    page.url = url or page.url
    return page
