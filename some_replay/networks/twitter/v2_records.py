"""Cuts an API v2 answer into self-contained records, one per tweet or user."""

from collections import deque
from collections.abc import Iterator
from typing import Any

import msgspec

from some_replay.model import Contents, Item
from some_replay.networks.decoding import Json, objects
from some_replay.networks.twitter import urls
from some_replay.networks.twitter.v2_flat import unflatten
from some_replay.networks.twitter.values import identifier

# Neither contains "twitter_tweet", which v1.1 readers look for.
TWEET = "twitter_v2_tweet"
USER = "twitter_v2_user"

_TELLTALE_KEYS = frozenset(
    {"author_id", "author", "conversation_id", "edit_history_tweet_ids", "__twarc"}
)
_CARRIED = ("matching_rules", "__twarc")


def as_answer(document: Json) -> Json | None:
    """Returns a v2 document with `data` sorted into tweets and users, or None if it is not v2.

    The document may be a page, a stream message or a flattened line.
    """
    keys = document.keys()
    if not keys & {"data", "includes"}:
        is_tweet = "text" in keys and keys & _TELLTALE_KEYS and not keys & {"user", "id_str"}
        if not (is_tweet or keys >= {"id", "username", "name"}):
            return None
        document = unflatten(document)
    data = objects(document.get("data"))
    return {
        "tweets": [thing for thing in data if "username" not in thing or "text" in thing],
        "users": [thing for thing in data if "username" in thing and "text" not in thing],
        **{key: document[key] for key in ("includes", *_CARRIED) if key in document},
    }


def items(answer: Json, contents: Contents) -> Iterator[Item]:
    posts = {seen.post.id: seen for seen in contents.posts}
    accounts = {seen.account.id: seen.account for seen in contents.accounts}
    includes = _Includes(answer)

    def record(body: Json, subject: Json) -> bytes:
        carried = {key: answer[key] for key in _CARRIED if key in answer}
        return msgspec.json.encode({**body, "includes": includes.of(subject), **carried})

    def tweet_record(tweet: Json, *, direct: bool) -> Iterator[Item]:
        if seen := posts.get(identifier(tweet.get("id")) or ""):
            url = urls.post_url(seen.post.id, seen.author.handle if seen.author else None)
            subject = tweet if direct else {"referenced_tweets": [tweet]}
            payload = record({"data": tweet} if direct else {}, subject)
            yield Item(TWEET, url, seen.post.created_at, payload)

    for tweet in answer["tweets"]:
        yield from tweet_record(tweet, direct=True)
    for user in answer["users"]:
        if account := accounts.get(identifier(user.get("id")) or ""):
            url = urls.account_url(account.id, account.handle)
            yield Item(USER, url, None, record({"data": user}, user))
    # An included tweet that nothing refers to would otherwise survive only in the raw page.
    for tweet in includes.unused_tweets():
        yield from tweet_record(tweet, direct=False)


class _Includes:
    """Everything in an answer that can be referred to, by kind and id."""

    def __init__(self, answer: Json) -> None:
        self.things: dict[tuple[str, str], Json] = {}
        self.user_ids: dict[str, Any] = {}
        self.used: set[tuple[str, str]] = set()
        # Two steps reach the tweet that a retweet's original quotes. With no limit, each tweet
        # in a page that holds a long thread would repeat the whole thread.
        self.max_depth = 2 if len(answer["tweets"]) + len(answer["users"]) > 1 else 100
        for source in (answer, *objects(answer.get("includes"))):
            for kind in ("tweets", "users", "media", "polls", "places"):
                for thing in objects(source.get(kind)):
                    key = (kind, str(thing.get("media_key" if kind == "media" else "id")))
                    self.things.setdefault(key, thing)
                    if source is answer:
                        self.used.add(key)
                    if kind == "users":
                        self.user_ids[str(thing.get("username")).lower()] = thing.get("id")

    def of(self, subject: Json) -> dict[str, list[Json]]:
        """Returns the includes that the subject refers to, and those they refer to in turn."""
        found: dict[tuple[str, str], Json] = {}
        pending = deque([(subject, 0)])
        while pending:
            referrer, depth = pending.popleft()
            for key in self._references(referrer):
                thing = self.things.get(key)
                too_far = key[0] == "tweets" and depth >= self.max_depth
                if not (thing is None or thing is subject or key in found or too_far):
                    found[key] = thing
                    pending.append((thing, depth + 1))
        self.used.update(found)
        includes: dict[str, list[Json]] = {}
        for (kind, _), thing in found.items():
            includes.setdefault(kind, []).append(thing)
        return includes

    def unused_tweets(self) -> Iterator[Json]:
        for key, thing in self.things.items():
            if key[0] == "tweets" and key not in self.used:
                yield thing

    def _references(self, thing: Json) -> Iterator[tuple[str, str]]:
        wanted: list[tuple[str, Any]] = [
            ("users", thing.get("author_id")),
            ("users", thing.get("in_reply_to_user_id")),
            ("tweets", thing.get("pinned_tweet_id")),
            ("tweets", thing.get("edit_history_tweet_ids")),
            *(("tweets", ref.get("id")) for ref in objects(thing.get("referenced_tweets"))),
            *(("places", geo.get("place_id")) for geo in objects(thing.get("geo"))),
        ]
        for attachments in objects(thing.get("attachments")):
            wanted.append(("media", attachments.get("media_keys")))
            wanted.append(("polls", attachments.get("poll_ids")))
        for text in (thing, *objects(thing.get("note_tweet"))):
            for entities in objects(text.get("entities")):
                for mention in objects(entities.get("mentions")):
                    handle = str(mention.get("username")).lower()
                    wanted.append(("users", self.user_ids.get(handle)))
        for kind, ids in wanted:
            for one in ids if isinstance(ids, list) else [ids]:
                if one is not None:
                    yield kind, str(one)
