"""Reads the profile on a page of the desktop site of 2012 to 2020."""

import json
import re

from some_replay.networks.decoding import Json
from some_replay.networks.twitter import urls, v1_shapes
from some_replay.networks.twitter.pages import addresses, attachments
from some_replay.networks.twitter.pages.elements import (
    Element,
    attribute,
    exact_count,
    has,
    known,
    select,
    words,
)
from some_replay.networks.twitter.pages.stream_tweets import BADGE, LOCK
from some_replay.networks.twitter.pages.texts import Text
from some_replay.networks.twitter.values import identifier

_USER = '"profile_user":'
# The others tell of the viewer, or are the account's private settings if it is the viewer's own.
_PUBLIC = frozenset(v1_shapes.User.__struct_fields__) - {"id", "entities"}
_COUNTS = {
    "statuses_count": "[data-nav=tweets], [data-element-term=tweet_stats]",
    "friends_count": "[data-nav=following], [data-element-term=following_stats]",
    "followers_count": "[data-nav=followers], [data-element-term=follower_stats]",
    "favourites_count": "[data-nav=favorites]",
}
_LEAST_ROUNDED = 1000
_NUMBER = re.compile(r"\d(?:[\d,.\s]*\d)?")


def read(root: Element) -> Json | None:
    """Returns the user in a page's header, which on a tweet's page is its author."""
    card = root.query_selector(".ProfileHeaderCard, .profile-card-inner")
    if card is None:
        return None
    handle = card.getattr("data-screen-name") or words(card, ".ProfileHeaderCard-screennameLink")
    handle = (handle or "").removeprefix("@")
    if not urls.is_handle(handle):
        return None
    header = _header(root, card)
    user = {"screen_name": handle, **_described(card), **_pictures(header), **_counts(header)}
    user_id = card.getattr("data-user-id") or header.getattr("data-user-id")
    user |= known(id_str=identifier(user_id or attribute(header, "[data-user-id]", "data-user-id")))
    stated = _stated(root, handle)
    is_protected = stated.get("protected") is True or has(card, LOCK) or _is_locked(root, header)
    # The card has links as the API has them, and the script has what the card rounds or localises.
    return stated | user | _exact(stated) | ({"protected": True} if is_protected else {})


def _header(root: Element, card: Element) -> Element:
    """Returns the element with the profile's pictures and counts. The viewer's are elsewhere."""
    if card.hasattr("data-screen-name"):  # until 2014
        return next((each for each in select(root, ".profile-card") if each.contains(card)), card)
    canopy = root.query_selector(".ProfileCanopy, .ProfileNav")
    return card if canopy is None else canopy


def _described(card: Element) -> Json:
    name = card.query_selector(".ProfileHeaderCard-nameLink, .fullname")
    bio = card.query_selector(".ProfileHeaderCard-bio, .bio")
    description = Text(bio)
    entities = {"description": {"urls": description.urls}}
    site = card.query_selector(".ProfileHeaderCard-urlText a, .url a")
    href = site.getattr("href") if site is not None else None
    if url := addresses.original(href):
        expanded = addresses.target(
            site.getattr("title") or site.getattr("data-original-title"), href
        )
        link = {"url": url, "expanded_url": expanded or url, "display_url": site.text.strip()}
        entities["url"] = {"urls": [link]}
    return known(
        name=" ".join(Text(name, _without_badges).plain.split()) or None,
        description=description.escaped if bio is not None else None,
        location=words(card, ".ProfileHeaderCard-locationText, .location"),
        url=url,
        entities=entities,
        verified=has(card, BADGE) or None,
    )


def _without_badges(text: Text, element: Element) -> str | None:
    return "" if element.matches(f"a, {BADGE}, {LOCK}") else text.link(element)


def _pictures(header: Element) -> Json:
    avatars = (
        attribute(header, ".ProfileAvatar-image, .profile-picture img", "src"),
        attribute(header, ".profile-picture", "href"),  # which a browser leaves when it saves
    )
    banner = attribute(header, ".ProfileCanopy-headerBg img", "src") or attachments.background(
        attribute(header, "[data-background-image]", "data-background-image")
    )
    return known(
        profile_image_url_https=next(filter(None, map(addresses.avatar, avatars)), None),
        profile_banner_url=addresses.banner(banner),
    )


def _counts(header: Element) -> Json:
    if not has(header, "ul"):
        return {}  # as on a tweet's page
    links = {name: header.query_selector(selector) for name, selector in _COUNTS.items()}
    return known(**{name: _count(link) for name, link in links.items() if link is not None})


def _count(link: Element) -> int | None:
    if stated := attribute(link, "[data-count]", "data-count"):
        return exact_count(stated)
    shown = exact_count(words(link, "strong, .ProfileNav-value"))
    title = link.getattr("title") or link.getattr("data-original-title")
    number = _NUMBER.search(title or attribute(link, "[title]", "title") or "")
    whole = exact_count(number[0]) if number else None  # in the tooltip of a rounded number
    return whole if whole and whole >= _LEAST_ROUNDED else shown


def _is_locked(root: Element, header: Element) -> bool:
    return has(header, "[data-protected=true]") or has(root, "div.ProtectedTimeline")


def _stated(root: Element, handle: str) -> Json:
    """Returns the public fields of the API's user, which a profile's page holds for its scripts."""
    settings = root.get_element_by_id("init-data")
    if settings is None:  # until 2013
        texts = [each.text for each in select(root, "script:not([src])")]
    else:
        texts = [settings.getattr("value", "")]
    for text in (each for each in texts if _USER in each):
        try:
            user = json.JSONDecoder().raw_decode(text.rpartition(_USER)[2])[0]
            json.dumps(user, ensure_ascii=False, allow_nan=False).encode()  # half an emoji fails
        except (ValueError, RecursionError):
            continue
        if isinstance(user, dict) and str(user.get("screen_name")).lower() == handle.lower():
            return _public(user)
    return {}


def _public(user: Json) -> Json:
    fields = {key: each for key, each in user.items() if key in _PUBLIC}
    # An archive rewrites the URLs in scripts too.
    restored = {
        key: addresses.original(each)
        for key, each in fields.items()
        if "url" in key and isinstance(each, str)
    }
    return known(**fields | restored)


def _exact(stated: Json) -> Json:
    return {name: stated[name] for name in (*_COUNTS, "profile_image_url_https") if name in stated}
