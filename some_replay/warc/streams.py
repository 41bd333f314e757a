"""The messages of a streaming API's answer, which may run on through several records."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import structs

from some_replay.model import Location
from some_replay.util.compression import Break, Chunks
from some_replay.util.inputs import FREE_BYTES, MOST_GROWTH, bounded
from some_replay.warc.json_splitter import Document, documents
from some_replay.warc.reader import Record, block_chunks, mapped, read_head


class Stream:
    """A streaming API's answer, stored as one or more WARC segments.

    The answer is one gzip member from end to end, so a segment cannot be read without those before
    it.
    """

    def __init__(self, folder: Path, segments: Sequence[Location]) -> None:
        self._folder, self._segments = folder, segments
        self.records: list[Record] = []  # the heads of those reached so far
        self._ends: list[int] = []  # of each record, in the decoded text
        self._decoded = 0

    def messages(self) -> Iterator[tuple[int, Document | Break]]:
        """Yields each message with the index of the record in which it ends."""
        allowance = FREE_BYTES + MOST_GROWTH * sum(each.length for each in self._segments)
        body = self._head(self._segments[0]).decoded(self._blocks(), is_endless=True)
        for found in documents(self._counted(bounded(body, allowance))):
            if isinstance(found, Break):
                yield len(self.records) - 1, found
            else:
                index = bisect_left(self._ends, found[1] + len(found[2]))
                yield min(index, len(self.records) - 1), found

    def _counted(self, chunks: Chunks) -> Chunks:
        for chunk in chunks:
            self._decoded += 1 if isinstance(chunk, Break) else len(chunk)
            yield chunk

    def _head(self, at: Location) -> Record:
        head = read_head(self._folder / at.filename, at.offset)
        return structs.replace(head, offset=at.offset, length=at.length)

    def _blocks(self) -> Iterator[bytes]:
        for segment in self._segments:
            record = self._head(segment)
            if not self.records:
                record.block_start += len(record.http_head())
            self.records.append(structs.replace(record, data=b""))
            with mapped(self._folder / segment.filename) as buffer:
                yield from filter(None, block_chunks(buffer, record))
            self._ends.append(self._decoded)
