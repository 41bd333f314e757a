"""Reads the desktop site of 2012 to 2020."""

from some_replay.networks.decoding import Json
from some_replay.networks.twitter import transcripts
from some_replay.networks.twitter.pages.elements import Element, known
from some_replay.networks.twitter.pages.page import Era, Page
from some_replay.networks.twitter.pages.texts import Text


def _read(root: Element) -> Page:
    return Page([_tweet(each) for each in root.query_selector_all(".tweet[data-screen-name]")])


def _tweet(element: Element) -> Json:
    text = Text(element.query_selector(".js-tweet-text"))
    user = known(
        id_str=element.getattr("data-user-id"),
        screen_name=element.getattr("data-screen-name"),
        name=element.getattr("data-name"),
        protected=element.getattr("data-protected") == "true" or None,
    )
    tweet = {"id_str": element.getattr("data-tweet-id"), "user": user, "full_text": text.escaped}
    return transcripts.marked({**tweet, "entities": text.entities}, "page", "Twitter's website")


ERA = Era((b"js-tweet-text",), _read)
