"""The geometry of the network's picture: discs that do not overlap, and arcs between them."""

import math
from itertools import count
from typing import NamedTuple

from some_replay.analysis.network import Network, Node
from some_replay.util.concurrency import cooperative

WIDTH, HEIGHT = 960, 680

_MARGIN = 60
_BEND = 0.1  # of an arc's length. The edges each way between two accounts then lie apart.
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))


class Disc(NamedTuple):
    node: Node
    x: float
    y: float
    radius: float


class Arc(NamedTuple):
    source: int  # the place of a disc
    target: int
    path: str
    width: float
    community: int | None  # if both ends are in one


class Drawing(NamedTuple):
    discs: list[Disc]  # most central first
    arcs: list[Arc]
    width: int = WIDTH
    height: int = HEIGHT


def drawing(network: Network) -> Drawing:
    discs = _discs(network.nodes)
    places = {node.id: place for place, node in enumerate(network.nodes)}
    heaviest, arcs = max((edge.weight for edge in network.edges), default=1), []
    for edge in network.edges:
        source, target = places[edge.source], places[edge.target]
        a, b = discs[source], discs[target]
        bend = (a.x + b.x) / 2 - (a.y - b.y) * _BEND, (a.y + b.y) / 2 + (a.x - b.x) * _BEND
        path = f"M{a.x} {a.y}Q{bend[0]:.0f} {bend[1]:.0f} {b.x} {b.y}"
        width = round(0.7 + 2.8 * math.sqrt((edge.weight - 1) / heaviest), 1)
        shared = a.node.community if a.node.community == b.node.community else None
        arcs.append(Arc(source, target, path, width, shared))
    return Drawing(discs, arcs)


def _discs(nodes: list[Node]) -> list[Disc]:
    """Gives each node an area that follows its degree, at the nearest free spot to its place."""
    degrees = [node.degree for node in nodes]
    # The discs together cover at most a twelfth of the picture.
    unit = min(
        26 / math.sqrt(max(degrees)), math.sqrt(WIDTH * HEIGHT / 12 / math.pi / sum(degrees))
    )
    gap = min(600 / len(nodes), 24) + 1  # between two discs, where there is room for labels
    discs: list[Disc] = []
    for node in cooperative(nodes):
        radius = round(max(min(unit, 9) * math.sqrt(node.degree), 3), 1)
        own_x, own_y = (
            _MARGIN + share * (length - 2 * _MARGIN)
            for share, length in ((node.x, WIDTH), (node.y, HEIGHT))
        )
        for step in count():
            away, angle = (radius + gap) / 2 * math.sqrt(step), step * _GOLDEN_ANGLE
            x, y = own_x + away * math.cos(angle), own_y + away * math.sin(angle)
            is_inside = radius < x < WIDTH - radius and radius < y < HEIGHT - radius
            if is_inside and all(
                math.hypot(x - other.x, y - other.y) >= radius + other.radius + gap
                for other in reversed(discs)
            ):
                discs.append(Disc(node, round(x, 1), round(y, 1), radius))
                break
    return discs
