"""Looks inside a capture from a network's own hosts before pywb serves it."""

import io
from typing import Any

from some_replay.archive import http_bodies
from some_replay.archive.inputs import beginning
from some_replay.errors import WithheldError
from some_replay.networks import Network
from some_replay.reading.inspecting import HOLDS_WITHHELD, MOST_INSPECTED, Inspector


def inspect(record: Any, network: Network, inspectors: list[Inspector], moment: int) -> None:
    """Takes a warcio record, and leaves it to be read again. Raises WithheldError."""
    sent = record.raw_stream.read(MOST_INSPECTED + 1)
    record.raw_stream.close()
    record.raw_stream = io.BytesIO(sent)
    transfer, content = (
        record.http_headers.get_header(f"{kind}-Encoding", "") for kind in ("Transfer", "Content")
    )
    body = beginning(
        http_bodies.decoded([sent], transfer, content, is_endless=True), MOST_INSPECTED + 1
    )
    is_opaque = content.lower() not in ("", "identity") and body == sent and b"\0" in body
    if max(len(sent), len(body)) > MOST_INSPECTED or is_opaque:
        raise WithheldError(
            "This record cannot be checked for withheld posts: it is too large, or its encoding is "
            "unknown. The posts in it are shown one by one."
        )
    if not all(each.allows_body(network, [body], moment) for each in inspectors):
        raise WithheldError(HOLDS_WITHHELD)
