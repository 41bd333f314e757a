"""The tidy database. Rows are in the column order of tidy.sql."""

import sqlite3
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import Any

from some_replay import times
from some_replay.catalog.accounts import AccountSeen
from some_replay.catalog.keys import key_of
from some_replay.errors import UnavailableError
from some_replay.exports import people
from some_replay.exports.export import Export
from some_replay.exports.members import Members, members
from some_replay.exports.scratch import contents_of, scratch_database
from some_replay.model import Account, Link, Location, Post
from some_replay.search.words import tag
from some_replay.util import markup
from some_replay.util.scratch import scratch_folder
from some_replay.views.posts import PostView

SCHEMA_VERSION = 1

_TIES = {"like": "liked_tweet", "repost": "retweeted_by", "follow": "follows"}
_IDS = {
    *("id", "tweet_id", "referenced_id", "conversation_id"),
    *("user_id", "author_id", "in_reply_to_user_id", "follower_id", "followed_id"),
}
_IS_REFERRED_TO = """SELECT 1 FROM tweet_reference WHERE referenced_id = :id
UNION ALL SELECT 1 FROM user WHERE id = :id"""

Row = tuple[Any, ...]  # the table's name comes first


def as_database(export: Export) -> Iterator[bytes]:
    schema = Path(__file__).with_suffix(".sql").read_text()
    with scratch_folder() as folder:
        with scratch_database(schema, folder / "tidy") as db, members(export) as met:
            for table, *values in _Rows(export, met, db):
                places = ", ".join("?" * len(values))
                db.execute(f"INSERT OR IGNORE INTO {table} VALUES ({places})", values)
            db.commit()
        yield from contents_of(folder / "tidy")


def _iso(moment: int | None) -> str | None:
    return times.iso(moment) if moment else None


def _most(values: Any) -> Any:
    return max((value for value in values if value is not None), default=None)


class _Rows:
    def __init__(self, export: Export, met: Members, db: sqlite3.Connection) -> None:
        self._export, self._reader, self._met, self._db = export, export.reader, met, db
        self._file_of = cache(self._source_file)
        self._id_places = cache(self._find_ids)

    def _source_file(self, warc: str) -> str:
        if warc in self._export.altered_files:
            try:
                self._reader.payloads.head(Location(warc, 0, 0))
            except UnavailableError as error:
                self._export.leave_out(f"The name of the source of {warc}", error)
        return self._reader.provenance.source_file(warc)

    def _find_ids(self, table: str) -> list[int]:
        columns = self._db.execute("SELECT cid + 1, name FROM pragma_table_info(?)", (table,))
        return [place for place, name in columns if name in _IDS]

    def _of(self, network: str, rows: Iterable[Row]) -> Iterator[Row]:
        """Yields one network's rows, with ids that no other network's equal."""
        for row in rows:
            values = list(row)
            for place in self._id_places(row[0]):
                values[place] = row[place] and self._export.id(network, row[place])
            yield tuple(values)

    def __iter__(self) -> Iterator[Row]:
        for view in self._export.posts():
            self._met.add_post(view.key)
            for rows in (self._tweet, self._observations, self._mentions, self._attachments):
                yield from self._of(view.post.network, rows(view))
        for tie in self._met.relations():
            yield from self._of(tie.network, [(_TIES[tie.kind], tie.account_id, tie.target_id)])
        for network, account_id, _ in self._met.accounts():
            yield from self._of(network, self._user(network, account_id))
        for warc, error in self._reader.api_errors():
            asked = {"id": error.resource_id}
            if not self._export.query or self._db.execute(_IS_REFERRED_TO, asked).fetchone():
                about = (error.resource_type, error.resource_id, error.parameter)
                yield "api_error", self._file_of(warc), error.title, error.detail, *about
        for pair in (*self._export.note_pairs(), ("schema_version", SCHEMA_VERSION)):
            yield "metadata", *pair

    def _tweet(self, view: PostView) -> Iterator[Row]:
        post, content = view.post, view.content
        if post.author_id:
            self._met.add_account(post.network, post.author_id, None)
        yield (
            *("tweet", post.id, post.network, view.url, _iso(post.created_at), post.author_id),
            *(content.text, content.truncated, content.lang, post.source, post.conversation_id),
            *(
                post.reply_to_account_id,
                content.sensitive,
                view.shown.direct,
                view.status.deleted,
            ),
        )
        references = {
            "retweeted": post.repost_of,
            "replied_to": post.reply_to,
            "quoted": post.quote_of,
        }
        references["edit_of"] = next((each for each in post.versions[:1] if each != post.id), None)
        yield from (("tweet_reference", post.id, *pair) for pair in references.items() if pair[1])
        for warc, direct in self._reader.provenance.files(view):
            yield "tweet_source", post.id, warc, self._file_of(warc), direct
        yield from (("tweet_hashtag", post.id, each, tag(each)) for each in content.hashtags)
        for link in content.links:
            yield "tweet_url", post.id, link.text, link.url, link.label, link.final_url, False
        yield from _annotations(post.id, content)

    def _observations(self, view: PostView) -> Iterator[Row]:
        """Yields a post's observation rows: one per time seen, with the highest of each count."""
        post = view.post
        for seen_at, alike in groupby(self._reader.provenance.every(view), attrgetter("seen_at")):
            sightings = list(alike)
            names = ("likes", "reposts", "replies", "quotes", "views", "reply_settings")
            figures = (_most(getattr(each.counts, name) for each in sightings) for name in names)
            is_estimated = all(each.estimated for each in sightings)
            yield "tweet_observation", post.id, _iso(seen_at), is_estimated, *figures
            votes = max((each.counts.votes for each in sightings), key=sum)
            if post.poll and len(votes) == len(post.poll.options):
                for position, count in enumerate(votes, 1):
                    yield "poll_observation", post.id, position, _iso(seen_at), count

    def _mentions(self, view: PostView) -> Iterator[Row]:
        post = view.post
        named = [(each.handle, each.account_id, True) for each in view.content.mentions]
        if view.original and (author := view.original.author):
            named.append((author.handle, author.id, False))
        for handle, account_id, in_text in named:
            other = people.person(self._reader, post.network, account_id, handle)
            if other and other.id:
                self._met.add_account(post.network, other.id, handle)
            yield "tweet_mention", post.id, handle, other and other.id, in_text

    def _attachments(self, view: PostView) -> Iterator[Row]:
        post, content = view.post, view.content
        for position, media in enumerate(content.media, 1):
            is_held = self._reader.resources.media(media, content.created_at) is not None
            shape = (media.poster, media.width, media.height, media.alt)
            yield "media", post.id, position, media.type, media.url, *shape, is_held
            if media.text:
                yield "tweet_url", post.id, media.text, media.page or view.url, None, None, True
        if place := post.place:
            where = (*(place.point or [None] * 2), *(place.box or [None] * 4))
            yield "place", post.id, place.name, place.country, *where
        if post.poll:
            yield "poll", post.id, _iso(post.poll.ends_at)
            yield from (("poll_option", post.id, *pair) for pair in enumerate(post.poll.options, 1))

    def _user(self, network: str, account_id: str) -> Iterator[Row]:
        accounts, key = self._reader.accounts, key_of(network, account_id)
        latest, profile = accounts.last_shown(key), None
        created_at = latest and _iso(latest.account.created_at)
        yield "user", account_id, network, created_at, bool(latest and latest.status.deleted)
        for _, alike in groupby(accounts.sightings(key) if latest else (), attrgetter("seen_at")):
            sightings = list(alike)
            # The last is the latest, as on its card; a thin profile does not hide a whole one.
            fullest = max(
                reversed(sightings), key=lambda each: each.account.description is not None
            )
            yield _user_observation(fullest)
            for seen in sightings:
                if seen.account != profile:
                    yield from _user_entities(profile := seen.account)


def _annotations(tweet_id: str, content: Post) -> Iterator[Row]:
    for position, each in enumerate(content.annotations, 1):
        yield "annotation", tweet_id, position, each.type, each.text, each.probability
    for topic in content.topics:
        yield "context_annotation", tweet_id, topic.domain_id, topic.domain, topic.id, topic.name


def _user_observation(seen: AccountSeen) -> Row:
    account, counts = seen.account, seen.counts
    return (
        *("user_observation", account.id, _iso(seen.seen_at), seen.estimated, account.handle),
        *(
            account.name,
            account.description,
            account.location,
            account.website and account.website.url,
        ),
        *(account.avatar, account.banner, account.verified, account.protected),
        *(counts.followers, counts.following, counts.posts, counts.likes),
    )


def _user_entities(account: Account) -> Iterator[Row]:
    links = [("url", account.website)] if account.website else []
    for piece in markup.of_description(account):
        if piece.kind == "hashtag":
            yield "user_hashtag", account.id, piece.value, tag(piece.value)
        elif piece.kind == "mention":
            yield "user_mention", account.id, piece.value
        elif piece.kind in ("url", "anchor"):
            links.append(("description", Link(piece.text, piece.value, piece.label)))
    links += (("description", link) for link in account.links)
    yield from (("user_url", account.id, field, k.text, k.url, k.label) for field, k in links)
