"""Finds a graph's communities and lays it out, with igraph. A graph's nodes are 0, 1, 2..."""

import random
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

_SEED = 1
_seeding = threading.Lock()  # igraph has one random number generator for the whole process


class Edges(NamedTuple):
    sources: Sequence[int]
    targets: Sequence[int]
    weights: Sequence[int]


class Arrangement(NamedTuple):
    communities: list[int]  # of each node that is shown, from 1: first those with most such nodes
    sizes: list[int]  # of each of those communities, in the whole graph
    places: list[tuple[float, float]]  # of each node that is shown, from 0 to 1 each way


def arrange(nodes: int, edges: Edges, shown: int, drawn: Edges) -> Arrangement:
    """Returns the communities in a graph, and places for its first `shown` nodes."""
    with _seeded() as igraph:
        graph = igraph.Graph(nodes, zip(edges.sources, edges.targets, strict=True))
        found = graph.community_leiden("modularity", weights=edges.weights).membership
        order = [label for label, _ in Counter(found[:shown]).most_common()]
        numbers, sizes = {label: n for n, label in enumerate(order, 1)}, Counter(found)
        communities = [numbers[label] for label in found[:shown]]
        places = _layout(igraph, communities, drawn)
    return Arrangement(communities, [sizes[label] for label in order], places)


def _layout(igraph: Any, communities: list[int], edges: Edges) -> list[tuple[float, float]]:
    """Lays out nodes by force.

    Each community has an unseen node that pulls its members together, since two accounts with one
    audience may have no edge of their own. Another keeps the communities from drifting apart.
    """
    count, middle = len(communities), len(communities) + max(communities)
    pulls = {
        (a, b): 0.2 if communities[a] == communities[b] else 0.05
        for a, b in zip(edges.sources, edges.targets, strict=True)
    }
    pulls |= {(node, count - 1 + number): 0.5 for node, number in enumerate(communities)}
    pulls |= {(node, middle): 0.05 for node in range(count)}
    graph = igraph.Graph(middle + 1, list(pulls))
    layout = graph.layout_fruchterman_reingold(weights=list(pulls.values()), niter=300, grid=False)
    xs, ys = zip(*layout.coords[:count], strict=True)
    return list(zip(_spread(xs), _spread(ys), strict=True))


def _spread(values: Sequence[float]) -> list[float]:
    """Scales values to lie from 0 to 1, and moves each halfway to where even spacing has it.

    Else one outlier would squeeze all the rest.
    """
    order = sorted(values)
    low, span = order[0], order[-1] - order[0]
    if not span:
        return [0.5] * len(values)
    evenly = {value: place / (len(order) - 1) for place, value in enumerate(order)}
    return [round(((value - low) / span + evenly[value]) / 2, 4) for value in values]


@contextmanager
def _seeded() -> Iterator[Any]:
    import igraph  # slow to import

    with _seeding:
        igraph.set_random_number_generator(random.Random(_SEED))
        try:
            yield igraph
        finally:
            igraph.set_random_number_generator(random)  # its default
