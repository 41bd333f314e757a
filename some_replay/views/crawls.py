"""Crawls of a network's own pages: which post or profile has which, under any form of its URL."""

from itertools import islice

from some_replay.access.gate import Gate
from some_replay.catalog.captures import Capture
from some_replay.catalog.reader import Catalog
from some_replay.matching.matcher import is_content
from some_replay.model import Location
from some_replay.views.posts import Posts, PostView
from some_replay.views.resources import Resources

MOST_PAGES = 20  # that are listed for a post which is on very many
MOST_POSTS = 200  # that are listed for a page


class Crawls:
    def __init__(self, catalog: Catalog, gate: Gate, posts: Posts, resources: Resources) -> None:
        self._crawls, self._gate = catalog.crawls, gate
        self._posts, self._resources = posts, resources

    def of_post(self, view: PostView) -> list[Capture]:
        """Returns the captures of a post's own page, oldest first."""
        if not (self._crawls.exist() or self._resources.has_crawls(view.post.network)):
            return []
        return self.of(view.post.network, *self._posts.urls(view))

    def of(self, network: str, *urls: str) -> list[Capture]:
        """Returns the captures of the page that has these URLs, also on mirrors, oldest first."""
        found = (*self._resources.crawls(network, *urls), *self._about(urls[0]))
        distinct = {capture.location: capture for capture in found}
        return sorted(distinct.values(), key=lambda capture: (capture.captured_at, capture.url))

    def showing(self, view: PostView, own: list[Capture]) -> list[Capture]:
        """Returns the latest pages other than its `own` that a post was read from."""
        if not self._crawls.exist():
            return []
        pages = self._crawls.showing(view.key, MOST_PAGES + len(own))
        return [each for each in pages if each not in own and self._is_shown(each)][-MOST_PAGES:]

    def on_site(self, url: str) -> list[Capture]:
        """Returns the captures of a page under every form of its URL, but not those on mirrors."""
        return [each for each in self._about(url) if not self._gate.is_mirrored(each.url)]

    def nearest(self, url: str, moment: int) -> Capture | None:
        """Returns the crawl that replay gives: of this very URL if it can, else of another form."""
        crawls = list(filter(is_content, self._resources.same_key(url))) or self.on_site(url)
        return min(crawls, key=lambda each: abs(each.captured_at - moment), default=None)

    def card_time(self, url: str, moment: int) -> int:
        """Returns a time at which a URL gives its card: this one, unless that gives a crawl.

        A profile that was read from its page has just the time of that page.
        """
        ref = self._gate.locate(url) if self._crawls.exist() else None
        while ref and self._crawls.has(ref, moment):
            moment += 1
        return moment

    def at(self, location: Location) -> Capture | None:
        """Returns the crawl that a sighting is in, if it is in one that may be listed."""
        capture = self._crawls.at(location)
        return capture if capture and self._is_shown(capture) else None

    def posts_on(self, capture: Capture) -> list[PostView]:
        keys = self._crawls.posts_on(capture.location)
        return list(islice(self._posts.visible(keys), MOST_POSTS))

    def _about(self, url: str) -> list[Capture]:
        ref = self._gate.locate(url) if self._crawls.exist() else None
        return list(filter(self._is_shown, self._crawls.about(ref))) if ref else []

    def _is_shown(self, capture: Capture) -> bool:
        return is_content(capture) and self._gate.allows_page(capture.url, capture.captured_at)
