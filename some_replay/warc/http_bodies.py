"""Undoes HTTP's chunking and compression. Some crawlers have done so, and kept the headers."""

import re
import zlib
from codecs import getincrementaldecoder
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain

from some_replay.util.compression import GZIP, ZSTD, Break, Chunks, feed, inflated

_CHUNK_SIZE = re.compile(rb"(?:\r?\n)?([0-9a-fA-F]{1,8})(?:[ ;][^\n]{0,80})?\r?\n")
_LONGEST_SIZE = 100
_MOST_OUT = 2**18
_CODECS = {"gzip": GZIP, "x-gzip": GZIP, "zstd": ZSTD}
_WITHOUT_MAGIC = ("br", "deflate")
_UNSUPPORTED = frozenset({"compress", "x-compress", "dcb", "dcz", "sdch", "aes128gcm"})
_NOT_TEXT = re.compile("[\0-\x08\x0e-\x1f\ufffd]")
_MOST_ENCODINGS = 4
_FREE_NESTED = 2**20  # bytes
_TOO_NESTED = Break("its layers of compression unpack to too much")


def decoded(blocks: Iterable[bytes], transfer: str, content: str, *, is_endless: bool) -> Chunks:
    """Returns the chunks of an HTTP body, with its chunking and compression undone.

    `transfer` and `content` are the values of the two encoding headers. A body in an encoding that
    cannot be undone is returned just as it was sent, by which callers can tell.
    """
    encodings = re.findall(r"[\w-]+", f"{content},{transfer}".lower())  # in the order of applying
    if _UNSUPPORTED.intersection(encodings):
        return iter(blocks)
    body: Chunks = unchunked(blocks) if "chunked" in encodings else iter(blocks)
    room = _Room()
    for encoding in reversed(encodings[:_MOST_ENCODINGS]):
        first = next(filter(None, body), b"")
        body = chain([first], body)
        if undo := _decompressor(encoding, first):
            body = undo(room.metered(body), is_endless=is_endless)
    return body


def readable(chunks: Chunks, refusal: Exception) -> Iterator[bytes]:
    """Yields what a client could decode of a body. Raises `refusal` where we give up before it."""
    for chunk in chunks:
        if chunk is _TOO_NESTED:
            raise refusal
        if isinstance(chunk, bytes):
            yield chunk


class _Room:
    """Limits what the inner layers of a body's compression may take in.

    Compressed data hardly shrinks again, unless it is made to multiply the work and give nothing.
    """

    def __init__(self) -> None:
        self._left, self._has_outermost = _FREE_NESTED, False

    def metered(self, body: Chunks) -> Chunks:
        """Returns the input of the next layer. The outermost makes room, and the others use it."""
        gain, self._has_outermost = -1 if self._has_outermost else _MOST_ENCODINGS, True
        return self._counted(body, gain)

    def _counted(self, body: Chunks, gain: int) -> Chunks:
        for chunk in body:
            self._left += 0 if isinstance(chunk, Break) else gain * len(chunk)
            if self._left < 0:
                yield _TOO_NESTED
                return
            yield chunk


def _decompressor(encoding: str, first: bytes | Break) -> Callable[..., Chunks] | None:
    """Returns what undoes an encoding, unless the body's first bytes show that the crawler did."""
    if not (first and isinstance(first, bytes)):
        return None
    if (codec := _CODECS.get(encoding)) and codec.magic.startswith(first[: len(codec.magic)]):
        return partial(inflated, codec=codec)
    # These two take much plain text for the start of their data, and make nonsense of it.
    if encoding in _WITHOUT_MAGIC and _NOT_TEXT.search(_start_as_text(first)):
        return partial(_undone, encoding=encoding, first=first)
    return None


def _start_as_text(data: bytes) -> str:
    return getincrementaldecoder("utf-8")("replace").decode(data[:512])


def _undone(body: Chunks, encoding: str, first: bytes, is_endless: bool) -> Chunks:
    import brotlicffi

    is_wrapped = int.from_bytes(first[:2]) % 31 == 0 and first[0] & 15 == 8  # zlib's header
    inflater, brotli = zlib.decompressobj(15 if is_wrapped else -15), brotlicffi.Decompressor()

    def parts_of(data: bytes) -> Iterator[bytes]:
        if encoding == "deflate":
            yield from feed(inflater, data)
            return
        while part := brotli.decompress(data, output_buffer_limit=_MOST_OUT):
            data = b""
            yield part

    has_given = False
    for chunk in body:
        try:
            for part in [chunk] if isinstance(chunk, Break) else parts_of(chunk):
                has_given = True
                yield part
        except (zlib.error, brotlicffi.error):
            is_plain = chunk is first and not has_given
            yield from (
                chain([first], body) if is_plain else [Break(f"the {encoding} data is corrupt")]
            )
            return
    if not (is_endless or inflater.eof or brotli.is_finished()):
        yield Break(f"the {encoding} data is cut short")


def unchunked(blocks: Iterable[bytes]) -> Chunks:
    """Undoes HTTP's chunked transfer. A body that does not begin with a chunk is left as it is."""
    blocks, held, left, is_first = iter(blocks), b"", 0, True
    for block in blocks:
        held, position, parts = held + block, 0, []
        while position < len(held):
            if left:
                parts.append(held[position : position + left])
                position, left = position + len(parts[-1]), left - len(parts[-1])
            elif size := _CHUNK_SIZE.match(held, position):
                position, left, is_first = size.end(), int(size[1], 16), False
                if not left:
                    yield b"".join(parts)
                    return
            elif len(held) - position < _LONGEST_SIZE:
                break
            else:
                yield b"".join(parts)
                yield from chain([held], blocks) if is_first else [Break("its chunks are corrupt")]
                return
        held = held[position:]
        yield from filter(None, [b"".join(parts)])
    yield from [held] if is_first else []
