"""Finds out whether an answer shows anyone who has asked to be left out of search engines.

The gate is asked about everything that an answer shows, so it is the gate that marks the answer.
"""

from collections.abc import Callable
from contextvars import ContextVar

from some_replay.catalog.keys import key_of
from some_replay.catalog.reader import Catalog
from some_replay.model import Account, AccountRef, PostRef
from some_replay.util.concurrency import VersionedCache

HEADER = ("X-Robots-Tag", "noindex")

# Of the answer that is being made. It is None outside a web request, where nothing need be checked.
is_noindex: ContextVar[bool | None] = ContextVar("is_noindex", default=None)


class Robots:
    """Marks the answer under way if it is about an account that any sighting shows as `noindex`."""

    def __init__(self, catalog: Catalog | None) -> None:
        self._catalog = catalog
        self._accounts = VersionedCache[frozenset[int]]()

    def note_profile(self, account: Account) -> None:
        if account.noindex:  # it may be from a crawl, and so not in the catalog
            is_noindex.set(True)
        self._note(lambda _: [key_of(account.network, account.id)])

    def note_account(self, key: int) -> None:
        self._note(lambda _: [key])

    def note_post(self, key: int) -> None:
        self._note(lambda catalog: catalog.posts.authors(key))

    def note_url(self, url: str) -> None:
        self._note(lambda catalog: _accounts_at(catalog, url))

    def _note(self, accounts: Callable[[Catalog], list[int]]) -> None:
        """Marks the answer if one of the accounts is `noindex`. Looks them up only if need be."""
        if is_noindex.get() is False and (catalog := self._catalog):
            unwilling = self._accounts.get(catalog.version(), catalog.accounts.noindex)
            if unwilling and not unwilling.isdisjoint(accounts(catalog)):
                is_noindex.set(True)


def _accounts_at(catalog: Catalog, url: str) -> list[int]:
    match catalog.locator.locate(url):
        case PostRef(network, post_id):
            return catalog.posts.authors(key_of(network, post_id))
        case AccountRef(network, handle, account_id):
            return (
                [key_of(network, account_id)]
                if account_id
                else catalog.accounts.holders(handle or "")
            )
    return []
