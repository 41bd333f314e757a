"""Finds everything that the gate hides, so that totals and facets can leave it out."""

import secrets
from collections.abc import Callable, Iterable

from msgspec import Struct

from some_replay.access.gate import Gate
from some_replay.catalog.keys import NUMBERED_NETWORK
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


class Reach(Struct):
    """What the rules hide, told without judging everything."""

    accounts: set[int]  # that a rule may name: they and their posts must be judged one by one
    posts: set[int]  # likewise, with their reposts
    times: list[range]  # at which anything else is hidden

    def hides(self, moment: int) -> bool:
        return any(moment in each for each in self.times)


def reach_of_rules(catalog: Catalog, gate: Gate) -> Reach | None:
    """None if a rule may name anything."""
    reach = _among_numbered(catalog, gate)
    if reach is None or not catalog.accounts.any_hashed():
        return reach
    if gate.rules.hidden_times(f"https://{secrets.token_hex(8)}.invalid/") != reach.times:
        return None
    for prefix in gate.rules.prefixes:
        for is_post, key in catalog.captures.hashed_under(prefix):
            (reach.posts if is_post else reach.accounts).add(key)
    return reach


def _among_numbered(catalog: Catalog, gate: Gate) -> Reach | None:
    """The URLs of these are not in the catalog, but each begins with a handle."""
    network, accounts = NETWORKS[NUMBERED_NETWORK], set()
    site = network.url_key(network.account_url(None, "a")).removesuffix("a")
    nameless = network.url_key(network.post_url("1", None)).removeprefix(site).partition("/")[0]
    paths = [each.removeprefix(site) for each in gate.rules.prefixes if each.startswith(site)]
    for handle in (path.partition("/")[0] for path in paths if path):
        if nameless.startswith(handle):
            return None
        accounts.update(catalog.accounts.handles_like(handle, -1))
    stranger = network.account_url(None, f"_{secrets.token_hex(8)}")
    if any(network.url_key(stranger).startswith(site + path) for path in paths if path):
        return None
    return Reach(accounts, set(), gate.rules.hidden_times(stranger))
