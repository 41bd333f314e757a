"""Where posts were made."""

from msgspec import Struct

from some_replay.views.library import Reader


class Map(Struct):
    pass


def map_of(reader: Reader, query: str, zoom: int | None, top: int, within: object = None) -> Map:
    raise NotImplementedError
