"""Undoes zstd before pywb sees a body. It does not know that encoding, and would garble it."""

import tempfile
from functools import partial
from typing import Any

from some_replay.util.inputs import FREE_BYTES, bounded, sound
from some_replay.warc import http_bodies

_ENCODINGS = ("Transfer-Encoding", "Content-Encoding")


def decode(record: Any) -> None:
    """Replaces the body of a warcio record with its content, if it is in zstd."""
    headers = record.http_headers
    transfer, content = (headers.get_header(name, "") for name in _ENCODINGS)
    if "zstd" not in content.lower():
        return
    blocks = iter(partial(record.raw_stream.read, 2**16), b"")
    body = tempfile.SpooledTemporaryFile(2**20)  # noqa: SIM115 - pywb closes it
    chunks = http_bodies.decoded(blocks, transfer, content, is_endless=True)
    for chunk in sound(bounded(chunks, FREE_BYTES)):
        body.write(chunk)
    record.raw_stream.close()
    for name in _ENCODINGS:
        headers.remove_header(name)
    headers.replace_header("Content-Length", str(body.tell()))
    body.seek(0)
    record.raw_stream = body
