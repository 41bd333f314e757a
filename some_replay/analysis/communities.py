"""Finds a graph's communities and lays it out, with igraph. A graph's nodes are 0, 1, 2..."""

import random
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

_SEED = 1
_MOST_RUNS, _MOST_WORK = 30, 30_000  # the second counts nodes and edges, over all the runs
_seeding = threading.Lock()  # igraph has one random number generator for the whole process


class Edges(NamedTuple):
    sources: Sequence[int]
    targets: Sequence[int]
    weights: Sequence[int]


class Arrangement(NamedTuple):
    communities: list[int]  # of each node that is shown, from 1, by the sum of their degrees
    sizes: list[int]  # of each of those communities, in the whole graph
    places: list[tuple[float, float]]  # of each node that is shown, from 0 to 1 each way


def arrange(nodes: int, edges: Edges, shown: Sequence[int], drawn: Edges) -> Arrangement:
    """Returns the communities in a graph, and places for the first nodes, of `shown` degrees."""
    with _seeded() as igraph:
        found = _communities(igraph, nodes, edges)
        totals: Counter[int] = Counter()
        for label, degree in zip(found, shown, strict=False):
            totals[label] += degree
        order = [label for label, _ in totals.most_common()]
        numbers, sizes = {label: n for n, label in enumerate(order, 1)}, Counter(found)
        communities = [numbers[label] for label in found[: len(shown)]]
        places = _layout(igraph, communities, drawn)
    return Arrangement(communities, [sizes[label] for label in order], places)


def _communities(igraph: Any, nodes: int, edges: Edges) -> list[int]:
    """Returns a label for each node, from the best run of the Leiden algorithm.

    One run can miss a small graph's plain division, and small graphs have time for more.
    """
    graph = igraph.Graph(nodes, zip(edges.sources, edges.targets, strict=True))
    runs = min(1 + _MOST_WORK // (nodes + graph.ecount()), _MOST_RUNS)
    found: list[list[int]] = [
        graph.community_leiden("modularity", weights=edges.weights).membership for _ in range(runs)
    ]
    return max(found, key=lambda labels: graph.modularity(labels, weights=edges.weights))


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
