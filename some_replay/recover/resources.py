"""Brings the pictures, video and pages that posts link to, as captured nearest each post's time."""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import islice

from msgspec import field

from some_replay.fetch.fetcher import MAX_REQUISITES
from some_replay.fetch.plan import Plan
from some_replay.matching.matcher import SUCCESSES, Matcher, is_content, is_redirect
from some_replay.recover.cdx import Listed
from some_replay.recover.listings import FEW_ROWS
from some_replay.recover.mementos import Memento
from some_replay.recover.run import MOST_TRIES, Run, Search
from some_replay.util import webpages
from some_replay.util.isolation import OverrunError
from some_replay.util.urlkeys import url_key, url_of_key
from some_replay.views.library import Reader
from some_replay.views.linked_resources import Resource
from some_replay.views.resources import MAX_REDIRECTS

_NEAREST = 100  # captures of one URL


class _Need(Search, kw_only=True):
    """The search for a resource, or for something that a page loads."""

    urls: tuple[str, ...]
    moment: int
    is_media: bool
    depth: int  # how many more levels of requisites to follow
    asked: set[str] = field(default_factory=set)  # its URLs, and those that they redirect to


class ResourceFinder:
    def __init__(self, run: Run, reader: Reader) -> None:
        self._run, self._reader, self._rules = run, reader, run.rules()
        self._moments: dict[Resource, int] = {}
        for resource, moment in reader.linked.dated():
            self._moments[resource] = min(moment, self._moments.get(resource, moment))
        # That the live web has lost a page is the very reason to look for it.
        self._plan = Plan(reader, None, list(self._moments), images_only=False, retry_gone=True)
        self._first = lru_cache(maxsize=16)(run.index.first)
        self._nearest = lru_cache(maxsize=16)(run.index.nearest)
        self._absent: set[str] = set()  # the URL keys of which replay has no capture
        self._brought: set[str] = set()  # the identities of the URLs that have led to content
        self._loaded: list[_Need] = []  # by the pages so far

    def find(self) -> None:
        run = self._run
        for kind, stage in self._plan.stages.items():
            is_media, depth = (False, webpages.REQUISITE_DEPTH) if kind == "page" else (True, 0)
            needs = [
                self._need((each.url, *each.other_urls), self._moments[each], is_media, depth)
                for each in stage.values()
            ]
            run.report.begin(f"Finding {kind}s", len(needs))
            for need in run.in_order(needs):
                self._loaded.append(need)
                while self._loaded:
                    self._settle(self._loaded.pop())
                run.report.advance(1)

    def _need(self, urls: tuple[str, ...], moment: int, is_media: bool, depth: int) -> _Need:
        identity = self._run.gate.identity(urls[0])
        return _Need(
            urls[0], identity, identity, urls=urls, moment=moment, is_media=is_media, depth=depth
        )

    def _settle(self, need: _Need) -> None:
        run = self._run
        if run.outcome(need.identity):
            return
        is_hidden = run.is_hidden(*need.urls)
        is_held = not is_hidden and any(self._holds(need, url) for url in need.urls)
        if run.must_ask("resources", need, is_hidden=is_hidden, is_held=is_held):
            # A video's renditions are all one resource.
            urls = {run.gate.identity(url): url for url in reversed(need.urls)}
            if any(self._bring(need, url) for url in reversed(urls.values())):
                run.count("resources", need.identity, "found")
            else:
                run.give_up("resources", need)

    def _holds(self, need: _Need, url: str) -> bool:
        """Tells whether a URL leads to content that is held, and queues what that loads."""
        chain = self._reader.resources.redirect_chain(url, need.moment)
        if chain and need.depth:
            self._load(need, chain[-1].captured_at, partial(self._plan.requisites, chain[-1]))
        return bool(chain)

    def _bring(self, need: _Need, url: str) -> bool:
        """Tells whether a URL could be made to lead to content."""
        if url in need.asked or len(need.asked) > MAX_REDIRECTS or self._run.is_hidden(url):
            return False
        need.asked.add(url)
        identity = self._run.gate.identity(url)
        if identity in self._brought or self._holds(need, url):
            return True
        held = self._plan.held(url, any_variant=False)
        onward = held[0].redirect if held else None
        if (onward and self._bring(need, onward)) or self._bring_capture(need, url):
            self._brought.add(identity)
        return identity in self._brought

    def _bring_capture(self, need: _Need, url: str) -> bool:
        with need.noting():
            for capture in islice(self._candidates(need, url), MOST_TRIES):
                with need.noting(), self._run.fetch(capture) as memento:
                    if memento is None and not capture.urlkey:
                        self._absent.add(url_key(capture.url))
                    if memento and self._is_of_use(need, capture, memento):
                        self._run.keep(memento)
                        return True
        return False

    def _is_of_use(self, need: _Need, asked: Listed, memento: Memento) -> bool:
        """Tells whether a capture is content, or a redirect that could be followed to some."""
        identity = self._run.gate.identity
        if identity(memento.url) != identity(asked.url):  # archives ignore letter case
            return False
        if memento.location:
            return self._bring(need, memento.location)
        is_page = memento.mime.lower().startswith(webpages.HTML_TYPES)
        if memento.status not in SUCCESSES or (
            need.is_media and (is_page or not memento.payload(1))
        ):
            return False
        if need.depth:
            body = memento.payload(webpages.MAX_PARSED_BYTES)
            find = partial(webpages.requisites, memento.url, body, memento.mime)
            self._load(need, memento.captured_at, find)
        return True

    def _load(self, page: _Need, moment: int, find: Callable[[], list[str]]) -> None:
        """Queues what a page loads, as of the page's own time."""
        try:
            urls = find()
        except OverrunError as error:
            self._run.report.skip(f"What {page.url} loads was not sought: reading it {error}.")
            return
        if len(urls) > MAX_REQUISITES:
            self._run.report.skip(f"Of what {page.url} loads, only {MAX_REQUISITES} were sought.")
        self._loaded += (
            self._need((url,), moment, False, page.depth - 1) for url in urls[:MAX_REQUISITES]
        )

    def _candidates(self, need: _Need, url: str) -> Iterator[Listed]:
        """Yields the captures of a URL and then of its variants, asking only as needed."""
        parsed = self._rules.parse(url)
        if parsed is None:
            return
        if self._run.source.software == "wayback":  # whose replay may be asked far more often
            yield Listed(url, need.moment)
        # A page's own scripts and pictures are many, and have variants only by some rule.
        is_linked = need.is_media or need.depth == webpages.REQUISITE_DEPTH
        matcher = Matcher(self._rules, partial(self._between, need.moment))
        exact = [] if need.is_media else matcher.exact(url)
        exact = [each for each in exact if is_content(each) or is_redirect(each)]
        yield from sorted(exact, key=partial(self._rank, need))
        if is_linked or parsed.rule or "?" in url:
            variants = [each for each in matcher.variants(url) if each not in exact]
            yield from sorted(variants, key=partial(self._rank, need))

    def _rank(self, need: _Need, capture: Listed) -> tuple[tuple[int, int], int]:
        """Returns a sort key: as on cards, the best size goes first, and then the nearest time."""
        size = self._rules.size_rank(capture.url) if need.is_media else (0, 0)
        return size, abs(capture.captured_at - need.moment)

    def _between(self, moment: int, start: str, end: str) -> list[Listed]:
        """Returns the archive's captures in a range of URL keys, which is one key or a prefix."""
        if end != f"{start}!":
            return self._first(url_of_key(start), FEW_ROWS)
        return [] if start in self._absent else self._nearest(url_of_key(start), moment, _NEAREST)
