"""How far each source has been read, kept from one run of an order to the next."""

import fcntl
import hashlib
from collections import UserDict
from pathlib import Path
from typing import Any

import msgspec

from some_replay.errors import UserError
from some_replay.util.files import publish, unfinished


class Cursors(UserDict[str, Any]):
    """An order's saved positions, by source.

    Values are anything that JSON can hold. Each is stored as a copy.
    """

    def __init__(self, folder: Path, key: str, title: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._path, self._lock = folder / f"{key}.json", (folder / f".{key}.lock").open("w")
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UserError(f"{title}: the same harvest is running already.") from None
        # The same in every run of the order, and different in another collection.
        self.name = hashlib.sha256(bytes(self._path.resolve())).hexdigest()[:16]
        self._saved = self._path.read_bytes() if self._path.exists() else b"{}"
        try:
            super().__init__(msgspec.json.decode(self._saved, type=dict))
        except msgspec.DecodeError:
            raise UserError(f"{self._path} is damaged. Remove it to start afresh.") from None

    def __setitem__(self, name: str, value: Any) -> None:
        """Stores a copy of the value, made by way of JSON.

        What cannot be saved fails here, in the thread of the harvester that is at fault.
        """
        self.data[str(name)] = msgspec.json.decode(msgspec.json.encode(value))

    def unsaved(self) -> bytes | None:
        """Returns the cursors as JSON if they have changed since the last save, else None.

        Call this before the posts are flushed and `save` after, so that the saved cursors are never
        ahead of the posts.
        """
        state = msgspec.json.encode(self.data.copy())
        return None if state == self._saved else state

    def save(self, state: bytes) -> None:
        with unfinished(self._path) as partial:
            partial.write_bytes(state)
            publish(partial, self._path)
        self._saved = state
