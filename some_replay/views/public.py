"""Posts and accounts as users get them, in Python and in JSON.

A post's fields are declared here once. Its JSON, its schema in the OpenAPI document, and the
columns of CSV, Excel, Parquet and Arrow all follow from that declaration, in its order.
"""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import cache
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_type_hints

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


class Read(NamedTuple):
    """Says how a field is read from a post's view. A time is read as seconds."""

    of: Callable[[PostView], Any]


class Group(NamedTuple):
    """Marks a field that has fields of its own. Each is a column, named with this prefix."""

    prefix: str


class Column(NamedTuple):
    type: ColumnType
    of: Callable[[PostView], Any]


def _point(view: PostView, axis: int) -> float | None:
    place = view.post.place
    return place.point[axis] if place and place.point else None


def _is_protected(view: PostView) -> bool:
    return view.status.protected or bool(view.author and view.author.protected)


def _transcribed_from(view: PostView) -> str | None:
    source = view.post.transcription
    return source.label if source else None


def _lacks(view: PostView) -> list[str]:
    return list(view.post.transcription.lacks) if view.post.transcription else []


class Author(Struct, frozen=True):
    """Who made a post, as its record showed them."""

    id: Annotated[str | None, Read(lambda v: v.post.author_id)]
    handle: Annotated[str | None, Read(lambda v: v.author and v.author.handle)]
    name: Annotated[str | None, Read(lambda v: v.author and v.author.name)]


class Metrics(Struct, frozen=True):
    """A post's latest counts. One that the source does not give is null."""

    likes: Annotated[int | None, Read(lambda v: v.latest.counts.likes)]
    reposts: Annotated[int | None, Read(lambda v: v.latest.counts.reposts)]
    replies: Annotated[int | None, Read(lambda v: v.latest.counts.replies)]
    quotes: Annotated[int | None, Read(lambda v: v.latest.counts.quotes)]


class Attachment(Struct, frozen=True):
    """A photo, video or GIF. In a table, only its URL is given."""

    type: MediaType
    url: str | None
    alt: str | None
    archived: bool


class Post(Struct, frozen=True):
    """A post. A retweet has its original's text, language, hashtags, mentions, links and media."""

    id: Annotated[str, Read(lambda v: v.post.id)]
    network: Annotated[str, Read(lambda v: v.post.network)]
    url: Annotated[str, Read(lambda v: v.url)]
    created_at: Annotated[Time, Read(lambda v: v.post.created_at)]
    author: Annotated[Author, Group("author_")]
    text: Annotated[str, Read(lambda v: v.content.text)]
    truncated: Annotated[bool, Read(lambda v: v.content.truncated)]
    lang: Annotated[str | None, Read(lambda v: v.content.lang)]
    hashtags: Annotated[list[str], Read(lambda v: distinct(map(tag, v.content.hashtags)))]
    mentions: Annotated[
        list[str], Read(lambda v: distinct((each.handle for each in v.content.mentions), tag))
    ]
    links: Annotated[list[str], Read(lambda v: distinct(each.url for each in v.content.links))]
    media: Annotated[list[Attachment], Read(lambda v: distinct(m.url for m in v.content.media))]
    reply_to: Annotated[str | None, Read(lambda v: v.post.reply_to)]
    reply_to_author_id: Annotated[str | None, Read(lambda v: v.post.reply_to_account_id)]
    repost_of: Annotated[str | None, Read(lambda v: v.post.repost_of)]
    repost_of_author_id: Annotated[
        str | None, Read(lambda v: v.original and v.original.post.author_id)
    ]
    quote_of: Annotated[str | None, Read(lambda v: v.post.quote_of)]
    conversation_id: Annotated[str | None, Read(lambda v: v.post.conversation_id)]
    metrics: Annotated[Metrics, Group("")]
    seen_at: Annotated[Time, Read(lambda v: v.latest.seen_at)]
    seen_at_estimated: Annotated[bool, Read(lambda v: v.latest.estimated)]
    direct: Annotated[bool, Read(lambda v: v.shown.direct)]
    deleted: Annotated[bool, Read(lambda v: v.status.deleted)]
    sensitive: Annotated[bool, Read(lambda v: v.content.sensitive)]
    source: Annotated[str | None, Read(lambda v: v.post.source)]
    place: Annotated[str | None, Read(lambda v: v.post.place and v.post.place.name)]
    longitude: Annotated[float | None, Read(lambda v: _point(v, 0))]
    latitude: Annotated[float | None, Read(lambda v: _point(v, 1))]
    protected: Annotated[bool, Read(_is_protected)]
    transcribed_from: Annotated[str | None, Read(_transcribed_from)]
    lacks: Annotated[list[str], Read(_lacks)]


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
    values, content = _values(Post, view), view.content
    values["media"] = [
        Attachment(m.type, m.url, m.alt, resources.media(m, content.created_at) is not None)
        for m in content.media
    ]
    return Post(**values)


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


@cache
def _declared(struct: type[Struct]) -> list[tuple[str, Any, Read | Group]]:
    """Returns each field's name, its type without None, and how it is read."""
    hints = get_type_hints(struct, include_extras=True).items()
    plain = get_type_hints(struct)
    return [(name, _without_none(plain[name]), get_args(hint)[-1]) for name, hint in hints]


def _without_none(type_: Any) -> Any:
    return get_args(type_)[0] if type(None) in get_args(type_) else type_


def _values(struct: type[Struct], view: PostView) -> dict[str, Any]:
    values = {}
    for name, type_, how in _declared(struct):
        if isinstance(how, Group):
            values[name] = type_(**_values(type_, view))
        else:
            value = how.of(view)
            values[name] = as_datetime(value) if type_ is datetime and value is not None else value
    return values


def _columns(struct: type[Struct], prefix: str = "") -> Iterator[tuple[str, Column]]:
    scalars: dict[type, ColumnType]
    scalars = {str: "text", datetime: "time", int: "count", float: "number", bool: "flag"}
    for name, type_, how in _declared(struct):
        if isinstance(how, Group):
            yield from _columns(type_, how.prefix)
        else:
            yield prefix + name, Column("texts" if get_args(type_) else scalars[type_], how.of)


COLUMNS = dict(_columns(Post))
FIELDS = {name: column.type for name, column in COLUMNS.items()}
