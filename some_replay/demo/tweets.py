"""Builds invented API v1.1 JSON, for the demo, the tests and the benchmarks."""

import hashlib
import html
import re
import time
from collections.abc import Sequence
from typing import Any

Json = dict[str, Any]

_ENTITY = re.compile(r"https://t\.co/\w+|(?<![\w&])(?:[#@]\w+|\$[A-Z]+)")
_URL = re.compile(r"https?://\S+")


def snowflake(moment: int, sequence: int = 0) -> int:
    return (moment * 1000 - 1_288_834_974_657) << 22 | sequence % 2**22


def twitter_date(moment: int) -> str:
    return time.strftime("%a %b %d %H:%M:%S +0000 %Y", time.gmtime(moment))


def user(user_id: int, handle: str, **fields: Any) -> Json:
    return {
        "id": user_id,
        "id_str": str(user_id),
        "screen_name": handle,
        "name": handle.title(),
        "description": "",
        "created_at": twitter_date(1_300_000_000 + user_id % 3000 * 86_400),
        "profile_image_url_https": f"https://pbs.twimg.com/profile_images/{user_id}/Me_normal.jpg",
        "followers_count": 10,
        "friends_count": 20,
        "statuses_count": 30,
        "favourites_count": 40,
        "verified": False,
        "protected": False,
        **fields,
    }


def photo(name: str, alt: str | None = None) -> Json:
    return {
        "type": "photo",
        "media_url_https": f"https://pbs.twimg.com/media/{name}.jpg",
        "ext_alt_text": alt,
        "sizes": {"large": {"w": 1200, "h": 675}},
    }


def tweet(
    tweet_id: int,
    moment: int,
    author: Json,
    text: str = "",
    *,
    media: Sequence[Json] = (),
    reply_to: Json | None = None,
    quote_of: Json | None = None,
    retweet_of: Json | None = None,
    **fields: Any,
) -> Json:
    """Returns a v1.1 tweet.

    URLs in the text become t.co links. A retweet's own text is cut, as Twitter's is.
    """
    if retweet_of:
        text = f"RT @{retweet_of['user']['screen_name']}: {html.unescape(retweet_of['text'])}"
        text = text if len(text) <= 140 else text[:139] + "…"
        fields["retweeted_status"] = retweet_of
    if quote_of:
        text += f" https://twitter.com/{quote_of['user']['screen_name']}/status/{quote_of['id']}"
        fields |= {"quoted_status": quote_of, "quoted_status_id_str": quote_of["id_str"]}
    if reply_to:
        fields |= {
            "in_reply_to_status_id_str": reply_to["id_str"],
            "in_reply_to_user_id_str": reply_to["user"]["id_str"],
            "in_reply_to_screen_name": reply_to["user"]["screen_name"],
        }
    targets = {} if retweet_of else {short_link(url): url for url in _URL.findall(text)}
    if targets:
        text = _URL.sub(lambda found: short_link(found[0]), text)
    text = html.escape(text, quote=False)
    if media:
        stand_in = short_link(f"media of {tweet_id}")
        text += f" {stand_in}"
        fields["extended_entities"] = {"media": [{**item, "url": stand_in} for item in media]}
    return {
        "created_at": twitter_date(moment),
        "id": tweet_id,
        "id_str": str(tweet_id),
        "text": text,
        "source": '<a href="https://app.example/" rel="nofollow">Pocket Perch</a>',
        "user": author,
        "lang": "en",
        "retweet_count": 0,
        "favorite_count": 0,
        "entities": _entities(text, targets),
        **fields,
    }


def short_link(url: str) -> str:
    return "https://t.co/Ab" + hashlib.sha1(url.encode()).hexdigest()[:8]


def _entities(text: str, targets: dict[str, str]) -> Json:
    entities: Json = {"hashtags": [], "user_mentions": [], "urls": [], "symbols": []}
    for found in _ENTITY.finditer(text):
        word, span = found[0], {"indices": list(found.span())}
        if word[0] in "#$":
            entities["hashtags" if word[0] == "#" else "symbols"].append({"text": word[1:], **span})
        elif word[0] == "@":
            entities["user_mentions"].append({"screen_name": word[1:], **span})
        elif word in targets:
            entities["urls"].append({"url": word, "expanded_url": targets[word], **span})
    return entities
