"""Finds everything that the gate hides, so that totals and facets can leave it out."""

from collections.abc import Callable, Iterable

from some_replay.access import Gate
from some_replay.catalog.reader import Catalog
from some_replay.networks import NETWORKS


class Hidden:
    """Keys of one kind, worked out again when the rules or the catalog change."""

    def __init__(self, catalog: Catalog, gate: Gate, find: Callable[[], Iterable[int]]) -> None:
        self._catalog, self._gate, self._find = catalog, gate, find
        self._known: tuple[object, tuple[int, ...]] = (None, ())

    def current(self) -> tuple[int, ...]:
        if not self._gate.restricts:
            return ()
        version = (self._gate.version, self._catalog.version())
        if self._known[0] != version:
            self._known = version, tuple(self._find())
        return self._known[1]


def accounts_under_rules(catalog: Catalog, gate: Gate) -> set[int] | None:
    """The accounts whose URLs a rule may cover, or None if it could be any."""
    if gate.prefixes is None:
        return None
    accounts: set[int] = set()
    for network in NETWORKS.values():
        site = network.url_key(network.account_url(None, "a")).removesuffix("a")
        nameless = network.url_key(network.post_url("1", None)).removeprefix(site).partition("/")[0]
        for prefix in gate.prefixes:
            handle = prefix.removeprefix(site).partition("/")[0]
            if site.startswith(prefix) or (prefix.startswith(site) and handle == nameless):
                return None
            if prefix.startswith(site):
                accounts.update(catalog.accounts.handles_like(handle, -1))
    return accounts
