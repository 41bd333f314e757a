"""Texts, counts, flags and lists, as tools and spreadsheets write them in a cell."""

import ast
import html
import re
import warnings
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import Any

from some_replay.errors import UnreadableError
from some_replay.networks.decoding import load
from some_replay.networks.twitter.tables.mapping import Escape

# What R, pandas, databases and spreadsheets write for no value.
MISSING = frozenset(
    ("", "NA", "NaN", "nan", "NaT", "<NA>", "N/A", "n/a", "#N/A", "None", "NULL", "null", "\\N")
)
# A spreadsheet writes these two words in its user's language.
_FLAGS = {
    word: value
    for value, words in (
        (True, "true t yes y 1 1.0 wahr vrai verdadero verdadeiro vero waar sand sant sann tosi"),
        (False, "false f no n 0 0.0 falsch faux falso onwaar falsk falskt usann epätosi"),
    )
    for word in words.split()
}
_GROUPED = re.compile(r"[1-9]\d{0,2}([,.'’ \xa0\u202f])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]0+)?")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:[eE][+-]?\d\d?)?")
_BETWEEN_WORDS = re.compile(r"[,;|] *|\s+")
_BETWEEN_URLS = re.compile(r"[,;|]?\s+|[,;|](?=https?://)")  # a URL may hold a comma
_HANDLE = re.compile(r"'?@?(\w{1,20})", re.ASCII)
_R_BYTES = re.compile(r"<[c-f][0-9a-f]>(?:<(?:U\+00)?[0-9A-Fa-f]{2}>)+")
_R_CHARACTER = re.compile(r"<U\+((?:000[0-9A-F]|0010|[0-9A-F])?[0-9A-F]{4})>")
_GUARD = re.compile(r"""(?:^|(?<=[;\t\n]))'(?=[\s"]*[=+\-@＝＋－＠])|^'(?=[\t\n])""")
_ADDED_SPACE = re.compile(r"(?:^|(?<= )) (?=http|pic\.twitter)")


class CellError(UnreadableError):
    """A cell does not hold what its column should. The message completes "column X has"."""


def text(cell: str, escapes: Collection[Escape]) -> str:
    """Returns a text without the escapes of its table, except HTML's."""
    if "\r" in cell:
        cell = cell.replace("\r\n", "\n").replace("\r", "\n")
    if "<" in cell:
        cell = _from_r(cell)
    if "newlines" in escapes:
        cell = cell.replace("\\n", "\n")
    if "formulas" in escapes:
        cell = _GUARD.sub("", cell)
    if "spaces" in escapes:
        cell = _ADDED_SPACE.sub("", cell)
    return cell


def word(cell: str) -> str | None:
    return (_from_r(cell) if "<U+" in cell else cell).strip() or None


def escaped(text: str) -> str:
    """Returns a text escaped as the API does it."""
    return html.escape(text, quote=False)


def _from_r(cell: str) -> str:
    """Restores the characters that R could not write in its user's encoding, in any table."""
    cell = _R_BYTES.sub(_from_bytes, cell)
    cell = _R_CHARACTER.sub(lambda found: chr(int(found[1], 16)), cell)
    try:  # an emoji may have come as its two halves
        return cell.encode("utf-16", "surrogatepass").decode("utf-16")
    except UnicodeError:
        return re.sub("[\ud800-\udc7f\udd00-\udfff]", "\ufffd", cell)


def _from_bytes(found: re.Match[str]) -> str:
    data = bytes.fromhex("".join(each[-2:] for each in found[0][:-1].split(">")))
    try:
        return data.decode("utf-8", "surrogatepass")
    except UnicodeError:
        return found[0]


def handle(cell: str) -> str:
    if found := _HANDLE.fullmatch(cell.strip()):
        return found[1]
    raise CellError("what is not a handle")


def flag(cell: str) -> bool:
    try:
        return _FLAGS[cell.strip().lower()]
    except KeyError:
        raise CellError("what is neither true nor false") from None


def is_set(cell: str) -> bool:
    """Tells whether a cell says yes, or else holds anything but no."""
    return _FLAGS.get(cell.lower(), True)


def ungrouped(cell: str) -> str:
    """Returns a whole number without its thousands separators, and anything else as it is."""
    found = _GROUPED.fullmatch(cell)
    return cell.replace(found[1], "") if found else cell


def count(cell: str, *, has_decimals: bool = False) -> int | None:
    """Returns a count, or None for a negative number, which some tools write for unknown.

    `has_decimals` says that the table writes 12 as `12.000`.
    """
    if cell.isdecimal() and len(cell) < 12:
        return int(cell)
    cell = cell.strip()
    value = number(cell if has_decimals else ungrouped(cell))
    if not (value < 1e11 and value.is_integer()):
        raise CellError("what is not an exact count")
    return int(value) if value >= 0 else None


def number(cell: str) -> float:
    if not _NUMBER.fullmatch(cell := cell.strip().replace(",", ".")):
        raise CellError("what is not an exact number")
    return float(cell)


def numbers(value: Any) -> list[float]:
    return [float(each) for each in _NUMBER.findall(str(value))]


def words(value: Any) -> list[str | None] | None:
    return _listed(value, _BETWEEN_WORDS)


def urls(value: Any) -> list[str | None] | None:
    return _listed(value, _BETWEEN_URLS)


def _listed(value: Any, between: re.Pattern[str]) -> list[str | None] | None:
    """Returns a list's entries, or None if it has none.

    An empty entry stays, as None, since lists are read side by side.
    """
    if isinstance(value, str):
        value = value.strip()
        value = literal(value) if value.startswith("[") else between.split(value.rstrip(";"))
    entries = map(scalar, value if isinstance(value, list) else [value])
    found = [None if each in MISSING else each for each in entries]
    return found if any(found) else None


def scalar(value: Any) -> str | None:
    return str(value) if isinstance(value, str | int | float) else None


def inside(cell: str, path: Sequence[str]) -> Any:
    """Returns the value at a path of keys in a cell, or None if the cell is a plain one."""
    if not cell.startswith(("{", "[")):
        return None
    value = literal(cell)
    for step in path:
        value = _step(value, step)
    return value


def _step(value: Any, step: str) -> Any:
    """Returns a key's value, from each entry of a list. `key=value` picks one entry."""
    if isinstance(value, dict):
        return value.get(step)
    if not isinstance(value, list):
        return None
    entries = [each if isinstance(each, dict) else {} for each in value]
    key, picks, wanted = step.partition("=")
    if picks:
        return next((each for each in entries if each.get(key) == wanted), None)
    found = [each.get(step) for each in entries]
    return found if any(each is not None for each in found) else None


@lru_cache(maxsize=16)  # several fields of a row are read from one cell
def literal(cell: str) -> Any:
    """Returns the value of JSON, or of a Python literal."""
    try:
        return load(cell.encode("utf-8", "replace"))
    except UnreadableError:
        pass
    try:
        with warnings.catch_warnings(action="ignore"):
            return _value(ast.parse(cell, mode="eval").body)
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        raise CellError("a list or object that is broken") from None


def _value(node: ast.expr | None) -> Any:
    """Evaluates as `literal_eval` does, but also takes the objects that pandas leaves in cells."""
    match node:
        case ast.Constant(str() | float() as value):
            return value
        case ast.Constant(int() as whole) if whole < 2**64:
            return whole
        case ast.List(entries) | ast.Tuple(entries):
            return list(map(_value, entries))
        case ast.Dict(keys, values):
            return dict(zip(map(_value, keys), map(_value, values), strict=True))
        case ast.Call(ast.Attribute(attr="datetime"), arguments):
            parts = [*map(_value, arguments), 0]
            return "{}-{:02}-{:02}T{:02}:{:02}:{:02}".format(*parts, *[0] * 5)
        case ast.Call(keywords=keywords):  # a dataclass
            return {each.arg: _value(each.value) for each in keywords}
        case ast.UnaryOp(ast.USub(), operand):
            return -_value(operand)
    return None
