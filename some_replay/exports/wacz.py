"""A WACZ: the WARC export, with rendered cards, an index and a list of pages."""

import gzip
import hashlib
import json
import sqlite3
import struct
import tempfile
import time
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby, islice
from operator import itemgetter
from typing import IO, Any

from some_replay import times
from some_replay.catalog.keys import key_of
from some_replay.errors import UnreadableError
from some_replay.exports.cards import STYLESHEET, Cards
from some_replay.exports.export import Export
from some_replay.exports.lines import line
from some_replay.exports.scratch import Pipe, pieces_of, scratch_database
from some_replay.exports.warc import Records, Written, gathering
from some_replay.rendering.formats import titled
from some_replay.util.urlkeys import url_key
from some_replay.views.posts import PostView
from some_replay.warc import extension_headers, writer

WARC = "data.warc.gz"
POSTS_ON_PROFILE = 100

_LINES_PER_BLOCK = 1024
_SCHEMA = """CREATE TABLE lines (line PRIMARY KEY) WITHOUT ROWID; CREATE TABLE pages (line);
CREATE TABLE authored (account, at, key, PRIMARY KEY (account, at DESC, key DESC)) WITHOUT ROWID"""


def as_wacz(export: Export) -> Iterator[bytes]:
    pipe = Pipe()
    with (
        gathering(export) as records,
        scratch_database(_SCHEMA) as db,
        tempfile.TemporaryFile() as idx,
    ):
        archive, listed = _Archive(export, records, db), []
        # Stored, not deflated, since readers fetch parts of the members by range.
        with zipfile.ZipFile(pipe, "w") as package:
            for path, pieces in (
                (f"archive/{WARC}", archive.warc()),
                ("indexes/index.cdx.gz", _index(db, idx)),
                ("indexes/index.idx", pieces_of(idx)),
                ("pages/pages.jsonl", _pages(export, db)),
            ):
                digest, size = hashlib.sha256(), 0
                with package.open(_entry(export, path), "w", force_zip64=True) as member:
                    for piece in pieces:
                        digest.update(piece)
                        size += member.write(piece)
                        yield from pipe.drain()
                name = path.rpartition("/")[2]
                listed.append({"name": name, "path": path, "hash": _hash(digest), "bytes": size})
            described = json.dumps(_package(export, listed), indent=2, default=str).encode()
            signed = {"path": "datapackage.json", "hash": _hash(hashlib.sha256(described))}
            package.writestr(_entry(export, "datapackage.json"), described)
            package.writestr(_entry(export, "datapackage-digest.json"), json.dumps(signed))
        yield from pipe.drain()


def _entry(export: Export, path: str) -> zipfile.ZipInfo:
    entry = zipfile.ZipInfo(path, time.gmtime(export.started)[:6])
    entry.external_attr = 0o644 << 16
    # The time in UTC. Without some such field, ReplayWeb.page overlooks the header's ZIP64 field.
    entry.extra = struct.pack("<HHBI", 0x5455, 5, 1, export.started)
    return entry


def _hash(digest: Any) -> str:
    return f"sha256:{digest.hexdigest()}"


def _package(export: Export, resources: list[dict[str, Any]]) -> dict[str, Any]:
    metadata = export.reader.collection.metadata()
    return {
        "profile": "data-package",
        "wacz_version": "1.1.1",
        "title": export.title,
        "description": str(metadata.get("description") or metadata.get("desc") or ""),
        "created": export.provenance["exported_at"],
        "software": export.provenance["software"],
        "export": export.provenance,
        "resources": resources,
    }


def _pages(export: Export, db: sqlite3.Connection) -> Iterator[bytes]:
    yield line({"format": "json-pages-1.0", "id": "pages", "title": export.title, "hasText": True})
    yield from (row[0] for row in db.execute("SELECT line FROM pages"))


def _index(db: sqlite3.Connection, summary: IO[bytes]) -> Iterator[bytes]:
    """Yields blocks of sorted CDXJ, each gzipped alone. Their first keys go into `summary`."""
    summary.write(b'!meta 0 {"format": "cdxj-gzip-1.0", "filename": "index.cdx.gz"}\n')
    lines, offset = (row[0] for row in db.execute("SELECT line FROM lines ORDER BY 1")), 0
    while block := list(islice(lines, _LINES_PER_BLOCK)):
        packed = gzip.compress("".join(block).encode(), mtime=0)
        place = json.dumps({"offset": offset, "length": len(packed)})
        summary.write(f"{block[0].partition(' {')[0]} {place}\n".encode())
        offset += len(packed)
        yield packed


class _Archive:
    """Writes the WACZ's WARC. The index lists a post's card under its URL, and not its JSON."""

    def __init__(self, export: Export, records: Records, db: sqlite3.Connection) -> None:
        self._export, self._reader, self._records, self._db = export, export.reader, records, db
        self._cards, self._offset = Cards(export), 0

    def warc(self) -> Iterator[bytes]:
        yield from self._placed([self._records.warcinfo()])
        yield from self._derived(
            STYLESHEET, self._export.started, "text/css", self._cards.stylesheet()
        )
        for view, records in self._records.of_posts():
            yield from self._copied(records)
            yield from self._card(view)
            text, title = view.content.text, " ".join(titled(view).split())
            page = {"url": view.url, "ts": times.iso(view.post.created_at), "title": title}
            self._db.execute(
                "INSERT INTO pages VALUES (?)", (line({"id": view.post.id, **page, "text": text}),)
            )
        yield from self._copied(self._records.of_context())
        yield from self._profiles()

    def _card(self, view: PostView) -> Iterator[bytes]:
        """Yields the records of a post's card, and of the cards of the posts that it shows.

        The card links to those others.
        """
        for each in (view, view.original, self._reader.posts.quoted(view)):
            if isinstance(each, PostView) and self._records.is_new("card", each.key):
                post = each.post
                card = self._cards.render(view=each)
                yield from self._derived(each.url, post.created_at, "text/html", card)
                if each.author:
                    row = (key_of(post.network, each.author.id), post.created_at, each.key)
                    self._db.execute("INSERT INTO authored VALUES (?, ?, ?)", row)

    def _profiles(self) -> Iterator[bytes]:
        for account, rows in groupby(self._db.execute("SELECT * FROM authored"), itemgetter(0)):
            if seen := self._reader.accounts.last_shown(account):
                views = self._reader.posts.many([row[2] for row in islice(rows, POSTS_ON_PROFILE)])
                page = self._cards.render(seen=seen, views=views)
                yield from self._copied(self._records.of_profile(seen))
                authors = filter(None, (seen.account, *(view.author for view in views)))
                for url in sorted(set(map(self._cards.show.account_url, authors))):
                    yield from self._derived(url, seen.seen_at, "text/html", page)

    def _derived(self, url: str, moment: int, mime: str, content: bytes) -> Iterator[bytes]:
        headers = {
            "WARC-Type": "resource",
            "WARC-Target-URI": url,
            "WARC-Date": times.iso(moment),
            "WARC-Record-ID": self._records.identity("derived", url),
            "WARC-Payload-Digest": writer.digest(content),
            "Content-Type": f"{mime}; charset=utf-8",
            extension_headers.DERIVED: f"rendered on {self._export.provenance['exported_at']}",
        }
        start = self._offset
        yield from self._placed(writer.large_record(headers, b"", [content]))
        self._list(url, moment, start, mime=mime, status="200", digest=writer.digest(content))

    def _copied(self, records: Iterable[Written]) -> Iterator[bytes]:
        for record in records:
            start = self._offset
            yield from self._placed(record.pieces)
            if capture := record.capture:
                fields = {"mime": capture.mime, "status": str(capture.status or 200)}
                self._list(capture.url, capture.captured_at, start, **fields, digest=record.digest)

    def _placed(self, pieces: Iterable[bytes]) -> Iterator[bytes]:
        for piece in pieces:
            self._offset += len(piece)
            yield piece

    def _list(self, url: str, moment: int, start: int, **fields: str | None) -> None:
        place = {"length": str(self._offset - start), "offset": str(start), "filename": WARC}
        known = {name: value for name, value in fields.items() if value}
        entry = json.dumps({"url": url, **known, **place})
        with suppress(UnreadableError):
            row = (f"{url_key(url)} {times.timestamp(moment)} {entry}\n",)
            self._db.execute("INSERT OR IGNORE INTO lines VALUES (?)", row)
