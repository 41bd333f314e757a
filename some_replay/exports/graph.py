"""Edges and users as JSON lines, for loading into Neo4j."""

from collections.abc import Iterator

from some_replay import times
from some_replay.catalog.keys import key_of
from some_replay.exports import people
from some_replay.exports.export import Export
from some_replay.exports.lines import line
from some_replay.exports.members import Members, members
from some_replay.util.concurrency import cooperative
from some_replay.views.posts import PostView


def as_graph(export: Export) -> Iterator[bytes]:
    with members(export) as met:
        for view in export.posts():
            met.add_post(view.key)
            yield from _of_post(export, view, met)
        for tie in met.relations():
            account = _account_id(export, tie.network, tie.account_id)
            if tie.kind == "like":
                yield _edge(account, "like", _post_id(export, tie.network, tie.target_id))
            elif tie.kind == "follow":  # a retweet is a post here, and a list of them names none
                yield _edge(account, "follows", _account_id(export, tie.network, tie.target_id))
        users = (_user(export, *account) for account in met.accounts())
        # In the order of their real ids, pseudonyms would give away how old each account is.
        yield from sorted(cooperative(users)) if export.pseudonyms else users


def _of_post(export: Export, view: PostView, met: Members) -> Iterator[bytes]:
    post, network = view.post, view.post.network
    own = _post_id(export, network, post.id)
    if post.author_id:
        met.add_account(network, post.author_id, None)
        yield _edge(_account_id(export, network, post.author_id), "author", own)
    targets = {"retweet": post.repost_of, "reply": post.reply_to, "quote": post.quote_of}
    for type_, target in targets.items():
        if target:
            yield _edge(own, type_, _post_id(export, network, target))
    mentions = () if post.repost_of else post.mentions
    named = (people.person(export.reader, network, m.account_id, m.handle) for m in mentions)
    for account_id, handle in {each.id: each.handle for each in named if each and each.id}.items():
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
