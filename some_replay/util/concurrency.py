"""Helpers for long work in a server whose requests share one thread.

In that server, `time` and locks are gevent's.
"""

import os
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar, copy_context
from typing import Generic, Protocol, TypeVar

T = TypeVar("T")

_TURN = 0.005  # seconds
THREADS = max(4, os.cpu_count() or 1)

threads: Executor = ThreadPoolExecutor(THREADS)  # a server needs gevent's, which are real ones
_paused: list[threading.Event] = []  # the loops that wait for their turn, in order


def _renew_threads() -> None:
    """Replaces the pool in a forked process, which has none of its threads."""
    global threads
    threads = ThreadPoolExecutor(THREADS)
    _paused.clear()


os.register_at_fork(after_in_child=_renew_threads)


class Supervised(Protocol):
    """A server's request, which may be stopped wherever it waits."""

    shields: int  # while there are any, it is not stopped

    def heavy(self) -> AbstractContextManager[None]: ...

    def isolate(self, work: Callable[[], T], seconds: float | None) -> T: ...


supervised: ContextVar[Supervised | None] = ContextVar("supervised", default=None)


def heavy() -> AbstractContextManager[None]:
    """Marks work that takes much memory or time. A server does only so much of it at once."""
    request = supervised.get()
    return request.heavy() if request else nullcontext()


def stoppable(work: Callable[[], T], seconds: float | None = None) -> T:
    """Runs a picklable call that cannot pause: for a server's request, in a child process.

    There it raises OverrunError after `seconds` of CPU time, or else the request's own limit.
    """
    request = supervised.get()
    return request.isolate(work, seconds) if request else work()


@contextmanager
def shielded() -> Iterator[None]:
    """Keeps the current request from being stopped, while it does work that others wait for."""
    request = supervised.get()
    if request:
        request.shields += 1
    try:
        yield
    finally:
        if request:
            request.shields -= 1


def in_thread(*works: Callable[[], T]) -> list[T]:
    """Runs calls that let go of the GIL: all at once, and without holding up other requests."""
    return [future.result() for future in [threads.submit(work) for work in works]]


def cooperative(items: Iterable[T]) -> Iterator[T]:
    """Yields the items, pausing now and then to let other requests run."""
    ends = time.monotonic() + _TURN
    for item in items:
        yield item
        if time.monotonic() > ends:
            _pause()
            ends = time.monotonic() + _TURN


def _pause() -> None:
    """Lets others run. Long loops go on one at a time, so a short request waits for only one."""
    _paused.append(turn := threading.Event())
    try:
        if _paused[0] is not turn:
            turn.wait()
        time.sleep(1e-6)  # with 0, gevent would not look at its sockets
    finally:
        _paused.remove(turn)
        for following in _paused[:1]:
            following.set()


class VersionedCache(Generic[T]):
    """A result that is worked out once for each version.

    The work leaves no mark on the context of the request that happens to come first.
    """

    def __init__(self, *, waits: bool = True) -> None:
        """With waits=False, concurrent callers each compute the value instead of queueing.

        Work that callers queue for is finished even if its own request is stopped. Else impatient
        visitors could keep it from ever being done.
        """
        self._known: tuple[object, T] | None = None
        self._lock = threading.RLock() if waits else None

    def get(self, version: object, work: Callable[[], T]) -> T:
        if (known := self._known) and known[0] == version:
            return known[1]
        if self._lock is None:
            known = self._known = version, work()
            return known[1]
        with self._lock, shielded():
            if (known := self._known) is None or known[0] != version:
                known = self._known = version, copy_context().run(work)
            return known[1]


class RecentCache(Generic[T]):
    """The most recently used of many results, which are all dropped when the version changes."""

    def __init__(self, size: int) -> None:
        self._size, self._results = size, VersionedCache[OrderedDict[Hashable, T]](waits=False)

    def get(self, version: object, key: Hashable, work: Callable[[], T]) -> T:
        results = self._results.get(version, OrderedDict)
        try:
            result = results.pop(key)
        except KeyError:
            result = copy_context().run(work)
        results[key] = result
        if len(results) > self._size:
            results.popitem(last=False)
        return result
