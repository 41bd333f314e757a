"""Tells a profile's real changes from the differences between the sources that describe it."""

import re
from collections.abc import Iterable

from msgspec import Struct, structs

from some_replay import networks
from some_replay.catalog.accounts import AccountSeen
from some_replay.model import Account

Value = str | bool

_LINK = re.compile(r"https?://\S+")
_GROWING = ("posts", "likes")


class Edit(Struct):
    field: str
    before: Value
    after: Value


class Change(Struct):
    """A sighting at which a profile had changed, with the fields that differ."""

    seen: AccountSeen
    edits: list[Edit]  # none for the first sighting


class History(Struct):
    changes: list[Change]
    undated: list[AccountSeen]  # profiles that cannot be put in order among those


def changes(versions: Iterable[AccountSeen]) -> list[Change]:
    """Returns the first sighting, and each one that contradicts what was known.

    A field that a source leaves out does not count as changed.
    """
    known: dict[str, Value] = {}
    found: list[Change] = []
    for seen in versions:
        stated = _stated(seen.account)
        edits = [
            Edit(field, known[field], value)
            for field, value in stated.items()
            if field in known and _essence(field, known[field]) != _essence(field, value)
        ]
        if edits or not found:
            found.append(Change(seen, edits))
        known |= stated
    return found


def out_of_order(versions: list[AccountSeen]) -> set[int]:
    """Returns the indexes of the versions that may have come after the next one.

    An estimate is only the earliest possible time, so it takes fewer posts or likes to show that a
    version came first. Two estimates are left in their order unless the counts are against it.
    """
    found: set[int] = set()
    following = None
    for index, seen in reversed(list(enumerate(versions))):
        if following and seen.estimated:
            pairs = [(getattr(seen.counts, n), getattr(following.counts, n)) for n in _GROWING]
            growth = [later - own for own, later in pairs if None not in (own, later)]
            if max(growth, default=0) <= 0 and (any(growth) or not following.estimated):
                found.add(index)
                continue
        following = seen
    return found


def completed(account: Account, earlier: list[Account]) -> Account:
    """Returns a profile with its missing fields taken from the latest earlier one that has them."""
    for other in reversed(earlier):
        silent = [name for name in Account.__struct_fields__ if getattr(account, name) is None]
        if account.description is None:
            silent.append("links")
        elif "website" in silent:
            silent.remove("website")  # a source that gives the bio would give this too
        account = structs.replace(account, **{name: getattr(other, name) for name in silent})
    return account


def _stated(account: Account) -> dict[str, Value]:
    website = account.website  # without its entity, a short link says nothing of where it leads
    is_opaque = website and any(network.is_short_link(website.url) for network in networks.every())
    fields = {
        "handle": account.handle,
        "name": account.name,
        "bio": account.description,
        "location": account.location,
        "website": website.url if website and not is_opaque else None,
        "avatar": account.avatar,
        "banner": account.banner,
        "verified": account.verified,
        "protected": account.protected,
    }
    return {field: value for field, value in fields.items() if value is not None}


def _essence(field: str, value: Value) -> Value:
    if not isinstance(value, str):
        return value
    if field in ("avatar", "banner"):  # the same picture comes in several sizes, from several hosts
        return networks.media_key(value) or value.split("/", 3)[-1]
    if field == "website":
        return value.split("://", 1)[-1].rstrip("/")
    return " ".join(_LINK.sub("link", value).split())  # some sources shorten links, and some do not
