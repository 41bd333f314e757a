"""URL keys (SURTs) as pywb makes them."""

import re

from some_replay.errors import UnreadableError

_match_plain = re.compile(
    r"https?://(?!www\d*\.)((?:[a-z0-9-]{1,63}\.)+[a-z]{2,63})((?:/[\w-][\w.-]*)+)/?", re.ASCII
).fullmatch


def plain_key(url: str) -> str | None:
    """Returns a URL's key with its letter case kept, or None if the URL needs cleaning.

    surt takes forty times as long.
    """
    found = _match_plain(url)
    return found and f"{','.join(reversed(found[1].split('.')))}){found[2]}"


def url_key(url: str) -> str:
    if key := plain_key(url):
        return key.lower()
    # pywb takes a quarter of a second to import, and most commands never need it.
    from pywb.utils.canonicalize import UrlCanonicalizeException, canonicalize

    try:
        return str(canonicalize(url))
    except UrlCanonicalizeException:
        raise UnreadableError("its URL is not valid") from None


def url_of_key(key: str) -> str:
    """Returns a URL without a scheme that has this key, or the beginning of one."""
    site, _, path = key.partition(")")
    host, colon, port = site.partition(":")
    return ".".join(reversed(host.split(","))) + colon + port + path
