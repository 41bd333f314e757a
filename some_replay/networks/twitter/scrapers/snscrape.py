"""Translates the tweets and users of snscrape, in all its versions, and of twscrape.

twscrape copied snscrape's fields and even its `_type`. Only twscrape has `id_str`, or media
that are grouped by kind.
"""

import re
from typing import Any

from some_replay.model import Lack, Notice, PostRef
from some_replay.networks.decoding import Json, object_at, objects, text_at
from some_replay.networks.twitter import transcripts, urls, values
from some_replay.networks.twitter.media import moving_picture
from some_replay.networks.twitter.pages import addresses
from some_replay.util import markup

_TYPES = "snscrape.modules.twitter."
_PLACEHOLDERS = {f"{_TYPES}{name}" for name in ("Tombstone", "TweetRef", "UserRef")}
_LAST_SHORT_LINK = re.compile(r"https?://t\.co/\w+\Z", re.ASCII)
_EXACT_IN_A_FLOAT = 2**53


def translate(thing: Json) -> Json | Notice | None:
    is_twscrape = "id_str" in thing or isinstance(thing.get("media"), dict)
    kind = "twscrape" if is_twscrape else "snscrape"
    if _text(thing) is not None and "date" in thing and _id_in_url(thing):
        tweet = _Tweet(thing, is_twscrape=is_twscrape)
        return transcripts.marked(tweet.as_v1(), "scraper", kind, tweet.lacks())
    if text_at(thing, "_type") in _PLACEHOLDERS:
        return Notice(values.NETWORK, "error")  # it does not say that the tweet was deleted
    if thing.keys() >= {"username", "displayname", "followersCount", "friendsCount"}:
        return transcripts.marked(_user(thing, _id(thing, "id")), "scraper", kind)
    return None


def _text(tweet: Json) -> str | None:
    return text_at(tweet, "rawContent" if "rawContent" in tweet else "content")


def _id_in_url(tweet: Json) -> str | None:
    ref = urls.locate(text_at(tweet, "url") or "")
    return ref.id if isinstance(ref, PostRef) else None


def _id(thing: Json, key: str, *, is_rounded: bool = False) -> str | None:
    """Returns an id, from its twin that is a string if there is one."""
    spellings = (thing.get(key + ending) for ending in ("_str", "Str", ".str", ""))
    value: Any = next(filter(None, spellings), None)
    is_unsafe = is_rounded and type(value) is int and value > _EXACT_IN_A_FLOAT
    return None if is_unsafe else values.identifier(value)


class _Tweet:
    def __init__(self, source: Json, *, is_twscrape: bool) -> None:
        self._source, self._is_twscrape = source, is_twscrape
        self._own_id = _id_in_url(source) or _id(source, "id")
        # These ids are JSON numbers, which jq and JavaScript round. The URL gives that away.
        self._is_rounded = values.identifier(source.get("id")) != self._own_id
        self._parent = self._id(source, "inReplyToTweetId")

    def _id(self, thing: Json, key: str = "id") -> str | None:
        return _id(thing, key, is_rounded=self._is_rounded)

    def lacks(self) -> list[Lack]:
        """Returns what this version had no field for, or what has since been spoilt."""
        fields: dict[Lack, str] = {
            "counts": "likeCount",
            "media": "media",
            "place": "place",
            "profile": "user",
            "quote": "quotedTweet",
            "reply": "inReplyToTweetId",
            "repost": "retweetedTweet",
        }
        lacks = [lack for lack, key in fields.items() if key not in self._source]
        is_spoilt = self._source.get("inReplyToTweetId") and not self._parent
        return [*lacks, "reply"] if is_spoilt else lacks

    def as_v1(self) -> Json:
        source = self._source
        author = object_at(source, "user") or {"username": source.get("username")}
        addressee = object_at(source, "inReplyToUser")
        links = _links(source)
        return {
            "id_str": self._own_id,
            "created_at": text_at(source, "date"),
            "full_text": _text(source),
            "user": _user(author, self._id(author)),
            "entities": self._entities(links),
            "extended_entities": _media(source, links),
            "lang": source.get("lang"),
            "source": source.get("source") or source.get("sourceLabel"),
            "possibly_sensitive": source.get("possibly_sensitive"),
            "conversation_id_str": self._id(source, "conversationId"),
            "in_reply_to_status_id_str": self._parent,
            "in_reply_to_user_id_str": self._id(addressee),
            "in_reply_to_screen_name": addressee.get("username"),
            **self._inner("retweetedTweet", "retweeted_status"),
            **self._inner("quotedTweet", "quoted_status"),
            **self._place(),
            "favorite_count": source.get("likeCount"),
            "retweet_count": source.get("retweetCount"),
            "reply_count": source.get("replyCount"),
            "quote_count": source.get("quoteCount"),
            "impression_count": source.get("viewCount"),
        }

    def _inner(self, key: str, field: str) -> Json:
        inner = object_at(self._source, key)
        if _text(inner) is None:  # a reference, or a tombstone, whose `text` is Twitter's notice
            return {f"{field}_id_str": self._id(inner)}
        tweet = _Tweet(inner, is_twscrape=self._is_twscrape).as_v1()
        return {field: tweet, f"{field}_id_str": tweet["id_str"]}

    def _entities(self, links: list[Json]) -> Json:
        """Returns the entities. Those that this version did not list are found in the text."""
        source = self._source
        mentions = [
            {"screen_name": each.get("username"), "id_str": self._id(each)}
            for each in objects(source.get("mentionedUsers"))
        ]
        written = _text(source) or ""

        def tags(key: str, kind: markup.Kind) -> list[Json]:
            listed = _strings(source[key]) if key in source else markup.find(written, kind)
            return [{"text": each} for each in listed]

        if "mentionedUsers" not in source:
            mentions = [{"screen_name": each} for each in markup.find(written, "mention")]
        return {
            "hashtags": tags("hashtags", "hashtag"),
            "symbols": tags("cashtags", "cashtag"),
            "user_mentions": mentions,
            "urls": links,
            "polls": _polls(object_at(source, "card")),
        }

    def _place(self) -> Json:
        place, point = (object_at(self._source, key) for key in ("place", "coordinates"))
        # For a tweet with a place and no point, snscrape gives a corner of the place as the point.
        is_exact = point and (self._is_twscrape or not place)
        position = {"coordinates": [point.get("longitude"), point.get("latitude")]}
        named = {
            "full_name": place.get("fullName"),
            "country": place.get("country"),
            "country_code": place.get("countryCode"),
        }
        return {"coordinates": position if is_exact else None, "place": named if place else None}


def _strings(value: object) -> list[str]:
    return [each for each in value if isinstance(each, str)] if isinstance(value, list) else []


def _link(link: Json) -> Json:
    url = link.get("url")
    return {"url": link.get("tcourl") or url, "expanded_url": url, "display_url": link.get("text")}


def _links(tweet: Json) -> list[Json]:
    if "links" in tweet:
        return list(map(_link, objects(tweet["links"])))
    targets, short = (_strings(tweet.get(key)) for key in ("outlinks", "tcooutlinks"))
    pairs = zip(targets, short if len(short) == len(targets) else targets, strict=True)
    return [_link({"url": url, "tcourl": tcourl}) for url, tcourl in pairs]


def _media(tweet: Json, links: list[Json]) -> Json | None:
    listed = tweet.get("media")
    if isinstance(listed, dict):
        listed = [each for group in listed.values() for each in objects(group)]
    # The link that stands for them ends the text, and is the only one that is not listed.
    last = _LAST_SHORT_LINK.search(_text(tweet) or "")
    short = last[0] if last and all(link["url"] != last[0] for link in links) else None
    media = [{**_medium(each), "url": short} for each in objects(listed)]
    return {"media": media} if media else None


def _medium(medium: Json) -> Json:
    still = text_at(medium, "thumbnailUrl")
    if not still:
        url = addresses.picture(text_at(medium, "fullUrl") or text_at(medium, "url"))
        return {"type": "photo", "media_url_https": url, "ext_alt_text": medium.get("altText")}
    files = objects(medium.get("variants"))
    files = files or [{"url": medium.get("videoUrl"), "contentType": "video/mp4"}]
    variants = [
        {"url": v.get("url"), "content_type": v.get("contentType"), "bitrate": v.get("bitrate")}
        for v in files
    ]
    return {**moving_picture(still, variants), "ext_alt_text": medium.get("altText")}


def _polls(card: Json) -> list[Json] | None:
    options = [
        {"text": each.get("label"), "votes": each.get("count", each.get("votesCount"))}
        for each in objects(card.get("options"))
    ]
    return [{"options": options, "end_datetime": card.get("endDate")}] if options else None


def _user(user: Json, user_id: str | None) -> Json:
    bio = text_at(user, "rawDescription" if "rawDescription" in user else "description")
    listed = objects(user.get("descriptionLinks") or user.get("descriptionUrls"))
    in_bio = [each for each in listed if (text_at(each, "tcourl") or "") in (bio or "")]
    # twscrape lists the website after the bio's links.
    others = [each for each in listed if each not in in_bio]
    older = {"url": user.get("linkUrl"), "tcourl": user.get("linkTcourl")}
    sites = [_link(each) for each in objects([user.get("link"), older, *others]) if each.get("url")]
    return {
        "id_str": user_id,
        "screen_name": user.get("username"),
        "name": user.get("displayname"),
        "description": bio,
        "location": user.get("location"),
        "url": sites[0]["url"] if sites else None,
        "entities": {"url": {"urls": sites[:1]}, "description": {"urls": list(map(_link, in_bio))}},
        "created_at": user.get("created"),
        "profile_image_url_https": user.get("profileImageUrl"),
        "profile_banner_url": user.get("profileBannerUrl"),
        "verified": user.get("verified"),
        "protected": user.get("protected"),
        "followers_count": user.get("followersCount"),
        "friends_count": user.get("friendsCount"),
        "statuses_count": user.get("statusesCount"),
        "favourites_count": user.get("favouritesCount"),
    }
