"""A post as the search engine sees it."""

import re
from pathlib import Path

import msgspec
from msgspec import Struct

from some_replay.catalog.keys import key_of, optional_key
from some_replay.catalog.owed import OwedPost, owed_posts
from some_replay.model import Post
from some_replay.search.words import loose_tag, spaced, tag
from some_replay.times import DAY

_HOST = re.compile(r"(?:\w+://)?(?:[^/?#@]*@)?(?:www\.)?([^/?#:]*)")


class Document(Struct, omit_defaults=True, gc=False):
    """Text fields hold words that are already folded, with spaces between them."""

    key: int
    created: int
    day: int
    likes: int
    reposts: int
    network: str
    text: str = ""
    author: int | None = None
    lang: str | None = None
    conversation: str | None = None  # of a reply; the first post is found by its key
    to_account: int | None = None
    to_handle: str | None = None
    flag: tuple[str, ...] = ()
    hashtag: tuple[str, ...] = ()
    loose_hashtag: tuple[str, ...] = ()  # where that is another spelling
    mention: tuple[str, ...] = ()
    cashtag: tuple[str, ...] = ()
    domain: tuple[str, ...] = ()
    url: tuple[str, ...] = ()
    place: str | None = None
    longitude: float | None = None
    latitude: float | None = None


def build_documents(task: tuple[Path, int, int]) -> list[tuple[int, str | None]]:
    """The owed keys in a range, each with its document as JSON, or None if the post is gone."""
    encode = msgspec.json.Encoder().encode
    texts: dict[str, str] = {}  # reposts repeat their original's
    return [
        (key, encode(document(owed, texts)).decode() if owed else None)
        for key, owed in owed_posts(*task)
    ]


def document(owed: OwedPost, texts: dict[str, str]) -> Document:
    post, content = owed.post, owed.content
    if content.text not in texts:
        texts[content.text] = spaced(content.text)
    doc = Document(
        owed.key,
        post.created_at,
        post.created_at // DAY,
        owed.likes,
        owed.reposts,
        post.network,
        texts[content.text],
        optional_key(post.network, post.author_id),
        content.lang.lower() if content.lang else None,
        post.conversation_id if post.conversation_id != post.id else None,
        flag=_flags(owed),
    )
    if post.reply_to_account_id:
        doc.to_account = key_of(post.network, post.reply_to_account_id)
    if post.reply_to_handle:
        doc.to_handle = tag(post.reply_to_handle)
    _set_entities(doc, content)
    if place := post.place:
        doc.place = spaced(f"{place.name or ''} {place.country or ''}")
        if place.point:
            doc.longitude, doc.latitude = place.point
        elif place.box:
            west, south, east, north = place.box
            doc.longitude, doc.latitude = (west + east) / 2, (south + north) / 2
    return doc


def _set_entities(doc: Document, content: Post) -> None:
    if content.hashtags:
        doc.hashtag = tuple(set(map(tag, content.hashtags)))
        unusual = {loose_tag(each) for each in doc.hashtag if not each.isascii()}
        doc.loose_hashtag = tuple(unusual.difference(doc.hashtag))
    if content.mentions:
        doc.mention = tuple({tag(mention.handle) for mention in content.mentions})
    if content.cashtags:
        doc.cashtag = tuple(set(map(tag, content.cashtags)))
    if content.links:
        urls = {url for link in content.links for url in (link.url, link.final_url) if url}
        doc.url = tuple(spaced(url) for url in urls)
        doc.domain = tuple({domain(link.final_url or link.url) for link in content.links} - {""})


def domain(url: str) -> str:
    found = _HOST.match(url.lower())
    return found[1] if found else ""


def _flags(owed: OwedPost) -> tuple[str, ...]:
    post, content = owed.post, owed.content
    flags = [
        flag
        for flag, applies in (
            ("retweet", post.repost_of),
            ("reply", post.reply_to),
            ("quote", post.quote_of),
            ("direct", owed.direct),
            ("deleted", owed.deleted),
            ("verified", owed.verified),
            ("links", content.links),
            ("geo", post.place),
            ("media", content.media),
        )
        if applies
    ]
    if content.media:
        flags += {"images" if media.type == "photo" else "video" for media in content.media}
    return tuple(flags)
