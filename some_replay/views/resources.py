"""Finds the archived copies of the pictures, video and pages that posts refer to."""

from collections.abc import Callable
from functools import cache, cached_property
from itertools import takewhile
from typing import TYPE_CHECKING

from some_replay.access.gate import Gate
from some_replay.catalog.captures import Capture
from some_replay.catalog.pages import WebPage, page_key
from some_replay.catalog.reader import Catalog
from some_replay.matching.matcher import Matcher, is_content, is_redirect
from some_replay.model import Link, Media
from some_replay.networks import NETWORKS
from some_replay.util.concurrency import RecentCache

if TYPE_CHECKING:
    from some_replay.matching.rules import Rules

MAX_REDIRECTS = 10
_PICTURES_KEPT = 10_000  # a busy account's avatar is on many cards


@cache
def _site_keys(network: str) -> list[tuple[str, str]]:
    """Returns a range of URL keys for each of a network's domains, with its subdomains."""
    hosts = (",".join(reversed(domain.split("."))) for domain in NETWORKS[network].domains)
    return [(f"{host})", f"{host}-") for host in hosts]


class Resources:
    def __init__(self, catalog: Catalog, gate: Gate, rules: Callable[[], "Rules"]) -> None:
        self._captures, self._gate, self._rules = catalog.captures, gate, rules
        self._pages, self.exist = catalog.pages, catalog.captures.exist
        self._pictures = RecentCache[list[Capture]](_PICTURES_KEPT)

    @cached_property
    def _matcher(self) -> Matcher[Capture]:
        return Matcher(self._rules(), self._between)

    def has_crawls(self, network: str) -> bool:
        """Tells whether any page of the network's own site may be held."""
        if not self._captures.exist():
            return False
        spans = _site_keys(network)
        return not spans or any(self._captures.any_between(*span) for span in spans)

    def _between(self, start: str, end: str) -> list[Capture]:
        return list(filter(self._is_allowed, self._captures.between(start, end)))

    def _is_allowed(self, capture: Capture) -> bool:
        return self._gate.allows_page(capture.url, capture.captured_at)

    def _may_match(self, url: str) -> bool:
        """Tells whether any capture may be served for a URL.

        A rule about the URL asked for covers whatever would be served in its place.
        """
        return self._captures.exist() and self._gate.url(url) == "allow"

    def exact(self, url: str) -> list[Capture]:
        """Returns every capture of just this URL, failed ones included."""
        return self._matcher.exact(url) if self._captures.exist() else []

    def same_key(self, url: str) -> list[Capture]:
        """Returns every capture of this URL in any letter case."""
        parsed = self._rules().parse(url) if self._captures.exist() else None
        return self._between(parsed.urlkey, f"{parsed.urlkey}!") if parsed else []

    def served(self, url: str, moment: int) -> Capture | None:
        """Returns the capture that replay gives for this URL and time, before any redirect."""
        matches = self._matcher.matches(url) if self._may_match(url) else []
        return min(matches, key=lambda capture: abs(capture.captured_at - moment), default=None)

    def picture(self, url: str | None, moment: int) -> Capture | None:
        """Returns a picture's capture in the best size that is held, nearest a time."""
        if not (url and self._captures.exist()):
            return None
        variants = self._pictures.get(self._gate.version, url, lambda: self._best_variants(url))
        nearest = min(variants, key=lambda each: abs(each.captured_at - moment), default=None)
        return nearest and self._at_end_of(nearest, moment)

    def _best_variants(self, url: str) -> list[Capture]:
        """Returns a picture's captures in the best size that is held."""
        variants = self._matcher.variants(url) if self._may_match(url) else []
        if len(variants) < 2:
            return variants
        ranks = [self._rules().size_rank(each.url) for each in variants]
        best = min(ranks)
        return [each for each, rank in zip(variants, ranks, strict=True) if rank == best]

    def media(self, media: Media, moment: int) -> Capture | None:
        """Returns the capture of a photo, or of a video's best rendition, but not of its poster."""
        urls = [url for url in (media.url, *media.renditions) if url != media.poster]
        return next(filter(None, (self.picture(url, moment) for url in urls)), None)

    def page(self, link: Link, moment: int) -> tuple[str, Capture] | None:
        """Returns which of a link's URLs to ask for, and the capture where its redirects end."""
        for url in filter(None, (link.url, link.final_url)):
            first = self.served(url, moment)
            if capture := first and self._at_end_of(first, moment):
                return url, capture
        return None

    def redirect_chain(self, url: str, moment: int) -> list[Capture]:
        """Returns the redirects from a URL, followed by the capture where they end.

        The list is empty if they end at no content that is held.
        """
        first = self.served(url, moment)
        return self._chain_from(first, moment) if first else []

    def text(self, url: str, captured_at: int) -> WebPage | None:
        """Returns the text of a capture found here; for a revisit, that of the capture before."""
        earlier = [c for c in self.exact(url) if c.captured_at <= captured_at]
        pages = (self._pages.get(page_key(c.url, c.captured_at)) for c in reversed(earlier))
        return next(filter(None, pages), None)

    def title(self, capture: Capture) -> str | None:
        """Returns a capture's title. A revisit has no body, so it gets that of an earlier one."""
        if capture.mime != "warc/revisit":
            return capture.title
        earlier = [c for c in self.exact(capture.url) if c.captured_at <= capture.captured_at]
        return next((c.title for c in reversed(earlier) if c.title), None)

    def crawls(self, network: str, *urls: str) -> list[Capture]:
        """Returns the captures of a post's or profile's web page, with any query, oldest first."""
        if not self.has_crawls(network):
            return []
        spellings = (each for url in urls for each in NETWORKS[network].spellings(url))
        keys = {parsed.urlkey for parsed in map(self._rules().parse, spellings) if parsed}
        ranges = [span for key in keys for span in ((key, f"{key}!"), (f"{key}?", f"{key}@"))]
        found = [capture for span in ranges for capture in self._between(*span)]
        return sorted(filter(is_content, found), key=lambda capture: capture.captured_at)

    def neighbours(self, url: str, limit: int) -> list[Capture]:
        """Returns the same host's captures whose URLs share the longest prefix with this one."""
        parsed = self._rules().parse(url)
        if parsed is None or not self._may_match(url):
            return []
        host = parsed.urlkey.partition(")")[0]
        near = self._captures.around(f"{host})", parsed.urlkey, f"{host}*", 10 * limit)
        distinct = {capture.url: capture for capture in near if self._is_allowed(capture)}

        def likeness(capture: Capture) -> tuple[int, bool]:
            same = takewhile(bool, map(str.__eq__, capture.urlkey, parsed.urlkey))
            return sum(same), bool(capture.title)

        return sorted(distinct.values(), key=likeness, reverse=True)[:limit]

    def _at_end_of(self, first: Capture, moment: int) -> Capture | None:
        return next(reversed(self._chain_from(first, moment)), None)

    def _chain_from(self, first: Capture, moment: int) -> list[Capture]:
        capture, passed = first, [first]
        while is_redirect(capture) and capture.redirect and len(passed) <= MAX_REDIRECTS:
            # A redirect to https, or to add a slash, leads back to its own URL key.
            onward = [c for c in self._matcher.matches(capture.redirect) if c not in passed]
            if not onward:
                return []
            capture = min(onward, key=lambda other: abs(other.captured_at - moment))
            passed.append(capture)
        return passed if is_content(capture) else []
