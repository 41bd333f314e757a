"""Undoes `twarc2 flatten`, which copies each include into the tweets that refer to it."""

import msgspec

from some_replay.networks.decoding import Json, objects
from some_replay.networks.twitter.v2_names import field, name_in

_MENTION_FIELDS = ("start", "end", "username", "id")

_Includes = dict[str, dict[bytes, Json]]  # by kind, then by their JSON


def is_user(thing: Json) -> bool:
    """Tells a v2 user from a tweet, which may name its author too."""
    return "username" in thing and "text" not in thing


def unflatten(flat: Json) -> Json:
    """Returns a flattened tweet or user as the stream would have sent it."""
    includes: _Includes = {}
    answer: Json = {key: flat.pop(key) for key in ("__twarc", "matching_rules") if key in flat}
    lift = _lift_user if is_user(flat) else _lift_tweet
    data = lift(flat, includes)
    listed = {kind: list(things.values()) for kind, things in includes.items()}
    return {"data": data, "includes": listed, **answer}


def _include(includes: _Includes, kind: str, thing: Json) -> None:
    includes.setdefault(kind, {}).setdefault(msgspec.json.encode(thing, order="sorted"), thing)


def _lift_user(user: Json, includes: _Includes) -> Json:
    for pinned in objects(user.pop(name_in(user, "pinned_tweet"), None)):
        _include(includes, "tweets", _lift_tweet(pinned, includes))
    return user


def _lift_tweet(tweet: Json, includes: _Includes) -> Json:
    for role in ("author", "in_reply_to_user"):
        for user in objects(tweet.pop(role, None)):
            tweet.setdefault(f"{role}_id", user.get("id"))
            _include(includes, "users", _lift_user(user, includes))
    for entities in objects(tweet.get("entities")):
        for mention in objects(entities.get("mentions")):
            if "name" in mention:
                user = _extract(mention, keep=_MENTION_FIELDS, drop=("start", "end"))
                _include(includes, "users", _lift_user(user, includes))
    for attachments in objects(tweet.get("attachments")):
        for name, kind in (("media", "media"), ("poll", "polls")):
            for thing in objects(attachments.pop(name, None)):
                _include(includes, kind, thing)
    for geo in objects(tweet.get("geo")):
        if "full_name" in geo:
            own = ("place_id", "coordinates")
            _include(includes, "places", _extract(geo, keep=own, drop=own))
    for reference in objects(field(tweet, "referenced_tweets")):
        if "text" in reference:
            inner = _extract(reference, keep=("type", "id"), drop=("type",))
            _include(includes, "tweets", _lift_tweet(inner, includes))
    return tweet


def _extract(host: Json, *, keep: tuple[str, ...], drop: tuple[str, ...]) -> Json:
    """Takes out the object that was merged into `host`, leaving only `keep` there."""
    merged = {key: value for key, value in host.items() if key not in drop}
    for key in host.keys() - keep:
        del host[key]
    return merged
