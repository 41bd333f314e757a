"""Visitors who burden a server: they ask for heavy pages, stop reading, or leave."""

import gzip
import io
import socket
import string
import time
from collections.abc import Sequence
from contextlib import ExitStack
from itertools import product
from pathlib import Path
from urllib.parse import quote

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from benchmarks.harness import Server
from benchmarks.material import NAME
from benchmarks.visitors import connect

TABLE, BOMB = "http://example.org/table", "http://example.org/bomb"
STATUSES = {TABLE: 200, BOMB: 422}


def write_heavy_pages(warc: Path) -> None:
    """A table of 300,000 rows, and 600 MB of HTML that gzip shrinks a thousand times."""
    table = b"<table>" + b"<tr><td>one</td><td>two</td></tr>\n" * 300_000
    bomb = gzip.compress(b"<html>") + gzip.compress(b" " * 10**6) * 600
    pages = {TABLE: (table, []), BOMB: (bomb, [("Content-Encoding", "gzip")])}
    with warc.open("wb") as file:
        writer = WARCWriter(file, gzip=True)
        for url, (body, more) in pages.items():
            http = StatusAndHeaders("200 OK", [("Content-Type", "text/html"), *more], "HTTP/1.1")
            record = writer.create_warc_record(url, "response", io.BytesIO(body), http_headers=http)
            writer.write_record(record)


def open_heavy_pages(server: Server, ends: float) -> int:
    """Asks for each in turn, and returns how many were answered."""
    count = 0
    with connect(server) as connection:
        while time.perf_counter() < ends:
            for url, status in STATUSES.items():
                connection.request("GET", f"/{NAME}/mp_/{url}")
                response = connection.getresponse()
                if not response.read() or response.status != status:
                    raise RuntimeError(f"{url} gave {response.status}")
                count += 1
    return count


def stall_downloads(server: Server, ends: float) -> int:
    """Two visitors begin a download and never read it."""
    paths = [f"/{NAME}/_/export?format={name}&q=is:direct+-is:reply" for name in ("csv", "jsonl")]
    _ask_and_leave(server, paths, ends - time.perf_counter())
    return len(paths)


def abandon_searches(server: Server, words: Sequence[str], ends: float) -> int:
    """Every three seconds, four visitors send 84 prefix phrases, and a fifth asks for statistics.

    All leave after a second. Returns how many did.
    """
    phrases = [f'"{word} {letter}*"' for word, letter in product(words, string.ascii_lowercase)]
    search = f"/{NAME}/_/api/search?q={quote(' OR '.join(phrases[:84]))}"
    paths, count = [*[search] * 4, f"/{NAME}/_/stats"], 0
    while time.perf_counter() < ends:
        _ask_and_leave(server, paths, 1)
        count += len(paths)
        time.sleep(2)
    return count


def _ask_and_leave(server: Server, paths: Sequence[str], seconds: float) -> None:
    with ExitStack() as visitors:
        for path in paths:
            visitor = visitors.enter_context(socket.create_connection(("127.0.0.1", server.port)))
            visitor.sendall(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        time.sleep(seconds)
