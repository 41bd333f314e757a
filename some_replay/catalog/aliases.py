"""Joins replies and marks to the posts that they name only by an alias."""

import sqlite3

from some_replay.catalog.keys import optional_key
from some_replay.catalog.posts import decode_post

_NAMED = "FROM aliases WHERE alias = posts.reply_to AND is_post"
_JOIN_REPLIES = f"""UPDATE posts SET reply_to = (SELECT min(aliases.key) {_NAMED})
WHERE reply_to IN (SELECT alias FROM aliases WHERE is_post)"""
_QUEUE_REPLIES = """INSERT OR IGNORE INTO outbox_posts SELECT key FROM posts
WHERE reply_to IN (SELECT alias FROM aliases WHERE is_post)"""
_QUEUE_MARKED = """INSERT OR IGNORE INTO outbox_posts SELECT aliases.key
FROM outbox_posts AS queued CROSS JOIN aliases ON alias = queued.key AND is_post"""
_JOINED = """SELECT key, body FROM posts WHERE reply_to IN
(SELECT key FROM aliases WHERE is_post AND file IN (SELECT value FROM json_each(?)))"""


class AliasWriter:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self.have_changed = False

    def forget(self, files: str) -> None:
        """Undoes the joins made by these files' aliases. Call it before their rows are removed."""
        for key, body in self._db.execute(_JOINED, (files,)).fetchall():
            post = decode_post(body)
            as_it_came = optional_key(post.network, post.reply_to)
            self._db.execute("UPDATE posts SET reply_to = ? WHERE key = ?", (as_it_came, key))
            self._db.execute("INSERT OR IGNORE INTO outbox_posts VALUES (?)", (key,))
        self.have_changed = True

    def apply(self) -> None:
        if self._db.execute("SELECT 1 FROM aliases LIMIT 1").fetchall():
            self._db.execute(_QUEUE_MARKED)
        if self.have_changed:
            self._db.execute(_QUEUE_REPLIES)
            self._db.execute(_JOIN_REPLIES)
        self.have_changed = False
