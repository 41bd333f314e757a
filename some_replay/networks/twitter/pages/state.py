"""Reads the tweets and the profile in `__INITIAL_STATE__`, with which a page starts its scripts.

The state is mostly empty of them. Where it is not, they are nearly in API v1.1's shape. It also
describes whoever is logged in, so only named fields are taken.
"""

import json
from contextlib import suppress

from some_replay.networks.decoding import Json, object_at, text_at
from some_replay.networks.twitter import cards, transcripts, urls, v1
from some_replay.networks.twitter.pages import microdata
from some_replay.networks.twitter.pages.elements import Element, select
from some_replay.networks.twitter.pages.page import Page
from some_replay.networks.twitter.pages.stream_tweets import KIND

_NAME = "__INITIAL_STATE__"
_WITH_USERS = '"users":{"entities":{"'
_OF_A_TWEET = (
    *("created_at", "text", "full_text", "truncated", "lang", "source", "possibly_sensitive"),
    *("entities", "extended_entities", "place", "coordinates", "conversation_id_str"),
    *("in_reply_to_status_id_str", "in_reply_to_user_id_str", "in_reply_to_screen_name"),
    *("quoted_status_id_str", "favorite_count", "retweet_count", "reply_count", "quote_count"),
)
_OF_A_USER = (
    *("screen_name", "name", "description", "location", "url", "entities", "created_at"),
    *("profile_image_url_https", "profile_banner_url", "verified", "protected"),
    *("followers_count", "friends_count", "statuses_count", "favourites_count"),
)
_FOR_FEW = ("trusted_friends_info", "exclusivity_info")  # for a Circle, or for subscribers
_INNER = ("retweeted_status", "quoted_status")  # each is an id here, as `user` is
_DEEPEST = 2  # a retweet of a quote


def read(root: Element) -> Page:
    state = _state_in(root)
    if not state:
        return Page()
    tweets, users = (object_at(state, "entities", kind, "entities") for kind in ("tweets", "users"))

    def user(key: str) -> Json:
        return _taken(object_at(users, key), _OF_A_USER) | {"id_str": key}

    def tweet(key: str, depth: int = 0) -> Json:
        source = object_at(tweets, key)
        found = _taken(source, _OF_A_TWEET) | {"id_str": key}
        found["user"] = user(text_at(source, "user") or text_at(source, "user_id_str") or "")
        if any(map(source.get, _FOR_FEW)):
            found["for_few"] = True
        for field in _INNER:
            if inner := text_at(source, field):
                found[f"{field}_id_str"] = inner
                if inner in tweets and depth < _DEEPEST:
                    found[field] = tweet(inner, depth + 1)
        found = cards.with_card(found, object_at(source, "card"))
        note = object_at(source, "note_tweet")
        return v1.with_long_text(found, text_at(note, "text"), note.get("entity_set"))

    page = microdata.read(root)
    inner = {text_at(each, field) for each in tweets.values() for field in _INNER}
    stated = {key: tweet(key) for key in tweets if key not in inner}
    for each in page.tweets:
        if each.get("for_few") and each["id_str"] in stated:
            stated[each["id_str"]]["for_few"] = True
    drawn = [each for each in page.tweets if each["id_str"] not in stated]
    page.tweets = [transcripts.marked(each, "page", KIND) for each in stated.values()] + drawn
    is_logged_in = any(map(object_at(state, "session").get, ("user_id", "user")))
    if len(users) == 1 and not (is_logged_in or page.tweets or page.users):  # an undrawn profile
        profile = user(*users)
        page.users = [transcripts.marked(profile, "page", KIND)]
        page.url = urls.account_url(profile["id_str"], text_at(profile, "screen_name"))
    return page


def _state_in(root: Element) -> Json:
    for script in select(root, "script:not([src])"):
        before, name, after = script.text.partition(_NAME)
        if name and before.endswith("window.") and _WITH_USERS in after:
            with suppress(ValueError, RecursionError):
                return object_at(json.JSONDecoder().raw_decode(after.lstrip("= "))[0])
    return {}


def _taken(source: Json, names: tuple[str, ...]) -> Json:
    return {name: source[name] for name in names if source.get(name) is not None}
