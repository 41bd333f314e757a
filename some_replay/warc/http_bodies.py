"""Undoes HTTP's chunking and compression. Some crawlers have done so, and kept the headers."""

import re
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain

from some_replay.util.compression import GZIP, GZIP_MAGIC, Break, Chunks, feed, inflated

_CHUNK_SIZE = re.compile(rb"(?:\r?\n)?([0-9a-fA-F]{1,8})(?:[ ;][^\n]{0,80})?\r?\n")
_LONGEST_SIZE = 100
_MOST_OUT = 2**18


def decoded(blocks: Iterable[bytes], transfer: str, content: str, *, is_endless: bool) -> Chunks:
    """Returns the chunks of an HTTP body, with its chunking and compression undone.

    `transfer` and `content` are the values of the two encoding headers.
    """
    body: Chunks = unchunked(blocks) if "chunked" in transfer.lower() else iter(blocks)
    first = next(body, b"")
    body, content = chain([first], body), content.lower()
    if not (first and isinstance(first, bytes)):
        return body
    if "gzip" in content and first[:3] == GZIP_MAGIC[: len(first)]:
        return inflated(body, GZIP, is_endless=is_endless)
    return _undone(body, content, first) if content in ("br", "deflate") else body


def _undone(body: Chunks, encoding: str, first: bytes) -> Chunks:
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

    for chunk in body:
        try:
            yield from [chunk] if isinstance(chunk, Break) else parts_of(chunk)
        except (zlib.error, brotlicffi.error):
            yield from chain([first], body) if chunk is first else [Break("its body is corrupt")]
            return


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
