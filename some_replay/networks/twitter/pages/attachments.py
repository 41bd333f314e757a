"""Reads the photos, GIFs and video posters that a tweet shows."""

import re
from collections.abc import Iterable

from some_replay.networks.decoding import Json
from some_replay.networks.twitter.media import moving_picture
from some_replay.networks.twitter.pages import addresses
from some_replay.networks.twitter.pages.elements import Element, attribute, known, select

_HOLDERS = (
    "[data-image-url], [data-resolved-url-large], video[poster], div.PlayableMedia-player, "
    "img:not(.avatar, .Emoji)"
)
# A browser that saves a page replaces `src` and `poster`, so those come last.
_SOURCES = ("data-image-url", "data-resolved-url-large", "poster", "src")
_BACKGROUND = re.compile(r"""url\(['"]?([^'"()]+)""")
# The previews of linked pages are on other hosts or paths, and are not the tweet's media.
_OWN = re.compile(
    r"https?://(?:p\.twimg\.com/|pbs\.twimg\.com/(?:media/|tweet_video_thumb/(?P<gif>[\w-]+)"
    r"|(?P<video>ext_tw|amplify)_video_thumb/))"
)
_VIDEO_FILE = re.compile(r"https?://video\.twimg\.com/[^?]*\.mp4(?:\?|$)")


def of(tweet: Element) -> list[Json]:
    """Returns the media entities for the pictures in a tweet's element of 2012 to 2020."""
    return distinct(map(_held_by, select(tweet, _HOLDERS)))


def medium(
    picture: str | None, *, is_video: bool = False, alt: str | None = None, file: str | None = None
) -> Json | None:
    """Returns the entity for a photo or a poster, or None if the picture is not a tweet's own.

    `file` is the video that the poster stands for, if the page names it.
    """
    url = addresses.picture(picture)
    if not (url and (own := _OWN.match(url))):
        return None
    if not (own["gif"] or own["video"] or is_video):
        return known(media_url_https=url, type="photo", ext_alt_text=alt or None)
    if own["gif"]:  # whose one file is named as its poster is
        file = f"https://video.twimg.com/tweet_video/{own['gif']}.mp4"
    is_file = file and _VIDEO_FILE.match(file)
    return moving_picture(url, [{"url": file, "content_type": "video/mp4"}] if is_file else [])


def distinct(media: Iterable[Json | None]) -> list[Json]:
    """Returns the first entity for each picture."""
    found: dict[str, Json] = {}
    for each in filter(None, media):
        found.setdefault(each["media_url_https"], each)
    return list(found.values())


def are_whole(media: list[Json]) -> bool:
    """Tells whether every video has a file, and not only its poster."""
    return all(each["video_info"]["variants"] for each in media if "video_info" in each)


def background(style: str | None) -> str | None:
    """Returns the reference in a style's `url(...)`."""
    found = _BACKGROUND.search(style or "")
    return found[1] if found else None


def _source(holder: Element) -> str | None:
    return next(filter(None, map(holder.getattr, _SOURCES)), None) or background(
        holder.getattr("style")
    )


def _held_by(holder: Element) -> Json | None:
    is_video = holder.matches(".PlayableMedia-player, .QuoteMedia-videoPreview img")
    # Until authors could describe pictures, all had the same `alt`.
    alt = attribute(holder, "img", "alt") if holder.hasattr("data-image-url") else None
    return medium(_source(holder), is_video=is_video, alt=alt)
