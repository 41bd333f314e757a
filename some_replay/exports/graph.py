"""Edges and users as JSON lines, for loading into Neo4j."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from some_replay import times
from some_replay.catalog.keys import key_of
from some_replay.exports import people
from some_replay.exports.export import OLDEST_FIRST, Export
from some_replay.exports.lines import line
from some_replay.exports.members import Members, members
from some_replay.util.concurrency import cooperative

_Mention = tuple[str, str | None]  # a handle, and an id


class _Post(NamedTuple):
    """Some columns of a post's row."""

    key: int
    network: str
    id: str
    author_id: str | None
    repost_of: str | None
    reply_to: str | None
    quote_of: str | None
    mentions: list[str] | None
    mention_ids: list[str | None] | None

    @property
    def named(self) -> Iterable[_Mention]:
        """Its mentions. Those in a retweet are not the retweeter's."""
        if self.repost_of or not (self.mentions and self.mention_ids):
            return ()
        return zip(self.mentions, self.mention_ids, strict=True)


_POSTS = f"SELECT {', '.join(_Post._fields)} FROM matches {OLDEST_FIRST}"


def as_graph(export: Export) -> Iterator[bytes]:
    with members(export) as met:
        yield from _of_posts(export, met)
        for tie in met.relations():
            account = _account_id(export, tie.network, tie.account_id)
            if tie.kind == "like":
                yield _edge(account, "like", _post_id(export, tie.network, tie.target_id))
            elif tie.kind == "follow":  # a retweet is a post here, and a list of them names none
                yield _edge(account, "follows", _account_id(export, tie.network, tie.target_id))
        users = (_user(export, *account) for account in met.accounts())
        # In the order of their real ids, pseudonyms would give away how old each account is.
        yield from sorted(cooperative(users)) if export.pseudonyms else users


def _of_posts(export: Export, met: Members) -> Iterator[bytes]:
    with export.table() as db:
        for batch in export.batches(db, _POSTS, size=2000):
            posts = list(map(_Post, *(column.to_pylist() for column in batch.columns)))
            named: dict[str, set[_Mention]] = defaultdict(set)
            for post in posts:
                named[post.network].update(post.named)
            ids = {name: people.shown_ids(export.reader, name, named[name]) for name in named}
            for post in posts:
                yield b"".join(_of_post(export, post, ids[post.network], met))


def _of_post(
    export: Export, post: _Post, ids: Mapping[_Mention, str | None], met: Members
) -> Iterator[bytes]:
    network, own = post.network, _post_id(export, post.network, post.id)
    met.add_post(post.key)
    if post.author_id:
        met.add_account(network, post.author_id, None)
        yield _edge(_account_id(export, network, post.author_id), "author", own)
    targets = {"retweet": post.repost_of, "reply": post.reply_to, "quote": post.quote_of}
    for type_, target in targets.items():
        if target:
            yield _edge(own, type_, _post_id(export, network, target))
    for account_id, handle in {ids[each]: each[0] for each in post.named}.items():
        if account_id:
            met.add_account(network, account_id, handle)
            yield _edge(own, "mention", _account_id(export, network, account_id))


def _user(export: Export, network: str, account_id: str, handle: str | None) -> bytes:
    name = _account_id(export, network, account_id)
    if export.pseudonyms:
        return line({"id": name, "screen_name": name})
    user = {"id": name, "screen_name": handle}
    if seen := export.reader.accounts.last_shown(key_of(network, account_id)):
        account = seen.account
        user |= {
            "screen_name": account.handle,
            "name": account.name,
            "description": account.description,
            "location": account.location,
            "lang": account.lang,
            "created_at": times.iso(account.created_at) if account.created_at else None,
        }
    return line({key: value for key, value in user.items() if value is not None})


def _account_id(export: Export, network: str, id_: str) -> str:
    return export.pseudonyms.account(network, id_) if export.pseudonyms else export.id(network, id_)


def _post_id(export: Export, network: str, id_: str) -> str:
    return export.pseudonyms.post(network, id_) if export.pseudonyms else export.id(network, id_)


def _edge(source: str, type_: str, target: str) -> bytes:
    return line({"from": source, "type": type_, "to": target})
