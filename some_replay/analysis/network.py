"""Networks of accounts or hashtags."""

from msgspec import Struct

from some_replay.views.library import Reader


class Network(Struct):
    pass


def network(reader: Reader, query: str, of: str, top: int) -> Network:
    raise NotImplementedError
