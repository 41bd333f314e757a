"""Decides what is kept of a message from a network."""

from collections import OrderedDict

from msgspec import Struct

from some_replay.harvest.order import Condition, Order
from some_replay.model import AccountSighting, Contents, Item, Sighting, Unwanted
from some_replay.networks import Network

_REMEMBERED = 200_000


class Kept(Struct):
    """An item that is to be archived, and what it shows."""

    item: Item
    contents: Contents


class Sieve:
    """Lets through the items that an order asks for, if they are public and new."""

    def __init__(self, network: Network, order: Order, applied: frozenset[Condition]) -> None:
        self._network, self._order, self._applied = network, order, applied
        self._met: OrderedDict[object, None] = OrderedDict()
        self.not_public = 0

    def is_wanted(self, contents: Contents) -> bool:
        subject = contents.subject
        if not isinstance(subject, Sighting):
            return subject is not None
        original = _original(subject, contents) or subject
        return self._order.admits(subject, original.post, self._applied)

    def sift(self, item: Item, contents: Contents) -> Kept | None:
        """Returns what to archive of an item, or None if unwanted, not public or a repeat."""
        subject = contents.subject
        if not (subject and self.is_wanted(contents) and self.is_new(_name_of(subject))):
            return None
        hidden = Unwanted(
            {seen.post.id for seen in contents.posts if _is_private(seen)},
            {seen.account.id for seen in contents.accounts if seen.account.protected},
            set(),
        )
        if (
            hidden.posts & {subject.post.id, subject.post.repost_of}
            if isinstance(subject, Sighting)
            else subject.account.protected
        ):
            self.not_public += 1
            return None
        if hidden:  # it quotes or answers such a post
            item = self._network.redact(item, hidden)
            contents = self._network.read(item.payload)
        return Kept(item, contents)

    def is_new(self, name: object) -> bool:
        """Tells whether a name is met for the first time, and remembers it.

        Two streams of one run may deliver the same message.
        """
        if name in self._met:
            return False
        self._met[name] = None
        if len(self._met) > _REMEMBERED:
            self._met.popitem(last=False)
        return True


def _name_of(subject: Sighting | AccountSighting) -> object:
    if isinstance(subject, Sighting):
        return subject.post.id, subject.post.version
    return subject.account.id


def _original(repost: Sighting, contents: Contents) -> Sighting | None:
    return next((seen for seen in contents.posts if seen.post.id == repost.post.repost_of), None)


def _is_private(seen: Sighting) -> bool:
    return seen.is_private or bool(seen.author and seen.author.protected)
