"""Tells by ids and handles alone that a payload holds nothing hidden, and so need not be read."""

from some_replay.access.gate import Gate
from some_replay.catalog.reader import Catalog
from some_replay.model import Outline
from some_replay.networks import Network


class Screen:
    """Passes only what `Inspector.unwanted` would find nothing in, for one version of the gate.

    It must know of every cause of hiding that the inspection has: tests/test_screen.py sees to it.
    """

    def __init__(self, gate: Gate, catalog: Catalog | None) -> None:
        keys, self._handles, self._periods = gate.singled_out
        scrubbed = frozenset(catalog.reach.marked_posts("geo_scrubbed") if catalog else ())
        self._keys = list(filter(None, (*keys, scrubbed)))
        self._is_held = catalog.posts.has if catalog else lambda _: False

    def passes(self, network: Network, outline: Outline, moment: int) -> bool:
        """Judges an outline whose own post is held."""
        if not outline.is_plain or (self._periods and any(moment in p for p in self._periods)):
            return False
        if self._handles and any(h.lower().startswith(self._handles) for h in outline.handles):
            return False
        if self._keys:
            ids = (*outline.posts, *outline.accounts, *network.own_ids_in(outline.item.payload))
            for key in map(network.key, ids):
                for suspects in self._keys:
                    if key in suspects:
                        return False
        # The gate's table does not cover a post that the catalog lacks, such as an oversized one.
        return all(map(self._is_held, map(network.key, outline.posts[1:])))
