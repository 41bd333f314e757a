"""Reads a batch of the outbox: all that search documents and rows of Parquet are made from.

These are the choices of `Catalog.post`, made for thousands of posts at once.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Struct, structs

from some_replay.catalog.accounts import NEWEST_FIRST, decode_account
from some_replay.catalog.compliance import UNMARKED, Status
from some_replay.catalog.database import json_list, known
from some_replay.catalog.outbox import KeyRange
from some_replay.catalog.pages import WebPage
from some_replay.catalog.posts import IS_TRANSCRIPT, decode_post
from some_replay.catalog.reader import Catalog
from some_replay.model import Account, AccountCounts, Post

_POSTS = """
SELECT queued.key, body, repost_of FROM outbox_posts AS queued LEFT JOIN posts USING (key)
WHERE queued.key BETWEEN ? AND ?"""

_BODIES = "SELECT {0}.key, body FROM json_each(?) CROSS JOIN {0} ON {0}.key = value"

_SIGHTINGS = f"""
SELECT post, counted, seen_at, likes, reposts, replies, quotes, estimated, followers, profile,
    {IS_TRANSCRIPT}
FROM outbox_posts AS queued CROSS JOIN sightings ON post = queued.key AND direct = ?
WHERE queued.key BETWEEN ? AND ? ORDER BY queued.key"""

_FIGURES = AccountCounts.__struct_fields__
_LATEST = f"""FROM profiles AS own CROSS JOIN account_sightings ON profile = own.key
    WHERE own.account = queued.key {NEWEST_FIRST} LIMIT 1"""
_ACCOUNTS = f"""SELECT queued.key, (SELECT json_array(profile, {", ".join(_FIGURES)}) {_LATEST})
FROM outbox_accounts AS queued WHERE queued.key BETWEEN ? AND ?"""
_PROFILES = """SELECT account, profiles.key, body FROM outbox_accounts AS queued
CROSS JOIN profiles ON account = queued.key WHERE queued.key BETWEEN ? AND ?"""


class OutboxPost(Struct, gc=False):
    """A queued post, as its card would show it."""

    key: int
    post: Post
    content: Post  # the original, if this is a repost and the catalog has it
    direct: bool
    status: Status
    author: Account | None
    followers: int | None  # of the author, in the earliest sighting that tells
    seen_at: int  # this and the rest are from the sighting with the latest counts
    counts: tuple[int, ...]  # likes, reposts, replies and quotes; -1 if unknown
    is_estimated: bool


class OutboxAccount(Struct, gc=False):
    """A queued account."""

    key: int
    latest: Account
    profiles: list[Account]  # as they were stated, the latest first
    counts: AccountCounts  # the latest of each that was stated


def outbox_posts(catalog: Catalog, batch: KeyRange) -> Iterator[tuple[int, OutboxPost | None]]:
    """Yields each queued key with its post, or None where the post is gone."""
    db, span = catalog.db, (batch.first, batch.last)
    rows = db.execute(_POSTS, span).fetchall()
    posts = {key: decode_post(body) for key, body, _ in rows if body}
    marked = catalog.compliance.of_posts(list(posts))
    elsewhere = json_list({row[2] for row in rows if row[2] and row[2] not in posts})
    originals = db.execute(_BODIES.format("posts"), (elsewhere,))
    posts |= {key: decode_post(body) for key, body in originals}
    # A post's last row is the one to show.
    sightings = [db.execute(_SIGHTINGS, (each, *span)).fetchall() for each in (0, 1)]
    embedded, direct = ({row[0]: row for row in each} for each in sightings)
    shown = embedded | direct
    followers = _first_followers(*sightings)
    profiles = json_list(filter(None, {row[9] for row in shown.values()}))
    bodies = db.execute(_BODIES.format("profiles"), (profiles,))
    authors = {key: decode_account(body) for key, body in bodies}
    pictured = catalog.outbox.omitted("pictures", batch)
    for key, body, repost_of in rows:
        if body is None:
            yield key, None
            continue
        post, seen, status = posts[key], shown[key], marked.get(key, UNMARKED)
        if status.geo_scrubbed:
            post.place = None
        content, author = posts.get(repost_of, post), authors.get(seen[9])
        if key in pictured:  # an alt text tells what the withheld picture shows
            for media in content.media:
                media.alt = None
        if post.version or (seen[10] and not post.transcription) or not author:
            author, *latest = _as_on_card(catalog, key)
        else:
            if (other := embedded.get(key, seen)) is not seen and _recency(other) > _recency(seen):
                seen = other
            latest = [seen[2], seen[3:7], seen[7] == 1]
        own = key, post, content, key in direct, status, author, followers.get(key)
        yield key, OutboxPost(*own, *latest)


def _recency(row: Any) -> tuple[int, ...]:
    return row[1], row[2], max(row[3], 0), max(row[4], 0)


def _first_followers(*sightings: list[Any]) -> dict[int, int]:
    stated = [(row[2], row[8], row[0]) for rows in sightings for row in rows if row[8] >= 0]
    return {post: followers for _, followers, post in sorted(stated, reverse=True)}


def _as_on_card(catalog: Catalog, key: int) -> tuple[Any, ...]:
    """Returns the author and latest figures of a post whose last sighting does not settle them."""
    stored = catalog.post(key)
    assert stored
    author, latest, counts = stored[2], stored[4], structs.astuple(stored[4].counts)[:4]
    return author, latest.seen_at, tuple(-1 if n is None else n for n in counts), latest.estimated


def outbox_accounts(
    catalog: Catalog, batch: KeyRange
) -> Iterator[tuple[int, OutboxAccount | None]]:
    db, span = catalog.db, (batch.first, batch.last)
    bodies: dict[int, dict[int, bytes]] = defaultdict(dict)
    for account, profile, body in db.execute(_PROFILES, span):
        bodies[account][profile] = body
    last = {key: row and msgspec.json.decode(row) for key, row in db.execute(_ACCOUNTS, span)}
    for place, figure in enumerate(_FIGURES, 1):
        lacking = [key for key, row in last.items() if row and row[place] < 0]
        for key, count in catalog.observations.latest_figures(lacking, figure):
            last[key][place] = count
    for key, row in last.items():
        if row is None:
            yield key, None
            continue
        own = bodies[key]
        profiles = list(map(decode_account, (own.pop(row[0]), *sorted(own.values(), reverse=True))))
        latest = profiles[0]
        if latest.handle == latest.id and (seen := catalog.accounts.near(key, None)):
            latest = seen.account  # with the handle of an earlier profile
        yield key, OutboxAccount(key, latest, profiles, AccountCounts(*map(known, row[1:])))


def outbox_pages(catalog: Catalog, batch: KeyRange) -> Iterator[tuple[int, WebPage | None]]:
    sql = "SELECT key FROM outbox_pages WHERE key BETWEEN ? AND ?"
    for (key,) in catalog.db.execute(sql, (batch.first, batch.last)).fetchall():
        yield key, catalog.pages.get(key)
