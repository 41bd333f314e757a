"""Top words, phrases and emoji."""

from some_replay.analysis.top import Top
from some_replay.columns.database import Database
from some_replay.views.library import Reader

KINDS = ("words", "phrases", "emoji")


def top_list(reader: Reader, db: Database, kind: str, top: int) -> list[Top]:
    raise NotImplementedError
