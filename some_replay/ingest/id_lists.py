"""Reads lists of post ids as people save them: bare, as URLs, or as a column of a table."""

import codecs
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path, PurePath
from typing import NamedTuple

from some_replay.errors import UserError
from some_replay.ingest import csv_files
from some_replay.ingest.containers import Lister, lister_of
from some_replay.ingest.detection import unwrapped
from some_replay.ingest.sources import STDIN
from some_replay.model import PostRef, Ref
from some_replay.networks.twitter import urls
from some_replay.networks.twitter.pages import addresses
from some_replay.networks.twitter.tables import ids
from some_replay.networks.twitter.tables.cells import CellError
from some_replay.networks.twitter.values import NETWORK
from some_replay.util.compression import Break, Chunks
from some_replay.util.inputs import Advance, Input, ScratchFile, beginning, file_input, sound
from some_replay.util.report import Report
from some_replay.warc.json_splitter import as_utf8

MOST_NAMED = 20  # of one file's bad lines

_SAMPLE = _LONGEST_LINE = 100_000

# Column names, in lower case and with only their letters; the likeliest first.
_ID_NAMES = ("tweetid", "tweetidstr", "statusid", "postid", "idstr", "id", "tweetids", "ids")
_URL_NAMES = ("tweeturl", "statusurl", "permalink", "twitterurl", "url", "link")
_HANDLE_NAMES = (
    *("screenname", "userscreenname", "authorusername", "authorhandle", "username"),
    *("fromusername", "fromuser", "handle", "author", "user"),
)
_LIST_NAME = re.compile(
    r"(?!\.|readme|licen[cs]e).+\.(?:txt|[ct]sv|ids|jsonl?)(?:\.(?:gz|bz2|xz))?", re.I
)
_BETWEEN = re.compile(r"""[\s,;|\[\]{}"']+""")
_LONG_NUMBER = re.compile(r"x?(?:\d{11,}(?:\.0+)?|[\d.]+[eE]\+?\d\d)")  # more than a label or date


class _Entry(NamedTuple):
    line: int
    id: str = ""  # as it is written
    url: str = ""
    handle: str = ""


class ListedPost(NamedTuple):
    network: str
    id: str
    handles: tuple[str | None, ...] = ()  # that the list gives for its author


class Holdings(NamedTuple):
    """What a collection can tell of a line that is not plainly a tweet's."""

    locate: Callable[[str], Ref | None]
    has: Callable[[ListedPost], bool]


def posts_in_file(path: Path, report: Report, held: Holdings | None = None) -> Iterator[ListedPost]:
    """Yields the tweets in a file and, with `held`, other networks' posts.

    Reports the lines that cannot be used. Raises UserError for a file that names no post.
    """
    file, head = unwrapped(_opened(path))
    lister = lister_of(head)
    for each in _lists_in(file, lister, report) if lister else [file]:
        entries = partial(_entries, each, report.advance)
        yield from _posts(str(each.place), each.size, entries, report, held)


def posts_among(values: Iterable[object], report: Report, held: Holdings) -> Iterator[ListedPost]:
    """Does the same for a program's ids or URLs, each of which counts as a line."""
    texts = (str(value).strip() for value in values)
    entries = [
        _Entry(line, url=text) if "/" in text else _Entry(line, text)
        for line, text in enumerate(texts, 1)
    ]
    return _posts("The list", 0, lambda: entries, report, held)


def _opened(path: Path) -> Input:
    if path == STDIN:
        return ScratchFile().keep_stream(PurePath("standard input"), sys.stdin.buffer)
    if path.is_file():
        return file_input(path)
    with path.open("rb") as pipe:
        return ScratchFile().keep_stream(path, pipe)


def _lists_in(container: Input, lister: Lister, report: Report) -> list[Input]:
    """Returns the members of a ZIP or tar file that are named as lists are."""
    stored = container.stored or ScratchFile().keep(sound(container.chunks()))
    lists, others = [], []
    for member in lister(container, stored):
        if isinstance(member, Break):
            report.skip(f"{container.place}: {member.cause}.")
        elif _LIST_NAME.fullmatch(member.place.name):
            lists.append(unwrapped(member)[0])
        else:
            others.append(member.place)
    if not lists:
        raise UserError(f"{container.place} has no list of ids. Give a text, CSV or JSON file.")
    for place in others:
        report.ignore(f"{place} is ignored: by its name, it is no list.")
    return lists


def _posts(
    place: str,
    size: int,
    entries: Callable[[], Iterable[_Entry | Break]],
    report: Report,
    held: Holdings | None,
) -> Iterator[ListedPost]:
    column = ids.IdColumn()  # whether an id is rounded shows only in all of them
    report.begin(f"Checking {place}", size)
    for entry in entries():
        if isinstance(entry, _Entry):
            column.add(entry.id, _id_in(entry.url))
    rounding, has_posts, problems, skipped = column.rounding(), False, [], 0
    report.begin(f"Reading {place}", size)
    for entry in entries():
        found = entry if isinstance(entry, Break) else _post_or_problem(entry, rounding, held)
        if isinstance(found, ListedPost):
            yield found
            has_posts = True
        elif (skipped := skipped + 1) <= MOST_NAMED:
            problems.append(found.cause)
    if not has_posts:
        cause = f": {problems[0]}" if problems else ""
        raise UserError(f"{place} has no tweet id that can be used{cause}.")
    for problem in problems:
        report.skip(f"{place}: {problem}.")
    if skipped > MOST_NAMED:
        report.skip(f"{place}: {skipped - MOST_NAMED:,} more lines are skipped.")


def _post_or_problem(
    entry: _Entry, rounding: ids.Rounding, held: Holdings | None
) -> ListedPost | Break:
    try:
        return _post(entry, rounding)
    except CellError as error:
        found = _as_held(entry, error, held) if held else None
        return found or Break(f'line {entry.line:,} has {error}, "{(entry.id or entry.url)[:80]}"')


def _as_held(entry: _Entry, error: CellError, held: Holdings) -> ListedPost | None:
    """Returns another network's post, or a tweet whose true id only looks rounded."""
    if isinstance(error, ids.RoundedError):
        post = ListedPost(NETWORK, error.digits)
        is_written_out = error.digits in entry.id and int(error.digits) < 2**63
        return post if is_written_out and held.has(post) else None
    refs = (held.locate(text.strip("\"'")) for text in (entry.id, entry.url) if "/" in text)
    return next((ListedPost(ref.network, ref.id) for ref in refs if isinstance(ref, PostRef)), None)


def _post(entry: _Entry, rounding: ids.Rounding) -> ListedPost:
    """Raises CellError unless the entry has a true id."""
    in_url = _id_in(entry.url)
    if rounding == "none" and entry.id.endswith("0"):  # it may be all that was rounded
        alone = ids.IdColumn()
        alone.add(entry.id, in_url)
        rounding = "none" if alone.rounding() == "none" else "some"
    try:
        post_id = ids.read(entry.id, rounding) if entry.id else in_url
    except ids.RoundedError as error:
        if not (in_url and ids.may_be_rounded_from(error.digits, in_url)):
            raise
        post_id = in_url
    if in_url and not _LONG_NUMBER.fullmatch(post_id or ""):  # it may be a row's number
        post_id = in_url
    if post_id is None:
        raise CellError("what is not an id")
    in_path = urls.handle_in(_unwrapped(entry.url)) if post_id == in_url else ""
    return ListedPost(NETWORK, post_id, (in_path, entry.handle))


def _unwrapped(url: str) -> str:
    """Returns the URL inside one of a web archive, or else the URL itself."""
    return addresses.original(url) or url


def _id_in(url: str) -> str | None:
    ref = urls.locate(_unwrapped(url)) if url else None
    return ref.id if isinstance(ref, PostRef) else None


def _entries(file: Input, advance: Advance) -> Iterator[_Entry | Break]:
    breaks: list[Break] = []
    chunks = _spoilt_at_breaks(as_utf8(file.chunks(advance)), breaks)
    sample = beginning(as_utf8(file.chunks()), _SAMPLE).decode("utf-8", "replace")
    for header in csv_files.headers(sample):
        names = [re.sub("[^a-z]", "", name.lower()) for name in header.names]
        columns = [_column(names, each) for each in (_ID_NAMES, _URL_NAMES, _HANDLE_NAMES)]
        if columns[:2] != [None, None] and not any(map(_LONG_NUMBER.search, header.names)):
            for row in csv_files.rows(chunks, "utf-8", csv_files.fitted(header, sample)):
                yield row if isinstance(row, Break) else _Entry(row[0], *_cells(row[1], columns))
            break
    else:
        yield from _in_lines(_lines(chunks), is_one=len(sample.strip().splitlines()) == 1)
    yield from breaks


def _spoilt_at_breaks(chunks: Chunks, breaks: list[Break]) -> Iterator[bytes]:
    """A line that damage has cut would give the beginning of an id for a whole one."""
    for chunk in chunks:
        if isinstance(chunk, Break):
            breaks.append(chunk)
        yield b"\0\n\0" if isinstance(chunk, Break) else chunk


def _lines(chunks: Iterable[bytes]) -> Iterator[tuple[int, str]]:
    """Yields each line with its number. A long one, as of a JSON array, comes in pieces."""
    number, rest = 1, ""
    for text in codecs.iterdecode(chunks, "utf-8", "replace"):
        *lines, rest = (rest + text).splitlines(keepends=True)
        yield from enumerate(lines, number)
        number += len(lines)
        if len(rest) > _LONGEST_LINE and (end := max(map(rest.rfind, ",; \t")) + 1):
            yield number, rest[:end]
            rest = rest[end:]
    yield number, rest


def _in_lines(lines: Iterable[tuple[int, str]], *, is_one: bool) -> Iterator[_Entry]:
    filled = ((number, text) for number, line in lines if (text := line.strip()))
    for index, (number, line) in enumerate(filled):
        is_heading = index == 0 and not re.search(r"\d{5}|^\W*\d|/\d|^\W*(at|https?)://\S+$", line)
        if not (is_heading or line.startswith("#") or line in "[]"):
            yield from _in_line(number, line, is_only=is_one)


def _column(names: list[str], likely: Iterable[str]) -> int | None:
    return next((names.index(name) for name in likely if name in names), None)


def _cells(row: list[str], columns: list[int | None]) -> list[str]:
    return [row[at].strip() if at is not None and at < len(row) else "" for at in columns]


def _in_line(number: int, line: str, *, is_only: bool) -> list[_Entry]:
    """Reads a line under no header: one id, several, or a row that has one somewhere."""
    if line.isdigit() or _is_one_number(line):
        return [_Entry(number, line)]
    words = [word for word in _BETWEEN.split(line) if word]
    long = [word for word in words if _LONG_NUMBER.fullmatch(word)]
    links = [word for word in words if _id_in(word)]
    if words and (long == words or (is_only and all(map(str.isdigit, words)))):
        return [_Entry(number, word) for word in words]
    if links and links == words:
        return [_Entry(number, url=word) for word in words]
    handles = [word for word in words if len(words) == 2 and not word.isdigit()]
    written = long or ([] if links else [word for word in words[:2] if word.isdigit()] or [line])
    return [_Entry(number, *(next(iter(each), "") for each in (written, links, handles)))]


def _is_one_number(line: str) -> bool:
    """Tells whether a line's commas belong to one number, as in `1,2E+18`."""
    try:
        return bool(ids.read(line, "none"))
    except CellError as error:
        return isinstance(error, ids.RoundedError)
