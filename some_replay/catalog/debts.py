"""What the catalog still owes the search engine."""

import os
from collections.abc import Iterator
from typing import Literal, NamedTuple

from some_replay.catalog.database import Queries, revise

Owed = Literal["posts", "accounts", "pages"]

_EVERY_KEY: dict[Owed, str] = {
    "posts": "SELECT key FROM posts ORDER BY key",
    "accounts": "SELECT account FROM profiles",
    "pages": "SELECT key FROM pages",
}


class Batch(NamedTuple):
    kind: Owed
    first: int
    last: int
    size: int


class Debts(Queries):
    def engine(self) -> str | None:
        """The engine that has been given the documents."""
        return self._value("SELECT name FROM engine")  # type: ignore[no-any-return]

    def filling(self) -> tuple[str, bool]:
        """The mark on the documents of this filling, and whether older ones have been removed."""
        ((mark, swept),) = self._all("SELECT mark, swept FROM engine")
        return mark, bool(swept)

    def exist(self) -> bool:
        return any(self._value(f"SELECT 1 FROM owed_{kind} LIMIT 1") for kind in _EVERY_KEY)

    def count(self) -> int:
        return sum(self._value(f"SELECT count(*) FROM owed_{kind}") for kind in _EVERY_KEY)

    def totals(self) -> tuple[int, int]:
        """The posts and the pages that the engine should have."""
        posts = self._value("SELECT count(*) FROM posts")
        return posts, self._value("SELECT count(DISTINCT key) FROM pages")

    def batches(self, size: int, pages: int) -> Iterator[Batch]:
        for kind in _EVERY_KEY:
            cursor = self._db.execute(f"SELECT key FROM owed_{kind} ORDER BY key")
            while keys := cursor.fetchmany(pages if kind == "pages" else size):
                yield Batch(kind, keys[0][0], keys[-1][0], len(keys))

    def owe_everything(self) -> None:
        for kind, every_key in _EVERY_KEY.items():
            self._db.execute(f"INSERT OR IGNORE INTO owed_{kind} {every_key}")

    def start_over(self, engine: str) -> None:
        """Owes that engine everything."""
        if self.engine() is not None:  # a new catalog owes everything already
            self.owe_everything()
        self._db.execute("DELETE FROM engine")
        self._db.execute("INSERT INTO engine VALUES (?, ?, 0)", (engine, os.urandom(6).hex()))
        revise(self._db)
        self._db.commit()

    def settle(self) -> None:
        for kind in _EVERY_KEY:
            self._db.execute(f"DELETE FROM owed_{kind}")
        self._db.execute("UPDATE engine SET swept = 1 WHERE NOT swept")
        revise(self._db)
        self._db.commit()
