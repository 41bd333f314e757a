"""Where an export is kept on its way out."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO

PIECE = 2**16


class Pipe:
    """Lets a library write to a stream that we hand on."""

    closed = False

    def __init__(self) -> None:
        self._held: list[bytes] = []

    def write(self, data: bytes) -> int:
        self._held.append(bytes(data))
        return len(data)

    def drain(self) -> list[bytes]:
        held, self._held = self._held, []
        return held

    def flush(self) -> None:
        pass

    close = flush


@contextmanager
def scratch_database(schema: str, path: Path | str = "") -> Iterator[sqlite3.Connection]:
    """Opens a temporary database for data that would not fit in memory.

    Without a path it is still on disk, but has no name.
    """
    with closing(sqlite3.connect(path, check_same_thread=False)) as db:
        db.executescript(f"PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; {schema}")
        yield db


def pieces_of(file: IO[bytes]) -> Iterator[bytes]:
    file.seek(0)
    while piece := file.read(PIECE):
        yield piece


def contents_of(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from pieces_of(file)
