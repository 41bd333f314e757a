"""Restores the URLs that Nitter rewrites: those of media, and links to other front ends."""

import base64
import re
from urllib.parse import unquote

from some_replay.networks.twitter.pages import addresses
from some_replay.networks.twitter.urls import SITE

_PROXIED = re.compile(r"/(?:pic(?:/orig)?(/enc)?|video(/enc)?/[0-9A-F]{13})/(.+)", re.DOTALL)
_WITH_HOST = re.compile(r"[\w.-]+\.twimg\.com/")
_URL = re.compile(r"https?://([^/?#]+)/?(.*)", re.DOTALL)
_DEFAULT_HOST = "nitter.net"  # for links to Twitter, unless an instance has put in its own
# An instance may name any host for these. Only those with a well-known name can be told.
_TWITTER = re.compile(r"(?:^|\.)(?:nitter|xcancel|twiiit)\.")
_YOUTUBE = re.compile(r"(?:^|\.)(?:piped|invidious)\.|^(?:invidio\.us|yewtu\.be)$")
_REDDIT = re.compile(r"(?:^|\.)(?:teddit|libreddit|redlib)\.|^libredd\.it$")
_VIDEO_ID = re.compile(r"(?!playlist\b)[\w-]{11}(?:\?|$)", re.ASCII)


def file(reference: str | None) -> str | None:
    """Returns Twitter's URL of a picture or video, which an instance mostly passes on itself."""
    direct = addresses.original(reference)
    found = None if _WITH_HOST.match(host_and_path(direct)) else _PROXIED.search(reference or "")
    if found is None:
        return direct
    url = unquote(found[3])
    if found[1] or found[2]:
        try:
            url = base64.urlsafe_b64decode(f"{url}==").decode()
        except ValueError:
            return None
    if url.startswith(("https://", "http://")):
        return url
    return f"https://{url}" if _WITH_HOST.match(url) else f"https://pbs.twimg.com/{url.lstrip('/')}"


def host_and_path(url: str | None) -> str:
    return (url or "").partition("://")[2].removeprefix("www.")


def link(url: str | None, instance: str | None) -> str | None:
    """Returns where the author's link led. `instance` is the host that served the page."""
    if not (url and (found := _URL.match(url))):
        return addresses.original(url)
    host, rest = found[1].lower(), found[2]
    if (host in (instance, _DEFAULT_HOST)) if instance else _TWITTER.search(host):
        return f"https://{rest}" if rest.startswith("t.co/") else SITE + rest
    if _YOUTUBE.search(host):
        return f"https://{'youtu.be' if _VIDEO_ID.match(rest) else 'www.youtube.com'}/{rest}"
    return f"https://www.reddit.com/{rest}" if _REDDIT.search(host) else url
