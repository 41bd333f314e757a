"""After docs.joinmastodon.org: timelines, accounts, streaming and rate limits."""

import json
from datetime import UTC, datetime

from tests.posts import toot
from tests.standins.server import StandIn, now_in_iso


def _tags(status):
    return {tag["name"] for tag in status["tags"]}


class Mastodon(StandIn):
    def __init__(self):
        super().__init__()
        self.access = {"local": "public", "remote": "public"}  # to its feeds
        self.permissions = 0  # of the token's role

    @property
    def settings(self):
        return {"mastodon.server": self.url, "mastodon.token": self.token, "mastodon.poll": "1"}

    def limit_headers(self, reset):
        when = datetime.fromtimestamp(reset, UTC).isoformat()
        return {"X-RateLimit-Limit": 300, "X-RateLimit-Remaining": 0, "X-RateLimit-Reset": when}

    def routes(self):
        urls = {"streaming_api": self.url.replace("http", "ws")}
        access = {"live_feeds": self.access, "hashtag_feeds": self.access}
        instance = {"version": "4.5.0", "urls": urls, "configuration": {"timelines_access": access}}
        return {
            "/api/v[12]/instance": lambda h: h.send(instance),
            "/api/v1/timelines/public": lambda h: self._page(h, self._is_in_feeds),
            "/api/v1/timelines/tag/(.+)": lambda h, tag: self._page(
                h, lambda s: tag in _tags(s) and self._is_in_feeds(s)
            ),
            "/api/v1/accounts/verify_credentials": lambda h: h.send(
                {"id": "1", "role": {"permissions": str(self.permissions)}}
            ),
            "/api/v1/accounts/lookup": self._look_up,
            r"/api/v1/accounts/(\d+)/statuses": lambda h, number: self._page(
                h, lambda s: s["account"]["id"] == number
            ),
            "/api/v1/streaming/(?:public|hashtag)": lambda h: (
                h.has_token() and h.stream(h.query.get("tag"))
            ),
        }

    def _is_in_feeds(self, status):
        origin = "remote" if "@" in status["account"]["acct"] else "local"
        return self.access[origin] != "disabled" or self.permissions & 1 << 20

    def _look_up(self, handler):
        acct = handler.query["acct"].removesuffix("@home.example")
        found = [each["account"] for each in self.posts if each["account"]["acct"] == acct]
        handler.send(*((found[0], 200) if found else ({"error": "Record not found"}, 404)))

    def _page(self, handler, belongs):
        low, high = int(handler.query.get("since_id", 0)), int(handler.query.get("max_id", 2**63))
        found = [each for each in self.posts if belongs(each) and low < int(each["id"]) < high]
        handler.send(sorted(found, key=lambda each: -int(each["id"]))[: handler.page_size("limit")])

    def post(self, *statuses):
        for status in statuses:
            self.posts.append(status)
            message = f":thump\n\nevent: update\ndata: {json.dumps(status)}\n\n".encode()
            if self._is_in_feeds(status):
                self.push(message, {None, *_tags(status)}.__contains__)

    def post_now(self, text, **fields):
        self.post(toot(text, created_at=now_in_iso(), **fields))

    def delete(self, status):
        self.push(f"event: delete\ndata: {status['id']}\n\n".encode())
