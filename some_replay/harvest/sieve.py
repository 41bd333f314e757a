"""Decides what is kept of a message from a network."""

from msgspec import Struct

from some_replay.harvest.order import Condition, Order
from some_replay.harvest.recent import Recent
from some_replay.model import AccountSighting, Contents, Item, Sighting, Unwanted
from some_replay.networks import Network


class Kept(Struct):
    """An item that is to be archived, and what it shows."""

    item: Item
    contents: Contents
    name: bytes  # the same for each delivery of one version of a post


class Sieve:
    """Lets through the items that an order asks for, if they are public and new."""

    def __init__(
        self, network: Network, order: Order, applied: frozenset[Condition], recent: Recent
    ) -> None:
        self._network, self._order, self._applied = network, order, applied
        self._recent = recent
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
        if not (subject and self.is_wanted(contents)):
            return None
        if not self._recent.is_new(name := _name_of(subject)):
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
        return Kept(item, contents, name)


def _name_of(subject: Sighting | AccountSighting) -> bytes:
    if isinstance(subject, Sighting):
        return repr((subject.post.id, subject.post.version)).encode()
    return repr(subject.account.id).encode()


def _original(repost: Sighting, contents: Contents) -> Sighting | None:
    return next((seen for seen in contents.posts if seen.post.id == repost.post.repost_of), None)


def _is_private(seen: Sighting) -> bool:
    return seen.is_private or bool(seen.author and seen.author.protected)
