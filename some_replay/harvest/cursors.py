"""How far each source has been read, kept from one run of an order to the next."""

import fcntl
import hashlib
import os
from collections import UserDict
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from some_replay.errors import UserError
from some_replay.harvest.coverage import Claims
from some_replay.harvest.recent import DIGEST_SIZE, MOST_REMEMBERED, Recent
from some_replay.util.files import publish, unfinished

_CLAIMS = "some-replay claims"  # in the file, but not among the cursors that harvesters see


class Snapshot(Struct):
    """What there is to save of an order's progress at one moment."""

    state: bytes  # the cursors and claims, as JSON
    digests: bytes  # of what was stored since the last snapshot


class Cursors(UserDict[str, Any]):
    """An order's saved positions, by source, with its claims and what it has lately stored.

    Values are anything that JSON can hold. Each is stored as a copy.
    """

    def __init__(self, folder: Path, key: str, title: str, began: float = 0) -> None:
        """Opens and locks an order's cursors. `began` counts only for an order's first run."""
        folder.mkdir(parents=True, exist_ok=True)
        self._path, self._lock = folder / f"{key}.json", (folder / f".{key}.lock").open("w")
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UserError(f"{title}: the same harvest is running already.") from None
        # The same in every run of the order, and different in another collection.
        self.name = hashlib.sha256(bytes(self._path.resolve())).hexdigest()[:16]
        self._journal, self._saved = folder / f"{key}.stored", b"{}"
        if self._path.exists():
            self._saved = self._path.read_bytes()
            began = min(began, self._path.stat().st_mtime)  # for a file that has no claims yet
        else:
            self._journal.unlink(missing_ok=True)
        try:
            saved = msgspec.json.decode(self._saved, type=dict)
            self.claims = msgspec.convert(saved.pop(_CLAIMS, {"began": began}), Claims)
        except msgspec.DecodeError:
            raise UserError(f"{self._path} is damaged. Remove it to start afresh.") from None
        super().__init__(saved)
        self.recent = Recent(self._read_journal())

    def _read_journal(self) -> bytes:
        """Returns the latest whole digests in the journal, and drops any others from it."""
        found = self._journal.read_bytes() if self._journal.exists() else b""
        kept = found[: len(found) - len(found) % DIGEST_SIZE][-MOST_REMEMBERED * DIGEST_SIZE :]
        if kept != found:
            _replace(self._journal, kept)
        return kept

    def __setitem__(self, name: str, value: Any) -> None:
        """Stores a copy of the value, made by way of JSON.

        What cannot be saved fails here, in the thread of the harvester that is at fault.
        """
        self.data[str(name)] = msgspec.json.decode(msgspec.json.encode(value))

    def unsaved(self) -> Snapshot | None:
        """Returns a snapshot if anything has changed since the last save, else None.

        Call this before the posts are flushed and `save` after, so that what is saved is never
        ahead of the posts.
        """
        state = msgspec.json.encode(self.data | {_CLAIMS: self.claims})
        digests = self.recent.take_stored()
        return Snapshot(state, digests) if digests or state != self._saved else None

    def save(self, snapshot: Snapshot) -> None:
        if snapshot.digests:
            with self._journal.open("ab", buffering=0) as journal:
                journal.write(snapshot.digests)
                os.fsync(journal.fileno())
        _replace(self._path, snapshot.state)
        self._saved = snapshot.state

    def close(self) -> None:
        """Lets the next run of the order start."""
        self._lock.close()


def _replace(path: Path, content: bytes) -> None:
    with unfinished(path) as partial:
        partial.write_bytes(content)
        publish(partial, path)
