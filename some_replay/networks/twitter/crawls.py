"""Makes a payload of what a crawler got from Twitter's site: a page, or the JSON behind one."""

from contextlib import suppress

import msgspec

from some_replay.errors import UnknownShapeError
from some_replay.networks.twitter import pages, payloads, urls

_BEGINNING = 2**15


def transcribe(url: str, body: bytes, content_type: str) -> bytes:
    """Returns tweets' own JSON as it is, and else the JSON of the page's transcripts, if any."""
    if body[:64].lstrip().startswith((b"{", b"[")) and urls.gives_tweet_json(url):
        with suppress(UnknownShapeError):
            if payloads.read(body).posts:
                return body
    return payload_of(pages.transcribe(body, content_type))


def payload_of(page: pages.Page) -> bytes:
    is_empty = not (page.tweets or page.users)
    return b"" if is_empty else msgspec.json.encode({"tweets": page.tweets, "users": page.users})


def is_mirror_page(body: bytes) -> bool:
    """Tells by its head whether a page looks like Nitter's."""
    return b'property="og:site_name" content="Nitter"' in body[:_BEGINNING]
