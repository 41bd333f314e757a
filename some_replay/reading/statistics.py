"""Top lists over the distinct, directly collected posts that match a query."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator

from msgspec import Struct

from some_replay.access.gate import Gate
from some_replay.catalog.keys import key_of
from some_replay.catalog.reader import Catalog
from some_replay.matching.links import host_of
from some_replay.model import Post
from some_replay.reading.accounts import Accounts
from some_replay.reading.searching import Searcher, one_of
from some_replay.search.words import loose_tag, tag
from some_replay.sharing import Remembered, in_turns

_FIGURES = {
    "authors_by_followers": "followers",
    "authors_by_profile_likes": "likes",
    "authors_by_profile_tweets": "posts",
}
_OF_AUTHORS = ("authors_by_tweets", "authors_by_replies", "authors_by_retweets")
KINDS = ("tags", "mentions", "links", "domains", "languages", *_OF_AUTHORS, *_FIGURES)

Value = str | int  # an account is counted by its key, where that is known


class Top(Struct):
    value: str
    count: int


class Figures(Struct):
    posts: int
    lists: dict[str, list[Top]]


class Statistics:
    def __init__(
        self, catalog: Catalog, gate: Gate, searcher: Searcher, accounts: Accounts
    ) -> None:
        self._catalog, self._gate, self._searcher, self._accounts = (
            catalog,
            gate,
            searcher,
            accounts,
        )
        self._last = Remembered[Figures]()

    def of(self, query: str, kinds: Iterable[str], top: int) -> Figures:
        """The last answer is kept until the collection changes: a page and its JSON share it."""
        kinds = tuple(one_of("The kind", kind, KINDS) for kind in kinds)
        asked = (query, kinds, top, self._gate.version, self._searcher.is_behind)
        return self._last.get(asked, lambda: self._count(query, kinds, top))

    def _count(self, query: str, kinds: tuple[str, ...], top: int) -> Figures:
        counts: dict[str, Counter[Value]] = {kind: Counter() for kind in (*kinds, _OF_AUTHORS[0])}
        total = 0
        for keys in self._searcher.keys(query, only_direct=True):
            for post, content in in_turns(self._catalog.observations.with_contents(keys)):
                total += 1
                for kind, values in _values(post, content):
                    if kind in counts:
                        counts[kind].update(values)
        for kind in _FIGURES.keys() & kinds:
            authors = [key for key in counts[_OF_AUTHORS[0]] if isinstance(key, int)]
            counts[kind].update(
                dict(self._catalog.observations.latest_figures(authors, _FIGURES[kind]))
            )
        return Figures(total, {kind: self._top(kind, counts[kind], top) for kind in kinds})

    def _top(self, kind: str, counts: Counter[Value], top: int) -> list[Top]:
        if not kind.startswith("authors"):
            best = heapq.nsmallest(top, counts.items(), key=lambda pair: (-pair[1], pair[0]))
            return [Top(str(value), count) for value, count in best]
        for handle in [each for each in counts if isinstance(each, str)]:
            if len(holders := self._catalog.accounts.holders(handle)) == 1:
                counts[holders[0]] += counts.pop(handle)
        found: list[Top] = []
        # Ties go by account, not by handle, so that only those shown need be looked up.
        for value, count in sorted(counts.items(), key=lambda pair: (-pair[1], str(pair[0]))):
            if len(found) < top and (name := self._name(value)):
                found.append(Top(name, count))
        return found

    def _name(self, value: Value) -> str | None:
        """None if the account may not be shown."""
        if isinstance(value, str):
            return None if value in self._gate.withheld.handles else value
        if value in self._accounts.hidden.keys:
            return None
        account = self._accounts.latest(value)
        return account.handle if account else str(value)


def _values(post: Post, content: Post) -> Iterator[tuple[str, Iterable[Value]]]:
    """What the post counts towards, once each."""
    if content.hashtags:
        yield "tags", set(map(loose_tag, content.hashtags))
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


def _account(network: str, account_id: str | None, handle: str | None) -> list[Value]:
    return [key_of(network, account_id)] if account_id else [handle.lower()] if handle else []
