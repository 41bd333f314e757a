"""The posts and accounts that an export has met, and the likes and follows that go with them."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from some_replay.catalog.keys import key_of
from some_replay.exports.export import Export
from some_replay.exports.scratch import scratch_database
from some_replay.model import Tie

_SCHEMA = """CREATE TABLE posts (key INTEGER PRIMARY KEY);
CREATE TABLE accounts (key INTEGER PRIMARY KEY, network, id, handle, is_involved)"""


class Members:
    """The posts and accounts that an export has included so far, in a scratch database."""

    def __init__(self, export: Export, db: sqlite3.Connection) -> None:
        self._export, self._db = export, db

    def add_post(self, key: int) -> None:
        self._db.execute("INSERT OR IGNORE INTO posts VALUES (?)", (key,))

    def add_account(
        self, network: str, id_: str, handle: str | None, *, is_involved: bool = True
    ) -> None:
        """Adds an account, which `is_involved` if an exported post is by it or names it."""
        row = (key_of(network, id_), network, id_, handle, is_involved)
        sql = """INSERT INTO accounts VALUES (?, ?, ?, ?, ?)
            ON CONFLICT DO UPDATE SET handle = coalesce(excluded.handle, handle)"""
        self._db.execute(sql, row)

    def has_post(self, key: int) -> bool:
        return bool(self._db.execute("SELECT 1 FROM posts WHERE key = ?", (key,)).fetchone())

    def involves(self, account: int) -> bool:
        sql = "SELECT 1 FROM accounts WHERE key = ? AND is_involved"
        return bool(self._db.execute(sql, (account,)).fetchone())

    def relations(self) -> Iterator[Tie]:
        """Yields the relations of the posts and accounts added so far; without a query, all."""
        for tie in self._export.reader.relations.every():
            account, target = (
                key_of(tie.network, each) for each in (tie.account_id, tie.target_id)
            )
            is_follow = tie.kind == "follow"
            if self._export.query and not (
                self.involves(account) or self.involves(target)
                if is_follow
                else self.has_post(target)
            ):
                continue
            for each in (tie.account_id, tie.target_id) if is_follow else (tie.account_id,):
                self.add_account(tie.network, each, None, is_involved=False)
            yield tie

    def accounts(self) -> Iterator[tuple[str, str, str | None]]:
        """Yields each account's network, id and handle, if known.

        Without a query, every account with a profile that may be shown is included.
        """
        for account in () if self._export.query else self._export.reader.accounts.every():
            self.add_account(account.network, account.id, None, is_involved=False)
        yield from self._db.execute("SELECT network, id, handle FROM accounts")


@contextmanager
def members(export: Export) -> Iterator[Members]:
    with scratch_database(_SCHEMA) as db:
        yield Members(export, db)
