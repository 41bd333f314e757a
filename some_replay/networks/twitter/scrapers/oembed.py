"""Translates an oEmbed answer that was saved as JSON. Its tweet is in its HTML."""

from some_replay.networks.decoding import Json, text_at
from some_replay.networks.limits import TooLargeError
from some_replay.networks.twitter import pages, urls
from some_replay.util.isolation import OverrunError


def translate(answer: Json) -> Json | None:
    if not urls.is_on_site(text_at(answer, "author_url") or ""):
        return None
    html = (text_at(answer, "html") or "").encode()
    try:
        page = pages.transcribe(html, "text/html; charset=utf-8")
    except OverrunError as error:
        raise TooLargeError(f"its HTML is beyond the limits, as it {error}") from None
    return next(iter(page.tweets), None)
