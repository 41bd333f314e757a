"""Attachments that API v1.1 and v2 describe alike."""

import re
from collections.abc import Sequence

from some_replay.model import Media, MediaType
from some_replay.networks.decoding import Json
from some_replay.networks.twitter.entities import Shape

TYPES: dict[str | None, MediaType] = {"video": "video", "animated_gif": "gif"}

_WIDTH = re.compile(r"/(\d{1,5})x\d+/", re.ASCII)


class Variant(Shape):
    url: str | None = None
    content_type: str | None = None
    bitrate: int = 0
    bit_rate: int = 0


class Point(Shape):
    coordinates: tuple[float, ...] = ()


def set_video(media: Media, poster: str | None, variants: Sequence[Variant]) -> None:
    """Sets a video's poster and renditions, and makes its best file the media's URL.

    Playlists are left out: they hold no video.
    """
    files = [v for v in variants if v.url and (v.content_type or "").startswith("video/")]
    files.sort(key=lambda v: (v.content_type != "video/mp4", -_quality(v), v.url))
    media.poster = poster
    media.url = files[0].url if files else poster
    media.renditions = tuple(v.url for v in files[1:] if v.url)


def _quality(variant: Variant) -> int:
    """Returns a file's bit rate, or else the width that its URL names."""
    if rate := variant.bitrate or variant.bit_rate:
        return rate
    width = _WIDTH.search(variant.url or "")
    return int(width[1]) if width else 0


def moving_picture(poster: str | None, variants: list[Json]) -> Json:
    """Returns a video in API v1.1's shape, or a GIF if the poster's URL says that it is one."""
    kind = "animated_gif" if "/tweet_video_thumb/" in (poster or "") else "video"
    return {"type": kind, "media_url_https": poster, "video_info": {"variants": variants}}


def on_earth(coordinates: Sequence[float]) -> tuple[float, float] | None:
    """Returns the numbers as longitude and latitude, or None if they cannot be that."""
    if len(coordinates) == 2 and abs(coordinates[0]) <= 180 and abs(coordinates[1]) <= 90:
        return coordinates[0], coordinates[1]
    return None


def box_around(corners: Sequence[Sequence[float]]) -> tuple[float, float, float, float] | None:
    points = [point for corner in corners if (point := on_earth(corner))]
    if not points:
        return None
    longitudes, latitudes = zip(*points, strict=True)
    return min(longitudes), min(latitudes), max(longitudes), max(latitudes)
