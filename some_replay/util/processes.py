"""Runs tasks on all cores, in order and in bounded memory."""

import gc
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from typing import Self, TypeVar

from some_replay.util.isolation import KEEP_HEAP

Task = TypeVar("Task")
Result = TypeVar("Result")


class Workers:
    """A process pool that starts only when there is enough work to pay for it."""

    def __init__(self, processes: int | None) -> None:
        self.processes = processes or os.cpu_count() or 1
        self._pool: Executor | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown()

    def map(
        self, work: Callable[[Task], Result], tasks: Iterable[Task], *, large: bool
    ) -> Iterator[Result]:
        if self.processes == 1 or not large:
            yield from map(work, tasks)
            return
        if self._pool is None:
            from loky import ProcessPoolExecutor

            # Neither SQLite's connections nor tantivy's threads survive a fork. The standard
            # library's fresh workers would run the caller's script again; loky's do not.
            self._pool = ProcessPoolExecutor(
                self.processes, initializer=_start_worker, initargs=(os.getpid(),), env=KEEP_HEAP
            )
        running: deque[Future[Result]] = deque()
        for task in tasks:
            running.append(self._pool.submit(work, task))
            if len(running) > 2 * self.processes:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


def _start_worker(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    gc.set_threshold(1_000_000)  # tasks make many objects and few cycles
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()


def _exit_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)
