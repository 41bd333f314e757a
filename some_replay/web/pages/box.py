"""What a text in a search box names: a post, a profile or a page, in any form that is pasted."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from urllib.parse import unquote

from msgspec import Struct

from some_replay import networks, times
from some_replay.errors import NotArchivedError, UserError, WithheldError
from some_replay.model import AccountRef, PostRef, SearchRef
from some_replay.networks import NETWORKS
from some_replay.views.posts import PostView
from some_replay.web.site import Visit

_MOST_DIGITS = 14  # of a number that is no post's id
_MOST_TRIMMED = 8  # marks of punctuation

# Pages put marks of direction around handles and URLs, and they are copied along.
_INVISIBLE = re.compile("[\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]")
_OPENING = re.compile(
    r"""(?i)\A(?:[(<\[]+(?=@[\w.@-]+[)>\]]\W*\Z|urn:pwid:)|[(<\["'“]+(?=https?:/)|[(<\[]+(?=[\w.-]+/))"""
)
_CLOSING = re.compile(r"""(?:[.,;:!?)\]>"'”’»…。、\uff09،]|%2[279]|%3[Ee])\Z""")
_WEB_URL = re.compile(r"(?i)https?://\S+")
_BARE_URL = re.compile(r"[\w-]+(\.[\w-]+)+(:\d+)?(?P<path>/\S*)?")
_TIME = re.compile(r"[0-9]{1,14}|\*")
_SCHEME = re.compile(r"(?i)\A(https?):/+")
# A replay URL of any Wayback-style archive, this one included: HOST/.../COLLECTION/TIME/URL
_BEFORE_URL = (
    r"(?i)(?:https?://)?([^/?#]*)(?:/[^/?#]+){0,8}?/([^/?#]+)/"
    r"(?:([0-9]{1,14}[^/?#.]{0,100}|\*|[a-z]{2}_)/)?"
)
_REPLAY = re.compile(rf"{_BEFORE_URL}(https?(?::/|%3A%2F).+)")
_BARE_REPLAY = re.compile(rf"{_BEFORE_URL}([\w-]+(?:\.[\w-]+)+(?:\W.*)?)")
_WAYBACK_MACHINE = re.compile(r"(?i)(?:(?:web|wayback|www)\.)?archive\.org")
_PWID = re.compile(r"(?i)urn:pwid:.+?:(\d{4}-\d\d-\d\dT[\d:]{8}Z):(?:page|part):(.+)")


class Place(Struct):
    """Where a text leads in one collection."""

    visit: Visit
    href: str
    name: str  # its URL or handle
    is_shown: bool  # false alike for what is missing and what is hidden
    may_be_words: bool = False  # it is opened only if searching for the text finds nothing


def destination(
    visits: Sequence[Visit], text: str, time: str = "", type_: str = "post"
) -> str | None:
    """Returns the one URL that a text leads to in these collections, or None to search for it.

    `time` is a timestamp, or `*` for the calendar. A time in the text itself comes first.
    `type_` is what would be searched for.
    """
    found = places(visits, text, time)
    found = [place for place in found if place.is_shown] or found
    if len(found) != 1:
        return None
    if found[0].may_be_words and any(_has_hits(visit, text, type_) for visit in visits):
        return None
    return found[0].href


def places(visits: Sequence[Visit], text: str, time: str = "") -> list[Place]:
    """Returns where a text leads, once for each collection in which it names something."""
    text = _OPENING.sub("", _INVISIBLE.sub("", text).strip()).replace("/#!/", "/")
    if len(text.split()) != 1:
        return []
    time = time if _TIME.fullmatch(time) else ""
    found = filter(None, (_place(visit, text, time) for visit in visits))
    return list({place.href: place for place in found}.values())  # a permalink has its collection


def query_in(text: str) -> str:
    """Returns what to search for: the text, or the query in the URL of a network's own search."""
    ref = networks.locate(text)
    return ref.query if isinstance(ref, SearchRef) else text


def _has_hits(visit: Visit, text: str, type_: str) -> bool:
    with suppress(UserError):  # it is no query, or the engine is down
        return visit.reader.searcher.count(text, type_) > 0
    return False


def _place(visit: Visit, text: str, time: str) -> Place | None:
    if pwid := _PWID.fullmatch(_trimmed(text)):
        moment = times.parse_iso(pwid[1])
        return _url(visit, unquote(pwid[2]), times.timestamp(moment) if moment else "")
    return (
        _replayed(visit, text)
        or _url(visit, text, time)
        or _post(visit, _trimmed(text), time)
        or _profile(visit, _trimmed(text), time)
    )


def _spellings(text: str) -> Iterator[str]:
    """Yields the text, then what is left as each mark of punctuation is taken off its end."""
    yield text
    for _ in range(_MOST_TRIMMED):
        mark = _CLOSING.search(text)
        is_paired = mark and unquote(mark[0]) == ")" and _is_balanced(unquote(text))
        if not mark or is_paired:
            return
        yield (text := text[: mark.start()])


def _is_balanced(text: str) -> bool:
    return text.count("(") >= text.count(")")


def _trimmed(text: str) -> str:
    return list(_spellings(text))[-1]


def _replayed(visit: Visit, text: str) -> Place | None:
    """Returns the place of the URL inside a replay URL: one of ours, or another archive's."""
    found = _REPLAY.fullmatch(text) or _BARE_REPLAY.fullmatch(text)
    if not found:
        return None
    host, name, time, url = found.groups("")
    is_here = host in ("", visit.environ.get("HTTP_HOST"))
    is_wayback_machine = bool(_WAYBACK_MACHINE.fullmatch(host)) and name == "web"
    # On an unknown host it takes both a time and a scheme, or /blog/2020/a.html would be one.
    if not (is_here or is_wayback_machine or (time and found.re is _REPLAY)):
        return None
    url = _SCHEME.sub(r"\1://", unquote(url) if "%3a%2f" in url[:11].lower() else url)
    if not is_wayback_machine and unquote(name) in visit.site.library.names():
        return _permalink(Visit(visit.site, visit.environ, unquote(name)), url, time)
    if visit.reader.resources.exact(text):  # the other archive's page was itself captured
        return None
    digits = re.match(r"\*|[0-9]*", time)
    return _page(visit, url if "://" in url else f"http://{url}", digits[0] if digits else "")


def _permalink(visit: Visit, url: str, time: str) -> Place:
    """Returns the place of one of our own URLs, with its time and all that follows it."""
    if not visit.is_indexed:
        return Place(visit, _href(visit, _trimmed(url), time), _trimmed(url), is_shown=False)
    return _page(visit, url, time)


def _url(visit: Visit, text: str, time: str) -> Place | None:
    trimmed = _trimmed(text)
    bare, ref = _BARE_URL.fullmatch(trimmed), visit.reader.locate(trimmed)
    if _WEB_URL.fullmatch(trimmed) or (bare and ref):
        return _page(visit, text, time)
    if "://" in trimmed and isinstance(ref, PostRef):  # a network's own scheme, such as at://
        return _page(visit, NETWORKS[ref.network].post_url(ref.id, None), time)
    if not bare:
        return None
    place = _page(visit, f"http://{text}", time)
    place.may_be_words = not place.is_shown
    return place if place.is_shown or bare["path"] else None  # not "node.js"


def _page(visit: Visit, text: str, time: str) -> Place:
    """Returns the place of a URL. A web page keeps punctuation at its end if it is held with it."""
    url = _trimmed(text)
    if not visit.reader.locate(url):
        url = next(filter(visit.reader.resources.exact, _spellings(text)), url)
    return Place(visit, _href(visit, url, time), url, _is_shown(visit, url, time))


def _href(visit: Visit, url: str, time: str) -> str:
    return visit.links.replay(f"{time}/{url}" if time else url)


def _is_shown(visit: Visit, url: str, time: str) -> bool:
    reader = visit.reader
    if reader.gate.url(url) != "allow":
        return False
    ref = reader.locate(url)
    if isinstance(ref, PostRef) and isinstance(reader.posts.get(ref.network, ref.id), PostView):
        return True
    if isinstance(ref, AccountRef):
        with suppress(NotArchivedError, WithheldError):
            reader.accounts.capture(ref, times.parse_timestamp(time[:14]))
            return True
    return bool(reader.resources.served(url, 0) or reader.short_links.resolve(url))


def _post(visit: Visit, text: str, time: str) -> Place | None:
    for network in networks.every() if text.isalnum() else ():
        url = network.post_url(text, None)
        if network.locate(url) != PostRef(network.name, text):
            continue
        view = visit.reader.posts.get(network.name, text)
        if isinstance(view, PostView):
            href = _href(visit, view.url, time) if time == "*" else visit.links.post(view)
            return Place(visit, href, view.url, is_shown=True)
        if len(text) > _MOST_DIGITS:
            return _page(visit, url, time)
    return None


def _profile(visit: Visit, text: str, time: str) -> Place | None:
    holders = visit.reader.accounts.holders(text.removeprefix("@"))
    if not holders:
        return None
    account = holders[-1].account
    href = _href(visit, visit.show.account_url(account), time)
    return Place(visit, href, f"@{account.handle}", is_shown=True, may_be_words=text[0] != "@")
