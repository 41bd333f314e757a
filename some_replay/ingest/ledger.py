"""added.jsonl: each file that was added, the WARCs it became, and their checksums."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from some_replay import times
from some_replay.warc.fixity import Checksum


class Entry(Struct, omit_defaults=True):
    """One line of the ledger: a source, and the files in archive/ that it became."""

    source: str
    sha256: str
    at: str
    files: list[str]
    checksums: dict[str, Checksum] = {}
    problems: list[str] = []  # damage in a WARC's packing, of which its copy shows no trace
    pages: list[str] = []  # the identities of the saved pages that it is made of


class Ledger:
    """A collection's append-only list of the files that were added, with checksums."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.checksums: dict[str, Checksum] = {}  # the latest of each file in archive/
        self.entries: dict[str, Entry] = {}  # by the source's SHA-256
        self.corrupt_lines: list[int] = []
        # A last line without its end was cut by a crash. Its file is recognised by its content.
        *lines, self._cut = (path.read_bytes() if path.exists() else b"").split(b"\n")
        for number, line in enumerate(lines, 1):
            try:
                self._take(msgspec.json.decode(line, type=Entry))
            except ValueError:
                self.corrupt_lines += [number] if line.strip() else []
        with suppress(ValueError):  # unless an editor took only the line break
            self._take(msgspec.json.decode(self._cut, type=Entry))
            self._cut = b""

    def _take(self, entry: Entry) -> None:
        self.entries[entry.sha256] = entry
        self.checksums.update(entry.checksums)

    def record(
        self,
        source: str,
        sha256: str,
        checksums: dict[str, Checksum],
        problems: list[str],
        pages: Sequence[str] = (),
    ) -> None:
        source = source.encode("utf-8", "replace").decode()
        entry = Entry(source, sha256, times.iso(times.now()), list(checksums), checksums, problems)
        entry.pages = list(pages)
        self._take(entry)
        with self.path.open("a+b") as ledger:
            end = ledger.truncate(ledger.tell() - len(self._cut))
            self._cut = b""
            ledger.seek(max(end - 1, 0))
            ledger.write(b"\n" * (ledger.read(1) not in b"\n") + msgspec.json.encode(entry) + b"\n")
            ledger.flush()
            os.fsync(ledger.fileno())
