"""Where an export is kept on its way out."""

import sqlite3
from collections.abc import Iterable, Iterator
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


def in_pieces(parts: Iterable[bytes]) -> Iterator[bytes]:
    """Yields the same bytes with small parts joined and large ones split. The last may be empty."""
    held = bytearray()
    for part in parts:
        if len(held) + len(part) < PIECE:
            held += part
            continue
        yield bytes(held) + part[:PIECE]
        held.clear()
        yield from (part[start : start + PIECE] for start in range(PIECE, len(part), PIECE))
    yield bytes(held)


def pieces_of(file: IO[bytes]) -> Iterator[bytes]:
    file.seek(0)
    while piece := file.read(PIECE):
        yield piece


def contents_of(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from pieces_of(file)
