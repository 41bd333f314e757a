"""Derived captures: posts seen only inside other records, and profiles."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

from msgspec import Struct

from some_replay.catalog.keys import key_of
from some_replay.catalog.reader import Catalog
from some_replay.model import Location, PostRef, Ref, SearchRef
from some_replay.networks import NETWORKS
from some_replay.views.accounts import Accounts, account_url
from some_replay.views.posts import Posts


class Derived(Struct):
    """A capture of a post or profile that is derived from a record which holds it."""

    urlkey: str
    moment: int
    url: str
    location: Location  # of the record it comes from


class DerivedCaptures:
    def __init__(self, catalog: Catalog, posts: Posts, accounts: Accounts) -> None:
        self._catalog, self._posts, self._accounts = catalog, posts, accounts

    def recorded_urls(self, ref: Ref) -> set[str]:
        """Returns the URLs under which the CDXJ lists a post's own records."""
        if not isinstance(ref, PostRef):
            return set()
        key = key_of(ref.network, ref.id)
        if next(self._posts.visible([key]), None) is None:
            return set()
        return {seen.url for seen in self._catalog.posts.own_records(key) if seen.url}

    def of(self, ref: Ref) -> list[Derived]:
        if isinstance(ref, SearchRef):
            return []
        if isinstance(ref, PostRef):
            return self._of_post(key_of(ref.network, ref.id))
        keys = self._accounts.keys(ref) if self._accounts.name_verdict(ref) == "allow" else []
        captures = [capture for key in keys for capture in self._of_account(key)]
        if len(keys) > 1:  # the handle changed hands: list it, not everything its holders did
            network = NETWORKS[ref.network]
            urlkey = network.url_key(network.account_url(None, ref.handle))
            captures = [capture for capture in captures if capture.urlkey == urlkey]
        return captures

    def between(self, start: str, end: str) -> Iterator[Derived]:
        """Yields the derived captures whose URL keys are in a range, in CDX order."""
        for urlkey, candidates in groupby(
            self._catalog.captures.derived_keys(start, end), itemgetter(0)
        ):
            captures = [
                capture
                for _, is_post, key in candidates
                for capture in (self._of_post(key) if is_post else self._of_account(key))
                if capture.urlkey == urlkey
            ]
            yield from sorted(captures, key=lambda capture: capture.moment)

    def _of_post(self, key: int) -> list[Derived]:
        view = next(self._posts.visible([key]), None)
        if view is None or self._catalog.posts.own_records(key):
            return []
        network, author = NETWORKS[view.post.network], view.shown.author
        url = network.post_url(view.post.id, author.handle if author else None)
        return [Derived(network.url_key(url), view.post.created_at, url, view.shown.location)]

    def _of_account(self, key: int) -> list[Derived]:
        captures = {}
        for seen in self._accounts.captures(key):
            url = account_url(seen.account)
            urlkey = NETWORKS[seen.account.network].url_key(url)
            captures[urlkey, seen.seen_at] = Derived(urlkey, seen.seen_at, url, seen.location)
        return list(captures.values())
