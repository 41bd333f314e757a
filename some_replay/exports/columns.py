"""The columns of a table with one row per post."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from some_replay.search.words import tag
from some_replay.views.posts import PostView

Type = Literal["text", "texts", "time", "count", "number", "flag"]


class Column(NamedTuple):
    type: Type
    of: Callable[[PostView], Any]


def _point(view: PostView, axis: int) -> float | None:
    place = view.post.place
    return place.point[axis] if place and place.point else None


def _distinct(values: Any) -> list[str]:
    return list(dict.fromkeys(filter(None, values)))


COLUMNS = {
    "id": Column("text", lambda v: v.post.id),
    "network": Column("text", lambda v: v.post.network),
    "url": Column("text", lambda v: v.url),
    "created_at": Column("time", lambda v: v.post.created_at),
    "author_id": Column("text", lambda v: v.post.author_id),
    "author_handle": Column("text", lambda v: v.author and v.author.handle),
    "author_name": Column("text", lambda v: v.author and v.author.name),
    "text": Column("text", lambda v: v.content.text),
    "truncated": Column("flag", lambda v: v.content.truncated),
    "lang": Column("text", lambda v: v.content.lang),
    "hashtags": Column("texts", lambda v: _distinct(map(tag, v.content.hashtags))),
    "mentions": Column("texts", lambda v: _distinct(each.handle for each in v.content.mentions)),
    "links": Column("texts", lambda v: _distinct(link.url for link in v.content.links)),
    "media": Column("texts", lambda v: _distinct(media.url for media in v.content.media)),
    "reply_to": Column("text", lambda v: v.post.reply_to),
    "reply_to_author_id": Column("text", lambda v: v.post.reply_to_account_id),
    "repost_of": Column("text", lambda v: v.post.repost_of),
    "repost_of_author_id": Column("text", lambda v: v.original and v.original.post.author_id),
    "quote_of": Column("text", lambda v: v.post.quote_of),
    "conversation_id": Column("text", lambda v: v.post.conversation_id),
    "likes": Column("count", lambda v: v.latest.counts.likes),
    "reposts": Column("count", lambda v: v.latest.counts.reposts),
    "replies": Column("count", lambda v: v.latest.counts.replies),
    "quotes": Column("count", lambda v: v.latest.counts.quotes),
    "seen_at": Column("time", lambda v: v.latest.seen_at),
    "seen_at_estimated": Column("flag", lambda v: v.latest.estimated),
    "direct": Column("flag", lambda v: v.shown.direct),
    "deleted": Column("flag", lambda v: v.status.deleted),
    "sensitive": Column("flag", lambda v: v.content.sensitive),
    "source": Column("text", lambda v: v.post.source),
    "place": Column("text", lambda v: v.post.place and v.post.place.name),
    "longitude": Column("number", lambda v: _point(v, 0)),
    "latitude": Column("number", lambda v: _point(v, 1)),
}
