"""Reads the streams that scanning found. They come last, as one may span files, in any order."""

from collections.abc import Iterator
from itertools import chain, groupby, pairwise, takewhile
from operator import attrgetter, itemgetter
from pathlib import Path

from msgspec import Struct

from some_replay import networks
from some_replay.catalog.keys import file_id
from some_replay.catalog.rows import Rows, Where
from some_replay.catalog.streams import Segment, message_rows
from some_replay.errors import UnreadableError
from some_replay.indexing.scanned import Scanned
from some_replay.ingest.converter import unusable_posts
from some_replay.model import Location
from some_replay.util.compression import Break
from some_replay.warc import convention, writer
from some_replay.warc.json_splitter import Document, in_batches
from some_replay.warc.streams import Stream


class Messages(Struct):
    """A batch of consecutive messages from one record of a stream."""

    location: Location
    url: str
    seen_at: int | None
    first: int
    found: list[Document | Break]
    may_go_on: bool = False  # the last may end in a segment that is still to come


def readable(segments: list[Segment]) -> list[list[Segment]]:
    """Returns the copies of each segment, up to the first segment that is missing."""
    copies = (list(alike) for _, alike in groupby(segments, attrgetter("number")))
    in_turn = takewhile(lambda each: each[0] == each[1][0].number, enumerate(copies, 1))
    return [alike for _, alike in in_turn]


def unread_messages(folder: Path, segments: list[list[Segment]]) -> Iterator[Messages]:
    stream = Stream(folder, [alike[0].location for alike in segments])
    for index, numbered in groupby(stream.messages(), itemgetter(0)):
        record, url, first = stream.records[index], stream.records[0].url, 1
        unread = [segment.location for segment in segments[index] if not segment.is_read]
        is_open = (
            index == len(segments) - 1
            and b"warc-segment-number" in record.headers
            and not record.headers.keys() & {b"warc-segment-total-length", b"warc-truncated"}
        )
        batches = in_batches(each for _, each in numbered) if unread else ()
        for found, following in pairwise(chain(batches, [[]])):
            for location in unread:
                seen_at = convention.record_date(record)
                yield Messages(location, url, seen_at, first, found, is_open and not following)
            first += len(found)


def scan_messages(batch: Messages) -> tuple[str, Scanned, bool]:
    """Reads a batch of messages into catalog rows. Workers run this.

    Returns the file's name, the rows, and whether the last message awaits its end.
    """
    location, api = batch.location, networks.api_of(batch.url)
    assert api, "only such records are noted as segments"
    result, is_waiting = Scanned(Rows(file_id(location.filename)), 0, 0), False
    kept: list[bytes] = []
    for number, found in enumerate(batch.found, batch.first):
        if isinstance(found, Break):
            result.problems.append(f"in the stream at byte {location.offset:,}, {found.cause}.")
            continue
        message = f"message {number:,} of the stream at byte {location.offset:,}"
        try:
            contents = api[0].read(found[2], batch.url)
        except UnreadableError as error:
            is_waiting = batch.may_go_on and found is batch.found[-1]
            if not is_waiting:
                result.problems.append(f"{message} is skipped: {error}.")
            continue
        kept += [b""] * (number - batch.first - len(kept)) + [found[2]]
        result.rows.add_errors(api[0].errors(found[2]))
        if contents.unusable:
            result.problems.append(f"{message} {unusable_posts(contents)}.")
        digest = writer.digest(found[2]).removeprefix("sha1:")
        seen_at = contents.collected_at or batch.seen_at
        where = Where(location.offset, location.length, digest, seen_at, number)
        result.rows.add(contents, where, None, None)
    result.rows.messages += message_rows(location, batch.first, kept)
    return location.filename, result, is_waiting
