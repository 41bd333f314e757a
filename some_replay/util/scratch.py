"""Scratch folders, for temporary files that need a name. No kill leaves one for good.

Each has a lock that ends with its process, and the next run removes those that are unlocked.
"""

import fcntl
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

_LOCK = ".scratch-lock"
_is_scratch = re.compile(r"\.some-replay-[0-9a-f]{16}\.scratch").fullmatch


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """Yields a new folder in `parent`, or else in the folder for temporary files."""
    parent, maker, lock = parent or Path(tempfile.gettempdir()), os.getpid(), None
    _sweep_once(parent)
    while lock is None:  # another process may sweep the folder before it is locked
        folder = parent / f".some-replay-{os.urandom(8).hex()}.scratch"
        folder.mkdir(0o700)
        lock = _take_lock(folder)
    try:
        yield folder
    finally:
        if os.getpid() == maker:  # a forked process only borrows it
            shutil.rmtree(folder, ignore_errors=True)
        os.close(lock)


def sweep(parent: Path | None = None) -> None:
    """Removes the scratch folders that killed processes left, as far as this user may."""
    names = []
    with suppress(OSError):
        parent = parent or Path(tempfile.gettempdir())
        names = [parent / name for name in filter(_is_scratch, os.listdir(parent))]  # noqa: PTH208
    for folder in names:
        with suppress(OSError):
            is_ours = folder.lstat().st_uid == os.geteuid() and not folder.is_symlink()
            if is_ours and (lock := _take_lock(folder)) is not None:
                shutil.rmtree(folder, ignore_errors=True)
                os.close(lock)


_sweep_once = cache(sweep)  # an archive/ folder may take long to list


def _take_lock(folder: Path) -> int | None:
    """Returns the descriptor that locks a scratch folder, or None if it is in use or gone."""
    try:
        # A file, since NFS does not share the lock of a folder among its clients.
        lock = os.open(folder / _LOCK, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
    except FileNotFoundError:
        return None
    with suppress(BlockingIOError, FileNotFoundError):
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if os.path.samestat(os.fstat(lock), (folder / _LOCK).stat()):
            return lock
    os.close(lock)
    return None
