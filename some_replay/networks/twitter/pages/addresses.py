"""Restores the URLs in a page, which an archive or a browser may have rewritten."""

import re

from some_replay.networks.twitter.urls import SITE

_ARCHIVED = re.compile(
    r"(?:(?:https?:)?//[^/]+)?(?:/[\w-]+){1,3}/(?P<time>\d{14})(?:[a-z]{2}_)?/"
    r"(?:(?P<scheme>https?:)/*|//)"
)
_STATUS = re.compile(r"(?:^|/)(\w{1,50})/status(?:es)?/(\d{1,19})(?!\d)", re.ASCII)
_SIZE = re.compile(r":(?:thumb|small|medium|large|orig)$")
_FORMAT = re.compile(r"\bformat=(\w+)")
_AVATAR_SIZE = re.compile(r"_(?:bigger|mini|reasonably_small|x96|200x200|400x400)(?=(?:\.\w+)?$)")
_BANNER_SIZE = re.compile(r"/(?:\d{3,4}x\d{3}|web|mobile|ipad)(?:_retina)?$")


def original(reference: str | None) -> str | None:
    """Returns the web URL that an attribute had on Twitter's site, or None if that is lost."""
    if not reference:
        return None
    if archived := _ARCHIVED.match(reference):
        return f"{archived['scheme'] or 'https:'}//{reference[archived.end() :]}"
    if reference.startswith(("https://", "http://")):
        return reference
    if reference.startswith("/"):
        return f"https:{reference}" if reference.startswith("//") else SITE + reference[1:]
    return None


def archived_at(reference: str | None) -> str | None:
    """Returns the timestamp in a URL that an archive has rewritten."""
    archived = _ARCHIVED.match(reference or "")
    return archived["time"] if archived else None


def target(expanded: str | None, href: str | None) -> str | None:
    """Returns where a shortened link leads, from the attribute that tells that and its `href`.

    An author may link to an archive, so it counts as rewritten only if `href` is rewritten alike.
    """
    moment = archived_at(href)
    return original(expanded) if moment and moment == archived_at(expanded) else expanded or None


def status(reference: str | None) -> tuple[str, str] | None:
    """Returns the handle and the id in a link to a tweet."""
    found = _STATUS.search(reference or "")
    return (found[1], found[2]) if found else None


def picture(reference: str | None) -> str | None:
    """Returns a photo's or poster's URL as the API spells it, without a size."""
    url = _file(reference)
    if not (url and ".twimg.com/" in url):
        return url
    path, _, query = url.partition("?")
    asked = _FORMAT.search(query)
    if asked and "." not in path.rpartition("/")[2]:
        # The API names no WebP, and Twitter serves any picture as a JPEG.
        return f"{path}.{'jpg' if asked[1] == 'webp' else asked[1]}"
    return _SIZE.sub("", path)


def avatar(reference: str | None) -> str | None:
    """Returns an avatar's URL in the size that the API names."""
    url = _file(reference)
    return _AVATAR_SIZE.sub("_normal", url) if url else None


def banner(reference: str | None) -> str | None:
    """Returns a profile banner's URL as the API spells it, without a size."""
    url = _file(reference)
    return _BANNER_SIZE.sub("", url) if url and "/profile_banners/" in url else None


def _file(reference: str | None) -> str | None:
    # Pictures were on other hosts than pages, so a bare path is that of a saved copy.
    url = original(reference)
    return None if url is None or url.startswith(SITE) else url
