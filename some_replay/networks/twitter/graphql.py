"""What twitter.com and x.com asked of their own API: GraphQL, and `globalObjects` before it.

A tweet or user is a node anywhere in an answer, with most of a v1.1 object under `legacy`. Nodes
are put back into v1.1's shape and read as that.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from some_replay.errors import UnreadableError
from some_replay.model import Contents
from some_replay.networks.decoding import (
    Json,
    children,
    conform,
    dig,
    every_object,
    object_at,
    text_at,
)
from some_replay.networks.twitter import cards, v1, v1_shapes, values
from some_replay.networks.twitter.values import identifier

TWEET = "twitter_graphql_tweet"
USER = "twitter_graphql_user"
TELLTALE_WORDS = (b'"legacy"', b'"rest_id"', b'"globalObjects"', b'"instructions"')

_COLLECTED = "timestamp_collected"  # Zeeschuimer's, in milliseconds
_COLLECTOR = "__import_meta"  # 4CAT's, about the researcher's browser
_FOR_FEW = ("trusted_friends_info_result", "exclusivityInfo")  # for a Circle, or for subscribers
_REPLY_SETTINGS: dict[str | None, str] = {
    "ByInvitation": "mentionedUsers",
    "Community": "following",
}
_MOVED_USER_FIELDS = {  # since 2025, out of `legacy`
    "screen_name": ("core", "screen_name"),
    "name": ("core", "name"),
    "created_at": ("core", "created_at"),
    "description": ("profile_bio", "description"),
    "entities": ("profile_bio", "entities"),
    "location": ("location", "location"),
    "url": ("website", "url"),
    "profile_image_url_https": ("avatar", "image_url"),
    "profile_banner_url": ("banner", "image_url"),
    "verified": ("verification", "verified"),
    "protected": ("privacy", "protected"),
    "followers_count": ("relationship_counts", "followers"),
    "friends_count": ("relationship_counts", "following"),
    "statuses_count": ("tweet_counts", "tweets"),
    "favourites_count": ("action_counts", "favorites_count"),
}


def is_part(document: Json) -> bool:
    """Tells whether a document is one tweet or user, in the form that `parts` gives."""
    if document.keys() == {"data", _COLLECTED}:
        document = object_at(document, "data")
    return _COLLECTOR not in document and (_is_tweet(document) or _is_user(document))


def parts(document: Json) -> list[Json] | None:
    """Returns the tweets and users that an answer shows for their own sake.

    Returns None if the document is not such an answer.
    """
    if "globalObjects" in document:
        return _of_global_objects(document)
    nodes = [_alone(node) for node in _outermost(document)]
    if not nodes:
        return [] if any("instructions" in each for each in every_object(document)) else None
    collected = document.get(_COLLECTED) or dig(document, _COLLECTOR, _COLLECTED)
    return [{_COLLECTED: collected, "data": node} for node in nodes] if collected else nodes


def read(part: Json) -> Contents:
    node = _node_of(part)
    contents = _read(node)
    contents.collected_at = values.from_milliseconds(part.get(_COLLECTED))
    posts = {seen.post.id for seen in contents.posts}
    accounts = {seen.account.id for seen in contents.accounts}
    for inner in every_object(node):
        if _is_tweet(inner) or _is_user(inner):
            _add_inner(contents, inner, posts if _is_tweet(inner) else accounts)
    return contents


def as_v1(part: Json) -> Json:
    return _v1_tweet(_node_of(part))


def _node_of(part: Json) -> Json:
    return object_at(part, "data") if part.keys() == {"data", _COLLECTED} else part


def _read(node: Json) -> Contents:
    if _is_tweet(node):
        return v1.read_tweet(conform(_v1_tweet(node), v1_shapes.Tweet))
    return v1.read_user(conform(_v1_user(node), v1_shapes.UserWithStatus))


def _add_inner(contents: Contents, node: Json, known: set[str]) -> None:
    """Adds a node from a place for which v1.1 has no field, such as the source of a video.

    A tweet for a Circle or for subscribers is also marked as protected.
    """
    node_id = identifier(_id(node))
    if node_id and node_id not in known:
        known.add(node_id)
        with suppress(UnreadableError):
            inner = _read(node)
            for post in inner.posts:
                post.direct = False
            for account in inner.accounts:
                account.direct = False
            contents.extend(inner)
    if node_id and any(node.get(key) for key in _FOR_FEW):
        contents.notices.append(v1.for_few(node_id))


def _is_tweet(node: Json) -> bool:
    return "legacy" in node and "full_text" in object_at(node, "legacy")


def _is_user(node: Json) -> bool:
    return "rest_id" in node and any(
        "screen_name" in object_at(node, k) for k in ("legacy", "core")
    )


def _id(node: Json) -> Any:
    return node.get("rest_id") or dig(node, "legacy", "id_str")


def _outermost(tree: Any) -> Iterator[Json]:
    if type(tree) is dict and (_is_tweet(tree) or _is_user(tree)):
        yield tree
        if _is_tweet(tree):
            return
        tree = [value for key, value in tree.items() if key.startswith("timeline")]
    for child in children(tree):
        yield from _outermost(child)


def _alone(node: Json) -> Json:
    return {key: node[key] for key in node if not key.startswith(("timeline", _COLLECTOR))}


def _v1_tweet(node: Json) -> Json:
    legacy = object_at(node, "legacy")
    author = object_at(node, "core", "user_results", "result") or object_at(node, "core", "user")
    user = _v1_user(author) if author else object_at(node, "user")
    policy = text_at(legacy, "conversation_control", "policy")
    edits = object_at(node, "edit_control")
    tweet = {
        **legacy,
        "id_str": _id(node),
        "source": node.get("source") or legacy.get("source"),
        "user": {**user, "id_str": user.get("id_str") or legacy.get("user_id_str")},
        "edit_history": edits.get("edit_control_initial") or edits,
        "impression_count": dig(node, "views", "count"),
        "reply_settings": _REPLY_SETTINGS.get(policy, policy),
    }
    for field in ("retweeted_status", "quoted_status"):
        holders = [each.get(key) for each in (node, legacy) for key in (f"{field}_result", field)]
        inner = next(filter(_is_tweet, _outermost(holders)), None)
        tweet[field] = _v1_tweet(inner) if inner else None
        if not inner and (stub := next(filter(None, map(_stub_id, holders)), None)):
            tweet[f"{field}_id_str"] = stub
    if card := object_at(node, "card", "legacy") or object_at(legacy, "card"):
        tweet = tweet if tweet["retweeted_status"] else cards.with_card(tweet, card)
    note = object_at(node, "note_tweet", "note_tweet_results", "result")
    if object_at(node, "note_tweet") and not note.get("text"):  # v1.1's way to say that it is cut
        tweet.update(text=tweet.pop("full_text", None), truncated=True)
    return v1.with_long_text(tweet, text_at(note, "text"), note.get("entity_set"))


def _stub_id(holder: Any) -> str | None:
    """Returns the id of a tweet that an answer refers to without giving it, or None."""
    result = object_at(holder, "result") or object_at(holder)
    return identifier(_id(object_at(result, "tweet") or result))


def _v1_user(node: Json) -> Json:
    moved = {name: dig(node, *path) for name, path in _MOVED_USER_FIELDS.items()}
    given = {name: value for name, value in moved.items() if value is not None}
    return {**given, **object_at(node, "legacy"), "id_str": node.get("rest_id")}


def _of_global_objects(answer: Json) -> list[Json]:
    """Returns the tweets and users of a `globalObjects` answer as nodes.

    Such an answer lists tweets and users apart, by id. The nodes are as Zeeschuimer makes them.
    """
    tweets, users = (object_at(answer, "globalObjects", kind) for kind in ("tweets", "users"))
    entries = list(every_object([answer.get("timeline")]))
    listed = {text_at(entry, kind, "id") for entry in entries for kind in ("tweet", "user")}
    used: set[str] = set()

    def node(tweet_id: str, depth: int) -> Json:
        legacy = object_at(tweets, tweet_id)
        built = {"legacy": legacy, "user": object_at(users, text_at(legacy, "user_id_str") or "")}
        used.add(tweet_id)
        for field in ("retweeted_status", "quoted_status"):
            inner = text_at(legacy, f"{field}_id_str")
            if inner and inner in tweets and depth < 2:
                built[f"{field}_result"] = node(inner, depth + 1)
        return built

    nodes = [node(each, 0) for each in tweets if each in listed]
    # Newest first, so that a retweet takes up its original. No tweet is left out.
    others = sorted(tweets, key=lambda each: (len(each), each), reverse=True)
    nodes += (node(each, 0) for each in others if each not in used)
    return nodes + [{"rest_id": each, "legacy": users[each]} for each in users if each in listed]
