"""What the stand-ins share: routes, planned faults, and streams."""

import json
import queue
import re
import threading
import time
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

from some_replay.demo import pictures

DROP = object()  # in a stream, or as a fault: the connection is cut
HANG = object()  # likewise: nothing more is sent until the stand-in's next `drop`
PAGE = 3  # posts at most, however many were asked for


def now_in_iso():
    return datetime.fromtimestamp(time.time(), UTC).isoformat(timespec="milliseconds")[:-6] + "Z"


def until(condition, seconds=40):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.03)
    return result


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        server, parts = self.server, urlsplit(self.path)
        path, self.lists = unquote(parts.path).rstrip("/"), parse_qs(parts.query)
        self.query = {name: values[0] for name, values in self.lists.items()}
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.dropped = server.dropped
        server.requests.append((path, self.query, time.monotonic()))
        fault = server.faults[path].pop(0) if server.faults[path] else None
        with suppress(OSError):
            self.answer(path) if fault is None else self.fail(fault)

    do_POST = do_GET

    def answer(self, path):
        if path.startswith("/img/"):
            picture = pictures.avatar(3) if "avatar" in path else pictures.seascape(1, (600, 340))
            return self.send(picture, headers={"Content-Type": "image/jpeg"})
        for pattern, route in self.server.routes().items():
            if found := re.fullmatch(pattern, path):
                return route(self, *found.groups())
        return self.send({"error": "Record not found"}, 404)

    def fail(self, fault):
        """Bytes are sent in place of the answer, a number is its status, and a pair is both."""
        if fault is HANG:
            self.dropped.wait()
        if fault in (DROP, HANG):
            self.close_connection = True
        elif isinstance(fault, tuple):
            self.send(*fault, {"Content-Type": "text/html"})
        elif isinstance(fault, bytes):
            self.send(fault)
        else:
            limit = self.server.limit_headers(time.time() + 2) if fault == 429 else {}
            self.send({"error": f"Refused {self.headers['Authorization']}"}, fault, limit)

    def send(self, body, status=200, headers=()):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        own = {"Content-Type": "application/json", "Content-Length": len(body), **dict(headers)}
        for name, value in own.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def page_size(self, name):
        return min(int(self.query.get(name, PAGE)), PAGE)

    def has_token(self):
        if not (is_right := self.headers["Authorization"] == f"Bearer {self.server.token}"):
            self.send({"error": "The access token is invalid"}, 401)
        return is_right

    def stream(self, name):
        messages = queue.SimpleQueue()
        self.server.listeners.append(listener := (name, messages))
        self.close_connection = True
        self.send_response(200)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        with suppress(OSError):
            while (message := messages.get()) is not DROP:
                if message is HANG:
                    self.dropped.wait()
                    break
                self.wfile.write(b"%x\r\n%s\r\n" % (len(message), message))
        with suppress(ValueError):
            self.server.listeners.remove(listener)

    def log_message(self, *_):
        pass


class StandIn(ThreadingHTTPServer):
    token = "sesame-0123456789"

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.listeners, self.posts = [], [], []
        self.faults = defaultdict(list)  # by path; None lets a request through
        self.dropped = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def push(self, message, wants=lambda name: True):
        for name, messages in list(self.listeners):
            if wants(name):
                messages.put(message)

    def drop(self):
        listeners, self.listeners = self.listeners, []
        for _, messages in listeners:
            messages.put(DROP)
        dropped, self.dropped = self.dropped, threading.Event()
        dropped.set()

    def asked(self, path):
        """The query and time of each request for it."""
        return [(query, at) for each, query, at in self.requests if each == path]

    def handle_error(self, *_):
        pass  # harvests are killed

    def __exit__(self, *_):
        self.drop()
        self.shutdown()
        self.server_close()
