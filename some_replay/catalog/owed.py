"""The things whose search documents are out of date, with all that a document needs."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct

from some_replay.catalog.accounts import NEWEST_FIRST, decode_account
from some_replay.catalog.database import json_list
from some_replay.catalog.debts import Batch
from some_replay.catalog.marks import UNMARKED, MarkQueries
from some_replay.catalog.pages import PageQueries, WebPage
from some_replay.catalog.posts import decode_post
from some_replay.model import Account, Post

_POSTS = """
SELECT owed.key, body, repost_of FROM owed_posts AS owed LEFT JOIN posts USING (key)
WHERE owed.key BETWEEN ? AND ?"""

_ORIGINALS = "SELECT posts.key, body FROM json_each(?) CROSS JOIN posts ON posts.key = value"

_SIGHTINGS = """
SELECT post, counted, seen_at, likes, reposts, profile
FROM owed_posts AS owed CROSS JOIN sightings ON post = owed.key AND direct = ?
WHERE owed.key BETWEEN ? AND ? ORDER BY owed.key"""

_VERIFIED = """
SELECT profiles.key FROM json_each(?) CROSS JOIN profiles ON profiles.key = value WHERE verified"""

_LATEST = f"""FROM profiles AS own CROSS JOIN account_sightings ON profile = own.key
    WHERE own.account = owed.key {{}} {NEWEST_FIRST} LIMIT 1"""
_ACCOUNTS = f"""
SELECT owed.key, (SELECT followers {_LATEST.format("AND followers >= 0")})
FROM owed_accounts AS owed WHERE owed.key BETWEEN ? AND ?"""
_PROFILES = """SELECT account, profiles.key, body FROM owed_accounts AS owed
CROSS JOIN profiles ON account = owed.key WHERE owed.key BETWEEN ? AND ?"""
_LATEST_PROFILE = f"SELECT (SELECT profile {_LATEST.format('')}) FROM (SELECT ? AS key) AS owed"


class OwedPost(Struct, gc=False):
    key: int
    post: Post
    content: Post  # the original, if this is a repost and the catalog has it
    direct: bool
    deleted: bool
    likes: int  # -1 if unknown
    reposts: int
    verified: bool


class OwedAccount(Struct, gc=False):
    key: int
    profiles: list[Account]  # the latest first
    followers: int  # -1 if unknown


def owed_posts(db: sqlite3.Connection, batch: Batch) -> Iterator[tuple[int, OwedPost | None]]:
    """Each owed key with its post, or None where the post is gone."""
    span = batch.first, batch.last
    rows = db.execute(_POSTS, span).fetchall()
    posts = {key: decode_post(body) for key, body, _ in rows if body}
    marked = MarkQueries(db).of_posts(list(posts))
    elsewhere = json_list({row[2] for row in rows if row[2] and row[2] not in posts})
    posts |= {key: decode_post(body) for key, body in db.execute(_ORIGINALS, (elsewhere,))}
    # A post's last row is the one to show.
    embedded, direct = (
        {row[0]: row for row in db.execute(_SIGHTINGS, (each, *span))} for each in (0, 1)
    )
    shown = embedded | direct
    profiles = json_list({row[5] or 0 for row in shown.values()})
    verified = {key for (key,) in db.execute(_VERIFIED, (profiles,))}
    for key, body, repost_of in rows:
        if body is None:
            yield key, None
            continue
        post, seen, standing = posts[key], shown[key], marked.get(key, UNMARKED)
        if standing.unplaced:
            post.place = None
        latest = max(seen[:5], embedded[key][:5]) if key in embedded else seen
        content, flags = posts.get(repost_of, post), (key in direct, standing.deleted)
        yield key, OwedPost(key, post, content, *flags, latest[3], latest[4], seen[5] in verified)


def owed_accounts(db: sqlite3.Connection, batch: Batch) -> Iterator[tuple[int, OwedAccount | None]]:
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
        yield key, OwedAccount(key, profiles, count) if profiles else None


def owed_pages(db: sqlite3.Connection, batch: Batch) -> Iterator[tuple[int, WebPage | None]]:
    sql = "SELECT key FROM owed_pages WHERE key BETWEEN ? AND ?"
    for (key,) in db.execute(sql, (batch.first, batch.last)).fetchall():
        yield key, PageQueries(db).get(key)
