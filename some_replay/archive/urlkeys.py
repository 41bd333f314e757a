"""URL keys (SURTs) as pywb makes them."""

from some_replay.errors import UnreadableError


def url_key(url: str) -> str:
    # pywb takes a quarter of a second to import, and most commands never need it.
    from pywb.utils.canonicalize import UrlCanonicalizeException, canonicalize

    try:
        return str(canonicalize(url))
    except UrlCanonicalizeException:
        raise UnreadableError("its URL is not valid") from None
