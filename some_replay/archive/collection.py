"""A collection's folder: pywb's layout, plus derived/ for our catalog and search index."""

import difflib
import fcntl
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from some_replay.config import Config, read_mapping
from some_replay.errors import NotArchivedError, UserError
from some_replay.report import Report

FORMAT = 11  # of everything under derived/; another number means a rebuild
LEDGER, WITHHELD, RESTRICTIONS = "added.jsonl", "withheld.txt", "restrictions.db"
ARCHIVE_SUFFIXES = (".warc.gz", ".warc", ".arc.gz", ".arc")

_is_name = re.compile(r"[A-Za-z0-9][\w.-]{0,99}", re.ASCII).fullmatch
_RESERVED = frozenset({"static", "collinfo.json", "favicon.ico"})  # they are URLs already


class Collection:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = path.name
        self.archive = path / "archive"
        self.indexes = path / "indexes"
        self.derived = path / "derived"
        self.withheld = path / WITHHELD
        self.withheld_lock = path / ".withheld-lock"  # also the sign that there has been a list
        self.restrictions = path / RESTRICTIONS
        self.ledger = path / LEDGER
        self.metadata_file = path / "metadata.yaml"
        self._current, self._inside = f"{self.derived}/current", f"{path}/."

    @property
    def exists(self) -> bool:
        return os.access(self._inside, os.F_OK)  # a third of the time that `is_dir` takes

    def create(self) -> None:
        for folder in (self.archive, self.indexes, self.path / "acl", self.derived):
            folder.mkdir(parents=True, exist_ok=True)

    def metadata(self) -> dict[str, object]:
        return read_mapping(self.metadata_file)

    def archive_files(self) -> list[str]:
        """The WARC and ARC files under archive/, named as CDXJ names them."""
        start = len(str(self.archive)) + 1
        names = (str(path)[start:] for path in visible_files(self.archive))
        return [name for name in names if name.lower().endswith(ARCHIVE_SUFFIXES)]

    def generation(self, *, of_any_format: bool = False) -> Path | None:
        """The folder with the catalog and search index in use, unless of another format."""
        try:
            current = os.open(self._current, os.O_RDONLY)
        except FileNotFoundError:
            return None
        try:
            name = os.read(current, 100).decode()
        finally:
            os.close(current)
        is_wanted = name.startswith("v" if of_any_format else f"v{FORMAT}-")
        return _within(self.derived, name) if is_wanted else None

    def next_generation(self) -> Path:
        """A rebuild fills a new folder, so that a running server keeps the old one till then."""
        path = self.derived / f"v{FORMAT}-{os.urandom(4).hex()}"
        path.mkdir()
        return path

    def use_generation(self, path: Path) -> None:
        partial = self.derived / ".current"
        partial.write_text(path.name)
        publish(partial, Path(self._current))

    @contextmanager
    def locked(self, report: Report, name: str = ".lock") -> Iterator[None]:
        """Only one command at a time changes a collection. Others wait."""
        if self.generation() and not self.archive.is_dir():
            raise UserError(
                f"{self.archive} is missing. Indexing without it would empty the indexes."
            )
        self.create()
        (self.path / name).touch()
        with exclusively(self.path / name, f'"{self.name}"', report):
            yield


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


def collection_names(config: Config) -> list[str]:
    folders = config.collections_dir.glob("*/")
    return sorted(folder.name for folder in folders if _is_name(folder.name))


def named_collection(config: Config, name: str) -> Collection:
    """The collection of that name, whether or not it exists yet."""
    if not _is_name(name) or name in _RESERVED:
        raise UserError(
            f'"{name}" cannot name a collection. Use ASCII letters, digits, "-", "_" and ".", '
            f"and none of: {', '.join(sorted(_RESERVED))}."
        )
    return Collection(config.collections_dir / name)


def existing_collection(config: Config, name: str) -> Collection:
    if _is_name(name) and (collection := collection_at(config, name)).exists:
        return collection
    names = collection_names(config)
    if close := difflib.get_close_matches(name, names, n=1):
        advice = f'Did you mean "{close[0]}"?'
    else:
        advice = f"There are: {', '.join(names)}." if names else "There are none yet."
    raise NotArchivedError(f'No collection "{name}". {advice}')


def collection_at(config: Config, name: str) -> Collection:
    return _collection(config.root, config.pywb.collections_root, name)


# Every request needs these, and paths are slow to make.
_within = lru_cache(maxsize=1024)(Path.joinpath)


@lru_cache(maxsize=1024)
def _collection(root: Path, *parts: str) -> Collection:
    return Collection(root.joinpath(*parts))


def visible_files(folder: Path, enters: Callable[[Path], bool] = bool) -> Iterator[Path]:
    """Every file below a folder, in a fixed order, leaving out those whose names start with `.`."""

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
    """Where to write a file until it is published. If it is not, it is removed."""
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
