"""After the documentation of API v2: recent search, timelines, and the filtered stream."""

import itertools
import json
import re
import time

from tests.builders import v2_tweet, v2_user
from tests.standins.server import PAGE, StandIn

USERS = [v2_user("101", "ada"), v2_user("102", "bo_b"), v2_user("103", "shy", protected=True)]
_numbers = itertools.count()


def new_tweet(text, author="101", days_ago=0, **fields):
    moment = time.time() - days_ago * 86_400
    number = (int(moment * 1000) - 1_288_834_974_657 << 22) + next(_numbers)
    return v2_tweet(number, text, author, **fields)


def _matches(query, tweet):
    """Enough of the language to tell one alternative from another."""
    words, authors = re.findall(r'"([^"]+)"', query), re.findall(r"from:(\w+)", query)
    ids = [user["id"] for user in USERS if user["username"] in authors]
    has_word = not words or any(word in tweet["text"] for word in words)
    return has_word and (not authors or tweet["author_id"] in ids)


class Twitter(StandIn):
    def __init__(self):
        super().__init__()
        self.rules = [{"id": "1", "value": '"theirs"', "tag": "another program"}]

    @property
    def settings(self):
        return {"twitter.server": self.url, "twitter.token": self.token}

    def limit_headers(self, reset):
        return {"x-rate-limit-remaining": 0, "x-rate-limit-reset": int(reset)}

    def routes(self):
        routes = {
            "/2/users/by": lambda h: h.send(
                {"data": [u for u in USERS if u["username"] in h.query["usernames"].split(",")]}
            ),
            r"/2/users/(\d+)/tweets": lambda h, number: self._page(
                h, "pagination_token", lambda tweet: tweet["author_id"] == number
            ),
            "/2/tweets/search/recent": self._search,
            "/2/tweets/search/stream/rules": self._rules,
            "/2/tweets/search/stream": lambda h: h.stream(""),
        }
        return {
            path: lambda h, *groups, route=route: h.has_token() and route(h, *groups)
            for path, route in routes.items()
        }

    def _search(self, handler):
        query, oldest = handler.query["query"], int(new_tweet("", days_ago=7)["id"])
        has_words = re.search('["#]', query)

        def is_found(tweet):
            is_left_out = has_words and tweet["text"].startswith("RT ")
            return _matches(query, tweet) and int(tweet["id"]) > oldest and not is_left_out

        if int(handler.query.get("since_id", oldest)) < oldest:
            return handler.send({"title": "Invalid Request"}, 400)
        return self._page(handler, "next_token", is_found)

    def _page(self, handler, token, belongs):
        low, high = int(handler.query.get("since_id", 0)), int(handler.query.get(token, 2**63))
        found = [
            each for each in self.posts[::-1] if belongs(each) and low < int(each["id"]) < high
        ]
        meta = {"next_token": found[PAGE - 1]["id"]} if len(found) > PAGE else {}
        fields = handler.query["tweet.fields"].split(",")
        found = [{k: v for k, v in each.items() if k in fields} for each in found]
        data = {"data": found[:PAGE], "includes": {"users": USERS}} if found else {}
        handler.send({**data, "meta": {"result_count": len(found[:PAGE]), **meta}})

    def _rules(self, handler):
        change = json.loads(handler.body or "{}")
        gone = change.get("delete", {}).get("ids", [])
        self.rules = [rule for rule in self.rules if rule["id"] not in gone]
        self.rules += ({**rule, "id": f"9{next(_numbers)}"} for rule in change.get("add", []))
        handler.send({"data": self.rules, "meta": {}}, 201 if "add" in change else 200)

    def post(self, *tweets):
        for tweet in tweets:
            self.posts.append(tweet)
            if rules := [rule for rule in self.rules if _matches(rule["value"], tweet)]:
                message = {"data": tweet, "includes": {"users": USERS}, "matching_rules": rules}
                self.push(b"\r\n" + json.dumps(message).encode() + b"\r\n")

    def post_now(self, text):
        self.post(new_tweet(text))
