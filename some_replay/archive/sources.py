"""Files that users hand us: what each one is, judged by its content."""

import gzip
import hashlib
import io
import json
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Literal

from msgspec import Struct

from some_replay import networks
from some_replay.archive.collection import visible_files
from some_replay.archive.records import (
    GZIP_MAGIC,
    GZIPPED_WHOLE,
    MAX_KEPT,
    Damage,
    mapped,
    next_record,
    read_records,
)
from some_replay.errors import UnreadableError, UserError
from some_replay.networks.decoding import load_object
from some_replay.report import Report

MAX_LINE = MAX_KEPT // 2
BROKEN_STREAM = (EOFError, gzip.BadGzipFile, zlib.error, UnicodeError)

_LINES_TO_TRY = 1000
_BYTES_TO_TRY = 2**18


class Source(Struct):
    path: Path
    kind: Literal["warc", "arc", "json"]
    gzipped: bool
    size: int
    network: str = ""  # of a JSON file

    def sha256(self) -> str:
        return sha256_of(self.path)


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def find_sources(paths: Sequence[Path], report: Report) -> list[Source]:
    """Identifies everything before any work starts.

    A named file that we cannot use stops the command. One in a folder, or an empty one among
    others (a quiet hour of a harvest), is skipped.
    """
    sources, problems = [], []
    for path in paths:
        for file in visible_files(path) if path.is_dir() else [path]:
            try:
                sources.append(identify(file))
            except UserError as error:
                if file is path and not (path.is_file() and path.stat().st_size == 0):
                    raise
                problems.append(str(error))
    if not sources:
        first = f" {problems[0]}" if problems else ""
        named = ", ".join(map(str, paths))
        raise UserError(
            first.strip() if len(problems) == 1 else f"Nothing to read in {named}.{first}"
        )
    for problem in problems:
        report.skip(problem)
    return sources


def identify(path: Path) -> Source:
    if not path.is_file():
        raise UserError(f"{path}: {'not a regular file' if path.exists() else 'no such file'}.")
    try:
        with path.open("rb") as file:
            gzipped = file.read(len(GZIP_MAGIC)) == GZIP_MAGIC
        source = Source(path, "json", gzipped, path.stat().st_size)
        beginning = _beginning(source)
        if beginning.startswith(b"WARC/"):
            _check_seekable(path)
            source.kind = "warc"
        elif beginning.startswith(b"filedesc://"):
            source.kind = "arc"
        else:
            source.network = _network_of(source)
    except BROKEN_STREAM:
        raise UserError(f"{path}: damaged from its first lines, or not text or WARC.") from None
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}.") from None
    return source


def _beginning(source: Source) -> bytes:
    """The first bytes, inflated. A WARC is known by a later record too, if its first is damaged."""
    with source.path.open("rb") as file:
        head = file.read(_BYTES_TO_TRY)
    if source.gzipped and next_record(head, 0) < len(head):
        return b"WARC/"
    with _inflated(source) as (stream, _):
        return stream.read1(16)


def _check_seekable(path: Path) -> None:
    with mapped(path) as buffer:
        first = next(read_records(buffer), None)
    if isinstance(first, Damage) and first.cause == GZIPPED_WHOLE:
        raise UserError(f"{path}: its first record {first.cause}.")


def _network_of(source: Source) -> str:
    first = b""
    for line, _ in islice(read_lines(source), _LINES_TO_TRY):
        first = first or line.strip()
        # In an array or indented JSON a line may happen to be a whole object. It is not JSONL.
        is_nested = first[:2] in (b"[", b"[{") or (first == b"{" and line[:1].isspace())
        if (
            not is_nested
            and line.lstrip().startswith(b"{")
            and (network := networks.recognise(line))
        ):
            return network.name
    if first[:2] in (b"{", b"[", b"[{"):
        raise UserError(
            f"{source.path}: a JSON array or indented JSON. Save it with one tweet per line, "
            "for example with `jq -c '.[]'` or `jq -c .`."
        )
    if first.startswith(b"{"):
        try:
            load_object(first)
        except UnreadableError as error:
            raise UserError(f"{source.path}: no line can be read; in the first, {error}.") from None
    if not first:
        raise UserError(f"{source.path}: the file is empty.")
    raise UserError(
        f"{source.path}: unknown kind of file. Expected a WARC, or Twitter API v1.1 or v2 JSON "
        "with one object per line."
    )


def read_lines(source: Source) -> Iterator[tuple[bytes, int]]:
    """Each line as UTF-8 without its ending, and how much of the file has been read.

    A line over MAX_LINE comes in several parts. Raises one of BROKEN_STREAM.
    """
    with _inflated(source) as (stream, file):
        encoding = json.detect_encoding(stream.peek(4)[:4])
        # surrogateescape carries bytes that are not UTF-8 through unchanged.
        text = io.TextIOWrapper(stream, encoding, "surrogateescape", newline="\n")
        while line := text.readline(MAX_LINE):
            yield line.rstrip("\r\n").encode("utf-8", "surrogateescape"), file.tell()


@contextmanager
def _inflated(source: Source) -> Iterator[tuple[io.BufferedReader | gzip.GzipFile, IO[bytes]]]:
    with source.path.open("rb") as file:
        # isal is faster, but drops the lines that it has just inflated when it meets damage.
        yield gzip.GzipFile(fileobj=file) if source.gzipped else file, file
