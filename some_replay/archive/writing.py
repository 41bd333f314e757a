"""Builds WARC records, each as one gzip member."""

import base64
import hashlib
import uuid
import zlib
from collections.abc import Mapping
from email.utils import formatdate
from urllib.parse import urlencode

from isal import isal_zlib

from some_replay import __version__, times
from some_replay.archive.convention import COLLECTED_AT, SOFTWARE
from some_replay.model import Item


def record_id(*seed: object) -> str:
    """Ids follow from the source, so that converting it again gives the same offsets."""
    return f"<urn:uuid:{uuid.uuid5(uuid.NAMESPACE_URL, repr((SOFTWARE, *seed)))}>"


def digest(data: bytes) -> str:
    return "sha1:" + base64.b32encode(hashlib.sha1(data).digest()).decode()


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


def item_record(item: Item, identity: str, date: int, collected_at: int | None) -> bytes:
    """The convention's record for one post or profile."""
    http_headers = {
        "Content-Type": f"application/json; format={item.signal}",
        "Last-Modified": formatdate(date, usegmt=True),
        "Content-Length": str(len(item.payload)),
        "X-WARC-signal": item.signal,
    }
    extra = {"Content-Type": f"application/http; msgtype=response; format={item.signal}"}
    if collected_at:
        extra[COLLECTED_AT] = times.iso(collected_at)
    return response_record(item.url, identity, date, http_headers, item.payload, extra=extra)


def response_record(
    url: str,
    identity: str,
    date: int,
    http_headers: Mapping[str, str],
    payload: bytes,
    *,
    extra: Mapping[str, str] = {},
) -> bytes:
    headers = {
        "WARC-Type": "response",
        "WARC-Target-URI": url,
        "WARC-Date": times.iso(date),
        "WARC-Payload-Digest": digest(payload),
        "WARC-Record-ID": identity,
        "Content-Type": "application/http; msgtype=response",
        **extra,
    }
    block = b"HTTP/1.1 200 OK\r\n" + _lines(http_headers) + b"\r\n" + payload
    return isal_zlib.compress(_record(headers, block), 2, 31)


def metadata_url(output: str, job: str, **more: str) -> str:
    query = urlencode({"tool": SOFTWARE, "output": output, "job": job, **more})
    return f"metadata://{SOFTWARE}/twitter-api?{query}"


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
    head = _lines({**headers, "Content-Length": str(len(block))})
    return b"".join((b"WARC/1.0\r\n", head, b"\r\n", block, b"\r\n\r\n"))


def _lines(fields: Mapping[str, str]) -> bytes:
    # A line break in a file name or setting must not start a header of its own.
    lines = [f"{name}: {' '.join(value.splitlines())}\r\n" for name, value in fields.items()]
    return "".join(lines).encode("utf-8", "replace")
