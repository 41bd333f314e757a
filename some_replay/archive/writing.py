"""Builds WARC records, each as one gzip member."""

import base64
import hashlib
import uuid
import zlib
from collections.abc import Iterable, Iterator, Mapping
from email.utils import formatdate
from itertools import chain
from typing import IO
from urllib.parse import urlencode

from isal import isal_zlib
from msgspec import Struct

from some_replay import __version__, times
from some_replay.archive.compression import Break
from some_replay.archive.convention import SOFTWARE
from some_replay.archive.inputs import Input, sound
from some_replay.model import Item

_END = b"\r\n\r\n"


class Resource(Struct):
    """A picture or video that came as a file."""

    url: str
    date: int
    mime: str
    file: Input


def record_id(*seed: object) -> str:
    """Ids follow from the source, so that converting it again gives the same offsets."""
    return f"<urn:uuid:{uuid.uuid5(uuid.NAMESPACE_URL, repr((SOFTWARE, *seed)))}>"


def digest(data: bytes) -> str:
    return _spelled(hashlib.sha1(data).digest())


def _spelled(sha1: bytes) -> str:
    return "sha1:" + base64.b32encode(sha1).decode()


def warcinfo_record(filename: str, identity: str, fields: Mapping[str, str]) -> bytes:
    fields = {"software": f"{SOFTWARE} {__version__}", **fields}
    headers = {
        "WARC-Type": "warcinfo",
        "WARC-Date": times.iso(times.now()),
        "WARC-Filename": filename,
        "WARC-Record-ID": identity,
        "Content-Type": "application/warc-fields",
    }
    # Not deflated: its date would otherwise change its size, and so every later offset.
    return zlib.compress(_record(headers, _lines(fields)), 0, 31)


def item_record(item: Item, identity: str, date: int, facts: Mapping[str, str]) -> bytes:
    """The convention's record for one post or profile."""
    http_headers = {
        "Content-Type": f"application/json; format={item.signal}",
        "Last-Modified": formatdate(date, usegmt=True),
        "Content-Length": str(len(item.payload)),
        "X-WARC-signal": item.signal,
    }
    extra = {"Content-Type": f"application/http; msgtype=response; format={item.signal}"}
    return response_record(
        item.url, identity, date, http_headers, item.payload, extra={**extra, **facts}
    )


def response_record(
    url: str,
    identity: str,
    date: int,
    http_headers: Mapping[str, str],
    payload: bytes,
    *,
    extra: Mapping[str, str] = {},
) -> bytes:
    headers = {**_response_headers(url, identity, date, digest(payload)), **extra}
    return isal_zlib.compress(_record(headers, _http_head(http_headers) + payload), 2, 31)


def write_resource(file: IO[bytes], resource: Resource, identity: str) -> list[Break]:
    """A file of any size, as if it had been fetched. One that is damaged is left out."""
    sha1, size = hashlib.sha1(), 0
    for chunk in resource.file.chunks():
        if isinstance(chunk, Break):
            return [chunk]
        sha1.update(chunk)
        size += len(chunk)
    headers = _response_headers(resource.url, identity, resource.date, _spelled(sha1.digest()))
    http = _http_head({"Content-Type": resource.mime, "Content-Length": str(size)})
    file.writelines(large_record(headers, http, sound(resource.file.chunks()), size))
    return []


def large_record(
    headers: Mapping[str, str], http_head: bytes, body: Iterable[bytes], size: int
) -> Iterator[bytes]:
    """`size` is that of the body."""
    member = isal_zlib.compressobj(0, wbits=31)
    parts = chain([_head(headers, len(http_head) + size), http_head], body, [_END])
    yield from map(member.compress, parts)
    yield member.flush()


def _response_headers(url: str, identity: str, date: int, payload_digest: str) -> dict[str, str]:
    return {
        "WARC-Type": "response",
        "WARC-Target-URI": url,
        "WARC-Date": times.iso(date),
        "WARC-Payload-Digest": payload_digest,
        "WARC-Record-ID": identity,
        "Content-Type": "application/http; msgtype=response",
    }


def _http_head(headers: Mapping[str, str]) -> bytes:
    return b"HTTP/1.1 200 OK\r\n" + _lines(headers) + b"\r\n"


def metadata_url(output: str, job: str, network: str = "twitter", **more: str) -> str:
    query = urlencode({"tool": SOFTWARE, "output": output, "job": job, **more})
    return f"metadata://{SOFTWARE}/{network}-api?{query}"


def metadata_record(
    url: str,
    described_warcinfo_id: str,
    content_type: str,
    payload: bytes,
    *,
    extra: Mapping[str, str] = {},
) -> bytes:
    headers = {
        "WARC-Type": "resource",
        "WARC-Target-URI": url,
        "WARC-Date": times.iso(times.now()),
        "WARC-Payload-Digest": digest(payload),
        "WARC-Record-ID": record_id(described_warcinfo_id, url),
        "WARC-Warcinfo-ID": described_warcinfo_id,
        "Content-Type": content_type,
        **extra,
    }
    return isal_zlib.compress(_record(headers, payload), 2, 31)


def _record(headers: Mapping[str, str], block: bytes) -> bytes:
    return b"".join((_head(headers, len(block)), block, _END))


def _head(headers: Mapping[str, str], length: int) -> bytes:
    return b"WARC/1.0\r\n" + _lines({**headers, "Content-Length": str(length)}) + b"\r\n"


def _lines(fields: Mapping[str, str]) -> bytes:
    # A line break in a file name or setting must not start a header of its own.
    lines = [f"{name}: {' '.join(value.splitlines())}\r\n" for name, value in fields.items()]
    return "".join(lines).encode("utf-8", "replace")
