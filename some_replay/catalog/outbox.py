"""The outbox: the posts, accounts and pages that are queued for the search engine."""

import os
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from some_replay.catalog.accounts import NEWEST_FIRST, decode_account
from some_replay.catalog.compliance import UNMARKED, ComplianceQueries
from some_replay.catalog.database import Queries, json_list, revise
from some_replay.catalog.pages import PageQueries, WebPage
from some_replay.catalog.posts import IS_TRANSCRIPT, decode_post
from some_replay.model import Account, Post

Kind = Literal["posts", "accounts", "pages"]
Omitted = Literal[Kind, "records", "pictures", "files"]

_EVERY_KEY: dict[Kind, str] = {
    "posts": "SELECT key FROM posts ORDER BY key",
    "accounts": "SELECT account FROM profiles",
    "pages": "SELECT key FROM pages",
}


class KeyRange(NamedTuple):
    """One batch of the outbox: the `size` queued keys of one kind from `first` to `last`."""

    kind: Kind
    first: int
    last: int
    size: int


class Omissions(NamedTuple):
    """What Solr must not hold, as the gate has decided it.

    `posts`, `accounts` and `pages` have no documents. The posts in `records` do not say where
    their record is, and those in `pictures` neither name nor describe any. `files` are the
    withheld URLs that `pictures` were found by.
    """

    keys: Mapping[Omitted, set[Any]]
    # Judges another indexer's document by its URL, its time, and the records that it may be of.
    covers: Callable[[str, int, list[tuple[str, int]]], bool]
    version: str | None  # changes when `covers` may judge otherwise; None if nothing is withheld


_QUEUE_OF: dict[Omitted, Kind] = {"records": "posts", "pictures": "posts"}
_QUEUE_OF |= {kind: kind for kind in _EVERY_KEY}

_RECORDS_WITH = """SELECT name, offset FROM (
    SELECT file, offset FROM json_each(?) CROSS JOIN sightings ON post = value
    UNION SELECT file, offset FROM account_sightings WHERE profile IN (
        SELECT key FROM profiles WHERE account IN (SELECT value FROM json_each(?)))
) CROSS JOIN files ON id = file"""
_AT_OFFSETS = """SELECT post, name, offset FROM sightings CROSS JOIN files ON id = file
WHERE offset IN (SELECT value FROM json_each(?))"""


def in_words(counts: Mapping[Kind, int]) -> str:
    """Returns numbers of posts, accounts and pages, for a message."""
    return ", ".join(f"{n:,} {kind[:-1] if n == 1 else kind}" for kind, n in counts.items() if n)


class Outbox(Queries):
    def engine(self) -> str | None:
        """Returns the name of the engine that has been given the documents."""
        return self._value("SELECT name FROM engine")  # type: ignore[no-any-return]

    def sync_run(self) -> tuple[str, bool]:
        """Returns the id that this sync run stamps on its documents, and whether it has swept.

        A run has swept once the documents of earlier runs have been removed.
        """
        ((mark, swept),) = self._all("SELECT mark, swept FROM engine")
        return mark, bool(swept)

    def sent(self) -> int:
        """Returns the least number of posts that the engine must have now."""
        return 0 if self.has_items() else self._value("SELECT posts FROM engine") or 0

    def note_sent(self, posts: int) -> None:
        self._db.execute("UPDATE engine SET posts = ?1 WHERE posts != ?1", (posts,))
        self._db.commit()

    def has_items(self) -> bool:
        return any(self._value(f"SELECT 1 FROM outbox_{kind} LIMIT 1") for kind in _EVERY_KEY)

    def count(self) -> int:
        return sum(self.counts().values())

    def counts(self) -> dict[Kind, int]:
        return {kind: self._value(f"SELECT count(*) FROM outbox_{kind}") for kind in _EVERY_KEY}

    def queued(self, kind: Kind) -> set[int]:
        return set(self._column(f"SELECT key FROM outbox_{kind}"))

    def totals(self) -> tuple[int, int]:
        """Returns how many posts and how many pages the engine should have."""
        posts = self._value("SELECT count(*) FROM posts")
        pages = self._value("SELECT count(DISTINCT key) FROM pages")
        return posts - len(self.omitted("posts")), pages - len(self.omitted("pages"))

    def omitted(self, kind: Omitted, within: KeyRange | None = None) -> set[Any]:
        sql = "SELECT key FROM omitted WHERE kind = ?"
        if within is None:
            return set(self._column(sql, (kind,)))
        return set(self._column(f"{sql} AND key BETWEEN ? AND ?", (kind, *within[1:3])))

    def changed_by(self, omissions: Omissions) -> dict[Kind, set[int]]:
        """Returns the keys whose documents differ between these omissions and those noted."""
        changed: dict[Kind, set[int]] = {kind: set() for kind in _EVERY_KEY}
        for kind, queue in _QUEUE_OF.items():
            changed[queue] |= omissions.keys[kind] ^ self.omitted(kind)
        return changed

    def omit(self, omissions: Omissions) -> None:
        """Notes what Solr is to lack from now on, and queues the documents that this changes."""
        changes = self._db.total_changes
        for queue, keys in self.changed_by(omissions).items():
            sql = f"INSERT OR IGNORE INTO outbox_{queue} SELECT value FROM json_each(?)"
            self._db.execute(sql, (json_list(keys),))
        for kind, keys in omissions.keys.items():
            known = self.omitted(kind)
            gone, new = ([(kind, key) for key in each] for each in (known - keys, keys - known))
            self._db.executemany("DELETE FROM omitted WHERE kind = ? AND key = ?", gone)
            self._db.executemany("INSERT INTO omitted VALUES (?, ?)", new)
        if self._db.total_changes != changes:
            revise(self._db)
        self._db.commit()

    def records_with(self, posts: set[int], accounts: set[int]) -> set[tuple[str, int]]:
        """Returns the file and offset of each record that shows any of these."""
        return set(self._all(_RECORDS_WITH, (json_list(posts), json_list(accounts))))

    def posts_in(self, records: Collection[tuple[str, int]]) -> set[int]:
        """Returns the posts that these records show. It reads all sightings."""
        rows = self._all(_AT_OFFSETS, (json_list({offset for _, offset in records}),))
        return {post for post, name, offset in rows if (name, offset) in records}

    def batches(self, size: int, pages: int) -> Iterator[KeyRange]:
        for kind in _EVERY_KEY:
            cursor = self._db.execute(f"SELECT key FROM outbox_{kind} ORDER BY key")
            while keys := cursor.fetchmany(pages if kind == "pages" else size):
                yield KeyRange(kind, keys[0][0], keys[-1][0], len(keys))

    def queue_everything(self) -> None:
        for kind, every_key in _EVERY_KEY.items():
            self._db.execute(f"INSERT OR IGNORE INTO outbox_{kind} {every_key}")

    def start_over(self, engine: str) -> None:
        """Begins a new sync run for an engine, and queues every document for it."""
        if self.engine() is not None:  # a new catalog has everything queued already
            self.queue_everything()
        self._db.execute("DELETE FROM engine")
        self._db.execute("DELETE FROM omitted")
        self._db.execute("INSERT INTO engine VALUES (?, ?, 0, 0)", (engine, os.urandom(6).hex()))
        revise(self._db)
        self._db.commit()

    def clear(self) -> None:
        for kind in _EVERY_KEY:
            self._db.execute(f"DELETE FROM outbox_{kind}")
        self._db.execute("UPDATE engine SET swept = 1, posts = 0")
        revise(self._db)
        self._db.commit()


_POSTS = """
SELECT queued.key, body, repost_of FROM outbox_posts AS queued LEFT JOIN posts USING (key)
WHERE queued.key BETWEEN ? AND ?"""

_ORIGINALS = "SELECT posts.key, body FROM json_each(?) CROSS JOIN posts ON posts.key = value"

_SIGHTINGS = f"""
SELECT post, counted, seen_at, likes, reposts, profile, {IS_TRANSCRIPT}
FROM outbox_posts AS queued CROSS JOIN sightings ON post = queued.key AND direct = ?
WHERE queued.key BETWEEN ? AND ? ORDER BY queued.key"""

# In the order of `PostSeen.recency`, so that they are the counts on the card.
_ANSWERED = """
SELECT post, replies, quotes FROM outbox_posts AS queued CROSS JOIN sightings ON post = queued.key
WHERE queued.key BETWEEN ? AND ?
    AND EXISTS (SELECT 1 FROM sightings WHERE post = queued.key AND max(replies, quotes) > 0)
ORDER BY queued.key, counted, seen_at, max(likes, 0), max(reposts, 0), direct, replies, quotes"""

_VERIFIED = """
SELECT profiles.key FROM json_each(?) CROSS JOIN profiles ON profiles.key = value WHERE verified"""

_LATEST = f"""FROM profiles AS own CROSS JOIN account_sightings ON profile = own.key
    WHERE own.account = queued.key {{}} {NEWEST_FIRST} LIMIT 1"""
_ACCOUNTS = f"""
SELECT queued.key, (SELECT followers {_LATEST.format("AND followers >= 0")})
FROM outbox_accounts AS queued WHERE queued.key BETWEEN ? AND ?"""
_PROFILES = """SELECT account, profiles.key, body FROM outbox_accounts AS queued
CROSS JOIN profiles ON account = queued.key WHERE queued.key BETWEEN ? AND ?"""
_LATEST_PROFILE = f"SELECT (SELECT profile {_LATEST.format('')}) FROM (SELECT ? AS key) AS queued"


class OutboxPost(Struct, gc=False):
    """A queued post, with what its search document is made from."""

    key: int
    post: Post
    content: Post  # the original, if this is a repost and the catalog has it
    direct: bool
    deleted: bool
    likes: int  # -1 if unknown
    reposts: int
    verified: bool


class OutboxAccount(Struct, gc=False):
    """A queued account, with what its search document is made from."""

    key: int
    profiles: list[Account]  # the latest first
    followers: int  # -1 if unknown


def replies_and_quotes(db: sqlite3.Connection, batch: KeyRange) -> dict[int, tuple[int, int]]:
    """Returns the latest of these counts, for each queued post that has ever had any."""
    return {row[0]: row[1:] for row in db.execute(_ANSWERED, (batch.first, batch.last))}


def outbox_posts(
    db: sqlite3.Connection, batch: KeyRange
) -> Iterator[tuple[int, OutboxPost | None]]:
    """Yields each queued key with its post, or None where the post is gone."""
    span = batch.first, batch.last
    rows = db.execute(_POSTS, span).fetchall()
    posts = {key: decode_post(body) for key, body, _ in rows if body}
    marked = ComplianceQueries(db).of_posts(list(posts))
    elsewhere = json_list({row[2] for row in rows if row[2] and row[2] not in posts})
    posts |= {key: decode_post(body) for key, body in db.execute(_ORIGINALS, (elsewhere,))}
    # A post's last row is the one to show.
    sightings = [db.execute(_SIGHTINGS, (each, *span)).fetchall() for each in (0, 1)]
    embedded, direct = ({row[0]: row for row in each} for each in sightings)
    shown = embedded | direct
    authors = {key: row[5] for key, row in shown.items()}
    if any(row[6] for row in shown.values()):  # a card's author is not taken from a transcript
        authors |= {row[0]: row[5] for each in sightings for row in each if not row[6]}
    profiles = json_list(filter(None, set(authors.values())))
    verified = {key for (key,) in db.execute(_VERIFIED, (profiles,))}
    pictured = Outbox(db).omitted("pictures", batch)
    for key, body, repost_of in rows:
        if body is None:
            yield key, None
            continue
        post, seen, status = posts[key], shown[key], marked.get(key, UNMARKED)
        if status.geo_scrubbed:
            post.place = None
        latest = max(seen[:5], embedded[key][:5]) if key in embedded else seen
        content, flags = posts.get(repost_of, post), (key in direct, status.deleted)
        if key in pictured:  # an alt text tells what the withheld picture shows
            for media in content.media:
                media.alt = None
        is_verified = authors[key] in verified
        yield key, OutboxPost(key, post, content, *flags, latest[3], latest[4], is_verified)


def outbox_accounts(
    db: sqlite3.Connection, batch: KeyRange
) -> Iterator[tuple[int, OutboxAccount | None]]:
    span = batch.first, batch.last
    bodies: dict[int, dict[int, bytes]] = defaultdict(dict)
    for account, profile, body in db.execute(_PROFILES, span):
        bodies[account][profile] = body
    for key, followers in db.execute(_ACCOUNTS, span).fetchall():
        own, latest = bodies[key], []
        if len(own) > 1:
            latest = [own.pop(db.execute(_LATEST_PROFILE, (key,)).fetchone()[0])]
        profiles = list(map(decode_account, (*latest, *sorted(own.values(), reverse=True))))
        count = -1 if followers is None else followers
        yield key, OutboxAccount(key, profiles, count) if profiles else None


def outbox_pages(db: sqlite3.Connection, batch: KeyRange) -> Iterator[tuple[int, WebPage | None]]:
    sql = "SELECT key FROM outbox_pages WHERE key BETWEEN ? AND ?"
    for (key,) in db.execute(sql, (batch.first, batch.last)).fetchall():
        yield key, PageQueries(db).get(key)
