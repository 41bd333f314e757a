"""The messages of a streaming API's answer, which may run on through several records."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from some_replay.archive.compression import GZIP, GZIP_MAGIC, Break, Chunks, inflated
from some_replay.archive.documents import Document, documents
from some_replay.archive.inputs import FREE_BYTES, MOST_GROWTH, bounded
from some_replay.archive.records import Record, block_chunks, mapped, read_record

_CHUNK_SIZE = re.compile(rb"(?:\r?\n)?([0-9a-fA-F]{1,8})(?:[ ;][^\n]{0,80})?\r?\n")
_LONGEST_SIZE = 100


class Stream:
    """It is one gzip member from end to end, so a segment cannot be read without those before."""

    def __init__(self, folder: Path, places: Sequence[tuple[str, int, int]]) -> None:
        """`places` are the file, offset and length of each record."""
        self._folder, self._places = folder, places
        self.records: list[Record] = []  # those reached so far, without their data
        self._ends: list[int] = []  # of each record, in the decoded text
        self._decoded = 0
        self._is_chunked = False

    def messages(self) -> Iterator[tuple[int, Document | Break]]:
        """Each with the index of the record in which it ends."""
        allowance = FREE_BYTES + MOST_GROWTH * sum(length for _, _, length in self._places)
        for found in documents(self._counted(bounded(self._body(), allowance))):
            if isinstance(found, Break):
                yield len(self.records) - 1, found
            else:
                index = bisect_left(self._ends, found[1] + len(found[2]))
                yield min(index, len(self.records) - 1), found

    def _counted(self, chunks: Chunks) -> Chunks:
        for chunk in chunks:
            self._decoded += 1 if isinstance(chunk, Break) else len(chunk)
            yield chunk

    def _body(self) -> Chunks:
        rest = filter(None, self._blocks())
        blocks = chain([next(rest, b"")], rest)  # the HTTP headers have now been read
        body: Chunks = unchunked(blocks) if self._is_chunked else blocks
        first = next(body, b"")
        body = chain([first], body)
        # Some crawlers undo the encoding and keep its header, so the bytes decide.
        is_gzipped = isinstance(first, bytes) and first[:3] == GZIP_MAGIC[: len(first)]
        yield from inflated(body, GZIP, is_endless=True) if is_gzipped else body

    def _blocks(self) -> Iterator[bytes]:
        for name, offset, _ in self._places:
            record = read_record(self._folder / name, offset)
            if not self.records:
                self._is_chunked = "chunked" in record.http_header(b"transfer-encoding").lower()
                record.block_start += len(record.http_head())
            self.records.append(Record(offset, record.length, record.headers, b"", 0, 0))
            with mapped(self._folder / name) as buffer:
                yield from block_chunks(buffer, record)
            self._ends.append(self._decoded)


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
