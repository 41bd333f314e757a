"""Remembers an order's latest messages, as two sources or two runs may deliver the same one."""

from collections import OrderedDict, deque
from hashlib import blake2b

MOST_REMEMBERED, DIGEST_SIZE = 200_000, 8


class Recent:
    """The messages that this run has met, and those that earlier runs have stored."""

    def __init__(self, digests: bytes) -> None:
        starts = range(0, len(digests), DIGEST_SIZE)
        self._met = OrderedDict.fromkeys(digests[at : at + DIGEST_SIZE] for at in starts)
        self._stored: deque[bytes] = deque()

    def is_new(self, name: bytes) -> bool:
        """Tells whether a message's name is met for the first time, and remembers it."""
        if (digest := _digest(name)) in self._met:
            return False
        self._met[digest] = None
        if len(self._met) > MOST_REMEMBERED:
            self._met.popitem(last=False)
        return True

    def note_stored(self, name: bytes) -> None:
        """Notes that a message has been written, so that later runs remember it too."""
        self._stored.append(_digest(name))

    def take_stored(self) -> bytes:
        """Returns the digests of the messages that were written since the last call."""
        return b"".join(self._stored.popleft() for _ in range(len(self._stored)))


def _digest(name: bytes) -> bytes:
    return blake2b(name, digest_size=DIGEST_SIZE).digest()
