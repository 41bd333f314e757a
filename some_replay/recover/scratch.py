"""Keeps on disk what grows with a run, so that memory stays level however long its list is."""

import sqlite3
import weakref
from collections.abc import Iterator, MutableMapping


class ScratchTable:
    """The table `scratch`, in a database whose file has no name and so outlasts no process."""

    def __init__(self, columns: str) -> None:
        self._db = sqlite3.connect("", check_same_thread=False)  # any thread may collect it
        weakref.finalize(self, self._db.close)
        self._db.executescript(f"PRAGMA journal_mode = OFF; CREATE TABLE scratch ({columns})")


class ScratchDict(ScratchTable, MutableMapping[str, str]):
    """A dict of texts, in the order in which their keys were first set."""

    def __init__(self) -> None:
        super().__init__("key UNIQUE, value")

    def __getitem__(self, key: str) -> str:
        sql = "SELECT value FROM scratch WHERE key = ?"
        if (row := self._db.execute(sql, (_stored(key),)).fetchone()) is None:
            raise KeyError(key)
        return _text(row[0])

    def __setitem__(self, key: str, value: str) -> None:
        sql = """INSERT INTO scratch VALUES (?, ?)
            ON CONFLICT (key) DO UPDATE SET value = excluded.value"""
        self._db.execute(sql, (_stored(key), _stored(value)))

    def __delitem__(self, key: str) -> None:
        self._db.execute("DELETE FROM scratch WHERE key = ?", (_stored(key),))

    def __iter__(self) -> Iterator[str]:
        return (_text(key) for (key,) in self._db.execute("SELECT key FROM scratch ORDER BY rowid"))

    def __len__(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM scratch").fetchone()[0])


def _stored(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")  # a page's links may be any text


def _text(stored: bytes) -> str:
    return stored.decode("utf-8", "surrogatepass")
