"""Twitter: API v1.1 and v2."""

from typing import Any

import msgspec

from some_replay.errors import UnreadableError
from some_replay.model import Contents, Item, Sighting
from some_replay.networks.decoding import conform, load_object
from some_replay.networks.twitter import notices, urls, v1, v1_shapes, v2, v2_records, v2_shapes
from some_replay.networks.twitter.values import NETWORK

_decode_v1_tweet = msgspec.json.Decoder(v1_shapes.Tweet, strict=False).decode


class Twitter:
    name = NETWORK
    signals = frozenset({v1.TWEET, v1.USER, v2_records.TWEET, v2_records.USER})
    notices_signal = "twitter_notices"

    owns = staticmethod(urls.is_on_site)
    is_short_link = staticmethod(urls.is_short_link)
    locate = staticmethod(urls.locate)
    post_url = staticmethod(urls.post_url)
    account_url = staticmethod(urls.account_url)
    url_key = staticmethod(urls.url_key)
    spellings = staticmethod(urls.spellings)
    full_avatar = staticmethod(urls.full_avatar)
    routes_by_fragment = staticmethod(urls.is_front_page)

    def read(self, payload: bytes) -> Contents:
        return _read(payload)[0]

    def split(self, line: bytes) -> tuple[Contents, list[Item]]:
        contents, answer = _read(line)
        if answer is not None:
            return contents, list(v2_records.items(answer, contents))
        match contents.subject:
            case None:
                return contents, []
            case Sighting(post=post, author=author):
                url = urls.post_url(post.id, author.handle if author else None)
                return contents, [Item(v1.TWEET, url, post.created_at, line)]
            case seen:
                url = urls.account_url(seen.account.id, seen.account.handle)
                return contents, [Item(v1.USER, url, None, line)]


def _read(payload: bytes) -> tuple[Contents, dict[str, Any] | None]:
    """The payload's contents and, if it is from API v2, the payload as an API answer."""
    try:
        tweet = _decode_v1_tweet(payload)
        if tweet.user is not None and (tweet.text or tweet.full_text):
            return v1.read_tweet(tweet), None
    except (ValueError, RecursionError):
        pass  # not the common case, a well-formed v1.1 tweet: look closer
    try:
        return _read_by_shape(load_object(payload))
    except RecursionError:
        raise UnreadableError("the JSON is nested too deeply") from None


def _read_by_shape(document: dict[str, Any]) -> tuple[Contents, dict[str, Any] | None]:
    if notice := notices.read(document):
        return Contents(notices=[notice]), None
    if answer := v2_records.as_answer(document):
        return v2.read(conform(answer, v2_shapes.Answer)), answer
    keys = document.keys()
    if keys & {"text", "full_text"} and keys & v1.TELLTALE_KEYS:
        return v1.read_tweet(conform(document, v1_shapes.Tweet)), None
    if "screen_name" in keys:
        return v1.read_user(conform(document, v1_shapes.UserWithStatus)), None
    raise UnreadableError("it is not a tweet, a user or a notice")
