"""The accounts that a post names, as far as they may be shown."""

from typing import NamedTuple

from some_replay.catalog.keys import optional_key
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
