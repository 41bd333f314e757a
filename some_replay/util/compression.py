"""Undoes gzip, bzip2, xz and zstd, a piece at a time, and goes on after damage."""

import bz2
import lzma
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from backports import zstd
from msgspec import Struct

GZIP_MAGIC = b"\x1f\x8b\x08"

_MOST_IN, _MOST_OUT = 2**16, 2**18
_MOST_RETRIES = 100  # members in a row that fail, after each of which its bytes are searched again
_LOOK_BACK = 2**20  # a cut member is noticed only some way into the one that follows it
_ERRORS = (zlib.error, lzma.LZMAError, zstd.ZstdError, OSError)  # the last is bz2's


class Break(Struct):
    """A marker among a file's chunks, at a place where bytes are lost or in doubt."""

    cause: str


Chunks = Iterator[bytes | Break]


class Codec(Struct, frozen=True):
    name: str
    magic: bytes
    start: Callable[[], Any]


GZIP = Codec("gzip", GZIP_MAGIC, partial(zlib.decompressobj, 31))
ZSTD = Codec("zstd", b"\x28\xb5\x2f\xfd", zstd.ZstdDecompressor)
CODECS = (  # of files
    GZIP,
    Codec("bzip2", b"BZh", bz2.BZ2Decompressor),
    Codec("xz", b"\xfd7zXZ\0", partial(lzma.LZMADecompressor, memlimit=2**28)),
)


def codec_of(beginning: bytes) -> Codec | None:
    return next((codec for codec in CODECS if beginning.startswith(codec.magic)), None)


def inflated(chunks: Iterable[bytes | Break], codec: Codec, *, is_endless: bool = False) -> Chunks:
    """Yields the decompressed chunks, with a Break wherever they are damaged.

    With `is_endless`, a cut at the end is no damage: a stream is cut whenever its listener hangs
    up.
    """
    members = _Members(codec)
    for chunk in chunks:
        yield from [chunk] if isinstance(chunk, Break) else members.take(chunk)
    yield from () if is_endless else members.finish()


class _Members:
    """Decompresses a file's members, each of which can be read without the others."""

    def __init__(self, codec: Codec) -> None:
        self._codec = codec
        self._held = b""
        self._held_from = self._position = self._member = 0  # all offsets in the file
        self._engine: Any = None
        self._is_lost, self._failures = False, 0

    def take(self, chunk: bytes) -> Chunks:
        self._held += chunk
        while self._position < self._held_from + len(self._held):
            start = self._position - self._held_from
            data = self._held[start : start + _MOST_IN]
            if self._engine:
                yield from self._inflate(data)
                continue
            found = data.find(self._codec.magic)
            between = data[: found if found >= 0 else 1 - len(self._codec.magic)]
            if between.strip(b"\0\r\n"):
                yield from self._lose(
                    f"what is at byte {self._position:,} is not {self._codec.name}"
                )
            self._position += len(between)
            if found >= 0:
                self._engine, self._member = self._codec.start(), self._position
            elif not between:
                break
        if len(self._held) > 2 * _LOOK_BACK:
            self._held_from += len(self._held) - _LOOK_BACK
            self._held = self._held[-_LOOK_BACK:]

    def finish(self) -> Chunks:
        while self._engine:
            yield from self._give_up(f"is cut short at byte {self._position:,}")
            yield from self.take(b"")

    def _inflate(self, data: bytes) -> Chunks:
        try:
            for part in feed(self._engine, data):
                self._is_lost = False
                yield part
        except _ERRORS as error:
            if "data check" in str(error) or "length check" in str(error):
                yield from self._give_up("fails its checksum, so what it gave may be altered")
            else:
                yield from self._give_up(f"is corrupt before byte {self._position + len(data):,}")
            return
        self._position += len(data)
        if self._engine.eof:
            self._position -= len(self._engine.unused_data)
            self._engine, self._failures = None, 0

    def _give_up(self, cause: str) -> Chunks:
        yield from self._lose(f"the {self._codec.name} data from byte {self._member:,} {cause}")
        self._failures += 1
        # False beginnings can lie so close that searching after each would never end.
        resume = self._member + 1 if self._failures <= _MOST_RETRIES else self._position + _MOST_IN
        held_to = self._held_from + len(self._held)
        self._engine, self._position = None, min(max(resume, self._held_from), held_to)

    def _lose(self, cause: str) -> Chunks:
        if not self._is_lost:
            self._is_lost = True
            yield Break(cause)


def feed(engine: Any, data: bytes) -> Iterator[bytes]:
    """Yields all that a decompressor can make of `data`, in pieces of a bounded size."""
    while not engine.eof:
        before = engine.copy() if hasattr(engine, "copy") else None
        try:
            part = engine.decompress(data, _MOST_OUT)
        except zlib.error:
            yield from _up_to_the_error(before, data)
            raise
        if part:
            yield part
        data = getattr(engine, "unconsumed_tail", b"")
        if len(part) < _MOST_OUT and not data:
            return


def _up_to_the_error(engine: Any, data: bytes) -> Iterator[bytes]:
    """Yields what can be inflated from `data` before its error.

    zlib drops the output of a call that fails, so that call is made again byte by byte.
    """
    parts = []
    with suppress(zlib.error):
        for index in range(len(data)):
            parts.append(engine.decompress(data[index : index + 1]))
    yield from filter(None, [b"".join(parts)])
