"""The posts and accounts that an export has met, and the likes and follows that go with them."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from some_replay.catalog.keys import key_of
from some_replay.exports.export import Export
from some_replay.exports.scratch import scratch_database
from some_replay.model import Tie
from some_replay.util.concurrency import cooperative

_SCHEMA = """CREATE TABLE posts (key INTEGER PRIMARY KEY);
CREATE TABLE accounts (key INTEGER PRIMARY KEY, network, id, handle, is_involved)"""
_MOST_HELD = 20_000


class Members:
    """The posts and accounts that an export has included so far, in a scratch database."""

    def __init__(self, export: Export, db: sqlite3.Connection) -> None:
        self._export, self._db = export, db
        # These have yet to go to the database, where they are quicker to put many at a time.
        self._posts: list[tuple[int]] = []
        self._accounts: dict[tuple[str, str], tuple[str | None, int]] = {}

    def add_post(self, key: int) -> None:
        self._posts.append((key,))
        if len(self._posts) >= _MOST_HELD:
            self._flush()

    def add_account(
        self, network: str, id_: str, handle: str | None, *, is_involved: bool = True
    ) -> None:
        """Adds an account, which `is_involved` if an exported post is by it or names it."""
        if (known := self._accounts.get((network, id_))) is None:
            self._accounts[network, id_] = handle, int(is_involved)
            if len(self._accounts) >= _MOST_HELD:
                self._flush()
        elif handle is not None:
            self._accounts[network, id_] = handle, known[1]

    def _flush(self) -> None:
        self._db.executemany("INSERT OR IGNORE INTO posts VALUES (?)", self._posts)
        sql = """INSERT INTO accounts VALUES (?, ?, ?, ?, ?)
            ON CONFLICT DO UPDATE SET handle = coalesce(excluded.handle, handle)"""
        rows = ((key_of(*name), *name, *said) for name, said in self._accounts.items())
        self._db.executemany(sql, rows)
        self._posts, self._accounts = [], {}

    def _has(self, table: str, key: int, condition: str = "true") -> bool:
        sql = f"SELECT 1 FROM {table} WHERE key = ? AND {condition}"
        return bool(self._db.execute(sql, (key,)).fetchone())

    def relations(self) -> Iterator[Tie]:
        """Yields the relations of the posts and accounts added so far; without a query, all."""
        self._flush()
        for tie in self._export.reader.relations.every():
            account, target = (
                key_of(tie.network, each) for each in (tie.account_id, tie.target_id)
            )
            is_follow = tie.kind == "follow"
            if self._export.query and not (
                any(self._has("accounts", each, "is_involved") for each in (account, target))
                if is_follow
                else self._has("posts", target)
            ):
                continue
            for each in (tie.account_id, tie.target_id) if is_follow else (tie.account_id,):
                self.add_account(tie.network, each, None, is_involved=False)
            yield tie

    def accounts(self) -> Iterator[tuple[str, str, str | None]]:
        """Yields each account's network, id and handle, if known.

        Without a query, every account with a profile that may be shown is included.
        """
        self._flush()
        reader = self._export.reader
        every = () if self._export.query else reader.catalog.observations.every_account()
        for key in cooperative(every):
            if not self._has("accounts", key) and (seen := reader.accounts.last_shown(key)):
                self.add_account(seen.account.network, seen.account.id, None, is_involved=False)
        self._flush()
        yield from self._db.execute("SELECT network, id, handle FROM accounts")


@contextmanager
def members(export: Export) -> Iterator[Members]:
    with scratch_database(_SCHEMA) as db:
        yield Members(export, db)
