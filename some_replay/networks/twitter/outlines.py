"""Cuts out well-formed v1.1 tweets without reading more of them than their ids."""

from contextlib import suppress

import msgspec

from some_replay.errors import UnreadableError
from some_replay.model import Item, Outline
from some_replay.networks import mongo
from some_replay.networks.decoding import check_depth, load
from some_replay.networks.twitter import transcripts, urls, v1
from some_replay.networks.twitter.entities import Shape
from some_replay.networks.twitter.scrapers import syndication
from some_replay.networks.twitter.values import RawId, identifier, posted_at

_SEARCH_KEYS = frozenset({"statuses", "search_metadata"})
_LISTS = (b"[", b'{"statuses"')
_EMBEDDED = frozenset({"retweeted_status", "quoted_status"})


class _User(Shape):
    id_str: RawId = None
    id: RawId = None
    screen_name: str | None = None


class _Tweet(Shape):
    """A payload does not fit this shape if it has a field of a format with other inner posts."""

    id_str: RawId = None
    id: RawId = None
    created_at: str | None = None
    text: str | None = None
    full_text: str | None = None
    user: _User | None = None
    retweeted_status: "_Tweet | None" = None
    quoted_status: "_Tweet | None" = None
    transcript: None = msgspec.field(default=None, name=transcripts.KEY)
    verb: None = None  # Gnip
    content: None = None  # snscrape, as is the next
    raw_content: None = msgspec.field(default=None, name="rawContent")
    author_url: None = None  # oEmbed
    data: None = None  # API v2, as is the next
    includes: None = None
    legacy: None = None  # GraphQL, as is the next
    rest_id: None = None


_decode = msgspec.json.Decoder(_Tweet).decode


def of(payload: bytes) -> list[Outline]:
    """Returns the outlines of a tweet, timeline or search; for any other payload, an empty list."""
    try:
        if mongo.may_be_wrapped(payload):
            return []
        if not payload.startswith(_LISTS):
            return [_outline(_decode(payload), payload)]
        if isinstance(listed := load(payload), dict) and listed.keys() <= _SEARCH_KEYS:
            listed = listed["statuses"]
        tweets = msgspec.convert(listed, list[_Tweet])
        return list(map(_outline, tweets, map(msgspec.json.encode, listed)))
    except (ValueError, RecursionError, UnreadableError):
        return []


def embedded(outline: Outline, post_id: str) -> Outline | None:
    with suppress(UnreadableError):
        pending = [load(outline.item.payload)]
        while pending:
            tweet = pending.pop()
            if identifier(tweet.get("id_str") or tweet.get("id")) == post_id:
                return next(iter(of(msgspec.json.encode(tweet))), None)
            pending += [tweet[key] for key in tweet if key in _EMBEDDED and tweet[key]]
    return None


def _outline(tweet: _Tweet, payload: bytes) -> Outline:
    """Raises UnreadableError unless the tweet is one that `split` would leave as it is."""
    check_depth(payload)
    tweet_id, user = identifier(tweet.id_str or tweet.id), tweet.user
    user_id = user and identifier(user.id_str or user.id)
    created_at = tweet_id and posted_at(tweet.created_at, tweet_id)
    is_v1 = (tweet.text or tweet.full_text) and not syndication.has_its_date(tweet.created_at)
    if not (tweet_id and user and user_id and created_at and is_v1):
        raise UnreadableError("it is not a whole tweet")
    item = Item(v1.TWEET, urls.post_url(tweet_id, user.screen_name), created_at, payload)
    outline = Outline(item, tweet_id, [tweet_id], [user_id], [user.screen_name or ""], True)
    _add_embedded(outline, tweet)
    return outline


def _add_embedded(outline: Outline, tweet: _Tweet) -> None:
    for inner in (tweet.retweeted_status, tweet.quoted_status):
        if inner:
            if tweet_id := identifier(inner.id_str or inner.id):
                outline.posts.append(tweet_id)
            if (user := inner.user) and (user_id := identifier(user.id_str or user.id)):
                outline.accounts.append(user_id)
                outline.handles.append(user.screen_name or "")
            _add_embedded(outline, inner)
