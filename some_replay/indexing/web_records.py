"""Ordinary web records, indexed by pywb's own parser as `wb-manager add` would."""

import io
import json
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import IO, Any

from some_replay import networks, times
from some_replay.catalog.crawls import subject_key
from some_replay.catalog.pages import WebPage, page_row, redirect_key
from some_replay.indexing.scanned import Scanned
from some_replay.networks.trust import Trust, host_of
from some_replay.util import pagetext, webpages
from some_replay.warc.reader import Record

_LENGTH = re.compile(rb"(?i)(?<=\ncontent-length:)[^\r\n]*")


class WebIndexer:
    """Hands pywb one record, or one request and its response, so that a bad one costs no others."""

    def __init__(self, path: Path, name: str, trust: Trust, result: Scanned) -> None:
        self.path, self.name, self.trust, self.result = path, name, trust, result
        self.waiting: Record | None = None

    def add(self, record: Record) -> None:
        earlier = self.waiting
        if earlier and is_pair(earlier, record):
            self.waiting = None
            self._index([earlier, record])
            return
        self.flush()
        if record.header(b"warc-type") not in ("warcinfo", "filedesc"):
            self.waiting = record

    def flush(self) -> None:
        if record := self.waiting:
            self.waiting = None
            self._index([record])

    def _index(self, records: list[Record]) -> None:
        record = next((r for r in records if r.header(b"warc-type") != "request"), None)
        if record is None:
            return
        try:
            if times.parse_iso(record.header(b"warc-date")) is None:
                raise ValueError("its WARC-Date is not a date")
            if all(r.whole for r in records):
                entries = list(_entries(io.BytesIO(b"".join(map(_for_pywb, records)))))
            else:
                has_request = _can_read_together(records, record)
                with self.path.open("rb") as file:
                    file.seek((records[0] if has_request else record).offset)
                    entries = list(islice(_entries(file, append_post=has_request), 1))
        except Exception as error:  # pywb's parser raises many kinds
            self.result.problems.append(
                f"record at byte {record.offset:,} is skipped: {_why(error)}."
            )
            return
        for entry in entries:
            entry.set_rec_info(record.offset, record.length)
            self._write(entry, record)

    def _write(self, entry: Any, record: Record) -> None:
        if not (entry.get("url") and entry.get("urlkey")):
            return
        is_web = entry["url"].lower().startswith(("http:", "https:"))
        if entry.record.rec_type == "metadata" and (is_web or entry["mime"] == "text/anvl"):
            return  # a crawler's notes, which would pass for a capture of the page
        fields = {
            name: value
            for name, value in entry.items()
            if value and value != "-" and name not in ("urlkey", "timestamp") and name[0] != "_"
        }
        line = json.dumps({**fields, "filename": self.name})
        self.result.lines.append(f"{entry['urlkey']} {entry['timestamp']} {line}\n".encode())
        if is_web:
            self._catalogue(entry, record)

    def _catalogue(self, entry: Any, record: Record) -> None:
        http = entry.record.http_headers
        status = http.get_statuscode()  # a revisit has one too, which its CDXJ line leaves out
        status = int(status) if status.isdecimal() and len(status) == 3 else None
        captured_at = times.parse_timestamp(entry["timestamp"]) or 0
        redirect = webpages.resolve(entry["url"], http.get_header("Location"))
        # A post is found as a post. As a page's text, it could not be withheld.
        is_page = status == 200 and not self.trust.serving(entry["url"])
        page = self._page(entry, record, captured_at) if is_page else None
        rows = self.result.rows
        rows.captures.append(
            (
                entry["urlkey"],
                captured_at,
                rows.file,
                int(entry["offset"]),
                int(entry["length"]),
                entry["url"],
                status,
                entry.get("mime"),
                redirect,
                redirect_key(redirect) if redirect else None,
                page and page.title,
            )
        )
        if original := self.trust.original(entry["url"]):
            ref = original.network.locate(original.url)
            place = rows.file, int(entry["offset"])
            rows.crawls.append((*place, entry["urlkey"], captured_at, ref and subject_key(ref)))
        if page:
            rows.pages.append(page_row(page, rows.file))

    def _page(self, entry: Any, record: Record, captured_at: int) -> WebPage | None:
        mime, offset = entry.get("mime", "").lower(), int(entry["offset"])
        if mime not in pagetext.MOST_BYTES:
            return None
        body = record.body(pagetext.MOST_BYTES[mime])
        if any(network.is_mirror_page(body) for network in networks.every()):
            self.result.mirror_pages.update(filter(None, [host_of(entry["url"])]))
        content_type = entry.record.http_headers.get_header("Content-Type") or ""
        title, text, encoding, problem = pagetext.read_page(body, mime, content_type)
        if problem:
            self.result.problems.append(
                f"{entry['url'][:500]} {problem}. It replays all the same (at byte {offset:,})."
            )
        return WebPage(
            entry["url"],
            captured_at,
            mime,
            title,
            text,
            encoding,
            entry.get("digest"),
            offset=offset,
        )


def is_pair(first: Record, second: Record) -> bool:
    kinds = [record.header(b"warc-type") for record in (first, second)]
    linked = second.headers.get(b"warc-concurrent-to") == first.headers.get(b"warc-record-id")
    return linked and first.url == second.url and kinds.count("request") == 1


def _for_pywb(record: Record) -> bytes:
    """Returns a record, but without a response's body if pywb need not make a digest of it."""
    head = record.http_head() if record.header(b"warc-payload-digest").strip("-") else b""
    if not (head and record.header(b"warc-type") == "response"):
        return record.data[: record.block_end] + b"\r\n\r\n"
    headers = _LENGTH.sub(b"%d" % len(head), record.data[: record.block_start])
    return headers + head + b"\r\n\r\n"


def _can_read_together(records: list[Record], response: Record) -> bool:
    """Tells whether a large response has a request that fits in memory, with no damage between."""
    first, last = records[0], records[-1]
    is_adjacent = last.offset <= first.offset + first.length + len(b"\r\n\r\n")
    return is_adjacent and any(each.whole for each in records if each is not response)


def _entries(stream: IO[bytes], *, append_post: bool = True) -> Iterator[Any]:
    from pywb.indexer.archiveindexer import DefaultRecordParser  # slow to import

    yield from DefaultRecordParser(cdxj=True, append_post=append_post, surt_ordered=True)(stream)


def _why(error: Exception) -> str:
    return " ".join(str(error).split())[:200] or type(error).__name__
