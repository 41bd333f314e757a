"""Long work in a server whose requests share one thread. There, `time` and locks are gevent's."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Generic, TypeVar

T = TypeVar("T")

_TURN = 0.005  # seconds


def in_turns(items: Iterable[T]) -> Iterator[T]:
    """Lets other requests run now and then."""
    ends = time.monotonic() + _TURN
    for item in items:
        yield item
        if time.monotonic() > ends:
            time.sleep(1e-6)  # with 0, gevent would not look at its sockets
            ends = time.monotonic() + _TURN


class Remembered(Generic[T]):
    """A result that is worked out once for each version, however many ask for it meanwhile."""

    def __init__(self) -> None:
        self._known: tuple[object, T] | None = None
        self._lock = threading.RLock()

    def get(self, version: object, work: Callable[[], T]) -> T:
        if (known := self._known) and known[0] == version:
            return known[1]
        with self._lock:
            if self._known is None or self._known[0] != version:
                self._known = version, work()
            return self._known[1]
