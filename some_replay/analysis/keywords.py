"""The words that set a query apart from the rest of the collection."""

from msgspec import Struct

from some_replay.views.library import Reader


class Keywords(Struct):
    pass


def keywords(reader: Reader, query: str, top: int) -> Keywords:
    raise NotImplementedError
