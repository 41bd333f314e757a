"""A read-only connection to the catalog."""

import sqlite3
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec


def connect(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, check_same_thread=False)


class Queries:
    """Every answer is read in full: an open cursor would pin all readers to an old snapshot."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def _all(self, sql: str, parameters: Any = ()) -> list[Any]:
        return self._db.execute(sql, parameters).fetchall()

    def _column(self, sql: str, parameters: Any = ()) -> list[Any]:
        return [row[0] for row in self._all(sql, parameters)]

    def _value(self, sql: str, *parameters: Any) -> Any:
        return next(iter(self._column(sql, parameters)), None)


def json_list(values: Iterable[int | str]) -> str:
    """For `json_each`, which is how a query is given many values."""
    return msgspec.json.encode(list(values)).decode()


def known(count: int) -> int | None:
    return count if count >= 0 else None
