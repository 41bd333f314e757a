"""Reads the site of 2007 to 2011, which marks tweets up as hAtom entries."""

import re

from some_replay import times
from some_replay.networks.decoding import Json
from some_replay.networks.twitter import urls
from some_replay.networks.twitter.pages import addresses, shown, written_times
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
from some_replay.networks.twitter.values import date, identifier

_KIND = "Twitter's early website"
_LOCK = "img.lock, img[alt^=Icon_red_lock], img[src*=icon_red_lock], img[src*=icon_lock]"
_TIME = re.compile(r"time:\s*'([^']+)'")
_FEED = re.compile(r"/user_timeline/(\d+)\.")
_COUNTS = {
    "followers_count": "#follower_count, #followers_count",
    "friends_count": "#following_count, #followingcount",
    "statuses_count": "#update_count",
}


def read(root: Element) -> Page:
    owner = attribute(root, "meta[name=page-user-screen_name]", "content")
    tweets: dict[str, Shown] = {}
    for entry in select(root, ".hentry, #permalink"):
        if tweet := _tweet(entry, owner):
            tweets.setdefault(tweet.id, tweet)
    profile = _profile(root, owner)
    shown.share_profiles((each.user for each in tweets.values()), profile)
    subject = next(iter(tweets.values()), None) if has(root, "#permalink") else None
    found = [each.transcript(_KIND) for each in tweets.values()]
    return shown.page_of(found, subject, profile, _KIND)


def _tweet(entry: Element, owner: str | None) -> Shown | None:
    body = entry.query_selector(".entry-content, .desc > p")
    handle, tweet_id = _identity(entry, owner)
    if body is None or not (handle and tweet_id):
        return None
    # Until 2009 a text could be over 140 characters. Three dots then lead to the whole of it.
    dots = [
        each
        for each in select(entry, f"a[href$='/{tweet_id}']")
        if each.text.strip() in ("...", "…")
    ]
    for link in dots:
        link.remove()
    text = Text(body)
    text.plain = " ".join(text.plain.split())  # the page breaks lines where the author did not
    name = words(entry, ".full-name") or attribute(entry, "img.fn", "alt")
    user = known(
        screen_name=handle,
        name=name or attribute(entry, "strong > a", "title"),
        profile_image_url_https=addresses.avatar(attribute(entry, ".thumb img", "src")),
        protected=has(entry, _LOCK) or None,
    )
    fields = known(created_at=_time(entry)) | _meta(entry, tweet_id)
    tweet = Shown(tweet_id, user, text, fields, lacks={"place"}, is_cut=bool(dots))
    if not tweet.is_dated:
        tweet.date_roughly(written_times.local(words(entry, ".published"), tweet_id))
    return tweet


def _identity(entry: Element, owner: str | None) -> tuple[str | None, str | None]:
    """Returns a tweet's handle and id. A retweet gives those of its original."""
    if link := attribute(entry, "a.entry-date, a[rel~=bookmark]", "href"):
        handle, number = _status(link) or (None, None)
        return handle, identifier(number)
    own = entry.id if entry.matches("[id^=status_]") else attribute(entry, "[id^=status_]", "id")
    author = addresses.original(attribute(entry, "a.screen-name, .thumb a", "href"))
    handle = urls.handle_in(author or "") or (owner if entry.id == "permalink" else None)
    return handle, identifier((own or "").rpartition("_")[2])


def _status(reference: str | None) -> tuple[str, str] | None:
    url = addresses.original(reference)
    return addresses.status(url) if url and urls.is_on_site(url) else None


def _time(entry: Element) -> str | None:
    published = entry.query_selector(".published")
    if published is None:
        return None
    stated = _TIME.search(published.getattr("data", ""))
    seconds = date(stated[1] if stated else published.getattr("title"))
    return times.iso(seconds) if seconds else None


def _meta(entry: Element, tweet_id: str) -> Json:
    """Returns the client and the parent from "from APP in reply to HANDLE", in any language."""
    meta = entry.query_selector(".entry-meta:not(.retweet-meta), .meta")
    if meta is None:
        return {}
    fields: Json = {"source": "web"} if "web" in meta.text.lower().split() else {}
    for link in select(meta, "a[href]:not([href^='#']):not([class*=geo])"):
        linked = _status(link.getattr("href"))
        if linked is None and link.text.strip():
            fields.setdefault("source", link.text.strip())
        elif linked and linked[1] != tweet_id:
            fields |= {"in_reply_to_screen_name": linked[0], "in_reply_to_status_id_str": linked[1]}
    return fields


def _profile(root: Element, owner: str | None) -> Json | None:
    card = root.query_selector("ul.about.vcard")
    handle = owner or words(root, "h2.thumb") or ""
    if card is None or not urls.is_handle(handle):
        return None
    feed = _FEED.search(attribute(root, "link[href*='/user_timeline/']", "href") or "")
    bio = card.query_selector("span.bio")
    is_protected = any(has(each, _LOCK) for each in select(root, "h2.thumb, #profile"))
    return known(
        id_str=identifier(feed[1]) if feed else None,
        screen_name=handle,
        name=words(card, ".fn"),
        description=Text(bio).escaped or None,
        location=words(card, ".adr"),
        url=addresses.original(attribute(card, "a.url", "href")),
        profile_image_url_https=addresses.avatar(attribute(root, "h2.thumb img", "src")),
        protected=is_protected or has(root, ".protected-box") or None,
        **{name: exact_count(words(root, selector)) for name, selector in _COUNTS.items()},
    )
