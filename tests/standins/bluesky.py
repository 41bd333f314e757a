"""After Bluesky's lexicons and Jetstream's README."""

import json
import queue
import threading
import time
from contextlib import suppress
from datetime import datetime
from urllib.parse import parse_qs, urlsplit

from websockets.exceptions import WebSocketException
from websockets.sync.server import serve

from tests.posts import event, skeet
from tests.standins.server import DROP, HANG, StandIn, now_in_iso


class Bluesky(StandIn):
    password = "abcd-efgh-ijkl-mnop"

    def __init__(self):
        super().__init__()
        self.events, self._lock = [], threading.Lock()
        self._jetstream = serve(self._subscribe, "127.0.0.1", 0, process_request=self._admit)
        threading.Thread(target=self._jetstream.serve_forever, daemon=True).start()

    @property
    def settings(self):
        jetstream = f"ws://127.0.0.1:{self._jetstream.socket.getsockname()[1]}"
        return {"bluesky.server": self.url, "bluesky.pds": self.url, "bluesky.jetstream": jetstream}

    def limit_headers(self, reset):
        return {"RateLimit-Limit": 3000, "RateLimit-Remaining": 0, "RateLimit-Reset": int(reset)}

    def routes(self):
        return {
            "/xrpc/com.atproto.server.createSession": self._log_in,
            "/xrpc/app.bsky.actor.getProfile": self._profile,
            "/xrpc/app.bsky.feed.searchPosts": self._search,
            "/xrpc/app.bsky.feed.getAuthorFeed": lambda h: self._page(
                h,
                "feed",
                [{"post": v} for v in self.posts if v["author"]["did"] == h.query["actor"]],
            ),
            "/xrpc/app.bsky.feed.getPosts": lambda h: h.send(
                {"posts": [view for view in self.posts if view["uri"] in h.lists["uris"]]}
            ),
        }

    def _log_in(self, handler):
        is_right = json.loads(handler.body)["password"] == self.password
        refusal = {"error": "AuthenticationRequired"}, 401
        handler.send(*(({"accessJwt": self.token}, 200) if is_right else refusal))

    def _profile(self, handler):
        authors = (view["author"] for view in self.posts)
        found = [
            each for each in authors if handler.query["actor"] in (each["did"], each["handle"])
        ]
        refusal = {"error": "InvalidRequest", "message": "Profile not found"}, 400
        handler.send(*((found[0], 200) if found else refusal))

    def _search(self, handler):
        words = handler.query["q"].lower().split()
        found = [v for v in self.posts if all(w in v["record"]["text"].lower() for w in words)]
        until = datetime.fromisoformat(handler.query.get("until", "2100-01-01T00:00Z"))
        found = [v for v in found if max(v["indexedAt"], "2") < f"{until:%FT%T.%f}"[:-3] + "Z"]
        self._page(handler, "posts", found)

    def _page(self, handler, name, entries):
        """The cursor counts from the oldest, so new posts do not move it."""
        end = int(handler.query.get("cursor", len(entries)))
        start = max(end - handler.page_size("limit"), 0)
        handler.send({name: entries[start:end][::-1], **({"cursor": str(start)} if start else {})})

    def _admit(self, connection, request):
        self.requests.append(("/subscribe", parse_qs(urlsplit(request.path).query), 0))
        if self.faults["/subscribe"] and (fault := self.faults["/subscribe"].pop(0)):
            if fault is HANG:
                self.dropped.wait()
            response = connection.respond(fault if isinstance(fault, int) else 503, "")
            response.headers["Retry-After"] = "1"
            response.headers["Location"] = "/subscribe"
            return response
        return None

    def _subscribe(self, connection):
        query, messages = parse_qs(urlsplit(connection.request.path).query), queue.SimpleQueue()
        oldest, dropped = (time.time() - 86_400) * 1e6, self.dropped
        with self._lock:
            for each in self.events:
                if each["time_us"] >= max(int(query.get("cursor", [2**63])[0]), oldest):
                    messages.put(each)
            self.listeners.append(("", messages))
        with suppress(WebSocketException, OSError):
            while (message := messages.get()) is not DROP:
                if message is HANG:
                    with connection.protocol_mutex:  # so that pings go unanswered too
                        dropped.wait()
                    break
                if isinstance(message, str):
                    connection.send(message)
                elif self._is_wanted(message, query):
                    connection.send(json.dumps(message))
            connection.socket.shutdown(2)

    @staticmethod
    def _is_wanted(message, query):
        collection = message.get("commit", {}).get("collection")
        by_whom = message["did"] in query.get("wantedDids", [message["did"]])
        return by_whom and collection in (None, *query["wantedCollections"])

    def emit(self, message):
        with self._lock:
            self.events.append(message)
            self.push(message)

    def post(self, *views):
        for view in views:
            self.posts.append(view)
            self.emit({**event(view), "time_us": int(time.time() * 1e6)})

    def post_now(self, text, **fields):
        now = now_in_iso()
        self.post({**skeet(text, createdAt=now, **fields), "indexedAt": now})

    def __exit__(self, *_):
        super().__exit__()
        self._jetstream.shutdown()
