"""The form of a URL under which warc-indexer files a capture, and SolrWayback looks for it."""

import re
from urllib.parse import unquote

_LONGEST = 2000
_ORIGIN = re.compile(
    r"^(?:\w+://)?(?:[^/]+@)?(?:www\d*\.(?=[^/]*/.))?(?:(?:www\d*|ww2?)\.)?"  # it drops up to two
    r"([^/?#]*?)(?::\d+)?(?=[/?#]|$)"
)
# Each is removed once, where it last occurs, and in this order.
_SESSION_IDS = [
    re.compile(f"^(.*){session}")
    for session in (
        r"phpsessid=[0-9a-z]{32}&?",
        r"jsessionid=[0-9a-z]{32}&?",
        r"aspsessionid[a-z]{8}=[a-z]{24}&?",
        r"(?<=/)\((?:[0-9a-z]{24}|(?:[a-z]\([0-9a-z]{24}\))+)\)/(?=[^?]+\.aspx)",
        r"sid=[0-9a-z]{32}&?",
        r"cfid=[^&]+&cftoken=[^&]+(?:&jsessionid=[^&]+)?&?",
    )
]
_MAY_HAVE_SESSION = re.compile(r"id[a-z]{0,8}=|\.aspx")
# These are always escaped. The range has what takes over two bytes, and bytes that are not UTF-8.
_ESCAPED = re.compile(r"[ %\\\u0800-\U0010ffff]")
_SRCSET_SIZE = re.compile(r"%20[0-9.]+[wx]$")


def url_norm(url: str) -> str:
    """Returns a URL as the `url_norm` field holds it.

    That is in lower case, with http and few escapes, and without `www.`, credentials, a port,
    session ids or a last slash. A bare host keeps its slash.
    """
    url = _ORIGIN.sub(r"\1", url[:_LONGEST].lower())
    if _MAY_HAVE_SESSION.search(url):
        for session_id in _SESSION_IDS:
            url = session_id.sub(r"\1", url)
    url = _SRCSET_SIZE.sub("", _with_even_escapes(_without_empty_parameter(url)).rstrip("/"))
    return f"http://{url}{'' if '/' in url else '/'}"[:_LONGEST]


def _without_empty_parameter(url: str) -> str:
    before, mark, query = url.rpartition("?")
    if not mark:
        return url
    query = query[1:] if query.startswith("&") else query.removesuffix("&")
    return f"{before}?{query}" if query else before


def _with_even_escapes(url: str) -> str:
    path, mark, query = url.partition("?")
    return _escaped(path) + mark + _escaped(query.replace("%20", "+").replace(" ", "+"))


def _escaped(text: str) -> str:
    parts = (unquote(part, errors="surrogateescape") for part in text.split("%23"))
    return "%23".join(_ESCAPED.sub(_escape, part) for part in parts)


def _escape(found: re.Match[str]) -> str:
    return "%" + found[0].encode("utf-8", "surrogateescape").hex("%")
