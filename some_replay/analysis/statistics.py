"""Top lists over the distinct, directly collected posts that match a query."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from msgspec import Struct

from some_replay.catalog.keys import optional_key
from some_replay.matching.links import host_of
from some_replay.model import Post
from some_replay.search.words import loose_tag, tag
from some_replay.util.concurrency import cooperative
from some_replay.views.library import Reader
from some_replay.views.search import one_of

_FIGURES = {
    "authors_by_followers": "followers",
    "authors_by_profile_likes": "likes",
    "authors_by_profile_tweets": "posts",
}

KINDS = (
    "tags",
    "mentions",
    "links",
    "domains",
    "languages",
    "authors_by_tweets",
    "authors_by_replies",
    "authors_by_retweets",
    *_FIGURES,
)

Named = tuple[int | None, str | None, str | None]  # as a post refers to it: key, handle and id


class Top(Struct, frozen=True):
    """One entry of a top list."""

    value: str
    count: int


class Figures(Struct):
    """The top lists for a query, by kind, and the number of posts that they were counted over."""

    posts: int
    lists: dict[str, list[Top]]


class Statistics:
    def __init__(self, reader: Reader) -> None:
        self._catalog, self._gate, self._last = reader.catalog, reader.gate, reader.last_analysis
        self._searcher, self._accounts = reader.searcher, reader.accounts

    def of(self, query: str, kinds: Iterable[str], top: int) -> Figures:
        """Returns the top lists of these kinds for the posts that match a query.

        The last answer is kept until the collection changes: a page and its JSON share it.
        """
        kinds = tuple(one_of("The kind", kind, KINDS) for kind in kinds)
        asked = (query, kinds, top, self._gate.version, self._searcher.is_behind)
        found: Figures = self._last.get(asked, lambda: self._count(query, kinds, top))
        return found

    def _count(self, query: str, kinds: tuple[str, ...], top: int) -> Figures:
        counts: dict[str, Counter[Any]] = {
            kind: Counter() for kind in (*kinds, "authors_by_tweets")
        }
        total = 0
        for keys in self._searcher.keys(query, only_direct=True):
            for post, content in cooperative(self._catalog.observations.with_contents(keys)):
                total += 1
                for kind, values in _values(post, content):
                    if kind in counts:
                        counts[kind].update(values)
        authors = [key for key, _, _ in counts["authors_by_tweets"]]
        for kind in _FIGURES.keys() & kinds:
            counts[kind].update(
                {(key, None, None): n for key, n in self._figures(authors, _FIGURES[kind])}
            )
        return Figures(total, {kind: self._top(kind, counts[kind], top) for kind in kinds})

    def _figures(self, authors: list[int], figure: str) -> Iterable[tuple[int, int]]:
        judged = {key for key in authors if not self._gate.allows_every_profile(key)}
        stated = (
            (key, getattr(seen.counts, figure))
            for key in judged
            for seen in self._accounts.sightings(key)
        )
        others = [key for key in authors if key not in judged]
        latest = self._catalog.observations.latest_figures(others, figure)
        return [*latest, *{key: count for key, count in stated if count is not None}.items()]

    def _top(self, kind: str, counts: Counter[Any], top: int) -> list[Top]:
        if kind.startswith("authors"):
            return list(islice(self._named(counts), top))
        if kind == "links":  # a quote links to the post that it quotes
            ranked = (Top(*pair) for pair in sorted(counts.items(), key=_most_first))
            return list(islice((t for t in ranked if self._gate.allows_link(t.value)), top))
        counts = _by_commonest_spelling(counts) if kind == "tags" else counts
        return [Top(*pair) for pair in heapq.nsmallest(top, counts.items(), key=_most_first)]

    def _named(self, counts: Counter[Named]) -> Iterator[Top]:
        """Yields the accounts that may be shown, most frequent first."""
        totals: Counter[int | str] = Counter()
        handles: dict[int | str, str] = {}
        ids = {key: account_id for key, _, account_id in counts}
        for (key, handle, _), count in counts.items():
            holders = self._catalog.accounts.holders(handle) if handle and key is None else [key]
            account = holders[0] if len(holders) == 1 and holders[0] else str(handle).lower()
            totals[account] += count
            if handle:
                handles[account] = max(handle, handles.get(account, ""))
        # Ties go by account, not by handle, so that only those shown need be looked up.
        for account, count in sorted(totals.items(), key=_most_first):
            key = account if isinstance(account, int) else None
            if self._accounts.may_name(key, handles.get(account)):
                seen = self._accounts.last_shown(key) if key else None
                name = seen.account.handle if seen else handles.get(account) or ids.get(key)
                yield Top(str(name or key), count)


def _most_first(pair: tuple[object, int]) -> tuple[int, str]:
    return -pair[1], str(pair[0])


def _by_commonest_spelling(counts: Counter[str]) -> Counter[str]:
    """Returns the counts with each hashtag's spellings summed under the commonest one.

    Spellings that a search takes for one hashtag, such as `straße` and `strasse`, are merged.
    """
    totals: Counter[str] = Counter()
    commonest: dict[str, str] = {}
    for spelling, count in sorted(counts.items(), key=_most_first):
        totals[commonest.setdefault(loose_tag(spelling), spelling)] += count
    return totals


def _values(post: Post, content: Post) -> Iterator[tuple[str, Iterable[str | Named]]]:
    """Yields each kind of top list with the values that a post adds to it, once each."""
    if content.hashtags:
        yield "tags", {loose_tag(each): tag(each) for each in content.hashtags}.values()
    if content.mentions:
        yield "mentions", {tag(mention.handle) for mention in content.mentions}
    if content.links:
        yield "links", {link.url for link in content.links}
        yield "domains", {host_of(link.final_url or link.url) for link in content.links} - {""}
    if content.lang:
        yield "languages", [content.lang.lower()]
    yield "authors_by_tweets", _account(post.network, post.author_id, None)
    if post.answers_another:
        yield (
            "authors_by_replies",
            _account(post.network, post.reply_to_account_id, post.reply_to_handle),
        )
    if post.repost_of:
        original = None if content is post else content.author_id
        yield "authors_by_retweets", _account(post.network, original, post.repeats)


def _account(network: str, account_id: str | None, handle: str | None) -> list[Named]:
    key = optional_key(network, account_id)
    return [(key, handle, account_id)] if account_id or handle else []
