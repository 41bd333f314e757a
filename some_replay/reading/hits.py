"""Turns an engine's hits into the posts, accounts, pages and images that they stand for."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from some_replay.access.gate import Gate
from some_replay.catalog.accounts import AccountSeen
from some_replay.catalog.reader import Catalog
from some_replay.matching.links import link_identity
from some_replay.model import Media
from some_replay.reading.accounts import Accounts
from some_replay.reading.hidden import Hidden
from some_replay.reading.posts import Posts, PostView
from some_replay.search import editing
from some_replay.search.documents import Type, image_number, uid_of
from some_replay.search.engine import Hit
from some_replay.search.highlight import Highlighter
from some_replay.search.parser import MAX_LENGTH
from some_replay.sharing import in_turns

MOST_REDIRECTS = 20  # that are traced back from one page


class PageHit(Struct):
    url: str
    captured_at: int
    mime: str
    title: str | None
    snippet: str


class ImageHit(Struct):
    view: PostView
    media: Media


class Hits:
    def __init__(self, catalog: Catalog, gate: Gate, posts: Posts, accounts: Accounts) -> None:
        self._catalog, self._gate, self._posts, self._accounts = catalog, gate, posts, accounts
        self._hidden = {
            "post": posts.hidden,
            "image": posts.hidden,
            "account": Hidden(gate, self._hidden_accounts),
            "page": Hidden(gate, self._hidden_pages),
        }

    def hidden(self, type_: Type) -> tuple[int, ...]:
        """The uids that a search must leave out."""
        return self._hidden[type_].in_order

    def show(self, type_: Type, hits: list[Hit], highlighter: Highlighter) -> list[Any]:
        if type_ == "post":
            return list(self._posts.visible(hit.key for hit in hits))
        if type_ == "page":
            return list(self._pages(hits, highlighter))
        return list(self._images(hits) if type_ == "image" else self._account_hits(hits))

    def links_query(self, url: str) -> str:
        """For links to the page, and to the archived redirects that lead there."""
        urls = [url]
        for known in urls:  # it grows on the way
            sources = self._catalog.pages.redirecting_to(known, MOST_REDIRECTS)
            allowed = (each for each in sources if self._gate.url_verdict(each) == "allow")
            urls += [each for each in allowed if each not in urls][: MOST_REDIRECTS - len(urls)]
        parts = [
            editing.operator("link", each)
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
            if page.url and self._gate.verdict(page.url, page.captured_at) == "allow":
                snippet = highlighter.snippet(page.text)
                yield PageHit(page.url, page.captured_at, page.mime, page.title, snippet)

    def _hidden_accounts(self) -> Iterator[int]:
        return (uid_of("account", key) for key in self._accounts.hidden.keys)

    def _hidden_pages(self) -> Iterator[int]:
        pages = in_turns(self._catalog.pages.every()) if self._gate.judges_pages else ()
        return (
            uid_of("page", key) for key, url, at in pages if self._gate.verdict(url, at) != "allow"
        )
