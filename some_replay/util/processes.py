"""Runs tasks on all cores, in order and in bounded memory."""

import gc
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from typing import Self, TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")


class Workers:
    """A process pool that starts only when there is enough work to pay for it."""

    def __init__(self, processes: int | None) -> None:
        self.processes = processes or os.cpu_count() or 1
        self._pool: ProcessPoolExecutor | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def map(
        self, work: Callable[[Task], Result], tasks: Iterable[Task], *, large: bool
    ) -> Iterator[Result]:
        if self.processes == 1 or not large:
            yield from map(work, tasks)
            return
        # Spawned, because neither SQLite connections nor tantivy's threads survive a fork.
        self._pool = self._pool or ProcessPoolExecutor(
            self.processes, multiprocessing.get_context("spawn"), _start_worker
        )
        running: deque[Future[Result]] = deque()
        for task in tasks:
            running.append(self._pool.submit(work, task))
            if len(running) > 2 * self.processes:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    gc.set_threshold(1_000_000)  # tasks make many objects and few cycles
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
