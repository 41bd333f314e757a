"""Edges and users as JSON lines, for loading into Neo4j."""

from collections.abc import Iterator
from functools import partial

from some_replay import times
from some_replay.catalog.keys import key_of
from some_replay.exports import people
from some_replay.exports.export import Export
from some_replay.exports.lines import line
from some_replay.exports.members import Members, members
from some_replay.views.posts import PostView


def as_graph(export: Export) -> Iterator[bytes]:
    with members(export) as met:
        for view in export.posts():
            met.add_post(view.key)
            yield from _of_post(export, view, met)
        for tie in met.relations():
            if tie.kind != "repost":  # a retweet is a post here, and such a list names none
                type_ = "like" if tie.kind == "like" else "follows"
                yield _edge(export, tie.network, tie.account_id, type_, tie.target_id)
        for network, account_id, handle in met.accounts():
            user = {"id": export.id(network, account_id), "screen_name": handle}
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
            yield line({key: value for key, value in user.items() if value is not None})


def _of_post(export: Export, view: PostView, met: Members) -> Iterator[bytes]:
    post = view.post
    edge = partial(_edge, export, post.network)
    if post.author_id:
        met.add_account(post.network, post.author_id, None)
        yield edge(post.author_id, "author", post.id)
    targets = {"retweet": post.repost_of, "reply": post.reply_to, "quote": post.quote_of}
    yield from (edge(post.id, type_, target) for type_, target in targets.items() if target)
    mentions = () if post.repost_of else post.mentions
    named = (people.person(export.reader, post.network, m.account_id, m.handle) for m in mentions)
    for account_id, handle in {each.id: each.handle for each in named if each and each.id}.items():
        met.add_account(post.network, account_id, handle)
        yield edge(post.id, "mention", account_id)


def _edge(export: Export, network: str, source: str, type_: str, target: str) -> bytes:
    return line(
        {"from": export.id(network, source), "type": type_, "to": export.id(network, target)}
    )
