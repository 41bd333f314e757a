"""Remembers what an unfinished recovery has asked for in vain, so that it can go on from there.

What it found needs no note, as that is then held.
"""

import hashlib
from pathlib import Path

from some_replay import times
from some_replay.recover.scratch import ScratchDict

KEPT_SECONDS = 30 * times.DAY  # archives grow


class Journal:
    def __init__(self, folder: Path, command: object) -> None:
        """`command` is whatever tells one recovery from another."""
        self._path = folder / hashlib.sha256(repr(command).encode()).hexdigest()[:16]
        self._outcomes = ScratchDict()
        if self._path.exists():
            self._read()

    def _read(self) -> None:
        oldest = times.iso(times.now() - KEPT_SECONDS)
        with self._path.open(encoding="utf-8", errors="replace", newline="\n") as lines:
            for line in lines:
                # A line that a kill has cut lacks its last field.
                if len(fields := line.split("\t")) == 4:
                    self._outcomes[fields[1]] = fields[2] if fields[0] > oldest else "outdated"

    def outcome(self, key: str) -> str | None:
        """Returns how an earlier run's search ended, or "outdated" if that was long ago."""
        return self._outcomes.get(key)

    def note(self, key: str, outcome: str) -> None:
        self._path.parent.mkdir(exist_ok=True)
        with self._path.open("a", encoding="utf-8", errors="replace") as file:
            file.write(f"\n{times.iso(times.now())}\t{key}\t{outcome}\t")

    def discard(self) -> None:
        self._path.unlink(missing_ok=True)
