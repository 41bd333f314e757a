"""The lines that other programs wrote in our CDXJ files. None is ever lost."""

import heapq
import json
import re
from collections.abc import Collection as Names
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import IO, Any

from some_replay import times
from some_replay.errors import UnreadableError
from some_replay.util.files import flush, publish, unfinished
from some_replay.warc import convention
from some_replay.warc.reader import read_record

NOTES, REPLACED = "foreign.json", "replaced.txt"  # pywb reads neither

_FILENAME = b'"filename": '
_is_classic_cdx = re.compile(rb"\S+ \d+( [^\s{]\S*){5,}\s*").fullmatch


class ForeignLines:
    """Keeps others' lines in the CDXJ, unless we have read the record ourselves.

    A line that gives way to our reading, or that pywb could not parse, moves to REPLACED.
    """

    def __init__(self, indexes: Path) -> None:
        self._indexes, self._archive = indexes, indexes.with_name("archive")
        self.files: set[bytes] = set()  # that their lines name, quoted
        self.namesakes: set[bytes] = set()  # their lines that name a WARC of ours
        with suppress(FileNotFoundError, ValueError):
            notes = json.loads((indexes / NOTES).read_bytes())
            self.files, self.namesakes = ({t.encode("latin-1") for t in each} for each in notes)

    def merged(
        self,
        ours: Iterable[bytes],
        others: Iterable[bytes],
        read: Names[str],
        *,
        is_damaged: bool = False,
    ) -> Iterator[bytes]:
        """Yields our lines and the others that stay, sorted. `read` names the WARCs behind ours.

        In a damaged index, a line that differs from ours in its file alone is taken for ours.
        """
        marked = heapq.merge(((line, True) for line in ours), ((line, False) for line in others))
        with ExitStack() as stack:

            @cache
            def replaced() -> IO[bytes]:
                stack.callback(flush, self._indexes / REPLACED)
                return stack.enter_context((self._indexes / REPLACED).open("ab"))

            for _, alike in groupby(marked, lambda pair: pair[0].split(b" ", 2)[:2]):
                group = list(alike)
                own = {line for line, is_ours in group if is_ours}
                lines = {line for line, _ in group}
                self.namesakes -= own
                for line in sorted(lines - own):
                    is_garbled = is_damaged and _but_file(line) in map(_but_file, own)
                    if is_garbled or not self._stays(line, own, read):
                        replaced().write(line)
                        lines.remove(line)
                yield from sorted(lines)
        self._save()

    def adopt(self, filenames: Iterable[str]) -> set[str]:
        """Counts our lines about these WARCs as another's from now on, and returns the names.

        It leaves out a WARC with a namesake, as that is the file which pywb would find.
        """
        shared = set(map(quoted_filename, self.namesakes))
        adopted = {name for name in filenames if not quoted([name]) & shared}
        if adopted:
            self.files |= quoted(adopted)
            self._save()
        return adopted

    def _stays(self, line: bytes, own: set[bytes], read: Names[str]) -> bool:
        """Tells whether another's line stays beside ours for its key and time, and notes it."""
        if (fields := _fields(line)) is None:
            return bool(_is_classic_cdx(line))
        if str(fields.get("filename")) in read:
            if _place(fields) in (_place(_fields(each) or {}) for each in own):
                return False
            if self._is_record_of_ours(fields, line.split()[1].decode()):
                return False
            self.namesakes.add(line)
        self.files |= quoted([str(fields.get("filename"))])
        return True

    def _is_record_of_ours(self, fields: dict[str, Any], timestamp: str) -> bool:
        """Tells a record that we list otherwise, or not at all, from one in a namesake WARC."""
        try:
            record = read_record(self._archive / fields["filename"], int(fields["offset"]))
        except (OSError, UnreadableError, LookupError, ValueError, TypeError):
            return False
        date = convention.record_date(record)
        return record.url == fields.get("url") and date in (None, times.parse_timestamp(timestamp))

    def _save(self) -> None:
        notes = [sorted(t.decode("latin-1") for t in each) for each in (self.files, self.namesakes)]
        if self.files:
            with unfinished(self._indexes / NOTES) as partial:
                partial.write_text(json.dumps(notes))
                publish(partial, self._indexes / NOTES)


def quoted(filenames: Iterable[str]) -> set[bytes]:
    return {json.dumps(name).encode() for name in filenames}


def quoted_filename(line: bytes) -> bytes:
    return line.rpartition(_FILENAME)[2].partition(b', "')[0].rstrip(b"}\r\n")


def _but_file(line: bytes) -> bytes:
    return line.rsplit(_FILENAME, 1)[0]


def _place(fields: dict[str, Any]) -> tuple[object, str]:
    return fields.get("filename"), str(fields.get("offset"))


def _fields(line: bytes) -> dict[str, Any] | None:
    try:
        fields = json.loads(line.decode().split(" ", 2)[2])
    except (ValueError, IndexError):
        return None
    return fields if isinstance(fields, dict) else None
