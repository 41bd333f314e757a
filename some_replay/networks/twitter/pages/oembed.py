"""Reads the `<blockquote>` that an oEmbed answer gives for pasting into other sites."""

import re

from some_replay.model import Lack
from some_replay.networks.twitter.pages import addresses, written_times
from some_replay.networks.twitter.pages.elements import Element, known
from some_replay.networks.twitter.pages.page import Page
from some_replay.networks.twitter.pages.shown import Shown
from some_replay.networks.twitter.pages.texts import Text
from some_replay.networks.twitter.values import identifier

# Only at the very start, as in an answer. On a page, anyone could have written it.
_QUOTE = "body > blockquote:first-child:is(.twitter-tweet, .twitter-video)"
_BYLINE = re.compile(r"—(.*)\(@(\w{1,50})\)", re.DOTALL)


def read(root: Element) -> Page:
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
        created_at=link.getattr("data-datetime"),
        lang=None if body is None else body.getattr("lang"),
        in_reply_to_status_id_str=identifier(quote.getattr("data-in-reply-to")),
    )
    user = {"screen_name": byline[2], "name": byline[1].strip()}
    tweet = Shown(found[1], user, text, fields, lacks=lacks, is_reply=True)
    if not tweet.is_dated:
        tweet.date_roughly(written_times.parse(link.text.strip(), "%B %d, %Y"))
    return Page([tweet.transcript("an oEmbed answer")])
