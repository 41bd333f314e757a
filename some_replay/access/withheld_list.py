"""withheld.txt: what has been taken down, when, and why."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from some_replay import networks
from some_replay.archive.collection import publish, unfinished
from some_replay.errors import UnavailableError
from some_replay.model import AccountRef, PostRef

Subject = PostRef | AccountRef | str  # the last is any other URL

_HEADING = "# Withheld from public view. URL, time, reason and the URL as given, with tabs between."
_URL = re.compile(r"(?i)[a-z][a-z0-9+.-]*://[^\s/]\S*|[\w-]+(\.[\w-]+)+(:\d+)?([/?#]\S*)?")


class Entry(Struct):
    subject: Subject
    line: str


def subject_of(url: str) -> Subject | None:
    """None if it is no URL."""
    if not _URL.fullmatch(url):
        return None
    ref = networks.locate(url) or networks.locate(url.rstrip(".,;:!)]>\"'"))  # out of a sentence
    if isinstance(ref, AccountRef):
        return AccountRef(ref.network, ref.handle and ref.handle.lower(), ref.id)
    return ref if isinstance(ref, PostRef) else url


def url_of(subject: Subject) -> str:
    match subject:
        case PostRef(network, post_id):
            return networks.NETWORKS[network].post_url(post_id, None)
        case AccountRef(network, handle, account_id):
            return networks.NETWORKS[network].account_url(account_id, handle)
    return subject


def lines_of(content: bytes) -> list[str]:
    return content.decode(json.detect_encoding(content), "replace").splitlines()


def is_comment(line: str) -> bool:
    return not line.strip() or line.lstrip().startswith("#")


def new_line(subject: Subject, at: str, reason: str, given: str) -> str:
    return "\t".join(" ".join(field.split()) for field in (url_of(subject), at, reason, given))


class WithheldList:
    def __init__(self, path: Path) -> None:
        self.path = path

    def version(self) -> object:
        try:
            stat = self.path.stat()
        except FileNotFoundError:
            return None
        return stat.st_ino, stat.st_mtime_ns, stat.st_size

    def lines(self) -> list[str]:
        return lines_of(self.path.read_bytes()) if self.path.exists() else [_HEADING]

    def entries(self) -> list[Entry]:
        """A line that cannot be read closes the collection: it may be meant to hide something."""
        entries = []
        for number, line in enumerate(self.lines(), 1):
            if not is_comment(line):
                if (subject := subject_of(line.split()[0])) is None:
                    raise UnavailableError(
                        "This collection's list of what is withheld cannot be read.",
                        f"Line {number:,} of {self.path} does not begin with a URL.",
                    )
                entries.append(Entry(subject, line))
        return entries

    def write(self, lines: Iterable[str]) -> None:
        with unfinished(self.path) as partial:
            partial.write_text("".join(f"{line}\n" for line in lines), "utf-8", "replace")
            if self.path.exists():
                partial.chmod(self.path.stat().st_mode)
            publish(partial, self.path)
