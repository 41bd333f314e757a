"""The posts' records and their linked resources, as a collection of its own."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import Struct

from some_replay import times
from some_replay.catalog.accounts import AccountSeen
from some_replay.catalog.captures import Capture
from some_replay.catalog.posts import PostSeen
from some_replay.errors import UnavailableError
from some_replay.exports.export import Export
from some_replay.exports.scratch import scratch_database
from some_replay.model import Account, AccountRef, Item, Location, PostRef
from some_replay.views.linked_resources import Resource, of_profile
from some_replay.views.posts import PostView
from some_replay.warc import writer
from some_replay.warc.extension_headers import SOURCE, ExtensionHeaders

_SCHEMA = """CREATE TABLE written (name PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE context (key INTEGER PRIMARY KEY)"""
_COOKIE = re.compile(rb"(?im)^[\w-]*cookie[\w-]*:.*\n(?:[ \t].*\n)*")
_KEPT_HEADERS = (
    *("WARC-Type", "WARC-Record-ID", "WARC-Payload-Digest", "WARC-Truncated", "Content-Type"),
    *("WARC-Profile", "WARC-Refers-To", "WARC-Refers-To-Target-URI", "WARC-Refers-To-Date"),
)


class Written(Struct):
    """A record, as gzipped bytes that come in pieces."""

    pieces: Iterator[bytes]
    capture: Capture | None = None  # for one of a web resource
    digest: str | None = None


def as_warc(export: Export) -> Iterator[bytes]:
    with gathering(export) as records:
        yield records.warcinfo()
        for view in export.posts():
            yield from (piece for each in records.of_post(view) for piece in each.pieces)
        yield from (piece for each in records.of_context() for piece in each.pieces)


@contextmanager
def gathering(export: Export) -> Iterator["Records"]:
    with scratch_database(_SCHEMA) as db:
        yield Records(export, db)


class Records:
    """Makes the WARC records of an export, and remembers which it has written."""

    def __init__(self, export: Export, db: sqlite3.Connection) -> None:
        self._export, self._reader, self._db = export, export.reader, db

    def warcinfo(self) -> bytes:
        fields = {
            f"export-{name}".replace("_", "-"): str(v) for name, v in self._export.note_pairs()
        }
        fields["operator"] = self._reader.config.settings.operator
        name = f"{self._reader.collection.name}.warc.gz"
        return writer.warcinfo_record(name, self.identity("warcinfo"), fields)

    def identity(self, *seed: object) -> str:
        return writer.record_id(self._export.provenance["exported_at"], self._export.query, *seed)

    def is_new(self, *name: object) -> bool:
        return bool(
            self._db.execute("INSERT OR IGNORE INTO written VALUES (?)", (str(name),)).rowcount
        )

    def of_post(self, view: PostView, *, is_context: bool = False) -> Iterator[Written]:
        self.is_new(view.key)
        written = 0
        for seen in self._reader.provenance.telling(view):
            for record in self._of_sighting(view, seen, is_context):
                written += 1
                yield record
        if not (written or is_context):
            self._export.uncount_post(view.key)
        if view.author and not view.shown.author and self.is_new("author", view.author.id):
            yield from self._of_author(view, view.author)
        for other in (view.original, self._reader.posts.quoted(view)):
            if isinstance(other, PostView) and not is_context:
                self._db.execute("INSERT OR IGNORE INTO context VALUES (?)", (other.key,))
        if not is_context:
            profile = of_profile(view.author) if view.author else ()
            for resource in (*self._reader.linked.on_card(view), *profile):
                yield from self._of_resource(resource, view.post.created_at)

    def of_context(self) -> Iterator[Written]:
        """Yields the records of retweeted and quoted posts, marked as embedded. Call it last."""
        keys = (key for (key,) in self._db.execute("SELECT key FROM context") if self.is_new(key))
        for view in self._reader.posts.visible(keys):
            yield from self.of_post(view, is_context=True)

    def of_profile(self, seen: AccountSeen) -> Iterator[Written]:
        for resource in of_profile(seen.account):
            yield from self._of_resource(resource, seen.seen_at)

    def _of_sighting(self, view: PostView, seen: PostSeen, is_context: bool) -> Iterator[Written]:
        post, status = view.post, view.status
        extension = ExtensionHeaders(seen.seen_at, seen.estimated, is_context or not seen.direct)
        extension.deleted, extension.protected = status.deleted, status.protected
        extension.deleted_at, extension.reason = status.deleted_at, status.reason
        if item := self._export.original(PostRef(post.network, post.id), view, seen.location):
            yield self._written(item, post.created_at, seen.location, extension)

    def _of_author(self, view: PostView, author: Account) -> Iterator[Written]:
        """Yields the author's profile record, for a post that came without one."""
        if not (seen := self._reader.accounts.sighting_near(author, view.post.created_at)):
            return
        ref = AccountRef(author.network, id=seen.stated.stated_id)
        if item := self._export.original(ref, view, seen.location):
            extension = ExtensionHeaders(seen.seen_at, seen.estimated)
            yield self._written(item, seen.seen_at, seen.location, extension)

    def _written(
        self, item: Item, date: int, source: Location, extension: ExtensionHeaders
    ) -> Written:
        extra = {**extension.headers(), SOURCE: f"{source.filename} {source.offset}"}
        return Written(
            iter([writer.item_record(item, self.identity(source, item.url), date, extra)])
        )

    def _of_resource(self, resource: Resource, moment: int) -> Iterator[Written]:
        if not self.is_new(resource.url, moment // times.DAY):
            return
        needed_for = self._reader.requisites.needed_for
        for capture in needed_for(resource, moment, self.is_new, self._export.leave_out):
            # A crawl of Twitter's own pages would have to be looked into, as replay does.
            if not self._reader.gate.trust.serving(capture.url):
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
