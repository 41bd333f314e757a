"""Top lists over the distinct, directly collected posts that match a query."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from msgspec import Struct

from some_replay.analysis.top import Top, narrowed
from some_replay.catalog.keys import optional_key
from some_replay.matching.links import link_identity
from some_replay.model import Post
from some_replay.search import query_text
from some_replay.search.documents import (
    Referent,
    addressee,
    domains,
    link_identities,
    reposted,
)
from some_replay.search.words import loose_tag, tag
from some_replay.util.concurrency import cooperative, heavy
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

_FIELDS = {"tags": "hashtag", "mentions": "mention", "domains": "domain", "languages": "lang"}
_OPERATORS = {"authors_by_replies": "to", "authors_by_retweets": "retweets_of"}
_LINKED = "linked"  # the count for each link's identity; `links` has it for each spelling


class Named(NamedTuple):
    """An account, as a post refers to it."""

    key: int | None
    handle: str | None
    id: str | None


class Figures(Struct):
    """The top lists for a query, by kind, and the posts that they were counted over."""

    posts: int
    lists: dict[str, list[Top]]
    query: str  # finds just those posts
    embedded: int  # the matches that are not counted, as they were seen only inside others

    @property
    def scope(self) -> str:
        """A sentence that says which posts were counted."""
        posts = f"{self.posts:,} directly collected post{'' if self.posts == 1 else 's'}"
        if not self.embedded:
            return f"Counted {posts}."
        return f"Counted {posts}, and not the {self.embedded:,} seen only inside other posts."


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
        with heavy():
            found: Figures = self._last.get(asked, lambda: self._count(query, kinds, top))
        return found

    def _count(self, query: str, kinds: tuple[str, ...], top: int) -> Figures:
        counts: dict[str, Counter[Any]] = {
            kind: Counter() for kind in (*kinds, "authors_by_tweets", _LINKED)
        }
        total = 0
        for keys in self._searcher.keys(query, only_direct=True):
            for post, content in cooperative(self._catalog.observations.with_contents(keys)):
                total += 1
                for kind, values in _values(post, content, "links" in kinds):
                    if kind in counts:
                        counts[kind].update(values)
        authors = [key for key, _, _ in counts["authors_by_tweets"]]
        for kind in _FIGURES.keys() & kinds:
            counts[kind].update(
                {Named(key, None, None): n for key, n in self._figures(authors, _FIGURES[kind])}
            )
        counted = query_text.with_parts(query, "is:direct")
        lists = {
            kind: [
                Top(row.value, row.count, narrowed(counted, row.query))
                for row in islice(self._rows(kind, counts, top), top)
            ]
            for kind in kinds
        }
        return Figures(total, lists, counted, max(self._searcher.count(query) - total, 0))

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

    def _rows(self, kind: str, every: dict[str, Counter[Any]], top: int) -> Iterable[Top]:
        """Returns a list's rows, most frequent first, each with the query for its own value."""
        counts = every[kind]
        if kind.startswith("authors"):
            return self._named(kind, counts)
        if kind == "links":
            return self._links(counts, every[_LINKED])
        counts = _by_commonest_spelling(counts) if kind == "tags" else counts
        return (
            Top(value, count, query_text.facet_filter(_FIELDS[kind], value))
            for value, count in heapq.nsmallest(top, counts.items(), key=_most_first)
        )

    def _links(self, spellings: Counter[str], linked: Counter[str]) -> Iterator[Top]:
        """Yields each page that is linked to, under its commonest URL."""
        commonest: dict[str, str] = {}
        for url, _ in cooperative(sorted(spellings.items(), key=_most_first)):
            commonest.setdefault(link_identity(url), url)
        totals = ((url, linked[identity]) for identity, url in commonest.items())
        for url, count in sorted(totals, key=_most_first):
            if self._gate.allows_link(url):  # a quote links to the post that it quotes
                yield Top(url, count, query_text.operator("link", url))

    def _named(self, kind: str, counts: Counter[Named]) -> Iterator[Top]:
        """Yields the accounts that may be shown, most frequent first."""
        totals: Counter[int | str] = Counter()
        forms: dict[int | str, list[Named]] = defaultdict(list)
        using: dict[str, set[int | str]] = defaultdict(set)  # the rows that use each handle
        for named, count in counts.items():
            key, handle = named.key, tag(named.handle or "")
            holders = [key] if key is not None else self._searcher.holders(handle) or []
            account = holders[0] if len(holders) == 1 else handle
            totals[account] += count
            forms[account].append(named)
            using[handle].add(account)
        # Ties go by account, not by handle, so that only those shown need be looked up.
        for account, count in sorted(totals.items(), key=_most_first):
            key, own = account if isinstance(account, int) else None, forms[account]
            written = max(each.handle or "" for each in own) or None
            if self._accounts.may_name(key, written):
                seen = self._accounts.last_shown(key) if key is not None else None
                name = seen.account.handle if seen else written
                account_id = seen.account.id if seen else max(each.id or "" for each in own)
                query = None
                if kind == "authors_by_tweets" and key is not None:
                    query = self._searcher.by_author(key, name, account_id)
                elif kind in _OPERATORS:
                    is_alone = name and using[tag(name)] <= {account}
                    query = self._referring(_OPERATORS[kind], name if is_alone else None, key, own)
                yield Top(name or account_id, count, query)

    def _referring(self, name: str, handle: str | None, key: int | None, own: list[Named]) -> str:
        """Returns the query for the posts that refer to an account in just these ways.

        It is by handle, if that finds them all and leads to no other account.
        """
        holders = self._searcher.holders(handle) if handle and not handle.isdigit() else None
        is_enough = holders in ([], [key]) and all(
            each.key in (holders or ()) or tag(each.handle or "") == tag(handle or "")
            for each in own
        )
        exact = {
            query_text.operator(f"{name}_user_id", each.id)
            if each.id
            else query_text.operator(f"{name}_handle", tag(each.handle or ""))
            for each in own
        }
        parts = [query_text.operator(name, handle)] if handle and is_enough else sorted(exact)
        return query_text.any_of(parts) + " -is:self_reply" * (name == "to")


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


def _values(
    post: Post, content: Post, with_links: bool
) -> Iterator[tuple[str, Iterable[str | Named]]]:
    """Yields each kind of top list with the values that a post adds to it, once each."""
    if content.hashtags:
        yield "tags", {loose_tag(each): tag(each) for each in content.hashtags}.values()
    if content.mentions:
        yield "mentions", {tag(mention.handle) for mention in content.mentions}
    if content.links:
        yield "links", {link.url for link in content.links}
        yield _LINKED, link_identities(content) if with_links else ()
        yield "domains", domains(content)
    if content.lang:
        yield "languages", [content.lang.lower()]
    yield "authors_by_tweets", _account(post.network, Referent(post.author_id, None))
    if not post.is_self_reply:
        yield "authors_by_replies", _account(post.network, addressee(post))
    if post.repost_of:
        yield "authors_by_retweets", _account(post.network, reposted(post, content))


def _account(network: str, account: Referent) -> list[Named]:
    if not (account.id or account.handle):
        return []
    return [Named(optional_key(network, account.id), account.handle, account.id)]
