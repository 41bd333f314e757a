"""Reads the mobile site of 2012 to 2020, which is made of tables and needs no scripts."""

from some_replay.networks.decoding import Json
from some_replay.networks.twitter import urls
from some_replay.networks.twitter.pages import addresses, attachments, shown, written_times
from some_replay.networks.twitter.pages.elements import (
    Element,
    attribute,
    exact_count,
    has,
    known,
    select,
    words,
)
from some_replay.networks.twitter.pages.page import Page
from some_replay.networks.twitter.pages.shown import Shown
from some_replay.networks.twitter.pages.texts import Text
from some_replay.networks.twitter.values import identifier

_KIND = "Twitter's old mobile site"
_LOCK = ".protected, [class*=sprite][class*=_lock], [src*='/sprites/'][src*=lock]"
_BADGE = "[class*=sprite][class*=verified], [src*='/sprites/'][src*=verified]"
_COUNTS = {
    "statuses_count": ".stat:first-child .statnum",
    "friends_count": "a[href$='/following'] .statnum",
    "followers_count": "a[href$='/followers'] .statnum",
}


def read(root: Element) -> Page:
    tables = [(each, _tweet(each)) for each in select(root, "table.tweet, table.main-tweet")]
    tweets = [tweet for _, tweet in tables if tweet]
    profile = _profile(root)
    shown.share_profiles((each.user for each in tweets), profile)
    subject = next(
        (tweet for each, tweet in tables if "main-tweet" in each.getattr("class", "")), None
    )
    if subject:
        above = [tweet for each, tweet in tables if each.matches(".inreplytos table")]
        shown.link_chain([*above, subject])
        below = [tweet for each, tweet in tables if tweet and each.matches(".replies table")]
        shown.link_list(subject, below)
        tweets.sort(key=lambda each: each is not subject)
    return shown.page_of([each.transcript(_KIND) for each in tweets], subject, profile, _KIND)


def _tweet(table: Element) -> Shown | None:
    body = table.query_selector(".tweet-text")
    user = _user(table, ".user-info .username")
    if body is None or user is None:
        return None
    linked = addresses.status(table.getattr("href") or attribute(table, ".timestamp a", "href"))
    tweet_id = identifier(linked[1] if linked else body.getattr("data-id"))
    if tweet_id is None:
        return None
    tweet = Shown(tweet_id, user, Text(body), media=attachments.of(table), lacks={"place"})
    if not tweet.is_dated:
        written = words(table, ".timestamp, .metadata")
        tweet.date_roughly(written_times.local(written, tweet_id))
    links = (each.text.strip() for each in select(table, ".tweet-reply-context a"))
    if named := [each[1:] for each in links if each.startswith("@")]:
        tweet.fields["in_reply_to_screen_name"] = named[0]
        tweet.text.address_to([{"screen_name": n} for n in named if n.lower() != tweet.handle])
    tweet.is_reply = bool(tweet.addressee)
    if tweet.linked_tweet():
        tweet.lacks.add("quote")
    return tweet


def _user(holder: Element, its_handle: str) -> Json | None:
    handle = (words(holder, its_handle) or "").lstrip("@ ")
    if not urls.is_handle(handle):
        return None
    return known(
        screen_name=handle,
        name=words(holder, ".fullname"),
        profile_image_url_https=addresses.avatar(attribute(holder, ".avatar img", "src")),
        verified=has(holder, _BADGE) or None,
        protected=has(holder, _LOCK) or None,
    )


def _profile(root: Element) -> Json | None:
    card = root.query_selector("div.profile")
    user = (
        _user(card, ".screen-name") if card is not None and has(card, ".profile-details") else None
    )
    if user is None:
        return None
    bio, site = Text(card.query_selector(".bio")), Text(card.query_selector(".url"))
    return user | known(
        description=bio.escaped or None,
        location=words(card, ".location"),
        url=site.urls[0]["url"] if site.urls else None,
        entities={"description": {"urls": bio.urls}, "url": {"urls": site.urls}},
        protected=has(root, "div.protected") or None,
        **{name: exact_count(words(card, selector)) for name, selector in _COUNTS.items()},
    )
