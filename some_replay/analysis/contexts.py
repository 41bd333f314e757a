"""A word or phrase in its contexts."""

from msgspec import Struct

from some_replay.views.library import Reader


class Contexts(Struct):
    pass


def contexts(reader: Reader, words: str, query: str, limit: int, cursor: str | None) -> Contexts:
    raise NotImplementedError
