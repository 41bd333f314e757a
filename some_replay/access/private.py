"""The records that no visitor ever sees, and the operator's way to read them."""

import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from some_replay import networks
from some_replay.errors import UnreadableError, UserError
from some_replay.warc.reader import Record, block_chunks, mapped, read_record, read_records

_ABOUT = re.compile(r"(?i)^urn:\w+:(?=https?://)")


def page_of(url: str) -> str:
    """Returns the page that Browsertrix's `urn:text:URL` or `urn:view:URL` is a copy of."""
    return _ABOUT.sub("", url) if url.startswith(("u", "U")) else url


@lru_cache(maxsize=256)  # a picture's URL is judged as asked for, and again as captured
def is_private(url: str) -> bool:
    """Tells whether a URL is of a log, raw input or a crawler's own account, which hold secrets."""
    if url.lower().startswith(("metadata:", "urn:x-wpull:")):
        return True
    page = page_of(url)
    # There is no telling whose posts are in the text or screenshot of a network's page.
    return networks.is_private(url) or (page != url and networks.serving(page) is not None)


def private_records(path: Path) -> Iterator[Record]:
    """Yields a WARC's records that are not served, or are served without their cookies."""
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
