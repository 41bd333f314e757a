"""The accounts that a post names, as far as they may be shown."""

from collections.abc import Collection
from typing import NamedTuple

from some_replay.catalog.keys import key_of, optional_key
from some_replay.views.library import Reader


class Person(NamedTuple):
    id: str | None
    handle: str | None


def person(reader: Reader, network: str, id_: str | None, handle: str | None) -> Person | None:
    """Returns the account with this id or handle, or None if it is hidden.

    A missing id is filled in if only one account has had the handle.
    """
    if handle and not id_ and (account := reader.accounts.sole_holder(handle)):
        id_ = account.id
    return (
        Person(id_, handle)
        if reader.accounts.may_name(optional_key(network, id_), handle)
        else None
    )


def shown_ids(
    reader: Reader, network: str, named: Collection[tuple[str, str | None]]
) -> dict[tuple[str, str | None], str | None]:
    """Returns the id that `person` gives, if any, for each of many pairs of handle and id."""
    refused = set(reader.gate.refused_handles({handle for handle, _ in named}))
    hidden = reader.gate.hidden_accounts
    ids: dict[tuple[str, str | None], str | None] = {}
    for handle, id_ in named:
        if id_ and handle not in refused and key_of(network, id_) not in hidden:
            ids[handle, id_] = id_
        else:
            found = person(reader, network, id_, handle)
            ids[handle, id_] = found.id if found else None
    return ids
