"""The perceptual hashes of posts' photos.

A photo is represented by its best capture: the largest that has, or may yet get, a hash. So the
order in which posts and captures arrive changes no answer.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from some_replay.catalog.captures import CAPTURE_COLUMNS, Capture
from some_replay.catalog.database import Queries, revise
from some_replay.catalog.posts import decode_post

REVISIT = "warc/revisit"

_BATCH = 5000
_RANKS = "size_rank, area_rank, refers, captured_at, file, offset"
_BEST = f"""FROM images WHERE identity = {{}} AND hash IS NOT '' ORDER BY {_RANKS} LIMIT 1"""
_IS_IMAGE = """coalesce(status, 200) BETWEEN 200 AND 204
    AND (mime LIKE 'image/%' OR mime LIKE '%/octet-stream')"""
_IS_NEW = "file NOT IN (SELECT file FROM files_with_images_listed)"

# A capture's row in `images`, from `size_rank` to `offset`.
Ranks = tuple[int, int, int, int, int, int]


class Unhashed(NamedTuple):
    identity: str
    ranks: Ranks
    capture: Capture


class PictureQueries(Queries):
    def hash_of(self, identity: str) -> str | None:
        hashed: str | None = self._value(f"SELECT hash {_BEST.format('?')}", identity)
        return hashed

    def batches(self) -> Iterator[list[tuple[str, str]]]:
        """Yields the URLs of the photos that have a hash, each with that."""
        sql = f"""SELECT identity, url, (SELECT hash {_BEST.format("photos.identity")})
            FROM photos WHERE (identity, url) > (?, ?) ORDER BY 1, 2 LIMIT {_BATCH}"""
        last = ("", "")
        while rows := self._all(sql, last):
            yield [(url, hashed) for _, url, hashed in rows if hashed]
            last = rows[-1][:2]


class PictureWriter(Queries):
    def __init__(self, db: sqlite3.Connection) -> None:
        super().__init__(db)
        self._changes = db.total_changes

    def has_images(self) -> bool:
        return bool(self._value("SELECT 1 FROM images LIMIT 1"))

    def has_new_files(self) -> bool:
        return bool(self._value(f"SELECT 1 FROM (SELECT id AS file FROM files) WHERE {_IS_NEW}"))

    def has_new_images(self) -> bool:
        return bool(self._value(f"SELECT 1 FROM captures WHERE {_IS_IMAGE} AND {_IS_NEW} LIMIT 1"))

    def unlisted(self, *, everywhere: bool) -> Iterator[tuple[str, int, int, int, int, str]]:
        """Yields each capture that may be a picture: its URL, then `refers` to `urlkey`."""
        refers = f"(redirect IS NOT NULL OR mime IS '{REVISIT}')"
        yield from self._db.execute(
            f"""SELECT url, {refers}, captured_at, file, offset, urlkey FROM captures
            WHERE ({_IS_IMAGE} OR {refers}) AND ({everywhere} OR {_IS_NEW})"""
        )

    def add_images(self, rows: Iterable[tuple[object, ...]]) -> None:
        sql = "INSERT OR IGNORE INTO images VALUES (?, ?, ?, ?, ?, ?, ?, ?, NULL)"
        if self._db.executemany(sql, rows).rowcount:
            # What they refer to may have come now.
            self._db.execute("UPDATE images SET hash = NULL WHERE refers AND hash = ''")

    def note_files(self) -> None:
        self._db.execute("INSERT OR IGNORE INTO files_with_images_listed SELECT id FROM files")

    def photo_urls(self, *, everywhere: bool) -> Iterator[str]:
        """Yields the URLs of the photos of all posts, or of those in the outbox."""
        posts = "posts" if everywhere else "outbox_posts CROSS JOIN posts USING (key)"
        for (body,) in self._db.execute(f"SELECT body FROM {posts} WHERE has_media"):
            yield from (m.url for m in decode_post(body).media if m.url and m.type == "photo")

    def add_photos(self, rows: Iterable[tuple[str, str]]) -> None:
        self._db.executemany("INSERT OR IGNORE INTO photos VALUES (?, ?)", rows)

    def unhashed(self) -> Iterator[list[Unhashed]]:
        """Yields the photos' best captures that have yet to be read, in batches."""
        sql = f"""SELECT identity, {_RANKS}, {CAPTURE_COLUMNS}
            FROM images AS own CROSS JOIN captures USING (urlkey, captured_at, file, offset)
            CROSS JOIN files ON files.id = file
            WHERE identity > ? AND hash IS NULL
                AND EXISTS (SELECT 1 FROM photos WHERE identity = own.identity)
                AND (file, offset) = (SELECT file, offset {_BEST.format("own.identity")})
            ORDER BY identity LIMIT {_BATCH}"""
        last = ""
        while rows := self._all(sql, [last]):
            yield [Unhashed(row[0], row[1:7], Capture(*row[7:])) for row in rows]
            last = rows[-1][0]

    def set_hash(self, image: Unhashed, hashed: str) -> None:
        sql = f"UPDATE images SET hash = ? WHERE (identity, {_RANKS}) = (?, ?, ?, ?, ?, ?, ?)"
        self._db.execute(sql, (hashed, image.identity, *image.ranks))

    def commit(self) -> None:
        if self._db.in_transaction:
            if self._db.total_changes != self._changes:
                revise(self._db)
            self._db.commit()
        self._changes = self._db.total_changes
