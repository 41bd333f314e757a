"""The records that no visitor sees, for the operator at the command line."""

from collections.abc import Iterator
from pathlib import Path

from some_replay.access.gate import is_private
from some_replay.archive.records import Record, block_chunks, mapped, read_record, read_records
from some_replay.errors import UnreadableError, UserError


def private_records(path: Path) -> Iterator[Record]:
    """Those that are not served, and those that are served without their cookies."""
    with mapped(path) as buffer:
        for record in read_records(buffer):
            if isinstance(record, Record) and (
                record.header(b"warc-type") in ("request", "metadata")
                or is_private(record.url)
                or b"\nset-cookie" in record.http_head().lower()
            ):
                yield record


def whole_record(path: Path, offset: int) -> Iterator[bytes]:
    try:
        record = read_record(path, offset)
    except UnreadableError as error:
        raise UserError(f"{path.name}: {error}.") from None
    yield record.data[: record.block_start]
    with mapped(path) as buffer:
        yield from block_chunks(buffer, record)
