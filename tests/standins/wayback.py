"""Stands in for the Wayback Machine: its CDX dialect, with `resumeKey`, and its raw replay."""

import re
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

import surt

from some_replay import times
from some_replay.warc.writer import digest
from tests.standins.server import DROP, Handler, StandIn

CDX = "/cdx/search/cdx"
CUT = object()  # as a fault: the connection is lost halfway through the body
CUT_UNSEEN = object()  # likewise, in an answer that does not say how long it is
ROWS = 3  # at most in an answer that can be resumed


class Capture(NamedTuple):
    url: str
    body: bytes = b"x"
    mime: str = "text/html; charset=utf-8"
    at: str = "20190301120000"
    status: int = 200
    headers: tuple = ()  # the site's own
    served: tuple = ()  # the archive's
    is_revisit: bool = False

    def row(self):
        mime, status = self.mime.split(";")[0], str(self.status)
        kind = ["warc/revisit", "-"] if self.is_revisit else [mime, status]
        return [surt.surt(self.url), self.at, self.url, *kind, digest(self.body)[5:]]


def redirect(url, location, at="20190301120000"):
    served = [("Location", f"/web/{at}id_/{location}")]
    return Capture(url, b"", at=at, status=301, headers=[("content-length", 178)], served=served)


class WaybackHandler(Handler):
    def do_GET(self):
        server, self.fault = self.server, None
        server.requests.append((self.path, server.clock()))
        for text, faults in server.faults.items():
            if text in self.path and faults and self.fault is None:
                self.fault = faults.pop(0)
        if callable(self.fault):
            self.fault()
        if self.fault is DROP or callable(self.fault):
            self.close_connection = True
        elif isinstance(self.fault, int | tuple):
            status, *headers = self.fault if isinstance(self.fault, tuple) else [self.fault]
            self.send(b"<h1>No</h1>", status, [("Content-Type", "text/html"), *headers])
        elif found := re.fullmatch(r"/web/(\d+)id_/(.*)", self.path):
            self.replay(*found.groups())
        elif urlsplit(self.path).path == CDX:
            self.list(dict(parse_qsl(urlsplit(self.path).query)))
        else:
            self.send(b"<h1>No such page</h1>", 404)

    def send(self, body, status=200, headers=()):
        if self.fault not in (CUT, CUT_UNSEEN):
            return super().send(body, status, headers)
        self.send_response(status)
        for name, value in (*headers, *[("Content-Length", len(body))] * (self.fault is CUT)):
            self.send_header(name, value)
        self.end_headers()
        self.close_connection = True
        return self.wfile.write(body[: len(body) // 2])

    def replay(self, stamp, url):
        moment = times.parse_timestamp(stamp)
        alike = [each for each in self.server.captures if surt.surt(each.url) == surt.surt(url)]
        if not alike:
            return self.send(b"<h1>Not archived</h1>", 404)
        nearest = min(alike, key=lambda each: abs(times.parse_timestamp(each.at) - moment))
        if nearest.at != stamp:
            place = f"{self.server.url}/web/{nearest.at}id_/{nearest.url}"
            return self.send(b"", 302, [("Location", place)])
        headers = [
            ("Content-Type", nearest.mime),
            ("Memento-Datetime", times.http_date(moment)),
            ("Link", f'<{nearest.url}>; rel="original", </web/{nearest.url}>; rel="timegate"'),
            ("X-Archive-Src", "crawl.warc.gz"),
            *((f"x-archive-orig-{name}", value) for name, value in nearest.headers),
        ]
        return self.send(nearest.body, nearest.status, [*headers, *nearest.served])

    def list(self, query):
        key, is_prefix = surt.surt(query["url"]), query.get("matchType") == "prefix"
        if is_prefix and key.endswith(self.server.too_popular):
            return self.send(b"This type of CDX query requires authorization.", 403)
        rows = sorted(each.row() for each in self.server.captures)
        rows = [row for row in rows if row[0] == key or (is_prefix and row[0].startswith(key))]
        if query.get("sort") == "closest":
            rows.sort(key=lambda row: abs(int(row[1]) - int(query["closest"])))
        start, can_resume = int(query.get("resumeKey", "+0")[1:]), "showResumeKey" in query
        end = start + min(int(query.get("limit", ROWS)), ROWS if can_resume else len(rows))
        names = ["urlkey", "timestamp", "original", "mimetype", "statuscode", "digest"]
        table = [names, *rows[start:end]] if rows else []
        return self.send(table + [[], [f"+{end}"]] * (can_resume and end < len(rows)))


class Wayback(StandIn):
    """`faults` has, for any text in a request's path, what to do in the place of the next answers.

    A fault is DROP, CUT, CUT_UNSEEN, a status, a status with headers, or a function to call.
    """

    def __init__(self, clock):
        super().__init__()
        self.RequestHandlerClass, self.clock, self.captures = WaybackHandler, clock, []
        self.too_popular = (")/",)  # the ends of the URL keys that are refused as prefixes

    @property
    def settings(self):
        return {"replay": f"{self.url}/web/", "cdx": self.url + CDX}

    def paths(self, text=""):
        return [path for path, _ in self.requests if text in path]
