"""Finds the captures of many posts in few CDX queries."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby, islice

from some_replay.fetch.client import FetchError
from some_replay.matching.matcher import is_content, is_redirect
from some_replay.model import PostRef
from some_replay.networks.twitter import archived, urls
from some_replay.recover.cdx import Index, Listed
from some_replay.recover.client import RefusedError
from some_replay.recover.wanted import Wanted
from some_replay.util.report import Report

FEW_ROWS = 2000
MOST_SITE_ROWS = 1_000_000

ById = dict[str, list[Listed]]


def by_id(captures: Iterable[Listed]) -> ById:
    """Returns the captures that may show a post or lead to it, by the post's id."""
    found = defaultdict(list)
    for capture in captures:
        ref = urls.locate(capture.url)
        if isinstance(ref, PostRef) and (is_content(capture) or is_redirect(capture)):
            found[ref.id].append(capture)
    return dict(found)


def under_stem(index: Index, stem: str, posts: list[Wanted]) -> Iterator[tuple[Wanted, ById]]:
    """Yields each post with a list that has its captures under a stem.

    One query for the digits that their ids share serves them all, unless that lists too much.
    They are then divided by their next digit.
    """
    posts = sorted(posts, key=lambda post: post.identity)
    shared, found = posts[0].identity, None
    while not posts[-1].identity.startswith(shared):
        shared = shared[:-1]
    if len(posts) == 1:
        with posts[0].noting():
            found = by_id(index.first(stem + shared, FEW_ROWS))
        yield posts[0], found or {}
        return
    try:
        rows = list(islice(index.every(stem + shared, rows=FEW_ROWS), FEW_ROWS))
        found = by_id(rows) if len(rows) < FEW_ROWS else None
    except FetchError:
        pass  # an archive may refuse a wide query, or not finish it
    if found is not None:
        yield from ((post, found) for post in posts)
        return
    for _, alike in groupby(posts, lambda post: post.identity[: len(shared) + 1]):
        yield from under_stem(index, stem, list(alike))


class SiteList:
    """All that an archive has of Twitter's site, which is the only way to an unknown handle."""

    def __init__(self, index: Index, report: Report) -> None:
        self._index, self._report = index, report
        self._found: ById | None = None
        self.is_whole = False

    def captures(self, post_id: str) -> list[Listed]:
        """Returns a post's captures, as far as the archive's list could be read."""
        if self._found is None:
            self._found = by_id(self._rows())
        return self._found.get(post_id, [])

    def _rows(self) -> Iterator[Listed]:
        rows = (row for site in archived.SITES for row in self._index.every(site))
        try:
            yield from islice(rows, MOST_SITE_ROWS)
            if next(rows, None):
                raise RefusedError(f"that takes over {MOST_SITE_ROWS:,} rows")
            self.is_whole = True
        except FetchError as error:
            say = self._report.say if isinstance(error, RefusedError) else self._report.skip
            say(
                f"Not all of the archive's tweets were listed: {error}. "
                "Some may be found only if their URLs or handles are given."
            )
