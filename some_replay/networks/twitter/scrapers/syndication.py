"""Translates what cdn.syndication.twimg.com answers an embedded tweet: `tweet-result` or `tweet`.

The answer has v1.1's names for the text, the entities and the author, and its own for the rest.
"""

from some_replay.model import Notice
from some_replay.networks.decoding import Json, dig, object_at, objects, text_at
from some_replay.networks.twitter import cards, transcripts
from some_replay.networks.twitter.media import moving_picture
from some_replay.networks.twitter.values import NETWORK

_TELLTALE_KEYS = frozenset(
    {"conversation_count", "news_action_type", "isEdited", "mediaDetails"}
    | {"photos", "video", "parent", "quoted_tweet"}
)
_AS_IN_V1 = (
    *("id_str", "created_at", "lang", "possibly_sensitive", "entities", "user"),
    *("in_reply_to_status_id_str", "in_reply_to_user_id_str", "in_reply_to_screen_name"),
    *("favorite_count", "retweet_count", "reply_count"),
)


def has_its_date(created_at: str | None) -> bool:
    """Tells whether a tweet's date is spelled as in such an answer, and never in API v1.1."""
    return created_at is not None and created_at.endswith("Z")


def translate(answer: Json) -> Json | Notice | None:
    if answer.get("__typename") == "TweetTombstone":
        return Notice(NETWORK, "error")
    is_tweet = (
        "id_str" in answer and "text" in answer and has_its_date(text_at(answer, "created_at"))
    )
    if not (is_tweet and (answer.keys() & _TELLTALE_KEYS or answer.get("__typename") == "Tweet")):
        return None
    kind = "an embedded tweet"
    return transcripts.marked(_tweet(answer), "scraper", kind, ("place", "profile"))


def _tweet(source: Json) -> Json:
    tweet = {key: source.get(key) for key in _AS_IN_V1}
    if "note_tweet" in source:  # a long post, of which only the beginning is given
        tweet.update(text=source.get("text"), truncated=True)
    else:
        tweet["full_text"] = source.get("text")
    if "isEdited" in source:  # before edits came, this count was of all who "talk about" it
        tweet["reply_count"] = source.get("reply_count", source.get("conversation_count"))
    if media := objects(source.get("mediaDetails")) or _older_media(source):
        tweet["extended_entities"] = {"media": media}
    tweet["edit_history"] = source.get("edit_control")
    tweet["quoted_status_id_str"] = dig(source, "quoted_tweet", "id_str")
    for key, field in (("quoted_tweet", "quoted_status"), ("parent", "replied_status")):
        tweet[field] = _tweet(inner) if (inner := object_at(source, key)) else None
    card = object_at(source, "card")
    return cards.with_card(tweet, card) if card else tweet


def _older_media(source: Json) -> list[Json]:
    media: list[Json] = [
        {
            "type": "photo",
            "media_url_https": photo.get("url"),
            "ext_alt_text": photo.get("accessibilityLabel"),
            "sizes": {"large": {"w": photo.get("width"), "h": photo.get("height")}},
        }
        for photo in objects(source.get("photos"))
    ]
    if video := object_at(source, "video"):
        files = objects(video.get("variants"))
        variants = [{"url": each.get("src"), "content_type": each.get("type")} for each in files]
        media.append(moving_picture(text_at(video, "poster"), variants))
    link = next(iter(objects(dig(source, "entities", "media"))), {})
    return [{**link, **each} for each in media]
