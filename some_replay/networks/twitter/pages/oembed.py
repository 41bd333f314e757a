"""Reads the `<blockquote>` that an oEmbed answer gives for pasting into other sites."""

import re
from contextlib import suppress
from datetime import UTC, datetime

from some_replay.model import Lack
from some_replay.networks.twitter.pages import addresses
from some_replay.networks.twitter.pages.elements import Element, known
from some_replay.networks.twitter.pages.page import Era, Page
from some_replay.networks.twitter.pages.shown import Shown
from some_replay.networks.twitter.pages.texts import Text
from some_replay.networks.twitter.values import identifier, posted_at

# Only at the very start, as in an answer. On a page, anyone could have written it.
_QUOTE = "body > blockquote:first-child:is(.twitter-tweet, .twitter-video)"
_BYLINE = re.compile(r"—(.*)\(@(\w{1,50})\)", re.DOTALL)


def _read(root: Element) -> Page:
    quote = root.query_selector(_QUOTE)
    link: Element = None if quote is None else quote.last_element_child
    found = None if link is None else addresses.status(link.getattr("href"))
    if not (found and link.prev is not None and (byline := _BYLINE.match(link.prev.text.strip()))):
        return Page()
    body = quote.query_selector("p")
    text = Text(body)
    lacks: set[Lack] = {"place", "profile", "quote"}
    if text.urls:
        lacks.add("links")
    fields = known(
        created_at=link.getattr("data-datetime") or _day(link.text, found[1]),
        lang=None if body is None else body.getattr("lang"),
        in_reply_to_status_id_str=identifier(quote.getattr("data-in-reply-to")),
    )
    user = {"screen_name": byline[2], "name": byline[1].strip()}
    tweet = Shown(found[1], user, text, fields, lacks=lacks, is_reply=True)
    return Page([tweet.transcript("an oEmbed answer")])


def _day(written: str, tweet_id: str) -> str | None:
    """Returns the day in English that an answer names, for a tweet whose id tells no time."""
    if posted_at(None, tweet_id) is None:
        with suppress(ValueError):
            return datetime.strptime(written.strip(), "%B %d, %Y").replace(tzinfo=UTC).isoformat()
    return None


ERA = Era((b'<blockquote class="twitter-',), _read)
