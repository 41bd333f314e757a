"""Locks, walks and crash-safe writing of files."""

import fcntl
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from some_replay.util.report import Report


@contextmanager
def exclusively(path: Path, called: str, report: Report) -> Iterator[None]:
    """Locks a file or folder. The lock ends with the process, however that ends."""
    lock = os.open(path, os.O_RDWR if path.is_file() and os.access(path, os.W_OK) else os.O_RDONLY)
    try:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            report.say(f"Waiting for another command to finish with {called}.")
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield
    finally:
        os.close(lock)


def visible_files(folder: Path, enters: Callable[[Path], bool] = bool) -> Iterator[Path]:
    """Yields every file below a folder in a fixed order, except names that start with `.`."""

    def fail(error: OSError) -> None:
        raise error  # a folder that cannot be listed must not pass for an empty one

    entered = set()  # links may lead in a circle
    for parent, folders, names in os.walk(folder, onerror=fail, followlinks=True):
        if (real := os.path.realpath(parent)) in entered or not enters(Path(parent)):
            folders.clear()
            continue
        entered.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (Path(parent, name) for name in sorted(names) if not name.startswith("."))


@contextmanager
def unfinished(final: Path) -> Iterator[Path]:
    """Yields the path to write a file at until it is published, and removes it otherwise."""
    partial = final.with_name(f".{final.name}.part")
    try:
        yield partial
    finally:
        partial.unlink(missing_ok=True)


def publish(partial: Path, final: Path) -> None:
    """Gives a finished file its name, so that no crash leaves part of it under that name."""
    flush(partial)
    partial.replace(final)
    flush(final.parent)  # or a power cut could undo this, and keep what was done after it


def flush(path: Path) -> None:
    """Waits until a file or folder is on the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
