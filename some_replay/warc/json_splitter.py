"""Cuts a file of JSON into its objects, however they are laid out: in lines, arrays or indented.

The text is held as Latin-1, one character to a byte of UTF-8, so that positions are offsets.
"""

import codecs
import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain

import msgspec

from some_replay.networks.decoding import MAX_DEPTH, TOO_DEEP
from some_replay.util.compression import Break, Chunks

MAX_DOCUMENT = 32 * 2**20
BATCH_BYTES, BATCH_DOCUMENTS = 4 * 2**20, 20_000

Document = tuple[int, int, bytes]  # the line and the offset at which it begins, and itself

_AHEAD = 2**12
_BLOCK = 2**19
_BETWEEN = re.compile(r'(?:[ \t\r\n,;\]]++|\xef\xbb\xbf|\[(?=\s{0,999}+[\[{\]"]))*+')
_LINE_BREAK = re.compile(r"\r?\n[ \t\r\n]*")
_OPENING = re.compile(r'\{\r?\n[ \t]{0,99}"|\{ ?"\w{1,50}"')
_LINE_WITH_OBJECT = r'(?<=\n)(?:\{|\[\s{0,99}\{|[ \t]{1,99}\{"|"\{)'
_AFTER_ZEROS = r'(?<=\x00)\{"'  # which a crash leaves in a file
_SEARCH_ANSWER = re.compile(r'\{\s*"(?:statuses|results)"\s*:\s*(?=\[\s*\{)')

_check_syntax = msgspec.json.Decoder(msgspec.Raw).decode
_decode = json.JSONDecoder(parse_int=str).raw_decode


def as_utf8(chunks: Iterable[bytes | Break]) -> Chunks:
    chunks = iter(chunks)
    first = next(chunks, b"")
    encoding = json.detect_encoding(first[:4] if isinstance(first, bytes) else b"")
    # surrogateescape carries bytes that are not UTF-8 through unchanged.
    errors = "surrogateescape" if encoding.startswith("utf-8") else "replace"
    decode = codecs.getincrementaldecoder(encoding)(errors).decode
    for chunk in chain([first], chunks):
        yield (
            chunk if isinstance(chunk, Break) else decode(chunk).encode("utf-8", "surrogateescape")
        )
    yield decode(b"", True).encode("utf-8", "surrogateescape")


def documents(
    chunks: Iterable[bytes | Break], preamble: re.Pattern[str] | None = None
) -> Iterator[Document | Break]:
    """Yields each JSON object on one line, with its line number and offset.

    Text that is not an object is yielded too, so that the parser can say what is wrong with it.
    """
    return _Cutter(as_utf8(chunks)).cut(preamble)


def in_batches(found: Iterable[Document | Break]) -> Iterator[list[Document | Break]]:
    """Yields the documents in lists, each as much as a worker is given at a time."""
    batch, size = [], 0
    for each in found:
        batch.append(each)
        size += 0 if isinstance(each, Break) else len(each[2])
        if size >= BATCH_BYTES or len(batch) >= BATCH_DOCUMENTS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


class _Cutter:
    def __init__(self, chunks: Chunks) -> None:
        self._chunks = chunks
        self._text, self._at = "", 0
        self._dropped, self._line = 0, 1  # bytes before `_text`; the line of `_at`
        self._breaks: list[Break] = []
        self._arrays = 0  # how many arrays are open
        self._opening = ""  # how the objects here begin
        self._shared_line = 0  # the last line known to hold more or less than one object

    def cut(self, preamble: re.Pattern[str] | None) -> Iterator[Document | Break]:
        self._read_more()
        if preamble and (found := preamble.match(self._text)):
            self._move(found.end())
        is_sound = True
        while self._find_start():
            if self._breaks:
                yield from self._breaks
                self._breaks, is_sound = [], False
            line, offset = self._line, self._dropped + self._at
            if data := self._whole_line() or self._value():
                yield line, offset, data
            elif answer := _SEARCH_ANSWER.match(self._text, self._at):
                self._move(answer.end())  # its tweets can be read one by one
            else:
                is_sound = False
                yield from self._damage(line, offset)
        yield from self._breaks
        if self._arrays > MAX_DEPTH:
            yield Break(f"from line {self._line:,} on, {TOO_DEEP}")
        elif self._arrays > 0 and is_sound and not self._breaks:
            yield Break(f"the JSON array is cut short at byte {self._dropped + self._at:,}")

    def _read_more(self) -> bool:
        """Reads more text, and tells whether there was any.

        It doubles what lies ahead, so that a large object is not parsed many times.
        """
        parts, size = [], 0
        for chunk in self._chunks:
            if isinstance(chunk, Break):
                self._breaks.append(chunk)
                chunk = b"\n"
            parts.append(chunk)
            if (size := size + len(chunk)) >= max(_BLOCK, len(self._text) - self._at):
                break
        if size:
            keep = max(self._at - _AHEAD, 0)
            self._text = self._text[keep:] + b"".join(parts).decode("latin-1")
            self._dropped, self._at = self._dropped + keep, self._at - keep
        return size > 0

    def _move(self, end: int) -> None:
        self._line += self._text.count("\n", self._at, end)
        self._at = end

    def _find_start(self) -> bool:
        while self._arrays <= MAX_DEPTH:
            passed = _BETWEEN.match(self._text, self._at)
            if passed and (between := passed[0]):
                self._arrays = max(self._arrays + between.count("[") - between.count("]"), 0)
                self._move(passed.end())
            if len(self._text) - self._at > _AHEAD or not self._read_more():
                return self._at < len(self._text) and self._arrays <= MAX_DEPTH
        return False

    def _whole_line(self) -> bytes | None:
        """Returns the rest of the line if it is one whole object: the common, quick case."""
        if self._line == self._shared_line or self._text[self._at] != "{":
            return None
        end = self._text.find("\n", self._at)
        if not 0 <= end - self._at <= MAX_DOCUMENT:
            self._shared_line = self._line
            return None
        data = self._text[self._at : end].rstrip("\r\t ,").encode("latin-1")
        try:
            _check_syntax(data)
        except (ValueError, RecursionError):
            self._shared_line = self._line
            return None
        self._at += len(data)
        return data

    def _value(self) -> bytes | None:
        if not self._text.startswith(("{", '"{'), self._at):
            return None
        while True:
            try:
                _, end = _decode(self._text, self._at)
                break
            except RecursionError:
                return None
            except json.JSONDecodeError as error:
                ran_out = error.pos > len(self._text) - 16 or error.msg.startswith("Unterminated")
            if not (ran_out and len(self._text) - self._at <= MAX_DOCUMENT and self._read_more()):
                return None
        if end - self._at > MAX_DOCUMENT:
            return None
        self._note_opening()
        data = _LINE_BREAK.sub("", self._text[self._at : end]).encode("latin-1")
        self._move(end)
        return _unquoted(data) if data.startswith(b'"') else data

    def _note_opening(self) -> None:
        if found := _OPENING.match(self._text, self._at):
            self._opening = found[0]

    def _damage(self, line: int, offset: int) -> Iterator[Document | Break]:
        """Yields the damaged text up to the next thing that begins like a top-level object."""
        own = _OPENING.match(self._text, self._at)
        openings = (re.escape(each) for each in (self._opening, own and own[0]) if each)
        starts = re.compile("|".join((_LINE_WITH_OBJECT, _AFTER_ZEROS, *openings)))
        end = self._end_of_damage(starts, 1)
        if end is not None and end - self._at <= MAX_DOCUMENT:
            yield line, offset, self._text[self._at : end].rstrip().encode("latin-1")
        else:
            yield _too_long(line, offset)
        while end is None:
            self._move(len(self._text) - _AHEAD)
            end = self._end_of_damage(starts, 0)
        self._move(end)

    def _end_of_damage(self, starts: re.Pattern[str], searched: int) -> int | None:
        """Returns where the damage ends, or None if that is too far off to hold in memory."""
        while (end := self._next_start(starts, self._at + searched)) is None:
            searched = max(len(self._text) - self._at - _AHEAD, searched)
            if searched > MAX_DOCUMENT:
                return None
            if not self._read_more():
                return len(self._text)
        return end

    def _next_start(self, starts: re.Pattern[str], position: int) -> int | None:
        """Returns where the next top-level object begins, or None.

        An object after `:` or `[` is inside another, as is one after `,` outside an array.
        """
        inside = (":", "[") if self._arrays else (":", "[", ",")
        for found in starts.finditer(self._text, position):
            before = self._text[max(found.start() - 200, 0) : found.start()]
            if before.endswith("\n") or not before.rstrip().endswith(inside):
                return found.start()
        return None


def _too_long(line: int, offset: int) -> Break:
    return Break(
        f"line {line:,} is skipped: it holds more than {MAX_DOCUMENT // 2**20} MiB in one piece, "
        f"which is the limit (at byte {offset:,})"
    )


def _unquoted(data: bytes) -> bytes:
    """Returns the JSON that is inside a JSON string.

    Some harvesters encode each line of the stream as JSON once more.
    """
    try:
        return str(json.loads(data)).strip().encode("utf-8", "backslashreplace")
    except UnicodeError:
        return data
