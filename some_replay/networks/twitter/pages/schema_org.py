"""Reads the schema.org items in which the site describes tweets and profiles to search engines.

Items are in the shape of JSON-LD, whichever way the page has them. Fields were renamed in 2026.
"""

from contextlib import suppress

from some_replay.errors import UnreadableError
from some_replay.model import PostRef
from some_replay.networks.decoding import Json, count_at, load, object_at, objects, text_at
from some_replay.networks.twitter import urls
from some_replay.networks.twitter.pages import addresses, attachments
from some_replay.networks.twitter.pages.elements import Element, known, select
from some_replay.networks.twitter.pages.shown import Shown
from some_replay.networks.twitter.pages.texts import Text
from some_replay.networks.twitter.values import identifier
from some_replay.util import markup

REPEATED = ("interactionStatistic", "image", "video")

# A counter is known by its name, which is never translated. Some have only an action.
_OF_A_TWEET = {
    **dict.fromkeys(("Likes", "LikeAction"), "favorite_count"),
    **dict.fromkeys(("Retweets", "ShareAction"), "retweet_count"),
    **dict.fromkeys(("Replies", "ReplyAction"), "reply_count"),
    **dict.fromkeys(("Views", "ViewAction"), "impression_count"),
    "Quotes": "quote_count",
}
_OF_A_PROFILE = {
    **dict.fromkeys(("Follows", "FollowAction"), "followers_count"),
    **dict.fromkeys(("Friends", "SubscribeAction"), "friends_count"),
    **dict.fromkeys(("Tweets", "WriteAction"), "statuses_count"),
}


def profile_in(root: Element) -> Json | None:
    """Returns the user that a page's JSON-LD is about, or None."""
    for script in select(root, 'script[type="application/ld+json"]'):
        with suppress(UnreadableError):
            for item in objects(load(script.text.encode())):
                if item.get("@type") == "ProfilePage" and (user := profile(item)):
                    return user
    return None


def profile(page: Json) -> Json | None:
    """Returns the user that a ProfilePage is about, or None if it is another site's."""
    person = object_at(page, "mainEntity") or object_at(page, "author")
    user = author(person)
    is_ours = urls.is_on_site(_url(person, "url") or "") or ".twimg.com/" in "".join(
        _images(person)
    )
    if not (user and is_ours):
        return None
    bio = text_at(person, "description")
    return user | known(
        description=bio and text(bio).escaped,
        location=text_at(person, "homeLocation", "name"),
        created_at=text_at(page, "dateCreated"),
    )


def author(person: Json) -> Json | None:
    handle = text_at(person, "additionalName") or text_at(person, "alternateName") or ""
    if not urls.is_handle(handle := handle.removeprefix("@")):
        return None
    return _counts(person, _OF_A_PROFILE) | known(
        id_str=identifier(person.get("identifier")),
        screen_name=handle,
        name=text_at(person, "givenName") or text_at(person, "name"),
        profile_image_url_https=addresses.avatar(next(iter(_images(person)), None)),
    )


def tweet_id(item: Json, key: str) -> str | None:
    """Returns the id of the tweet whose URL an item has under a key."""
    ref = urls.locate(url) if (url := _url(item, key)) else None
    return ref.id if isinstance(ref, PostRef) else None


def facts(posting: Json) -> Json:
    """Returns the fields that a SocialMediaPosting states: time, counts and quote."""
    return _counts(posting, _OF_A_TWEET) | known(
        created_at=text_at(posting, "dateCreated") or text_at(posting, "datePublished"),
        quoted_status_id_str=tweet_id(posting, "isBasedOn"),
    )


def parent(posting: Json) -> Json:
    """Returns the fields of a reply. Only until 2023 is `isPartOf` known to be the parent."""
    return known(
        in_reply_to_status_id_str=tweet_id(posting, "isPartOf"),
        in_reply_to_screen_name=urls.handle_in(_url(posting, "isPartOf") or ""),
    )


def tweet(posting: Json, own_id: str, user: Json) -> Shown | None:
    """Returns the tweet of a SocialMediaPosting, or None unless that has the text as well."""
    bodies = [
        each for key in ("articleBody", "text") if (each := text_at(posting, key)) is not None
    ]
    if not bodies:
        return None
    body = text(max(bodies, key=len))
    shown = Shown(own_id, user, body, facts(posting), _media(posting), {"place", "profile"}, True)
    if any(urls.is_short_link(each["url"]) for each in body.urls):
        shown.lacks.add("links")
    return shown


def text(plain: str) -> Text:
    """Returns a text without markup, with the entities that can be found in it."""
    found = Text(None)
    found.plain = plain.strip()
    for piece in markup.pieces(found.plain):
        if piece.kind == "url":
            found.add_url(piece.text, None, None)
        elif piece.kind != "text":
            found.add_tag(piece.text)
    return found


def _url(item: Json, key: str) -> str | None:
    return addresses.original(text_at(item, key) or text_at(item, key, "url"))


def _images(item: Json) -> list[str]:
    listed = images if isinstance(images := item.get("image"), list) else [images]
    return list(filter(None, (text_at(each) or text_at(each, "contentUrl") for each in listed)))


def _counts(item: Json, fields: dict[str, str]) -> Json:
    counts = {}
    for counter in objects(item.get("interactionStatistic")):
        action = (text_at(counter, "interactionType") or "").rpartition("/")[2]
        if field := fields.get(text_at(counter, "name") or "") or fields.get(action):
            counts[field] = count_at(counter, "userInteractionCount")
    return known(**counts)


def _media(posting: Json) -> list[Json]:
    videos = (
        attachments.medium(
            text_at(each, "thumbnailUrl"), is_video=True, file=_url(each, "contentUrl")
        )
        for each in objects(posting.get("video"))
    )
    return attachments.distinct([*videos, *map(attachments.medium, _images(posting))])
