"""An account's own export. Only the fields named here leave it: the rest is private."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

from some_replay.model import Contents, Media
from some_replay.networks.decoding import Json, conform, dig, object_at, objects, text_at
from some_replay.networks.twitter import cut_texts, v1, v1_shapes, values

TWEET = "twitter_export_tweet"
USER = "twitter_export_user"

Kind = Literal["tweets", "notes", "details", "private"]

# Each file is a script that assigns JSON to a name.
SCRIPT = re.compile(
    r"\s{0,99}(?:window\.YTD\.(?P<name>\w+)\.part(?P<part>\d{1,6})|Grailbird\.data\.(?P<month>tweets_\w+)"
    r"|(?:window\.|var )(?P<other>__THAR_CONFIG|user_details|payload_details|tweet_index))\s*="
)
PUBLIC_MEDIA = frozenset({"tweet_media", "tweets_media", "profile_media"})
OTHER_MEDIA = ("direct_message", "deleted_tweet", "twitter_circle", "moments", "community", "fleet")
DATA_FOLDERS = (("data", "js", "tweets"), ("data", "js"), ("data",))
VIEWER = frozenset(
    {
        "assets",
        "css",
        "img",
        "js",
        "lib",
        "index.html",
        "Your archive.html",
        "tweets.csv",
        "README.txt",
    }
)

_KINDS: dict[str, Kind] = {
    "tweet": "tweets",
    "tweets": "tweets",
    "note_tweet": "notes",
    **dict.fromkeys(("account", "profile", "verified", "protected_history"), "details"),
    **dict.fromkeys(("__THAR_CONFIG", "user_details", "payload_details"), "details"),
}
_USER_FIELDS = {  # by file, v1.1's name for each field that is read, and where it is
    "account": {
        "id_str": "accountId",
        "screen_name": "username",
        "name": "accountDisplayName",
        "created_at": "createdAt",
    },
    "profile": {
        "description": "description.bio",
        "location": "description.location",
        "url": "description.website",
        "profile_image_url_https": "avatarMediaUrl",
        "profile_banner_url": "headerMediaUrl",
    },
    "verified": {"verified": "verified"},
    "__THAR_CONFIG": {
        "id_str": "userInfo.accountId",
        "screen_name": "userInfo.userName",
        "name": "userInfo.displayName",
    },
    "user_details": {
        "id_str": "id",
        "screen_name": "screen_name",
        "name": "full_name",
        "created_at": "created_at",
        "description": "bio",
        "location": "location",
        "url": "expanded_url",
    },
}
_MADE = "generationDate"
_RECORD_KEYS = frozenset({"tweet", "user", "noteTweet", _MADE})
_MOST_AT_ONCE = 100  # unmatched long texts of one second that are tried; a thread has up to 25
_SECONDS_APART = 5  # at most, between a tweet and its long text


class Script(NamedTuple):
    """The kind, name and part number that one of an export's files declares."""

    kind: Kind
    name: str
    part: int


def script_of(beginning: str) -> Script | None:
    found = SCRIPT.match(beginning)
    if found is None:
        return None
    if found["month"]:
        return Script("tweets", found["month"], 0)
    name = found["name"] or found["other"]
    return Script(_KINDS.get(name, "private"), name, int(found["part"] or 0))


class Composer:
    """Builds a record for each of an export's tweets, adding its author and long text."""

    def __init__(self) -> None:
        self.user: Json = {}
        self.tweet_parts: set[int] = set()  # the part numbers that the manifest lists
        self._made: Json = {}
        self._protected_since = ""
        self._notes: dict[int, list[Json]] = defaultdict(list)

    def add(self, script: Script, entry: Json) -> None:
        """Takes in an entry of any file that is read, other than the tweets."""
        if script.kind == "notes":
            note = object_at(entry, "noteTweet")
            self._notes[values.date(text_at(note, "createdAt")) or 0].append(note)
        else:
            self._add_details(script.name, entry)

    def _add_details(self, name: str, entry: Json) -> None:
        key = "protectedHistory" if name == "protected_history" else name
        entry = object_at(entry, key) or entry
        for field, path in _USER_FIELDS.get(name, {}).items():
            if isinstance(value := dig(entry, *path.split(".")), str | int):
                self.user[field] = value
        made = text_at(entry, "created_at") if name == "payload_details" else None
        if made := made or text_at(entry, "archiveInfo", _MADE):
            self._made = {_MADE: made}
        for kind in ("tweet", "tweets"):
            for file in objects(dig(entry, "dataTypes", kind, "files")):
                listed = script_of(f"window.{file.get('globalName')} =")
                self.tweet_parts |= {listed.part} if listed else set()
        since = text_at(entry, "protectedAt") or ""
        if since > self._protected_since:
            self._protected_since = since
            self.user["protected"] = (text_at(entry, "action") or "").lower() == "protect"

    @property
    def notes_left(self) -> int:
        return sum(map(len, self._notes.values()))

    def profile_record(self) -> Json | None:
        is_named = self.user.keys() >= {"id_str", "screen_name"}
        return {"user": self.user, **self._made} if is_named else None

    def tweet_record(self, entry: Json) -> Json:
        tweet = object_at(entry, "tweet") or entry
        record = {"tweet": tweet, "user": self.user, **self._made}
        if self._notes and (note := self._take_note(tweet)):
            record["noteTweet"] = note
        return record

    def _take_note(self, tweet: Json) -> Json | None:
        """Removes and returns the note that holds a tweet's long text, or None.

        A note has an id of its own, so it is matched by its time and its beginning.
        """
        posted = values.date(text_at(tweet, "created_at")) or 0
        short = text_at(tweet, "full_text") or ""
        for apart in sorted(range(-_SECONDS_APART, _SECONDS_APART + 1), key=abs):
            for note in self._notes.get(posted + apart, [])[:_MOST_AT_ONCE]:
                if cut_texts.is_short_form(short, text_at(note, "core", "text") or ""):
                    self._notes[posted + apart].remove(note)
                    return note
        return None


def is_record(document: Json) -> bool:
    """Tells whether a document was made by `Composer`, or is a bare entry of tweets.js."""
    subject = object_at(document, "tweet") or object_at(document, "user")
    return bool(subject) and document.keys() <= _RECORD_KEYS


def read(record: Json) -> Contents:
    tweet = object_at(record, "tweet")
    if tweet:
        contents = v1.read_tweet(conform(as_v1(record), v1_shapes.Tweet))
    else:
        contents = v1.read_user(conform(dict(record["user"]), v1_shapes.UserWithStatus))
    contents.collected_at = values.date(text_at(record, _MADE))
    return contents


def as_v1(record: Json) -> Json:
    tweet = object_at(record, "tweet")
    edits = object_at(tweet, "edit_info")
    first = object_at(edits, "initial") or object_at(edits, "edit", "editControlInitial")
    whole = {
        **tweet,
        "user": {**object_at(record, "user"), **object_at(tweet, "user")},
        "edit_history": {"edit_tweet_ids": first.get("editTweetIds")},
    }
    note = object_at(record, "noteTweet", "core")
    entities = {
        "hashtags": note.get("hashtags"),
        "symbols": note.get("cashtags"),
        "user_mentions": [
            {"screen_name": each.get("screenName")} for each in objects(note.get("mentions"))
        ],
        "urls": [
            {
                "url": each.get("shortUrl"),
                "expanded_url": each.get("expandedUrl"),
                "display_url": each.get("displayUrl"),
            }
            for each in objects(note.get("urls"))
        ],
    }
    return v1.with_long_text(whole, text_at(note, "text"), entities)


def media_urls(contents: Contents) -> Iterator[tuple[str, list[str]]]:
    """Yields each id that a media file's name may begin with, and the URLs of its media."""
    for seen in contents.posts:
        yield seen.post.id, list(_urls(seen.post.media))
    for account in (seen.account for seen in contents.accounts if seen.direct):
        yield account.id, list(filter(None, (account.avatar, account.banner)))


def _urls(attachments: Iterable[Media]) -> Iterator[str]:
    for media in attachments:
        yield from filter(None, (media.url, *media.renditions, media.poster))


def original_url(filename: str, urls: list[str]) -> str | None:
    """Returns the one of `urls` that an export's media file came from, or None.

    A file is named by its owner's id, and the last part of its URL.
    """
    name = PurePosixPath(filename.partition("-")[2])
    paths = {url: PurePosixPath(url.partition("?")[0]) for url in urls}
    is_video = name.suffix == ".mp4"
    alike = [url for url in urls if (paths[url].suffix == ".mp4") == is_video]
    return next((url for url in alike if paths[url].stem == name.stem), None)
