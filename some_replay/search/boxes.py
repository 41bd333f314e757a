"""Boxes on the globe, and the `bounding_box:` parts of a query."""

from functools import lru_cache
from typing import NamedTuple

from some_replay.search import values
from some_replay.search.documents import micro
from some_replay.search.parser import Parsed, read
from some_replay.search.query import And, Or, Query, Range

DEGREE = micro(1)

Degrees = tuple[float, float, float, float]


class Box(NamedTuple):
    """A box with its edges, in millionths of a degree. If west > east, it crosses 180°."""

    west: int
    south: int
    east: int
    north: int

    @classmethod
    def read(cls, value: str) -> "Box":
        """Reads a value of `bounding_box:`. Raises ValueError with what it should have been."""
        return _alternatives(values.box(value))[0]

    @classmethod
    def drawn(cls, west: float, south: float, east: float, north: float) -> "Box":
        """Returns what a box covers on a map that repeats sideways, and ends at the poles."""
        if east - west >= 360:
            west, east = -180, 180
        west, east = (x if abs(x) <= 180 else (x + 180) % 360 - 180 for x in (west, east))
        south, north = (min(max(y, -90), 90) for y in (south, north))
        return cls(*map(micro, (west, south, east, north)))

    @property
    def degrees(self) -> Degrees:
        return self.west / DEGREE, self.south / DEGREE, self.east / DEGREE, self.north / DEGREE

    @property
    def operator(self) -> str:
        edges = (f"{each:.6f}".rstrip("0").rstrip(".") for each in self.degrees)
        return f"bounding_box:[{' '.join(edges)}]"

    def covers(self, other: "Box") -> bool:
        """Tells whether this box has all of another, which must not cross 180°."""
        sides = self.west <= other.west, other.east <= self.east
        is_between = all(sides) if self.west <= self.east else any(sides)
        return is_between and self.south <= other.south and other.north <= self.north


WORLD = Box.drawn(-180, -90, 180, 90)
ANYWHERE = WORLD.operator


def boxes_in(query: str) -> list[Box]:
    """Returns every box that a query names."""
    return [box for leaf in _read(query).leaves for box in _alternatives(leaf.query)]


def without_boxes(query: str, covering: Box | None = None) -> str:
    """Returns a query less the boxes that all its matches must be in; or just those `covering`.

    Boxes joined by OR go together. One that is negated, or an alternative to words, stays.
    """
    return " ".join(
        token.text
        for token, part in _read(query).parts
        if not any(covering is None or box.covers(covering) for box in _alternatives(part))
    )


@lru_cache(maxsize=8)  # a map asks once for each cluster
def _read(query: str) -> Parsed:
    return read(query, lambda handle: ())


def _alternatives(query: Query) -> list[Box]:
    """Returns the boxes of a query that is only a box, or boxes joined by OR; else none."""
    match query:
        case And(
            (
                Range("longitude", int(west), int(east))
                | Or((Range("longitude", int(west)), Range("longitude", high=int(east)))),
                Range("latitude", int(south), int(north)),
            )
        ):
            return [Box(west, south, east, north)]
        case Or(parts) if all(found := list(map(_alternatives, parts))):
            return [box for boxes in found for box in boxes]
    return []
