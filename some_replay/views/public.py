"""Posts and accounts as users get them, in Python and in JSON.

A post's fields are declared here once. Its JSON, its schema in the OpenAPI document, and the
columns of CSV, Excel, Parquet and Arrow all follow from that declaration, in its order.
"""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Annotated, Literal, get_args, get_type_hints

from msgspec import Meta, Struct

from some_replay.catalog.accounts import AccountSeen
from some_replay.model import MediaType
from some_replay.search.words import tag
from some_replay.util.sequences import distinct
from some_replay.views.accounts import account_url
from some_replay.views.posts import PostView
from some_replay.views.resources import Resources

Time = Annotated[datetime, Meta(tz=True)]
ColumnType = Literal["text", "texts", "time", "count", "number", "flag"]


class Author(Struct, frozen=True):
    """Who made a post, as its record showed them."""

    id: str | None
    handle: str | None
    name: str | None


class Metrics(Struct, frozen=True):
    """A post's latest counts. One that the source does not give is null."""

    likes: int | None
    reposts: int | None
    replies: int | None
    quotes: int | None


class Attachment(Struct, frozen=True):
    """A photo, video or GIF. In a table, only its URL is given."""

    type: MediaType
    url: str | None
    alt: str | None
    archived: bool


class Post(Struct, frozen=True):
    """A post. A retweet has its original's text, language, hashtags, mentions, links and media."""

    id: str
    network: str
    url: str
    created_at: Time
    author: Author
    text: str
    truncated: bool
    lang: str | None
    hashtags: list[str]
    mentions: list[str]
    links: list[str]
    media: list[Attachment]
    reply_to: str | None
    reply_to_author_id: str | None
    repost_of: str | None
    repost_of_author_id: str | None
    quote_of: str | None
    conversation_id: str | None
    metrics: Metrics
    seen_at: Time
    seen_at_estimated: bool
    direct: bool
    deleted: bool
    sensitive: bool
    source: str | None
    place: str | None
    longitude: float | None
    latitude: float | None
    protected: bool
    transcribed_from: str | None
    lacks: list[str]


class Account(Struct, frozen=True):
    """An account, as it was seen at one time. What that source did not say is null."""

    id: str
    network: str
    url: str
    handle: str
    name: str | None
    description: str | None
    location: str | None
    website: str | None
    avatar: str | None
    banner: str | None
    verified: bool | None
    protected: bool | None
    deleted: bool
    created_at: Time | None
    followers: int | None
    following: int | None
    posts: int | None
    likes: int | None
    seen_at: Time
    seen_at_estimated: bool


class Thread(Struct, frozen=True):
    """A post with its ancestors, the first of the thread first, and its replies at any depth."""

    ancestors: list[Post]
    missing: list[str]  # the ids of ancestors that are not held, or are withheld
    post: Post
    replies: list[Post]  # oldest first
    total_replies: int
    next: str | None  # the cursor of further replies


class FoundPage(Struct, frozen=True):
    """An archived page that a search found, with the most liked posts that link to it."""

    url: str
    captured_at: Time
    mime: str
    title: str | None
    snippet: str
    posts: list[Post]
    total_posts: int
    posts_query: str  # finds all of them


class FoundImage(Struct, frozen=True):
    """A photo that a search found."""

    url: str | None
    alt: str | None
    archived: bool
    post: Post


def as_datetime(seconds: int) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def public_post(view: PostView, resources: Resources) -> Post:
    post, content, author, counts = view.post, view.content, view.author, view.latest.counts
    place, transcription = post.place, post.transcription
    longitude, latitude = (place and place.point) or (None, None)
    return Post(
        id=post.id,
        network=post.network,
        url=view.url,
        created_at=as_datetime(post.created_at),
        author=Author(post.author_id, *((author.handle, author.name) if author else (None, None))),
        text=content.text,
        truncated=content.truncated,
        lang=content.lang,
        hashtags=distinct(map(tag, content.hashtags)),
        mentions=distinct((each.handle for each in content.mentions), tag),
        links=distinct(each.url for each in content.links),
        media=[
            Attachment(m.type, m.url, m.alt, resources.media(m, content.created_at) is not None)
            for m in content.media
        ],
        reply_to=post.reply_to,
        reply_to_author_id=post.reply_to_account_id,
        repost_of=post.repost_of,
        repost_of_author_id=view.original.post.author_id if view.original else None,
        quote_of=post.quote_of,
        conversation_id=post.conversation_id,
        metrics=Metrics(counts.likes, counts.reposts, counts.replies, counts.quotes),
        seen_at=as_datetime(view.latest.seen_at),
        seen_at_estimated=view.latest.estimated,
        direct=view.shown.direct,
        deleted=view.status.deleted,
        sensitive=content.sensitive,
        source=post.source,
        place=place.name if place else None,
        longitude=longitude,
        latitude=latitude,
        protected=view.status.protected or bool(author and author.protected),
        transcribed_from=transcription.label if transcription else None,
        lacks=list(transcription.lacks) if transcription else [],
    )


def public_account(seen: AccountSeen) -> Account:
    account, counts = seen.account, seen.counts
    return Account(
        id=account.id,
        network=account.network,
        url=account_url(account),
        handle=account.handle,
        name=account.name,
        description=account.description,
        location=account.location,
        website=account.website.url if account.website else None,
        avatar=account.avatar,
        banner=account.banner,
        verified=account.verified,
        protected=account.protected,
        deleted=seen.status.deleted,
        created_at=as_datetime(account.created_at) if account.created_at else None,
        followers=counts.followers,
        following=counts.following,
        posts=counts.posts,
        likes=counts.likes,
        seen_at=as_datetime(seen.seen_at),
        seen_at_estimated=seen.estimated,
    )


def _fields(struct: type[Struct], prefix: str = "") -> Iterator[tuple[str, ColumnType]]:
    scalars: dict[type, ColumnType]
    scalars = {str: "text", datetime: "time", int: "count", float: "number", bool: "flag"}
    for name, hint in get_type_hints(struct).items():
        type_ = get_args(hint)[0] if type(None) in get_args(hint) else hint
        if type_ in _PREFIXES:
            yield from _fields(type_, _PREFIXES[type_])
        else:
            yield prefix + name, "texts" if get_args(type_) else scalars[type_]


_PREFIXES = {Author: "author_", Metrics: ""}  # in a table, each of their fields is a column
FIELDS = dict(_fields(Post))
