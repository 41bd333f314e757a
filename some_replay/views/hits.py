"""Turns an engine's hits into the posts, accounts, pages and images that they stand for."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from some_replay.access.gate import Gate
from some_replay.catalog.accounts import AccountSeen
from some_replay.catalog.reader import Catalog
from some_replay.matching.links import link_identity
from some_replay.model import Media
from some_replay.networks.limits import PAGE_WEIGHT, weight
from some_replay.search import query_text
from some_replay.search.documents import TYPES, Type, image_number, page_language, uid_of
from some_replay.search.engine import Hit
from some_replay.search.highlight import Highlighter
from some_replay.search.parser import MAX_LENGTH
from some_replay.search.query import Or, Query, Range, Term
from some_replay.util.concurrency import VersionedCache, cooperative
from some_replay.views.accounts import Accounts, account_key
from some_replay.views.posts import Posts, PostView

MOST_REDIRECTS = 20  # that are traced back from one page

_LEAST_SHOWN = 50
_RUN = 200
_MOST_RUNS = 20


class PageHit(Struct):
    url: str
    captured_at: int
    mime: str
    title: str | None
    snippet: str
    lang: str | None = None  # as far as its text tells


class ImageHit(Struct):
    view: PostView
    media: Media


class Hits:
    def __init__(self, catalog: Catalog, gate: Gate, posts: Posts, accounts: Accounts) -> None:
        self._catalog, self.gate, self._posts, self._accounts = catalog, gate, posts, accounts
        self._queries = {type_: VersionedCache[Query | None]() for type_ in TYPES}

    def hidden(self, type_: Type) -> Query | None:
        """Returns a query for the documents that a search must leave out, if there are any."""
        type_ = "post" if type_ == "image" else type_  # an image has its post's uid
        return self._queries[type_].get(self.gate.version, lambda: self._as_query(type_))

    def _hidden_uids(self, type_: Type) -> set[int]:
        if type_ == "post":
            keys = set(self.gate.hidden_posts)
            return keys.difference(self._catalog.reach.absent(keys))
        hidden = self.gate.hidden_accounts if type_ == "account" else self.gate.hidden_pages
        return {uid_of(type_, key) for key in cooperative(hidden)}

    def _as_query(self, type_: Type) -> Query | None:
        """Returns a query that matches the hidden documents of a type, or None if none is.

        An embargo hides most posts of a period, so those are matched as a range of keys.
        """
        hidden, runs = self._hidden_uids(type_), list[Range]()
        keys, single = sorted(hidden), list[int]()
        for start in cooperative(range(0, len(keys), _RUN)):
            some = keys[start : start + _RUN + 1]  # with the next one's first, so that runs join
            joins = bool(runs) and runs[-1].high == some[0]
            may_run = type_ == "post" and (joins or len(runs) < _MOST_RUNS)
            held = self._catalog.posts.keys_between(some[0], some[-1], _RUN + 2) if may_run else []
            if len(held) == _RUN + 1 and hidden.issuperset(held):
                runs.append(Range("uid", runs.pop().low if joins else some[0], some[-1]))
            else:
                single += some[:_RUN]
        parts: tuple[Query, ...] = (*runs, Term("uid", tuple(single))) if single else (*runs,)
        return Or(parts) if parts else None

    def show(self, type_: Type, hits: list[Hit], highlighter: Highlighter) -> list[Any]:
        if type_ == "post":
            return list(self._posts.visible(hit.key for hit in hits))
        if type_ == "page":
            return list(self._pages(hits, highlighter))
        return list(self._images(hits) if type_ == "image" else self._account_hits(hits))

    def show_first(
        self, type_: Type, hits: list[Hit], highlighter: Highlighter
    ) -> tuple[list[Any], int]:
        """Returns what `show` gives for as many hits as a page can carry, and their number."""
        shown: list[Any] = []
        room = PAGE_WEIGHT
        for start in cooperative(range(0, len(hits), _LEAST_SHOWN)):
            if room < 0:
                return shown, start
            some = self.show(type_, hits[start : start + _LEAST_SHOWN], highlighter)
            shown += some
            room -= sum(map(_weight, some))
        return shown, len(hits)

    def is_shown(self, hit: object) -> bool:
        """Tells whether what `show` gave a while ago may still be shown."""
        match hit:
            case (PostView() as view) | ImageHit(view):
                return self.gate.post(view.key) == "allow"
            case AccountSeen(account):
                return account_key(account) not in self.gate.hidden_accounts
        return isinstance(hit, PageHit) and self.gate.allows_page(hit.url, hit.captured_at)

    def links_query(self, url: str) -> str:
        """Returns the query for links to a page, or to archived redirects that lead there."""
        urls = [url]
        for known in urls:  # it grows on the way
            sources = self._catalog.pages.redirecting_to(known, MOST_REDIRECTS)
            allowed = (each for each in sources if self.gate.url(each) == "allow")
            urls += [each for each in allowed if each not in urls][: MOST_REDIRECTS - len(urls)]
        parts = [
            query_text.operator("link", each)
            for each in {link_identity(u): u for u in urls[::-1]}.values()
        ]
        while len(" OR ".join(parts)) > MAX_LENGTH:
            parts.remove(max(parts, key=len))
        return " OR ".join(sorted(parts))

    def _account_hits(self, hits: list[Hit]) -> Iterator[AccountSeen]:
        return filter(None, (self._accounts.shown(hit.key) for hit in hits))

    def _images(self, hits: list[Hit]) -> Iterator[ImageHit]:
        for hit in hits:
            for view in self._posts.visible([hit.uid]):
                number = image_number(hit.key)
                yield from (ImageHit(view, media) for media in view.post.media[number : number + 1])

    def _pages(self, hits: list[Hit], highlighter: Highlighter) -> Iterator[PageHit]:
        for page in filter(None, (hit.page or self._catalog.pages.get(hit.key) for hit in hits)):
            is_shown = page.url and self.gate.allows_page(page.url, page.captured_at)
            if is_shown and not self.gate.is_mirrored(page.url):  # as another indexer may have it
                lang = page_language(page)
                snippet = highlighter.snippet(page.text, lang)
                yield PageHit(page.url, page.captured_at, page.mime, page.title, snippet, lang)


def _weight(hit: object) -> int:
    match hit:
        case (PostView() as view) | ImageHit(view):
            return weight(view.content)
        case AccountSeen(account):
            return weight(account)
    return 0
