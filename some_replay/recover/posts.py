"""Looks for posts by id, under one URL after another, until a capture shows them."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice, zip_longest

from msgspec import Struct, field

from some_replay.catalog.keys import key_of
from some_replay.matching.links import host_of
from some_replay.matching.matcher import is_redirect
from some_replay.model import Contents, Post, PostRef
from some_replay.networks.twitter import archived, urls
from some_replay.networks.twitter.values import NETWORK
from some_replay.recover.cdx import Listed
from some_replay.recover.listings import SiteList, under_stem
from some_replay.recover.mementos import Memento
from some_replay.recover.run import MOST_TRIES, Run, contents
from some_replay.recover.scratch import ScratchDict
from some_replay.recover.wanted import Wanted, WantedPosts, references

# Posts that share their queries. A run that is stopped forgets its vain search for as many.
BATCH = {"wayback": 100, "pywb": 1000}

_MOST_REDIRECTS_TRIED = 2
_MOST_PAGES = 1000  # that show a held post, among which its own is looked for


class _Trail(Struct):
    """Where a post has been looked for, and where it has yet to be."""

    post: Wanted
    stems: list[str]  # whose captures are to be listed
    tried: set[tuple[str, int]] = field(default_factory=set)
    is_withheld: bool = False


class PostFinder:
    def __init__(self, run: Run, *, seeks_missing: bool) -> None:
        self._run, self._seeks_missing = run, seeks_missing
        self._site = SiteList(run.index, run.report)
        self._shown = ScratchDict()  # by the pages that were kept: "whole" or "in part", by id
        self._referred_to = WantedPosts()  # by those

    def find(self, step: str, posts: list[Wanted] | WantedPosts) -> None:
        """Brings those of the posts that are neither held whole nor withheld."""
        run = self._run
        run.report.begin(step, len(posts))
        needed = filter(self._is_needed, run.in_order(posts))
        while batch := list(islice(needed, BATCH[run.source.software])):
            self._seek([_Trail(post, _stems(post)) for post in batch])

    def find_missing(self) -> None:
        """Brings what the collection's posts refer to, and what that refers to in turn."""
        for post in self._referred_to_by_held():
            self._referred_to.add(post)
        sought = ScratchDict()  # the handles under which each post has been
        while self._referred_to:
            missing = WantedPosts()
            for post in self._referred_to:
                if self._is_worth_seeking(post, tried := sought.get(post.identity)):
                    sought[post.identity] = " ".join([tried or "", *post.handles])
                    missing.add(post)
            self._referred_to = WantedPosts()
            self.find("Finding missing posts", missing)

    def _referred_to_by_held(self) -> Iterator[Wanted]:
        if reader := self._run.reader:
            for view in reader.posts.visible(reader.catalog.threads.with_missing_references()):
                if view.post.network == NETWORK:
                    author = view.author.handle if view.author else None
                    yield from references(view.post, author, reader.catalog)

    def _is_worth_seeking(self, post: Wanted, tried: str | None) -> bool:
        """A post is sought again only under a handle that has been learnt since."""
        is_tried = tried is not None and {*tried.split()}.issuperset(post.handles)
        is_withheld = self._run.outcome(post.identity) == "withheld"
        return not (is_tried or is_withheld or self._has_any_of(post.identity))

    def _has_any_of(self, post_id: str) -> bool:
        reader = self._run.reader
        is_held = reader and reader.catalog.posts.has(key_of(NETWORK, post_id))
        return is_held or post_id in self._shown

    def _is_held(self, post_id: str) -> bool:
        """Tells whether the collection has a post whole, or has what its own page shows."""
        if not (reader := self._run.reader):
            return False
        key, catalog = key_of(NETWORK, post_id), reader.catalog
        if not (post := catalog.posts.with_latest_sightings(key)[0]):
            return False
        return _is_whole(post) or any(
            urls.locate(page.url) == PostRef(NETWORK, post_id)
            for page in catalog.crawls.showing(key, _MOST_PAGES)
        )

    def _is_brought(self, post: Wanted) -> bool:
        return self._shown.get(post.identity) == "whole"

    def _is_needed(self, post: Wanted) -> bool:
        run, is_held = self._run, self._is_held(post.identity)
        if self._is_brought(post) and not is_held:
            run.count("posts", post.identity, "found")
        elif run.must_ask("posts", post, is_hidden=run.is_hidden(*post.urls), is_held=is_held):
            return True
        run.report.advance(1)
        return False

    # The search, from the cheapest way to the dearest

    def _seek(self, trails: list[_Trail]) -> None:
        run, source = self._run, self._run.source
        for trail in self._open(trails):
            self._try(trail, trail.post.captures)
            if source.software == "wayback":
                self._ask_replay(trail)
        self._list(trails)
        for trail in self._open(trails) if source.list_site else ():
            self._try(trail, self._site.captures(trail.post.identity))
        # Replay has been asked for the others, and each of these costs a query for every post.
        unnamed = archived.STEMS_WITHOUT_HANDLE[: 1 if source.software == "wayback" else None]
        for trail in trails:
            trail.stems += unnamed
        self._list(trails)
        for trail in trails:
            if self._is_brought(trail.post):
                run.count("posts", trail.post.identity, "found")
            elif trail.is_withheld:
                run.count("posts", trail.post.identity, "withheld")
            else:
                if self._has_any_of(trail.post.identity):
                    trail.post.refusal = trail.post.refusal or "only part of it is held"
                run.give_up("posts", trail.post)
                run.report.advance(1)

    def _open(self, trails: Iterable[_Trail]) -> Iterator[_Trail]:
        return (t for t in trails if not (t.is_withheld or self._is_brought(t.post)))

    def _ask_replay(self, trail: _Trail) -> None:
        """Asks for the first capture of each URL, as replay may be asked far more often."""
        unasked = deque([*trail.stems, *archived.STEMS_WITHOUT_HANDLE])
        while unasked and any(self._open([trail])):
            stem, known = unasked.popleft(), len(trail.stems)
            exists = self._fetch(trail, Listed(stem + trail.post.identity, archived.FIRST_TWEET_AT))
            unasked.extendleft(reversed(trail.stems[known:]))
            if exists and stem not in (*trail.stems, archived.STEMS_WITHOUT_HANDLE[0]):
                trail.stems.append(stem)

    def _list(self, trails: list[_Trail]) -> None:
        """Tries the captures under each of the posts' stems."""
        while not self._site.is_whole and (left := [t for t in self._open(trails) if t.stems]):
            by_stem = defaultdict[str, dict[str, _Trail]](dict)
            for trail in left:
                by_stem[trail.stems.pop(0)][trail.post.identity] = trail
            for stem, group in by_stem.items():
                posts = [trail.post for trail in self._open(group.values())]
                for post, captures in under_stem(self._run.index, stem, posts) if posts else ():
                    self._try(group[post.identity], captures.get(post.identity, []))

    def _try(self, trail: _Trail, captures: list[Listed]) -> None:
        untried = [each for each in captures if (each.url, each.captured_at) not in trail.tried]
        for capture in worth_trying(untried):
            if any(self._open([trail])):
                self._fetch(trail, capture)

    def _fetch(self, trail: _Trail, capture: Listed) -> bool:
        """Keeps a capture if it shows the post. Tells whether the archive may have that URL."""
        post, run = trail.post, self._run
        trail.tried.add((capture.url, capture.captured_at))
        with post.noting(), run.fetch(capture) as memento:
            if memento is None:
                trail.is_withheld = run.is_hidden(capture.url)
                return False
            trail.tried.add((memento.url, memento.captured_at))
            trail.stems += post.learn(memento.location) if memento.location else []
            shown = contents(memento)
            own = [seen for seen in shown.posts if seen.post.id == post.identity]
            trail.is_withheld = run.is_hidden(*post.urls) or any(
                run.gate.sighting(seen) == "withhold" for seen in own
            )
            if own and not trail.is_withheld:
                self.keep(memento, shown)
                self._shown[post.identity] = "whole"  # or as much as its own page gives
                run.count("posts", post.identity, "found")  # now, as the run may yet be stopped
                run.report.advance(1)
        return True

    def keep(self, memento: Memento, shown: Contents) -> None:
        """Keeps a page, and notes the posts on it. Those that are whole need no search."""
        run = self._run
        run.keep(memento)
        for seen in (seen for seen in shown.posts if run.gate.sighting(seen) != "withhold"):
            if not _is_whole(seen.post):
                self._shown.setdefault(seen.post.id, "in part")
            else:
                self._shown[seen.post.id] = "whole"
                if run.outcome(seen.post.id) in ("not found", "failed"):
                    run.count("posts", seen.post.id, "found")
            author = seen.author.handle if seen.author else None
            catalog = run.reader.catalog if run.reader else None
            for post in references(seen.post, author, catalog) if self._seeks_missing else ():
                self._referred_to.add(post)


def _is_whole(post: Post) -> bool:
    """Tells whether a post's own page could add nothing. Few pages have its place or profile."""
    lacks = {*post.transcription.lacks} - {"place", "profile"} if post.transcription else ()
    return not (post.truncated or post.stand_in or lacks)


def _stems(post: Wanted) -> list[str]:
    handles = [] if post.captures else post.handles
    return [stem for handle in handles for stem in archived.stems(handle)]


def worth_trying(captures: list[Listed]) -> list[Listed]:
    """Returns the few of a page's captures that are likeliest to show its posts, best first.

    JSON is the fullest. Shells and login walls come for years on end, so the rest are taken from
    each host in turn, and far apart in time. Redirects come last, as they only tell a handle.
    """
    ordered = sorted(captures, key=lambda each: (each.captured_at, each.url))
    groups, digests = defaultdict[tuple[bool, str], list[Listed]](list), set()
    for each in (each for each in ordered if not is_redirect(each)):
        if not (each.digest and each.digest in digests):
            groups["json" not in (each.mime or ""), host_of(each.url)].append(each)
        digests.add(each.digest)
    in_turns = zip_longest(*(_spread(groups[key]) for key in sorted(groups)))
    pages = islice(filter(None, chain.from_iterable(in_turns)), MOST_TRIES)
    redirects = _spread([each for each in ordered if is_redirect(each)])
    return [*pages, *redirects[:_MOST_REDIRECTS_TRIED]]


def _spread(captures: list[Listed]) -> list[Listed]:
    """Returns the first capture, the last, the middle one, and so on, without repeats."""
    shares = (0, 1, 1 / 2, 1 / 4, 3 / 4, 1 / 8, 3 / 8, 5 / 8, 7 / 8) if captures else ()
    return [*dict.fromkeys(captures[round(share * (len(captures) - 1))] for share in shares)]
