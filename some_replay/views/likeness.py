"""Which posts have the same text, link or picture."""

from collections.abc import Iterator

from some_replay.access.gate import Gate
from some_replay.catalog.reader import Catalog
from some_replay.views.resources import Resources
from some_replay.views.tables import Tables


class Likeness:
    def __init__(self, catalog: Catalog, gate: Gate, tables: Tables, resources: Resources) -> None:
        self._catalog, self._gate, self._tables, self._resources = catalog, gate, tables, resources

    def posts_like(self, kind: str, value: str | tuple[int, ...]) -> Iterator[int]:
        raise NotImplementedError
