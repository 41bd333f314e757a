"""Posts through time."""

from msgspec import Struct

from some_replay.views.library import Reader


class Timeline(Struct):
    pass


def timeline(reader: Reader, query: str, by: str, tz: str, measure: str) -> Timeline:
    raise NotImplementedError
