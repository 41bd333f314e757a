"""Finds the mapping for a CSV or TSV file, and passes its rows on to be transcribed."""

import codecs
import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from operator import itemgetter
from pathlib import Path

import msgspec
from msgspec import Struct

from some_replay.errors import UnreadableError, UserError
from some_replay.ingest import csv_files
from some_replay.ingest.csv_files import Header, Numbered
from some_replay.ingest.detection import TO_RECOVER, ForeignError, OneFile, UnusableError
from some_replay.networks.twitter.tables.fields import Fault
from some_replay.networks.twitter.tables.mapping import Mapping, key_of, kind_of, users_mapping
from some_replay.networks.twitter.tables.rows import Transcriber
from some_replay.networks.twitter.tables.survey import Layout, survey
from some_replay.networks.twitter.values import NETWORK
from some_replay.util.compression import Break
from some_replay.util.inputs import Advance, Input, unheard
from some_replay.util.report import Report
from some_replay.warc import reader
from some_replay.warc.json_splitter import BATCH_BYTES, Document

NO_OFFSET = -1  # a row is known by its line alone

_BATCH_ROWS = 5000
_ROWS_TO_TRY = 20_000
_BYTES_OF_A_SIGNATURE = 256  # where pictures and other binary files have zeros
_MAY_BE_A_TABLE = re.compile(rb"(?!\s*[{\[<])[^,;\t|]*[,;\t|]")
_OF_POSTS = re.compile(r"(?i)id\b|id_str|text|tweet")
_NAME = re.compile(r"[^\d{}<>\n][^{}<>\n]{0,60}|")


class UnknownTableError(ForeignError):
    """Raised for what looks like a table, but of columns that no mapping knows."""


class Rows(Struct):
    """Some of a table's rows, with what a worker needs to read them."""

    layout: Layout
    rows: list[Numbered | Break]

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Document | Break]:
        """Yields each row's transcript or why it is skipped, then notices and cells left out."""
        transcriber = Transcriber(self.layout)
        later: list[Document] = []  # as a post's record is identified by its number among the rows
        left_out: dict[tuple[str, str], dict[int, Fault]] = defaultdict(dict)
        for each in self.rows:
            if isinstance(each, Break):
                yield each
                continue
            try:
                transcript, notices, faults = transcriber.transcribe(each[1])
            except UnreadableError as error:
                yield Break(f"line {each[0]:,} is skipped: {error}")
                continue
            yield each[0], NO_OFFSET, transcript
            later += ((each[0], NO_OFFSET, notice) for notice in notices)
            for fault in faults:
                left_out[fault.column, str(fault.error)][each[0]] = fault
        yield from later
        for by_line in left_out.values():
            line, last = min(by_line), max(by_line)
            more = f" and {len(by_line) - 1:,} more up to line {last:,}" if last > line else ""
            yield Break(f"in line {line:,}{more}, {by_line[line]}; that cell is left out")


class Table(Struct):
    """A file's text, with the header and the mapping that it is read by."""

    unpacked: Input
    encoding: str
    header: Header
    mapping: Mapping

    @property
    def columns(self) -> list[str]:
        """The columns that the mapping reads. Workers are not sent the others."""
        sources = self.mapping.sources(self.header.names).values()
        keys = {key_of(each.column) for found in sources for each in found}
        keys |= {key_of(name) for of in self.mapping.when.values() for each in of for name in each}
        return [name for name in dict.fromkeys(self.header.names) if key_of(name) in keys]

    def rows(self, advance: Advance = unheard) -> Iterator[Numbered | Break]:
        """Yields each row's cells in `columns`."""
        names, columns = self.header.names, self.columns
        pick = itemgetter(*map(names.index, columns), 0)
        keys, known = set(map(key_of, names)), {*names, *(f"\ufeff{name}" for name in names)} - {""}
        links = self.mapping.sources(names).get("links.url", ())
        is_open = any(each.column == names[-1] for each in links)
        for each in csv_files.rows(self.unpacked.chunks(advance), self.encoding, self.header):
            if isinstance(each, Break):
                yield each
                continue
            line, row = each
            if not known.isdisjoint(row[:3]) and 2 * len(keys & {*map(key_of, row)}) > len(keys):
                if [*map(key_of, row)][1 - len(names) :] == [*map(key_of, names)][1:]:
                    continue  # tables were joined, each with its header
                yield Break(f"another table begins at line {line:,}, and is not read: add it apart")
                return
            if len(row) == len(names) or (row := _evened(row, names, is_open=is_open)):
                yield line, list(pick(row)[:-1])
            else:
                cause = f"it has {len(each[1])} cell(s), and the header has {len(names)}"
                yield Break(f"line {line:,} is skipped: {cause}")


class TableFile(OneFile):
    """An input that is a table of posts."""

    table: Table
    layout: Layout
    is_users: bool  # the mapping
    network: str = NETWORK

    @property
    def unpacked(self) -> Input:
        return self.table.unpacked

    @property
    def mapping_json(self) -> bytes:
        return msgspec.json.encode(self.table.mapping)

    def sha256(self) -> str:
        """Returns a checksum that covers how a user has it read, so that a correction applies."""
        own, encoding = self.file.sha256(), self.table.encoding
        stated = self.mapping_json if self.is_users else b""
        stated += b"" if encoding.startswith("utf") else encoding.encode()
        return hashlib.sha256(own.encode() + stated).hexdigest() if stated else own

    def batches(self, advance: Advance) -> Iterator[Rows]:
        batch, size = Rows(self.layout, []), 0
        for each in self.table.rows(advance):
            batch.rows.append(each)
            size += 0 if isinstance(each, Break) else len("".join(each[1]))
            if size >= BATCH_BYTES or len(batch.rows) >= _BATCH_ROWS:
                yield batch
                batch, size = Rows(self.layout, []), 0
        if batch.rows:
            yield batch


def _evened(row: list[str], names: Sequence[str], *, is_open: bool) -> list[str]:
    """Returns a row at its header's width, or an empty list if it is cut or its cells are shifted.

    The last column `is_open` if it lists links, to each of which the first exports gave a cell.
    """
    last = len(names) - 1
    if is_open and len(row) >= last and all(each.startswith("http") for each in row[last:]):
        return [*row[:last], " ".join(row[last:])]
    if any(names[len(row) :]) or any(row[len(names) :]):
        return []
    return [*row, *[""] * len(names)]


class TableFinder:
    """Tells which files are tables of posts, and how each is read.

    `columns` is a user's mapping, and `encoding` is that of the tables which are not Unicode.
    """

    def __init__(self, columns: Path | None, encoding: str | None, report: Report) -> None:
        self._own = users_mapping(columns) if columns else None
        self._stated = _known_encoding(encoding) if encoding else None
        self._report = report

    def table_in(self, file: Input, unpacked: Input, head: bytes) -> TableFile | None:
        """Returns the file as a table of posts, or None if it is no table.

        Raises UnusableError for a table that has no mapping, or that gives no post.
        """
        if reader.kind_of(head) or not _MAY_BE_A_TABLE.match(head):
            return None
        own, unicode = self._own, json.detect_encoding(head)
        is_other = self._stated and unicode == "utf-8" and csv_files.line_against_utf8([head])
        text = head.decode((is_other and self._stated) or unicode, "replace")
        if "\0" in text[:_BYTES_OF_A_SIGNATURE]:
            return None
        headers = list(csv_files.headers(text))
        for header in headers:
            users = own if own and own.is_meant_for(header.names) else None
            if mapping := users.mapping if users else kind_of(header.names):
                encoding = self._encoding(unpacked, unicode)
                if users and (mistake := users.absent(header.names)):
                    raise UnusableError(f"{file.place}: {mistake}")
                table = Table(unpacked, encoding, csv_files.fitted(header, text), mapping)
                self._report.begin(f"Checking {file.place.name}", file.size)
                return TableFile(file, table, _layout(table, self._report.advance), bool(users))
        named = (each for each in headers if all(map(_NAME.fullmatch, each.names)))
        plausible = (each.names for each in named if csv_files.heads_rows(each, text))
        names = max(plausible, key=lambda each: sum(map(bool, each)), default=[])
        if own and names and own.mapping.sources(names):
            self._encoding(unpacked, unicode)  # which may be why a column is not found
            raise UnusableError(f"{file.place}: {own.absent(names)}")
        if any(map(_OF_POSTS.search, names)) and not text.lstrip().startswith("http"):
            raise UnknownTableError(f"{file.place}: {_how_to_map(names, text)}")
        return None

    def _encoding(self, file: Input, unicode: str) -> str:
        """Returns a table's encoding. Raises UnusableError if it is neither Unicode nor stated."""
        if unicode != "utf-8" or not (line := csv_files.line_against_utf8(file.chunks())):
            return unicode
        if self._stated:
            return self._stated
        raise UnusableError(
            f"{file.place}: the table is not Unicode: line {line:,} is not UTF-8. Name its "
            'encoding with `--encoding NAME`, or save it as "CSV UTF-8". The plain "CSV" of Excel '
            "is cp1252 in Western Europe and the Americas."
        )


def _known_encoding(name: str) -> str:
    try:
        b"\xff".decode(name, "replace")  # fails for the codecs that are not for text, too
    except (LookupError, ValueError):
        raise UserError(f'The encoding "{name}" is not known. Give one such as cp1252.') from None
    return codecs.lookup(name).name


def _how_to_map(names: Sequence[str], text: str) -> str:
    shown = ", ".join(filter(None, names[:12])) + ", ..." * (len(names) > 12)
    has_words = re.search(r"[^\W\d] \w+ ", text) or re.search(r"(?i)text|body|content", shown)
    if not has_words:
        return f"a table with no texts ({shown}). If it lists tweet ids, {TO_RECOVER}"
    return (
        f"a CSV table whose columns are of no known kind ({shown}). If it holds tweets, name "
        "their columns in a file, as in `columns: {id: COLUMN, text: COLUMN, created_at: COLUMN, "
        "author.handle: COLUMN}`, and give that with `--columns FILE`. See docs/tables.md."
    )


def _layout(table: Table, advance: Advance) -> Layout:
    """Surveys a table. Raises UnusableError if it would give no post, or wrong ones."""
    place, name = table.unpacked.place, table.mapping.name
    rows = (each[1] for each in table.rows(advance) if not isinstance(each, Break))
    layout = survey(table.mapping, table.columns, rows)
    if Transcriber(layout).hides_retweets:
        raise UnusableError(
            f"{place}: {name} gives a retweet its original's text, and the columns that tell "
            "which rows are retweets are gone. If none is, give `--columns` a file with "
            f"`extends: {name}` and `retweets: own`."
        )
    first, tried = None, islice(table.rows(), _ROWS_TO_TRY)
    while some := list(islice(tried, 100)):
        for found in Rows(layout, some):
            if not isinstance(found, Break):
                return layout
            first = first or found.cause
    if not first:
        raise ForeignError(f"{place}: the table has no rows.")
    raise UnusableError(f"{place}: no row gives a post; {first}.")
