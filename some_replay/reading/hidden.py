"""Finds everything that the gate hides, so that totals and facets can leave it out."""

from collections.abc import Callable, Iterable

from some_replay.access.gate import Gate
from some_replay.catalog.reader import Catalog
from some_replay.networks import NETWORKS
from some_replay.sharing import Remembered


class Hidden:
    """Keys of one kind, worked out again whenever a verdict may have changed."""

    def __init__(self, gate: Gate, find: Callable[[], Iterable[int]]) -> None:
        self._gate, self._find = gate, find
        self._keys, self._in_order = Remembered[frozenset[int]](), Remembered[tuple[int, ...]]()

    @property
    def keys(self) -> frozenset[int]:
        return self._keys.get(self._gate.version, lambda: frozenset(self._find()))

    @property
    def in_order(self) -> tuple[int, ...]:
        return self._in_order.get(self._gate.version, lambda: tuple(sorted(self.keys)))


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
