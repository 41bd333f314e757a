"""Hands out URLs so that no host is asked too much."""

import heapq
import time
from collections import defaultdict, deque
from collections.abc import Iterator

from msgspec import Struct, field

from some_replay.config import FetchSettings
from some_replay.fetch.client import Target


class Task(Struct):
    target: Target
    depth: int  # how many more levels of requisites to follow
    came_from: tuple[str, ...] = ()  # the URLs that redirected here
    attempts: int = 0


class _Host(Struct):
    waiting: deque[Task] = field(default_factory=deque)
    active: int = 0
    not_before: float = 0
    scheduled: bool = False


class PoliteQueue:
    """A queue of URLs that limits the connections to each host and spaces its requests."""

    def __init__(self, settings: FetchSettings) -> None:
        self._settings = settings
        self._hosts: dict[str, _Host] = defaultdict(_Host)
        self._turns: list[tuple[float, str]] = []
        self.waiting = 0

    def put(self, task: Task, *, first: bool = False) -> None:
        waiting = self._hosts[task.target.host].waiting
        waiting.insert(0 if first else len(waiting), task)
        self.waiting += 1
        self._schedule(task.target.host)

    def take(self) -> Task | None:
        """Removes and returns a task whose host is ready now, or None."""
        while self._turns and self._turns[0][0] <= time.monotonic():
            _, name = heapq.heappop(self._turns)
            host, task = self._hosts[name], None
            host.scheduled = False
            if host.waiting and host.not_before <= time.monotonic():
                task = host.waiting.popleft()
                host.active += 1
                host.not_before = time.monotonic() + self._settings.delay_seconds
                self.waiting -= 1
            self._schedule(name)
            if task:
                return task
        return None

    def seconds_to_next_turn(self) -> float | None:
        return max(self._turns[0][0] - time.monotonic(), 0) if self._turns else None

    def done(self, task: Task) -> None:
        self._hosts[task.target.host].active -= 1
        self._schedule(task.target.host)

    def pause(self, name: str, seconds: float) -> None:
        host = self._hosts[name]
        host.not_before = max(host.not_before, time.monotonic() + seconds)

    def abandon(self, name: str) -> Iterator[Task]:
        while self._hosts[name].waiting:
            self.waiting -= 1
            yield self._hosts[name].waiting.popleft()

    def _schedule(self, name: str) -> None:
        host = self._hosts[name]
        if (
            host.waiting
            and host.active < self._settings.connections_per_host
            and not host.scheduled
        ):
            host.scheduled = True
            heapq.heappush(self._turns, (host.not_before, name))
