"""Hashtags, mentions and links. API v1.1 and v2 differ only in what they call them.

Offsets are ignored: some are wrong, and cards find each entity by its text.
"""

import re

from msgspec import Struct

from some_replay.model import Link, Mention, Post
from some_replay.networks.twitter.values import RawId, identifier, unescape
from some_replay.util import markup

_REPEATS = re.compile(r"RT @(\w{1,50})", re.ASCII)
_STAND_IN = re.compile(
    r"(@\w+'s account|This (Tweet|Post) from @\w+) (has been withheld|is temporarily unavailable) "
)


class Shape(Struct, gc=False):
    """Twitter's JSON, as far as we read it. Any field may be missing."""


class Tag(Shape):
    text: str | None = None
    tag: str | None = None


class UserMention(Shape):
    screen_name: str | None = None
    username: str | None = None
    id_str: RawId = None
    id: RawId = None


class Unwound(Shape):
    url: str | None = None


class Url(Shape):
    url: str | None = None
    expanded_url: str | None = None
    display_url: str | None = None
    unwound_url: str | None = None
    unwound: Unwound | None = None
    media_key: str | None = None


class Annotation(Shape):
    type: str | None = None
    normalized_text: str | None = None
    probability: float | None = None


class Entities(Shape):
    annotations: tuple[Annotation, ...] = ()
    hashtags: tuple[Tag, ...] = ()
    symbols: tuple[Tag, ...] = ()
    cashtags: tuple[Tag, ...] = ()
    user_mentions: tuple[UserMention, ...] = ()
    mentions: tuple[UserMention, ...] = ()
    urls: tuple[Url, ...] = ()


class UserEntities(Shape):
    url: Entities | None = None
    description: Entities | None = None


def set_text(post: Post, text: str, entities: Entities | None) -> None:
    """Gives the post its text and entities, finding them in the text if none were supplied."""
    post.text = text = unescape(text)
    post.stand_in = text.endswith(" Learn more.") and bool(_STAND_IN.match(text))
    if text.startswith("RT @") and (repeated := _REPEATS.match(text)):
        post.repeats = repeated[1].lower()
    if entities is None:
        post.hashtags = tuple(markup.find(text, "hashtag"))
        post.cashtags = tuple(markup.find(text, "cashtag"))
        post.mentions = tuple(map(Mention, markup.find(text, "mention")))
        post.links = tuple(Link(url, url) for url in markup.find(text, "url"))
        return
    if entities.hashtags:
        post.hashtags = _tags(entities.hashtags)
    if cashtags := entities.symbols or entities.cashtags:
        post.cashtags = _tags(cashtags)
    if mentions := entities.user_mentions or entities.mentions:
        post.mentions = tuple(
            Mention(handle, identifier(mention.id_str or mention.id))
            for mention in mentions
            if (handle := mention.screen_name or mention.username)
        )
    if entities.urls:
        post.links = links(entities)


def _tags(tags: tuple[Tag, ...]) -> tuple[str, ...]:
    return tuple([text for tag in tags if (text := tag.text or tag.tag)])


def links(entities: Entities | None) -> tuple[Link, ...]:
    if entities is None or not entities.urls:
        return ()
    found = []
    for url in entities.urls:
        if url.url:
            target = url.expanded_url or url.url
            final = url.unwound.url if url.unwound else url.unwound_url
            found.append(Link(url.url, target, url.display_url, final if final != target else None))
    return tuple(found)


def website(url: str | None, entities: UserEntities | None) -> Link | None:
    expanded = links(entities.url) if entities else ()
    return expanded[0] if expanded else Link(url, url) if url else None
