"""Reads WARC records with exact offsets. Damage costs only the records it touches.

warcio and fastwarc both return a cut record as if it were whole, and neither goes on after a bad
gzip member. This reader is also several times as fast as warcio.
"""

import io
import mmap
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

from isal import isal_zlib
from msgspec import Struct

from some_replay.errors import UnreadableError

GZIP_MAGIC = b"\x1f\x8b\x08"
MAX_KEPT = 64 * 2**20  # of a larger record, only this much is held in memory

GZIPPED_WHOLE = (
    "shares its gzip member with others, as when a WARC is gzipped as a whole "
    "(repair the file with `warcio recompress`)"
)

_MAX_HEADER = 2**20
_FIRST_FEED, _MAX_FEED = 4096, 2**16
_HEADER = re.compile(rb"\n([^:\n]+):(.*)")
_WARC_MAGIC = b"WARC/"

Buffer = bytes | mmap.mmap
InflateError: type[Exception] = cast(Any, isal_zlib.error)  # its stub calls it an instance


class Record(Struct, gc=False):
    offset: int
    length: int  # in the file, as CDXJ counts it
    headers: dict[bytes, bytes]  # names in lower case
    data: bytes  # the inflated record, or its first MAX_KEPT bytes
    block_start: int
    block_end: int

    def header(self, name: bytes) -> str:
        return self.headers.get(name, b"").decode("utf-8", "replace")

    @property
    def whole(self) -> bool:
        return len(self.data) >= self.block_end

    @property
    def url(self) -> str:
        return self.header(b"warc-target-uri").strip("<>")  # wget adds the brackets

    def http_head(self) -> bytes:
        """The status line and HTTP headers with the blank line after them, if there are any."""
        if not self.data.startswith(b"HTTP/", self.block_start):
            return b""
        end = _end_of_headers(self.data, self.block_start, self.block_end)
        return self.data[self.block_start : end or self.block_end]

    def payload(self) -> bytes:
        # so-me may count characters in the HTTP Content-Length, so trust the WARC length.
        if not self.whole:
            raise UnreadableError(f"it is larger than {MAX_KEPT // 2**20} MiB")
        return self.body(MAX_KEPT)

    def body(self, limit: int) -> bytes:
        """Up to `limit` bytes of the payload, with any HTTP encodings undone."""
        head = self.http_head()
        if b"-encoding:" in head.lower():
            from warcio.archiveiterator import ArchiveIterator  # slow to import, seldom needed

            return bytes(next(ArchiveIterator(io.BytesIO(self.data))).content_stream().read(limit))
        start = self.block_start + len(head)
        return self.data[start : min(self.block_end, start + limit)]

    def http_header(self, name: bytes) -> str:
        values = (value for key, value in _HEADER.findall(self.http_head()) if key.lower() == name)
        return str(next(values, b"").strip().decode("utf-8", "replace"))


class Damage(Struct):
    offset: int
    cause: str  # completes "the record at this offset ..."


@contextmanager
def mapped(path: Path) -> Iterator[Buffer]:
    with path.open("rb") as file:
        if not file.read(1):
            yield b""
            return
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as buffer:
            yield buffer


def read_records(buffer: Buffer, start: int = 0) -> Iterator[Record | Damage]:
    """Every record from `start` on. After damage, reading resumes at the next sound record."""
    gzipped = buffer[:3] == GZIP_MAGIC or buffer[:5] != _WARC_MAGIC
    position = _skip_padding(buffer, start)
    while position < len(buffer):
        try:
            record, end = _member(buffer, position) if gzipped else _plain(buffer, position)
        except UnreadableError as error:
            yield Damage(position, str(error))
            end = next_record(buffer, position + 1)
        else:
            if record:
                yield record
        position = _skip_padding(buffer, end)


def read_record(path: Path, offset: int) -> Record:
    with mapped(path) as buffer:
        record = next(read_records(buffer, offset), Damage(offset, "is past the end of the file"))
    if isinstance(record, Damage):
        raise UnreadableError(f"the record at byte {offset:,} {record.cause}")
    return record


def next_record(buffer: Buffer, position: int) -> int:
    """The offset of the first thing from `position` on that begins like a record."""
    if buffer[:5] == _WARC_MAGIC:
        found = buffer.find(b"\n" + _WARC_MAGIC + b"1.", max(position - 1, 0))
        return found + 1 if found >= 0 else len(buffer)
    while (position := buffer.find(GZIP_MAGIC, position)) >= 0:
        try:
            beginning = isal_zlib.decompressobj(31).decompress(
                buffer[position : position + _FIRST_FEED], len(_WARC_MAGIC)
            )
        except InflateError:
            beginning = b""
        if beginning == _WARC_MAGIC:
            return position
        position += 1
    return len(buffer)


def _skip_padding(buffer: Buffer, position: int) -> int:
    while position < len(buffer) and buffer[position] in b"\r\n":
        position += 1
    return position


def _member(buffer: Buffer, offset: int) -> tuple[Record | None, int]:
    data, size, end = _inflate(buffer, offset)
    if not size:
        return None, end
    headers, start, length = _parse_head(data)
    if size < start + length:
        raise UnreadableError("is shorter than its Content-Length says")
    rest = data[start + length : start + length + 64].lstrip(b"\r\n")
    if rest.startswith(_WARC_MAGIC):
        raise UnreadableError(GZIPPED_WHOLE)
    if rest:
        raise UnreadableError("is longer than its Content-Length says")
    return Record(offset, end - offset, headers, data, start, start + length), end


def _inflate(buffer: Buffer, position: int) -> tuple[bytes, int, int]:
    """One gzip member: what is kept of it, its inflated size, and where it ends."""
    inflater = isal_zlib.decompressobj(31)
    parts, size, feed = [], 0, _FIRST_FEED
    while not inflater.eof:
        deflated = buffer[position : position + feed]
        if not deflated:
            raise UnreadableError("is cut short")
        try:
            part = inflater.decompress(deflated)
        except InflateError:
            raise UnreadableError("has corrupt gzip data") from None
        if size < MAX_KEPT:
            parts.append(part)
        size += len(part)
        position += len(deflated)
        feed = min(2 * feed, _MAX_FEED)
    return b"".join(parts), size, position - len(inflater.unused_data)


def _plain(buffer: Buffer, offset: int) -> tuple[Record, int]:
    head_end = _end_of_headers(buffer, offset, offset + _MAX_HEADER)
    headers, start, length = _parse_head(buffer[offset : head_end or offset + len(_WARC_MAGIC)])
    end = offset + start + length
    if end > len(buffer):
        raise UnreadableError("is cut short")
    following = buffer[end : end + 16].lstrip(b"\r\n")[: len(_WARC_MAGIC)]
    resume = end
    if not _WARC_MAGIC.startswith(following):
        # Some crawlers miscount their requests. Nothing that replays is lost by that.
        if headers.get(b"warc-type") != b"request":
            raise UnreadableError("does not end where its Content-Length says")
        resume = next_record(buffer, offset + start)
    data = buffer[offset : min(end, offset + MAX_KEPT)]
    return Record(offset, end - offset, headers, data, start, start + length), resume


def _parse_head(data: bytes) -> tuple[dict[bytes, bytes], int, int]:
    """The WARC headers, where the block starts, and its length."""
    if not data.startswith(_WARC_MAGIC):
        raise UnreadableError("is not a WARC record")
    start = _end_of_headers(data, 0, _MAX_HEADER)
    if start is None:
        raise UnreadableError("is cut short")
    headers = {name.lower(): value.strip() for name, value in _HEADER.findall(data, 0, start)}
    length = headers.get(b"content-length", b"")
    if not (length.isdigit() and len(length) < 20):
        raise UnreadableError("has no usable Content-Length")
    return headers, start, int(length)


def _end_of_headers(data: Buffer, start: int, limit: int) -> int | None:
    """Just past the first blank line, whether lines end in CRLF or LF."""
    crlf = data.find(b"\n\r\n", start, limit)
    lf = data.find(b"\n\n", start, crlf + 1 if crlf >= 0 else limit)
    return lf + 2 if lf >= 0 else crlf + 3 if crlf >= 0 else None
