"""Gives a transcript the links, mentions, media, place and poll that a row lists side by side.

Tables are often joined or flattened wrongly, so what the text must show counts only if it does.
"""

import re
from collections.abc import Iterable
from typing import Any

from some_replay import times
from some_replay.networks.decoding import Json, objects
from some_replay.networks.twitter.tables.fields import Values

_LISTS = frozenset(("links.url", "links.unordered", "media.url", "media.poster", "videos"))
_OF_MEDIA = [
    f"media.{name}"
    for name in ("url", "poster", "short", "type", "alt", "width", "height", "variants")
]
_MENTION = re.compile(r"@(\w+)", re.ASCII)
_SHORT_TEXT = 140
_SHORT_LINK = re.compile(r"https?://t\.co/[A-Za-z0-9]+(?![A-Za-z0-9]*(?:…|\.\.\.)$)")
_MEDIA_PAGE = re.compile(
    r"https?://(?:\w+\.)?(?:twitter|x)\.com/\w+/status/\d+/(?P<type>photo|video)/\d"
    r"|(?:https?://)?pic\.(?:twitter|x)\.com/(?P<code>\w+)"
)
_VIDEO = re.compile(r"/(?P<gif>tweet_video)(?:_thumb)?/|_video(?:_thumb)?/")
_TYPES = {"video": "video", "animated_gif": "animated_gif", "gif": "animated_gif"}


def side_by_side(found: Values, *names: str) -> Iterable[tuple[Any, ...]]:
    """Returns the entries of several lists. A list that is not as long as the first is unusable."""
    if not (size := len(found.get(names[0], ()))):
        return ()
    lists = (found.get(name, ()) for name in names)
    return zip(*(each if len(each) == size else [None] * size for each in lists), strict=True)


def entities(found: Values, text: str) -> Json:
    """Returns `entities`, less the tags and handles that the parser finds in the text itself."""
    listed = {} if _LISTS.isdisjoint(found) else _links_and_media(found, text)
    if "mentions.id" in found:
        listed["user_mentions"] = _mentions(found, text)
    if "poll.options" in found:
        listed["polls"] = [_poll(found)]
    return listed


def _mentions(found: Values, text: str) -> list[Json]:
    written = {each.lower() for each in _MENTION.findall(text)}
    listed = side_by_side(found, "mentions.handle", "mentions.id")
    ids = {handle: number for handle, number in listed if handle and handle.lower() in written}
    return [{"screen_name": handle, "id_str": number} for handle, number in ids.items()]


def _links_and_media(found: Values, text: str) -> Json:
    media, links = _media(found, text), _links(found, text)
    left = _place(links, text, is_ordered="links.unordered" not in found)
    own = f"/{found['id']}/"
    pages = [
        link
        for link in links
        if (page := _MEDIA_PAGE.match(link["expanded_url"]))
        and (media or page["code"] or own in page[0])  # else it is a link to another post's
    ]
    media = media or [_medium(link["expanded_url"]) for link in pages]
    last = left[-1] if left and text.rstrip().endswith(left[-1]) else None
    for each in media:
        each.setdefault("url", pages[0]["url"] if pages else last)
    return {"urls": [link for link in links if link not in pages], "media": media}


def _links(found: Values, text: str) -> list[Json]:
    links: list[Json] = []
    # twarc gives the whole text of a long tweet with the links of the cut one.
    is_whole = len(text) > _SHORT_TEXT and "… http" not in text
    to_the_rest = is_whole and f"https://twitter.com/i/web/status/{found['id']}"
    name = "links.url" if "links.url" in found else "links.unordered"
    for url, short, final in side_by_side(found, name, "links.short", "links.final"):
        if not url or url == to_the_rest or (short and short not in text):
            continue
        if not short and (page := _MEDIA_PAGE.match(url)) and page["code"]:
            short = url if url in text else f"https://t.co/{page['code']}"
        link = {"url": short or (url if url in text else None), "expanded_url": url}
        links.append({**link, "unwound_url": final} if final else link)
    return list({(link["url"], link["expanded_url"]): link for link in links}.values())


def _place(links: list[Json], text: str, *, is_ordered: bool) -> list[str]:
    """Gives each link the short link that stands for it, and returns those that are left.

    They come in the same order. One more may follow, for the media or a quoted post.
    """
    known = {link["url"] for link in links}
    shorts = [each for each in dict.fromkeys(_SHORT_LINK.findall(text)) if each not in known]
    unplaced = [link for link in links if not link["url"]]
    is_evident = 0 <= len(shorts) - len(unplaced) <= 1 and (is_ordered or len(unplaced) == 1)
    for link in unplaced:
        link["url"] = shorts.pop(0) if is_evident else link["expanded_url"]
    return shorts


def _media(found: Values, text: str) -> list[Json]:
    if "media.poster" in found:
        found = {"media.url": found["media.poster"], **found}
    media = []
    for url, poster, short, type_, alt, width, height, variants in side_by_side(found, *_OF_MEDIA):
        if not (url := url or poster) or (short and short not in text) or "//t.co/" in url:
            continue
        medium = _medium(url, type_, variants)
        if width and height:
            medium["sizes"] = {"large": {"w": width, "h": height}}
        media.append(medium | {k: v for k, v in (("url", short), ("ext_alt_text", alt)) if v})
    videos = side_by_side(found, "videos", "videos.variants")
    return [*media, *(_medium(url, "video", variants) for url, variants in videos if url)]


def _medium(url: str, type_: str | None = None, variants: object = None) -> Json:
    if page := _MEDIA_PAGE.match(url):
        return {"type": page["type"] or "photo", "expanded_url": url}
    type_ = _TYPES.get((type_ or "").lower(), "photo")
    if video := _VIDEO.search(url):  # API v1.1 calls a video's still a photo
        type_ = "animated_gif" if video["gif"] else "video"
    is_file = ".mp4" in url or ".m3u8" in url
    files = [
        {
            "url": each["url"],
            "content_type": "video/mp4",
            "bitrate": each.get("bitrate") or each.get("bit_rate") or 0,
        }
        for each in ([{"url": url}] if is_file else objects(variants))
        if ".mp4" in str(each.get("url"))
    ]
    medium: Json = {} if is_file else {"media_url_https": url}
    if files:
        medium["video_info"] = {"variants": files}
    return {"type": "video" if type_ == "photo" and (files or is_file) else type_, **medium}


def _poll(found: Values) -> Json:
    options = [
        {"text": label or "", "votes": votes}
        for label, votes in side_by_side(found, "poll.options", "poll.votes")
    ]
    end = found.get("poll.ends_at")
    return {"options": options, "end_datetime": end and times.iso(end)}


def geography(found: Values) -> Json:
    """Returns a transcript's `coordinates` and `place`."""
    tweet: Json = {}
    point = found.get("place.lon_lat") or found.get("place.lat_lon", ())[::-1]
    point = point or [found.get("place.longitude"), found.get("place.latitude")]
    if len(point) == 2 and None not in point and any(point):  # DMI-TCAT has 0, 0 for none
        tweet["coordinates"] = {"type": "Point", "coordinates": point}
    name = found.get("place.name")
    if name and not name.startswith("{"):  # twint has a name or a point in one column
        place = {key: found.get(f"place.{key}") for key in ("country", "country_code")}
        tweet["place"] = {"full_name": name, **place}
        box = found.get("place.box", ())
        if len(box) in (4, 8):  # west, south, east, north; or four longitudes, four latitudes
            pairs = zip(
                *((box[::2], box[1::2]) if len(box) == 4 else (box[:4], box[4:])), strict=True
            )
            tweet["place"]["bounding_box"] = {"coordinates": [list(pairs)]}
    return tweet
