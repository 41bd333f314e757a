"""The accounts that a post involves, as far as they may be shown."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from some_replay.catalog.keys import optional_key
from some_replay.views.library import Reader
from some_replay.views.posts import PostView

Kind = Literal["retweet", "reply", "quote", "mention"]


class Person(NamedTuple):
    id: str | None
    handle: str | None


def person(reader: Reader, network: str, id_: str | None, handle: str | None) -> Person | None:
    """Returns the account with this id or handle, or None if it is hidden.

    A missing id is filled in if only one account has had the handle.
    """
    holders = reader.accounts.named(handle) if handle and not id_ else None
    if holders and len(holders) == 1 and (account := reader.accounts.latest(holders[0])):
        id_ = account.id
    return (
        Person(id_, handle)
        if reader.accounts.may_name(optional_key(network, id_), handle)
        else None
    )


def addressed(reader: Reader, view: PostView) -> Iterator[tuple[Kind, Person]]:
    """Yields the accounts that a post retweets, replies to, quotes or mentions.

    The mentions in a retweet are left out, as they are not the retweeter's.
    """
    post, quoted = view.post, reader.posts.quoted(view)
    found: list[tuple[Kind, str | None, str | None]] = []
    if post.repost_of:
        found.append(
            ("retweet", view.original.post.author_id if view.original else None, post.repeats)
        )
    else:
        found.append(("reply", post.reply_to_account_id, post.reply_to_handle))
        found += [("quote", quoted.post.author_id, None)] if isinstance(quoted, PostView) else []
        found += [("mention", mention.account_id, mention.handle) for mention in post.mentions]
    met = set()
    for kind, id_, handle in found:
        if other := person(reader, post.network, id_, handle):
            name = other.id or str(other.handle).lower()
            # Twitter has a reply mention the one that it answers.
            if (kind, name) not in met and not (kind == "mention" and ("reply", name) in met):
                met.add((kind, name))
                yield kind, other
