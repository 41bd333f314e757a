"""Translates Gnip's Activity Streams: posts, shares, and the activities that withdraw them."""

import re

from some_replay.model import Notice
from some_replay.networks.decoding import Json, dig, object_at, objects, text_at
from some_replay.networks.twitter import notices, transcripts, urls, values

_ID = re.compile(r"\w+:(?:search\.)?twitter\.com(?:,\d{4})?:(?:\w+/)?(\d+)", re.ASCII)


def translate(activity: Json) -> Json | Notice | None:
    verb = text_at(activity, "verb")
    if not (verb and (_id(activity) or _id(activity.get("object")) or _id(activity.get("actor")))):
        return None
    if verb in ("post", "share"):
        return transcripts.marked(_tweet(activity), "scraper", "Gnip")
    if verb not in notices.STREAM_KINDS:
        return None
    subject, actor = _id(activity.get("object")), _id(activity.get("actor"))
    up_to = _id(activity.get("target"), "up_to_id")
    account = subject if verb.startswith("user_") else actor
    stated = text_at(activity, "timestampMs")  # which, for all its name, is mostly ISO 8601
    at = values.from_milliseconds(stated) or values.date(stated)
    return Notice(values.NETWORK, verb, notices.marks_of(verb, subject, account, up_to), at)


def _id(thing: object, key: str = "id") -> str | None:
    found = _ID.fullmatch(text_at(thing, key) or "")
    return values.identifier(found[1]) if found else None


def _tweet(activity: Json) -> Json:
    parent = text_at(activity, "inReplyTo", "link") or ""
    quoted = object_at(activity, "twitter_quoted_status")
    client = text_at(activity, "generator", "displayName")
    tweet = {
        "id_str": _id(activity),
        "created_at": activity.get("postedTime"),
        "text": activity.get("body") or dig(activity, "object", "summary"),
        **_entities(activity, activity),
        "user": _user(object_at(activity, "actor")),
        "lang": activity.get("twitter_lang"),
        "source": client and values.escape(client),
        "favorite_count": activity.get("favoritesCount"),
        "retweet_count": activity.get("retweetCount"),
        "in_reply_to_status_id_str": getattr(urls.locate(parent), "id", None),
        "in_reply_to_screen_name": urls.handle_in(parent),
        "quoted_status": _tweet(quoted) if quoted else None,
        "quoted_status_id_str": _id(quoted),
        "geo": activity.get("geo"),
        "place": _place(object_at(activity, "location")),
        "edit_history": activity.get("edit_history"),
    }
    if long := object_at(activity, "long_object"):
        tweet["extended_tweet"] = {"full_text": long.get("body"), **_entities(long, activity)}
    if activity.get("verb") == "share":
        # These two are the original's, but only the share has them.
        lent = {key: activity.get(key) for key in ("twitter_quoted_status", "retweetCount")}
        original = _tweet({**lent, **object_at(activity, "object")})
        tweet.update(retweeted_status=original, quoted_status=None, quoted_status_id_str=None)
    return tweet


def _entities(body: Json, activity: Json) -> Json:
    """Returns the entities of a text, with where Gnip found each link to lead."""
    entities = object_at(body, "twitter_entities")
    followed = objects(dig(activity, "gnip", "urls"))
    ends = {text_at(each, "url"): each.get("expanded_url") for each in followed}
    links = [
        {**each, "unwound_url": ends.get(text_at(each, "url"))}
        for each in objects(entities.get("urls"))
    ]
    return {
        "entities": {**entities, "urls": links} if entities else None,
        "extended_entities": body.get("twitter_extended_entities"),
    }


def _user(actor: Json) -> Json:
    languages = actor.get("languages")
    return {
        "id_str": _id(actor),
        "screen_name": actor.get("preferredUsername"),
        "name": actor.get("displayName"),
        "description": actor.get("summary"),
        "location": dig(actor, "location", "displayName"),
        "url": next((link.get("href") for link in objects(actor.get("links"))), None),
        "created_at": actor.get("postedTime"),
        "profile_image_url_https": actor.get("image"),
        "lang": languages[0] if languages and isinstance(languages, list) else None,
        "verified": actor.get("verified"),
        "followers_count": actor.get("followersCount"),
        "friends_count": actor.get("friendsCount"),
        "statuses_count": actor.get("statusesCount"),
        "favourites_count": actor.get("favoritesCount"),
    }


def _place(location: Json) -> Json | None:
    place = {
        "full_name": location.get("displayName"),
        "country": location.get("country_code"),  # which is the country's name
        "country_code": location.get("twitter_country_code"),
        "bounding_box": location.get("geo"),
    }
    return place if location else None
