"""Finds everything that the gate hides, so that totals and facets can leave it out."""

from collections.abc import Callable, Iterable

from some_replay.access.gate import Gate
from some_replay.catalog.reader import Catalog
from some_replay.networks import NETWORKS


class Hidden:
    """Keys of one kind, worked out again whenever a verdict may have changed."""

    def __init__(self, gate: Gate, find: Callable[[], Iterable[int]]) -> None:
        self._gate, self._find = gate, find
        self._known: tuple[object, frozenset[int], tuple[int, ...]] = (None, frozenset(), ())

    @property
    def keys(self) -> frozenset[int]:
        return self._current()[1]

    @property
    def in_order(self) -> tuple[int, ...]:
        return self._current()[2]

    def _current(self) -> tuple[object, frozenset[int], tuple[int, ...]]:
        if self._known[0] != (version := self._gate.version):
            keys = frozenset(self._find())
            self._known = version, keys, tuple(sorted(keys))
        return self._known


def accounts_under_rules(catalog: Catalog, gate: Gate) -> set[int] | None:
    """The accounts whose URLs a rule may cover, or None if it could be any."""
    if gate.rules.prefixes is None:
        return None
    accounts: set[int] = set()
    for network in NETWORKS.values():
        site = network.url_key(network.account_url(None, "a")).removesuffix("a")
        nameless = network.url_key(network.post_url("1", None)).removeprefix(site).partition("/")[0]
        for prefix in gate.rules.prefixes:
            handle = prefix.removeprefix(site).partition("/")[0]
            if site.startswith(prefix) or (prefix.startswith(site) and handle == nameless):
                return None
            if prefix.startswith(site):
                accounts.update(catalog.accounts.handles_like(handle, -1))
    return accounts
