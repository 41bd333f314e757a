"""The posts' records and their linked resources, as a collection of its own."""

import re
import sqlite3
from array import array
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property

from msgspec import Struct

from some_replay import times
from some_replay.catalog.accounts import AccountSeen
from some_replay.catalog.captures import Capture
from some_replay.catalog.keys import key_of
from some_replay.catalog.posts import PostSeen
from some_replay.errors import UnavailableError
from some_replay.exports.export import PER_BATCH, Export
from some_replay.exports.originals import Source, source
from some_replay.exports.scratch import scratch_database
from some_replay.model import Account, Item, Location
from some_replay.util.concurrency import cooperative
from some_replay.views.linked_resources import Resource, of_profile
from some_replay.views.posts import PostView
from some_replay.warc import writer
from some_replay.warc.extension_headers import SOURCE, ExtensionHeaders

_SCHEMA = """CREATE TABLE written (name PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE context (key INTEGER PRIMARY KEY)"""
_COOKIE = re.compile(rb"(?im)^[\w-]*cookie[\w-]*:.*\n(?:[ \t].*\n)*")
_MOST_LOOKED_AT = 100_000
_KEPT_HEADERS = (
    *("WARC-Type", "WARC-Record-ID", "WARC-Payload-Digest", "WARC-Truncated", "Content-Type"),
    *("WARC-Profile", "WARC-Refers-To", "WARC-Refers-To-Target-URI", "WARC-Refers-To-Date"),
)


class Written(Struct):
    """A record, as gzipped bytes that come in pieces."""

    pieces: Iterable[bytes]
    capture: Capture | None = None  # for one of a web resource
    digest: str | None = None


def as_warc(export: Export) -> Iterator[bytes]:
    with gathering(export) as records:
        yield records.warcinfo()
        for _, own in records.of_posts():
            for record in own:
                yield from record.pieces
        yield from (piece for each in records.of_context() for piece in each.pieces)


@contextmanager
def gathering(export: Export) -> Iterator["Records"]:
    with scratch_database(_SCHEMA) as db:
        yield Records(export, db)


class Records:
    """Makes the WARC records of an export, and remembers which it has written."""

    def __init__(self, export: Export, db: sqlite3.Connection) -> None:
        self._export, self._reader, self._db = export, export.reader, db
        self._seed = export.provenance["exported_at"], export.query

    def warcinfo(self) -> bytes:
        fields = {
            f"export-{name}".replace("_", "-"): str(v) for name, v in self._export.note_pairs()
        }
        fields["operator"] = self._reader.config.settings.operator
        name = f"{self._reader.collection.name}.warc.gz"
        return writer.warcinfo_record(name, self.identity("warcinfo"), fields)

    def identity(self, *seed: object) -> str:
        return writer.record_id(*self._seed, *seed)

    def is_new(self, *name: object) -> bool:
        return bool(
            self._db.execute("INSERT OR IGNORE INTO written VALUES (?)", (str(name),)).rowcount
        )

    def of_posts(self) -> Iterator[tuple[PostView, Iterator[Written]]]:
        """Yields each post with its records, which must be used up before the next is asked for."""
        with source(self._export, self._export.keys) as originals:
            for views in self._export.post_batches():
                self._db.executemany("INSERT OR IGNORE INTO context VALUES (?)", _shown_in(views))
                yield from self._of_batch(views, originals, is_context=False)

    def of_context(self) -> Iterator[Written]:
        """Yields the records of retweeted and quoted posts, marked as embedded. Call it last."""
        self._db.executemany("DELETE FROM context WHERE key = ?", zip(self._export.keys))
        keys = array("q", (key for (key,) in self._db.execute("SELECT key FROM context")))
        with source(self._export, keys) as originals:
            for start in range(0, len(keys), PER_BATCH):
                self._reader.gate.refresh()  # for a takedown meanwhile
                views = self._reader.posts.many(keys[start : start + PER_BATCH])
                for _, records in self._of_batch(views, originals, is_context=True):
                    yield from records

    def of_profile(self, seen: AccountSeen) -> Iterator[Written]:
        with self._reader.snapshot():
            captures = self._captures_for(of_profile(seen.account), seen.seen_at)
        return self._copies(captures)

    def _of_batch(
        self, views: list[PostView], originals: Source, *, is_context: bool
    ) -> Iterator[tuple[PostView, Iterator[Written]]]:
        told = list(zip(views, self._reader.provenance.telling(views), strict=True))
        items = originals.of_posts((view, seen.location) for view, every in told for seen in every)
        for view, sightings in told:
            found = zip(sightings, items, strict=False)
            yield view, self._of_post(view, found, originals, is_context)

    def _of_post(
        self,
        view: PostView,
        found: Iterable[tuple[PostSeen, Item | None]],
        originals: Source,
        is_context: bool,
    ) -> Iterator[Written]:
        post, status, is_written = view.post, view.status, False
        for seen, item in found:
            if item:
                is_written, is_embedded = True, is_context or not seen.direct
                extension = ExtensionHeaders(seen.seen_at, seen.estimated, is_embedded)
                extension.deleted, extension.protected = status.deleted, status.protected
                extension.deleted_at, extension.reason = status.deleted_at, status.reason
                yield self._written(item, post.created_at, seen.location, extension)
        if not (is_written or is_context):
            self._export.uncount_post(view.key)
        if view.author and not view.shown.author and self.is_new("author", view.author.id):
            yield from self._of_author(view, view.author, originals)
        if self._has_resources and not is_context:
            profile = of_profile(view.author) if view.author else ()
            with self._reader.snapshot():
                resources = (*self._reader.linked.on_card(view), *profile)
                captures = self._captures_for(resources, post.created_at)
            yield from self._copies(captures)

    def _of_author(self, view: PostView, author: Account, originals: Source) -> Iterator[Written]:
        """Yields the author's profile record, for a post that came without one."""
        if not (seen := self._reader.accounts.sighting_near(author, view.post.created_at)):
            return
        if item := originals.of_author(view, seen):
            extension = ExtensionHeaders(seen.seen_at, seen.estimated)
            yield self._written(item, seen.seen_at, seen.location, extension)

    def _written(
        self, item: Item, date: int, location: Location, extension: ExtensionHeaders
    ) -> Written:
        extra = {**extension.headers(), SOURCE: f"{location.filename} {location.offset}"}
        return Written([writer.item_record(item, self.identity(location, item.url), date, extra)])

    @cached_property
    def _has_resources(self) -> bool:
        """Whether any capture may be one to copy. The answers of an API are none."""
        most = min(len(self._export.keys), _MOST_LOOKED_AT) + 100  # or looking would cost more
        urls = self._reader.catalog.captures.some_urls(most)
        return len(urls) == most or not all(map(self._reader.gate.trust.serving, cooperative(urls)))

    def _captures_for(self, resources: Iterable[Resource], moment: int) -> list[Capture]:
        """Returns the captures that resources need, and that have not been returned before."""
        needed_for = self._reader.requisites.needed_for
        return [
            capture
            for resource in resources
            if self.is_new(resource.url, moment // times.DAY)
            for capture in needed_for(resource, moment, self.is_new, self._export.leave_out)
            # A crawl of Twitter's own pages would have to be looked into, as replay does.
            if not self._reader.gate.trust.serving(capture.url)
        ]

    def _copies(self, captures: Iterable[Capture]) -> Iterator[Written]:
        for capture in captures:
            try:
                yield self._copy(capture)
            except UnavailableError as error:
                self._export.leave_out(capture.url, error)

    def _copy(self, capture: Capture) -> Written:
        """Returns a capture's record as it was, but without cookies."""
        self._export.check_record(capture.location)
        record, body = self._reader.payloads.body(capture.location)
        http = _COOKIE.sub(b"", record.http_head())
        stated = {name: record.header(name.lower().encode()) for name in _KEPT_HEADERS}
        headers = {
            "WARC-Record-ID": self.identity(capture.location),  # an ARC record has neither
            "Content-Type": "application/http; msgtype=response",
            **{name: value for name, value in stated.items() if value},
            "WARC-Target-URI": capture.url,
            "WARC-Date": times.iso(capture.captured_at),
        }
        pieces = writer.large_record(headers, http, body)
        return Written(pieces, capture, stated["WARC-Payload-Digest"])


def _shown_in(views: Iterable[PostView]) -> Iterator[tuple[int]]:
    """Yields the keys of the posts that these retweet or quote, whether or not they are held."""
    for view in views:
        if view.original:
            yield (view.original.key,)
        if quoted := view.content.quote_of:
            yield (key_of(view.post.network, quoted),)
