"""Reads the photos, GIFs and video posters that a tweet shows."""

import re

from some_replay.networks.decoding import Json
from some_replay.networks.twitter.pages import addresses
from some_replay.networks.twitter.pages.elements import Element, attribute, known, select

_HOLDERS = (
    "[data-image-url], [data-resolved-url-large], [poster], .PlayableMedia-player, "
    ".QuoteMedia-videoPreview img, .animated-gif-thumbnail, .TwitterPhoto-mediaSource, "
    ".card-photo img"
)
# A browser that saves a page replaces `src` and `poster`, so those come last.
_SOURCES = ("data-image-url", "data-resolved-url-large", "poster", "src")
_BACKGROUND = re.compile(r"""url\(['"]?([^'"()]+)""")
# The previews of linked pages are on other hosts or paths, and are not the tweet's media.
_OWN = re.compile(
    r"https?://(?:p\.twimg\.com/|pbs\.twimg\.com/(?:media/|tweet_video_thumb/(?P<gif>[\w-]+)"
    r"|(?P<video>ext_tw|amplify)_video_thumb/))"
)


def of(tweet: Element) -> list[Json]:
    """Returns the media entities for the pictures in a tweet's element."""
    found: dict[str, Json] = {}
    for holder in select(tweet, _HOLDERS):
        url = addresses.picture(_source(holder))
        if url and url not in found and (own := _OWN.match(url)):
            found[url] = {"media_url_https": url, **_details(holder, own)}
    return list(found.values())


def background(style: str | None) -> str | None:
    """Returns the reference in a style's `url(...)`."""
    found = _BACKGROUND.search(style or "")
    return found[1] if found else None


def _source(holder: Element) -> str | None:
    return next(filter(None, map(holder.getattr, _SOURCES)), None) or background(
        holder.getattr("style")
    )


def _details(holder: Element, own: re.Match[str]) -> Json:
    if own["gif"]:  # whose one file is named as its poster is
        file = f"https://video.twimg.com/tweet_video/{own['gif']}.mp4"
        variants = [{"url": file, "content_type": "video/mp4"}]
        return {"type": "animated_gif", "video_info": {"variants": variants}}
    if own["video"] or holder.matches(".PlayableMedia-player, .QuoteMedia-videoPreview img"):
        return {"type": "video"}
    # Until authors could describe pictures, all had the same `alt`.
    alt = attribute(holder, "img", "alt") if holder.hasattr("data-image-url") else None
    return known(type="photo", ext_alt_text=alt)
