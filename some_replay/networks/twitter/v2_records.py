"""Cuts an API v2 answer into self-contained records, one per tweet or user."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from some_replay.errors import UnreadableError
from some_replay.model import Contents, Item
from some_replay.networks.decoding import Json, load, object_at, objects
from some_replay.networks.twitter import urls
from some_replay.networks.twitter.v2_flat import is_user, unflatten
from some_replay.networks.twitter.v2_names import both, field, name_in
from some_replay.networks.twitter.values import identifier

# Neither contains "twitter_tweet", which v1.1 readers look for.
TWEET = "twitter_v2_tweet"
USER = "twitter_v2_user"

_TELLTALE_KEYS = frozenset(
    {"author_id", "author", "conversation_id", "__twarc"}
    | {*both("edit_history_tweet_ids"), *both("referenced_tweets"), *both("note_tweet")}
)
_KINDS = ("tweets", "users", "media", "polls", "places")
_INCLUDES_KEYS = frozenset({*_KINDS, *both("tweets"), "topics"})
_CARRIED = ("matching_rules", "__twarc")


def as_answer(document: Json) -> Json | None:
    """Returns a v2 document with `data` sorted into tweets and users, or None if it is not v2.

    The document may be a page, a stream message, a flattened line, or a page's `includes`.
    """
    keys = document.keys()
    if len(keys) > 1 and _is_includes(document):
        # The users are the authors of tweets in another file, so each needs a record of its own.
        others = {key: document[key] for key in keys if key != "users"}
        document = {"data": document["users"], "includes": others}
    elif not keys & {"data", "includes"}:
        if not (_is_bare_tweet(document) or keys >= {"id", "username", "name"}):
            return None
        document = unflatten(document)
    data = objects(document.get("data"))
    return {
        "tweets": [thing for thing in data if not is_user(thing)],
        "users": [thing for thing in data if is_user(thing)],
        **{key: document[key] for key in ("includes", *_CARRIED) if key in document},
    }


def _is_bare_tweet(thing: Json) -> bool:
    keys = thing.keys()
    return "text" in keys and bool(keys & _TELLTALE_KEYS) and not keys & {"user", "id_str"}


def _is_includes(thing: Json) -> bool:
    return thing.keys() <= _INCLUDES_KEYS and any(map(is_user, objects(thing.get("users"))))


def page_from(
    data: Sequence[bytes], includes: Sequence[bytes], errors: Sequence[bytes]
) -> bytes | None:
    """Returns the page whose parts these JSON objects are, or None if they are not a page's."""
    try:
        tweets, included, problems = (list(map(load, part)) for part in (data, includes, errors))
    except UnreadableError:
        return None
    if not (
        all(isinstance(each, dict) for each in (*tweets, *included, *problems))
        and all(map(_is_bare_tweet, tweets))
        and [_is_includes(each) for each in included] == [True]
        and all("title" in each for each in problems)
    ):
        return None
    page = b'{"data":[%b],"includes":%b' % (b",".join(data), includes[0])
    return page + (b',"errors":[%b]}' % b",".join(errors) if errors else b"}")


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
        self.names = {kind: name_in(object_at(answer, "includes"), kind) for kind in _KINDS}
        for source in (answer, *objects(answer.get("includes"))):
            for kind in _KINDS:
                for thing in objects(field(source, kind)):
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
            includes.setdefault(self.names[kind], []).append(thing)
        return includes

    def unused_tweets(self) -> Iterator[Json]:
        for key, thing in self.things.items():
            if key[0] == "tweets" and key not in self.used:
                yield thing

    def _references(self, thing: Json) -> Iterator[tuple[str, str]]:
        wanted: list[tuple[str, Any]] = [
            ("users", thing.get("author_id")),
            ("users", thing.get("in_reply_to_user_id")),
            ("tweets", field(thing, "pinned_tweet_id")),
            ("tweets", field(thing, "edit_history_tweet_ids")),
            *(("tweets", ref.get("id")) for ref in objects(field(thing, "referenced_tweets"))),
            *(("places", geo.get("place_id")) for geo in objects(thing.get("geo"))),
        ]
        for attachments in objects(thing.get("attachments")):
            wanted.append(("media", attachments.get("media_keys")))
            wanted.append(("polls", attachments.get("poll_ids")))
        for text in (thing, *objects(field(thing, "note_tweet"))):
            for entities in objects(text.get("entities")):
                for mention in objects(entities.get("mentions")):
                    handle = str(mention.get("username")).lower()
                    wanted.append(("users", self.user_ids.get(handle)))
        for kind, ids in wanted:
            for one in ids if isinstance(ids, list) else [ids]:
                if one is not None:
                    yield kind, str(one)
