"""Posts, images, accounts and pages as a search engine sees them."""

import sqlite3
from collections.abc import Iterator
from functools import cache
from itertools import compress
from typing import Literal, get_args

from msgspec import Struct, structs

from some_replay.catalog.keys import key_of
from some_replay.catalog.outbox import (
    KeyRange,
    OutboxAccount,
    OutboxPost,
    outbox_accounts,
    outbox_pages,
    outbox_posts,
)
from some_replay.catalog.pages import WebPage
from some_replay.matching.links import host_of, link_identity
from some_replay.model import Post
from some_replay.search.words import loose_tag, spaced, tag
from some_replay.times import DAY
from some_replay.util import markup
from some_replay.util.hashing import hashed

Type = Literal["post", "account", "page", "image"]
TYPES: tuple[Type, ...] = get_args(Type)

BREAK = " ¦ "  # no word, so that no phrase runs from one text into the next
MOST_IMAGES = 16  # of one post


class Document(Struct, omit_defaults=True, gc=False):
    """One post, image, account or page, with the fields that an engine indexes.

    `text`, `url` and `place` hold words that are already folded, with spaces between them.
    """

    type: Type
    uid: int  # what it is replaced by. An image has its post's.
    key: int  # what the catalog knows it by. It settles ties in any order.
    created: int
    day: int
    likes: int  # for an account, followers; -1 if unknown
    reposts: int
    network: str | None = None
    text: str = ""
    author: int | None = None
    lang: str | None = None
    conversation: str | None = None  # of a reply; the first post is found by its uid
    to_account: int | None = None
    to_handle: str | None = None
    kind: tuple[str, ...] = ()
    flag: tuple[str, ...] = ()
    hashtag: tuple[str, ...] = ()
    mention: tuple[str, ...] = ()
    cashtag: tuple[str, ...] = ()
    domain: tuple[str, ...] = ()
    link: tuple[str, ...] = ()
    url: str | None = None
    place: str | None = None
    longitude: int | None = None  # in millionths of a degree
    latitude: int | None = None


class Replacement(Struct, gc=False):
    """The documents that replace all with this uid. There are none if their subject is gone."""

    uid: int
    documents: list[Document]
    subject: OutboxPost | OutboxAccount | WebPage | None


def uid_of(type_: Type, key: int) -> int:
    return key if type_ == "post" else -1 - hashed(f"{type_} {key}".encode())


def image_number(key: int) -> int:
    """Returns the position, among its post's media, of the image with this key."""
    return MOST_IMAGES - 1 - key % MOST_IMAGES


def changes(db: sqlite3.Connection, batch: KeyRange) -> Iterator[Replacement]:
    db.execute(f"PRAGMA mmap_size = {2**31}")
    if batch.kind == "posts":
        said: dict[str, Document] = {}  # by id, as reposts repeat their original's
        for key, post in outbox_posts(db, batch):
            yield Replacement(key, _of_post(post, said) if post else [], post)
    elif batch.kind == "accounts":
        for key, account in outbox_accounts(db, batch):
            yield Replacement(
                uid_of("account", key), [_of_account(account)] if account else [], account
            )
    else:
        for key, page in outbox_pages(db, batch):
            yield Replacement(uid_of("page", key), [_of_page(key, page)] if page else [], page)


def _of_post(queued: OutboxPost, said: dict[str, Document]) -> list[Document]:
    post, content = queued.post, queued.content
    if (shared := said.get(content.id)) is None or shared.network != content.network:
        shared = said[content.id] = _of_content(content)
    doc = structs.replace(shared)
    doc.uid = doc.key = queued.key
    doc.created, doc.day = post.created_at, post.created_at // DAY
    doc.likes, doc.reposts, doc.kind = queued.likes, queued.reposts, _kinds(post)
    doc.flag += _own_flags(queued.direct, queued.deleted, queued.verified, post.place is not None)
    if post.author_id:
        doc.author = key_of(post.network, post.author_id)
    if post.conversation_id != post.id:
        doc.conversation = post.conversation_id
    if post.reply_to_account_id:
        doc.to_account = key_of(post.network, post.reply_to_account_id)
    if post.reply_to_handle:
        doc.to_handle = tag(post.reply_to_handle)
    if place := post.place:
        doc.place = spaced(f"{place.name or ''} {place.country or ''}")
        if box := (*place.point, *place.point) if place.point else place.box:
            west, south, east, north = box
            doc.longitude, doc.latitude = micro((west + east) / 2), micro((south + north) / 2)
    return [doc, *_images(doc, post)] if post.media and not post.repost_of else [doc]


def micro(degrees: float) -> int:
    return round(degrees * 1e6)


def _images(doc: Document, post: Post) -> Iterator[Document]:
    first = hashed(str(doc.key).encode()) // MOST_IMAGES * MOST_IMAGES + MOST_IMAGES - 1
    for number, media in enumerate(post.media[:MOST_IMAGES]):
        if media.type == "photo":
            text = spaced(media.alt) + BREAK + doc.text if media.alt else doc.text
            yield structs.replace(doc, type="image", key=first - number, text=text)


def _of_content(content: Post) -> Document:
    """Returns a document with the fields that a post shares with its reposts."""
    doc = Document("post", 0, 0, 0, 0, -1, -1, content.network, spaced(content.text))
    if content.lang:
        doc.lang = content.lang.lower()[:35]
    if content.media:
        doc.flag = ("media", *{"images" if m.type == "photo" else "video" for m in content.media})
    if content.hashtags:
        doc.hashtag = tuple(set(map(loose_tag, content.hashtags)))
    if content.mentions:
        doc.mention = tuple({tag(mention.handle) for mention in content.mentions})
    if content.cashtags:
        doc.cashtag = tuple(set(map(tag, content.cashtags)))
    if content.links:
        urls = {url for link in content.links for url in (link.url, link.final_url) if url}
        _set_urls(doc, sorted(urls))
        doc.domain = tuple({host_of(link.final_url or link.url) for link in content.links} - {""})
        doc.flag += ("links",)
    return doc


def _set_urls(doc: Document, urls: list[str]) -> None:
    doc.url = BREAK.join(map(spaced, urls))
    doc.link = tuple(set(map(link_identity, urls)))


def _kinds(post: Post) -> tuple[str, ...]:
    if post.repost_of:
        return ("retweet",)
    if post.reply_to:
        return ("reply", "quote") if post.quote_of else ("reply",)
    return ("quote",) if post.quote_of else ("original",)


@cache
def _own_flags(*applies: bool) -> tuple[str, ...]:
    return tuple(compress(("direct", "deleted", "verified", "geo"), applies))


def _of_account(queued: OutboxAccount) -> Document:
    """Returns an account's document.

    It is found by every handle and name that it has had, and by its latest bio and location.
    """
    profiles, key = queued.profiles, queued.key
    latest = next((each for each in profiles if each.description is not None), profiles[0])
    created = latest.created_at or 0
    doc = Document(
        "account", uid_of("account", key), key, created, created // DAY, queued.followers, -1
    )
    names = sorted({name for each in profiles for name in (each.handle, each.name) if name})
    doc.place = spaced(latest.location or "")
    doc.text = BREAK.join([*map(spaced, names), spaced(latest.description or ""), doc.place])
    doc.network, doc.author = latest.network, key
    doc.mention = tuple({tag(each.handle) for each in profiles})
    doc.flag = ("verified",) if latest.verified else ()
    if "#" in (latest.description or ""):
        doc.hashtag = tuple(set(map(loose_tag, markup.find(latest.description or "", "hashtag"))))
    if latest.website:
        _set_urls(doc, [latest.website.url])
        doc.domain = tuple(filter(None, [host_of(latest.website.url)]))
    return doc


def _of_page(key: int, page: WebPage) -> Document:
    doc = Document(
        "page", uid_of("page", key), key, page.captured_at, page.captured_at // DAY, -1, -1
    )
    doc.text = spaced(page.title or "") + BREAK + spaced(page.text)
    doc.domain = (host_of(page.url),)
    _set_urls(doc, [page.url])
    return doc
