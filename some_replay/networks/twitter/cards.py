"""Reads the polls, media and links that the website's API gives only in a tweet's `card`."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from some_replay.errors import UnreadableError
from some_replay.networks.decoding import (
    Json,
    dig,
    every_object,
    load,
    object_at,
    objects,
    text_at,
    url_at,
)
from some_replay.networks.twitter import urls

_STREAMS = ("player_stream_url", "amplify_url_vmap", "player_hls_url")
_SIZES = ("_original", "_large", "")


def with_card(tweet: Json, card: Json) -> Json:
    """Returns a v1.1 tweet with what its card shows among its entities.

    The picture in the preview of a linked page is that page's, and is not taken.
    """
    name = text_at(card, "name") or ""
    bound = object_at(card, "binding_values") or {
        str(each.get("key")): each.get("value") for each in objects(card.get("binding_values"))
    }
    entities = dict(object_at(tweet, "entities"))
    listed = objects(entities.get("urls"))
    if unified := unified_card(bound.get("unified_card")):
        media, links = _unified_media(unified), _unified_links(unified, listed)
    else:
        media, links = _media(name, bound), [] if listed else _links(bound)
    if links:
        entities["urls"] = listed + links
    if "poll" in name and (poll := _poll(bound)):
        entities["polls"] = [poll]
    if media and not (dig(tweet, "extended_entities", "media") or entities.get("media")):
        tweet = {**tweet, "extended_entities": {"media": media}}
    return {**tweet, "entities": entities} if entities else tweet


def unified_card(value: Any) -> Json:
    """Returns the card that one of a card's values holds as JSON in a string, or else {}."""
    text = text_at(value, "string_value") or ""
    if '"component_objects"' in text:
        with suppress(UnreadableError):
            return object_at(load(text.encode()))
    return {}


def profiles_in(document: Any) -> Iterator[Json]:
    """Yields the v1.1 users inside a document's cards, such as the owner of a list or a video."""
    for card in (each for each in every_object([document]) if "binding_values" in each):
        inside = every_object([card, *map(unified_card, every_object(card))])
        yield from (each for each in inside if each.keys() >= {"screen_name", "id_str"})


def _components(card: Json) -> list[Json]:
    """Returns the data of a unified card's components, and of a carousel's slides, as shown."""
    by_name = object_at(card, "component_objects")
    slides = dig(card, "layout", "data", "slides")
    rows = [card.get("components"), *(slides if isinstance(slides, list) else ()), list(by_name)]
    names = (str(name) for row in rows if isinstance(row, list) for name in row)
    data = (object_at(by_name, name, "data") for name in dict.fromkeys(names))
    return [part for each in data for part in (each, *objects(each.get("media_list")))]


def _in_order(things: Json, components: list[Json], *fields: str) -> list[Json]:
    """Returns the values of `things`, first those whose keys the components name in `fields`."""
    named = [text_at(each, field) for each in components for field in fields]
    return objects([things.get(key or "") for key in dict.fromkeys([*named, *things])])


def _unified_media(card: Json) -> list[Json]:
    return _in_order(object_at(card, "media_entities"), _components(card), "id", "media_id")


def _unified_links(card: Json, listed: list[Json]) -> list[Json]:
    known = {text_at(each, "expanded_url") for each in listed}
    links = []
    for each in _in_order(object_at(card, "destination_objects"), _components(card), "destination"):
        url = url_at(each, "data", "url_data", "url")
        # The card of a list or community repeats the text's link, perhaps under the other domain.
        if url and url not in known and not (listed and urls.is_on_site(url)):
            known.add(url)
            links.append(_link(url, text_at(each, "data", "url_data", "vanity")))
    return links


def _links(bound: Json) -> list[Json]:
    url = url_at(bound, "website_url", "string_value") or url_at(bound, "card_url", "string_value")
    if not url or urls.is_front_page(url):  # which is what a card that leads nowhere gives
        return []
    return [_link(url, text_at(bound, "vanity_url", "string_value"))]


def _link(url: str, label: str | None) -> Json:
    return {"url": url, "expanded_url": url, "display_url": label}


def _media(name: str, bound: Json) -> list[Json]:
    streams = [url for key in _STREAMS if (url := url_at(bound, key, "string_value"))]
    if streams and name not in ("player", "audio"):  # those two play another site's
        files = (url for url in streams if url.partition("?")[0].endswith(".mp4"))
        variants = [{"url": url, "content_type": "video/mp4"} for url in files]
        poster = _picture(bound, "player_image")
        return [{**poster, "type": "video", "video_info": {"variants": variants}}]
    picture = _picture(bound, "image" if "poll" in name else "promo_image")
    return [{**picture, "type": "photo"}] if picture else []


def _picture(bound: Json, key: str) -> Json:
    for image in (object_at(bound, key + size, "image_value") for size in _SIZES):
        if url := url_at(image, "url"):
            sizes = {"large": {"w": image.get("width"), "h": image.get("height")}}
            return {"media_url_https": url, "ext_alt_text": image.get("alt"), "sizes": sizes}
    return {}


def _poll(bound: Json) -> Json | None:
    options: list[Json] = []
    while label := text_at(bound, f"choice{len(options) + 1}_label", "string_value"):
        votes = text_at(bound, f"choice{len(options) + 1}_count", "string_value")
        options.append({"text": label, "votes": votes})
    ends = text_at(bound, "end_datetime_utc", "string_value")
    return {"options": options, "end_datetime": ends} if options else None
