"""The things whose search documents are out of date, with all that a document needs."""

import sqlite3
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

from msgspec import Struct

from some_replay.catalog.accounts import decode_account
from some_replay.catalog.debts import Batch
from some_replay.catalog.marks import UNMARKED, MarkQueries
from some_replay.catalog.pages import PageQueries, WebPage
from some_replay.catalog.posts import decode_post
from some_replay.model import Account, Post

_POSTS = """
SELECT owed.key, post.body, post.repost_of, original.body
FROM owed_posts AS owed LEFT JOIN posts AS post USING (key)
LEFT JOIN posts AS original ON original.key = post.repost_of
WHERE owed.key BETWEEN ? AND ?"""

_SIGHTINGS = """
SELECT post, direct, counted, seen_at, likes, reposts, profile
FROM owed_posts AS owed CROSS JOIN sightings ON post = owed.key
WHERE owed.key BETWEEN ? AND ? ORDER BY owed.key"""

_VERIFIED = """
SELECT profiles.key FROM json_each(?) CROSS JOIN profiles ON profiles.key = value WHERE verified"""

_LATEST = """FROM account_sightings WHERE account = owed.key {} ORDER BY seen_at DESC, posts DESC,
    likes DESC, followers DESC, following DESC, profile DESC LIMIT 1"""
_ACCOUNTS = f"""
SELECT owed.key, (SELECT followers {_LATEST.format("AND followers >= 0")}),
    profiles.key = (SELECT profile {_LATEST.format("")}), body
FROM owed_accounts AS owed LEFT JOIN profiles ON profiles.account = owed.key
WHERE owed.key BETWEEN ? AND ? ORDER BY owed.key"""

_recency = itemgetter(2, 3, 4, 5)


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
    span, sighted = (batch.first, batch.last), {}
    for key, group in groupby(db.execute(_SIGHTINGS, span), itemgetter(0)):
        sightings = list(group)
        sighted[key] = sightings[-1], max(sightings, key=_recency)
    profiles = [shown[6] for shown, _ in sighted.values() if shown[6] is not None]
    verified = {key for (key,) in db.execute(_VERIFIED, (str(profiles),))}
    marked = MarkQueries(db).of_posts(list(sighted))
    originals: dict[int, Post] = {}
    for key, body, repost_of, original in db.execute(_POSTS, span).fetchall():
        if body is None:
            yield key, None
            continue
        post, standing = decode_post(body), marked.get(key, UNMARKED)
        post.place, deleted = None if standing.unplaced else post.place, standing.deleted
        if original and repost_of not in originals:
            originals[repost_of] = decode_post(original)
        (shown, latest), content = sighted[key], originals.get(repost_of, post)
        is_verified = shown[6] in verified
        yield (
            key,
            OwedPost(key, post, content, shown[1], deleted, latest[4], latest[5], is_verified),
        )


def owed_accounts(db: sqlite3.Connection, batch: Batch) -> Iterator[tuple[int, OwedAccount | None]]:
    for key, group in groupby(db.execute(_ACCOUNTS, (batch.first, batch.last)), itemgetter(0)):
        rows = sorted(group, key=itemgetter(2, 3), reverse=True)
        profiles = [decode_account(row[3]) for row in rows if row[3]]
        followers = -1 if rows[0][1] is None else rows[0][1]
        yield key, OwedAccount(key, profiles, followers) if profiles else None


def owed_pages(db: sqlite3.Connection, batch: Batch) -> Iterator[tuple[int, WebPage | None]]:
    sql = "SELECT key FROM owed_pages WHERE key BETWEEN ? AND ?"
    for (key,) in db.execute(sql, (batch.first, batch.last)).fetchall():
        yield key, PageQueries(db).get(key)
