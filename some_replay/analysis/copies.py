"""The same text, link or picture from several accounts within a time."""

from msgspec import Struct

from some_replay.analysis.top import Top
from some_replay.columns.database import Database
from some_replay.views.library import Reader


class Copies(Struct):
    pass


def copies(reader: Reader, query: str, of: str, minutes: int, accounts: int, top: int) -> Copies:
    raise NotImplementedError


def top_list(reader: Reader, db: Database, top: int) -> list[Top]:
    raise NotImplementedError
