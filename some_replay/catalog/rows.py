"""Turns what records show into catalog rows. Worker processes do this, so the writer need not."""

import zlib
from typing import Any

import msgspec

from some_replay.catalog.keys import hashed, key_of, link_key, optional_key
from some_replay.catalog.posts import NO_OTHERS, decode_post
from some_replay.merging import merge
from some_replay.model import Account, AccountSighting, ApiError, Contents, Notice, Post, Sighting
from some_replay.networks import NETWORKS

Row = tuple[Any, ...]

_encode = msgspec.msgpack.Encoder().encode


class Where(msgspec.Struct, gc=False):
    """The record that a sighting is in."""

    offset: int
    length: int
    digest: str
    seen_at: int | None
    line: int = 0  # in a stream, the message's number
    estimated: bool = False

    @property
    def time(self) -> int:
        return -(self.seen_at or 0) if self.estimated else self.seen_at or 0


def post_row(post: Post) -> Row:
    """The post's row. The last two values are its body's checksum and its body."""
    network, body = post.network, _encode(post)
    first = post.conversation_id if post.reply_to else None
    return (
        key_of(network, post.id),
        key_of(network, post.author_id) if post.author_id else 0,
        post.created_at,
        key_of(network, post.reply_to) if post.reply_to else 0,
        key_of(network, post.repost_of) if post.repost_of else 0,
        key_of(network, post.quote_of) if post.quote_of else 0,
        key_of(network, first) if first and first not in (post.id, post.reply_to) else 0,
        key_of(network, post.versions[0]) if post.versions else 0,
        int(post.answers_another),
        int(bool(post.media) and not post.repost_of),
        post.repeats or "",
        zlib.crc32(body),
        body,
    )


def merged_row(one: bytes, other: bytes) -> Row:
    return post_row(merge(decode_post(one), decode_post(other)))


class Rows:
    """Rows in the column order of schema.sql.

    In the busy tables 0 and "" stand for NULL, which sqlite3 binds several times more slowly.
    A time of 0 is the file's, not yet known, and one below 0 is an estimate.
    """

    def __init__(self, file: int) -> None:
        self.file = file
        self.posts: dict[int, Row] = {}
        self.sightings: list[Row] = []
        self.profiles: dict[int, Row] = {}
        self.account_sightings: list[Row] = []
        self.derived_keys: set[Row] = set()
        self.short_links: set[Row] = set()
        self.marks: list[Row] = []
        self.ties: list[Row] = []
        self.errors: list[Row] = []
        self.segments: list[Row] = []
        self.messages: list[Row] = []
        self.captures: list[Row] = []
        self.pages: list[Row] = []
        self.newest = 0
        self.written_at = 0  # of a profile's record; stands in where nothing in the file has a date
        self.direct_profiles = self.notices = 0

    def __getstate__(self) -> bytes:
        return _encode(vars(self))  # a fifth of the time that pickle takes

    def __setstate__(self, state: bytes) -> None:
        vars(self).update(msgspec.msgpack.decode(state))

    def add(
        self,
        contents: Contents,
        record: Where,
        subject: Sighting | AccountSighting | None,
        url: str | None,
    ) -> None:
        """One record's contents. `url` is where the CDXJ lists it, as its subject's own record."""
        profiles = {id(seen.account): self._add_account(seen, record) for seen in contents.accounts}
        for seen in contents.posts:
            self._add_post(
                seen, record, profiles.get(id(seen.author)), url if seen is subject else None
            )
        for notice in contents.notices:
            self.notices += 1
            self.add_marks(notice, record.seen_at)
        for tie in contents.ties:
            target, account = (
                key_of(tie.network, each) for each in (tie.target_id, tie.account_id)
            )
            self.ties.append((tie.kind, target, account, self.file))

    def add_errors(self, errors: list[ApiError]) -> None:
        self.errors += ((*msgspec.structs.astuple(error), self.file) for error in errors)

    def add_marks(self, notice: Notice, seen_at: int | None) -> None:
        for mark in notice.marks:
            key, up_to = key_of(notice.network, mark.id), optional_key(notice.network, mark.up_to)
            said = (mark.state, mark.reason, mark.lifted, notice.at or seen_at, mark.made_at, up_to)
            self.marks.append((mark.is_post, key, *said, self.file))

    def add_body(self, post: Post) -> tuple[int, int]:
        """Merges the post with what is known of it. Returns its key, and this body's checksum."""
        row = post_row(post)
        known = self.posts.get(row[0])
        if known is None or known[-1] != row[-1]:
            self.posts[row[0]] = merged_row(known[-1], row[-1]) if known else row
            for link in post.short_links():
                self.short_links.add((link_key(link), 1, row[0]))
        return row[0], row[-2]

    def _add_post(
        self, seen: Sighting, record: Where, profile: int | None, url: str | None
    ) -> None:
        post, counts = seen.post, seen.counts
        others = counts.votes, counts.views, counts.reply_settings
        key, checksum = self.add_body(post)
        self.newest = max(self.newest, post.created_at)
        self.sightings.append(
            (
                key,
                int(seen.direct),
                int(counts.likes is not None or counts.reposts is not None),
                record.time,
                -1 if counts.likes is None else counts.likes,
                -1 if counts.reposts is None else counts.reposts,
                -1 if counts.replies is None else counts.replies,
                -1 if counts.quotes is None else counts.quotes,
                self.file,
                record.offset,
                record.length,
                checksum,
                profile or 0,
                msgspec.json.encode(others).decode() if others != NO_OTHERS else "",
                record.digest,
                url or "",
                record.line,
            )
        )
        if url is None:
            network = NETWORKS[post.network]
            derived = network.post_url(post.id, seen.author.handle if seen.author else None)
            self.derived_keys.add((network.url_key(derived), 1, key))

    def _add_account(self, seen: AccountSighting, record: Where) -> int:
        account, counts = seen.account, seen.counts
        key, body = key_of(account.network, account.id), _encode(account)
        profile = hashed(body)
        if profile not in self.profiles:
            self._add_profile(profile, key, account, body)
        self.direct_profiles += seen.direct
        self.account_sightings.append(
            (
                key,
                record.time,
                -1 if counts.posts is None else counts.posts,
                -1 if counts.likes is None else counts.likes,
                -1 if counts.followers is None else counts.followers,
                -1 if counts.following is None else counts.following,
                profile,
                self.file,
                record.offset,
                record.length,
                record.line,
            )
        )
        return profile

    def _add_profile(self, profile: int, key: int, account: Account, body: bytes) -> None:
        network = NETWORKS[account.network]
        self.profiles[profile] = (
            profile,
            key,
            account.handle.lower(),
            int(bool(account.verified)),
            -1 if account.protected is None else int(account.protected),
            account.created_at or 0,
            body,
        )
        url = network.account_url(account.id, account.handle)
        self.derived_keys.add((network.url_key(url), 0, key))
        for link in account.short_links():
            self.short_links.add((link_key(link), 0, key))
        self.newest = max(self.newest, account.created_at or 0)
