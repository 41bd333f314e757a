"""added.jsonl: each file that was added, the WARCs it became, and their checksums."""

import os
from pathlib import Path

import msgspec
from msgspec import Struct

from some_replay import times
from some_replay.archive.inputs import file_input


class Checksum(Struct):
    size: int
    sha256: str

    @classmethod
    def of(cls, path: Path) -> "Checksum":
        file = file_input(path)
        return cls(file.size, file.sha256())


class _Entry(Struct):
    source: str
    sha256: str
    at: str
    files: list[str]
    checksums: dict[str, Checksum] = {}


class Ledger:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.checksums: dict[str, Checksum] = {}  # the latest of each file in archive/
        self._files: dict[str, list[str]] = {}
        for line in path.read_bytes().splitlines() if path.exists() else []:
            try:
                self._take(msgspec.json.decode(line, type=_Entry))
            except ValueError:
                continue  # cut by a crash; that file is then recognised by name and content

    def _take(self, entry: _Entry) -> None:
        self._files[entry.sha256] = entry.files
        self.checksums.update(entry.checksums)

    def files(self, sha256: str) -> list[str]:
        return self._files.get(sha256, [])

    def record(self, source: str, sha256: str, checksums: dict[str, Checksum]) -> None:
        source = source.encode("utf-8", "replace").decode()
        entry = _Entry(source, sha256, times.iso(times.now()), list(checksums), checksums)
        self._take(entry)
        with self.path.open("a+b") as ledger:
            ledger.seek(max(ledger.tell() - 1, 0))
            after_cut_line = b"" if ledger.read(1) in b"\n" else b"\n"
            ledger.write(after_cut_line + msgspec.json.encode(entry) + b"\n")
            ledger.flush()
            os.fsync(ledger.fileno())
