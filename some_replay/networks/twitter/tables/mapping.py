"""The mapping of a table's columns, as kinds/ and users write it. See docs/tables.md."""

import difflib
import re
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple
from zoneinfo import available_timezones

import msgspec
from msgspec import Struct, field

from some_replay.config import read_mapping
from some_replay.errors import UserError

Type = Literal["id", "handle", "word", "text", "count", "flag", "time", "number"]
ListType = Literal["ids", "words", "urls", "numbers", "objects"]
Escape = Literal["html", "newlines", "formulas", "spaces"]
Condition = dict[str, str]  # a pattern for each of some columns

_OF_A_POST: dict[Type | ListType, str] = {
    "id": "id conversation_id author.id reply_to.id reply_to.author.id",
    "handle": "author.handle reply_to.author.handle",
    "word": "url created_at time lang source reply_settings is_retweet reply_to.url author.lang"
    " author.website author.avatar author.banner place.name place.country place.country_code",
    "text": "text author.name author.description author.location",
    "count": "likes retweets replies quotes views"
    " author.followers author.following author.posts author.likes",
    "flag": "sensitive truncated deleted author.verified author.protected",
    "time": "collected_at author.created_at poll.ends_at",
    "number": "place.longitude place.latitude",
    "words": "mentions.handle media.type media.alt media.width media.height poll.options"
    " poll.votes",
    "ids": "mentions.id versions",
    "urls": "links.url links.short links.final links.unordered"
    " media.url media.poster media.short videos",
    "numbers": "place.lon_lat place.lat_lon place.box",
    "objects": "media.variants videos.variants",
}
# The row's own post, and those that it may tell of.
PARTS = ("", "retweet_of.", "quote_of.", "retweeted_by.")
FIELDS: dict[str, Type | ListType] = {
    part + name: type_
    for part in PARTS
    for type_, names in _OF_A_POST.items()
    for name in names.split()
}
ROW = "row"  # under `when`, stands for all the fields
UNKNOWN_ZONE = "unknown"

_KINDS = Path(__file__).with_name("kinds")
_NOT_A_WORD = re.compile(r"[\W_]+")


class Source(NamedTuple):
    """A column, and the keys that lead to a value if its cells hold JSON or Python literals."""

    column: str
    path: tuple[str, ...]


class Mapping(Struct, forbid_unknown_fields=True, kw_only=True):
    name: str = "CSV"
    extends: str | None = None
    known_by: list[str] = field(default_factory=list)
    columns: dict[str, list[str]] = field(default_factory=dict)
    constants: dict[str, str] = field(default_factory=dict)
    when: dict[str, list[Condition]] = field(default_factory=dict)
    escapes: tuple[Escape, ...] = ("html",)
    missing: tuple[str, ...] = ()
    retweets: Literal["own", "original"] = "own"
    day_first: bool | None = None
    timezone: str = "UTC"

    def sources(self, header: Sequence[str]) -> dict[str, list[Source]]:
        """Returns where a table with this header has each field, if it has it."""
        columns = by_key(header)
        found = {
            name: [source for each in names if (source := _source(each, columns))]
            for name, names in self.columns.items()
        }
        return {name: sources for name, sources in found.items() if sources}

    def fit(self, header: Sequence[str]) -> int:
        """Returns a score for a header, or 0 if this mapping is not for it.

        It is higher the more columns are read. One that extends a kind is always above that kind.
        """
        if self.known_by and by_key(header).keys().isdisjoint(map(key_of, self.known_by)):
            return 0
        if not _gives_posts(sources := self.sources(header)):
            return 0
        own = 2 * len({each.column for found in sources.values() for each in found})
        return max(own, kinds()[self.extends].fit(header)) + 1 if self.extends else own


class UserMapping(NamedTuple):
    path: Path
    mapping: Mapping
    own: tuple[str, ...]  # the fields that its file names, rather than inherits

    def is_meant_for(self, header: Sequence[str]) -> bool:
        """Tells whether it is to read a table. One that only adjusts a kind leaves other kinds."""
        rival = None if self.own else kind_of(header)
        return self.mapping.fit(header) >= (rival.fit(header) if rival else 1)

    def absent(self, header: Sequence[str]) -> str | None:
        """Returns a message about the first column that it names and a header lacks, or None."""
        columns, sources = by_key(header), self.mapping.sources(header)
        for name in (*self.own, "id", "text"):
            if name not in sources and (name in self.own or not _gives_posts(sources)):
                wanted = self.mapping.columns.get(name, [name])[0]
                hint = _suggestion(wanted, columns.values())
                return f'{self.path}, `{name}`: there is no column "{wanted}".{hint}'
        return None


def key_of(column: str) -> str:
    """Returns what is left of a column's name in any program's spelling of it."""
    return _NOT_A_WORD.sub("_", column.casefold()).strip("_")


def by_key(header: Sequence[str]) -> dict[str, str]:
    return {key_of(column): column for column in reversed(header)}


def _source(name: str, columns: dict[str, str]) -> Source | None:
    steps = name.split(".")
    for end in range(len(steps), 0, -1):
        if column := columns.get(key_of(".".join(steps[:end]))):
            return Source(column, tuple(steps[end:]))
    return None


def _gives_posts(fields: Iterable[str]) -> bool:
    return "text" in fields and ("id" in fields or "url" in fields)


@cache
def kinds() -> dict[str, Mapping]:
    """Returns the mappings that come with the package, by the names that `extends` takes."""
    return {path.stem: _load(path) for path in sorted(_KINDS.glob("*.yaml"))}


def kind_of(header: Sequence[str]) -> Mapping | None:
    best = max(kinds().values(), key=lambda each: each.fit(header))
    return best if best.fit(header) else None


def users_mapping(path: Path) -> UserMapping:
    """Reads a user's mapping. Raises UserError, with the line or key that is wrong."""
    if not path.is_file():
        raise UserError(f"{path}: no such file.")
    mapping = _load(path)
    if not _gives_posts(mapping.columns):
        raise UserError(f"{path}: `columns` must have `text`, and `id` or `url`.")
    if mapping.timezone not in (UNKNOWN_ZONE, "UTC") and (
        mapping.timezone not in (zones := available_timezones())
    ):
        hint = _suggestion(mapping.timezone, zones)
        raise UserError(f'{path}, `timezone`: there is no zone "{mapping.timezone}".{hint}')
    mapping.known_by = []
    own = tuple(name for name, each in (read_mapping(path).get("columns") or {}).items() if each)
    return UserMapping(path, mapping, own)


def _load(path: Path) -> Mapping:
    document = read_mapping(path)
    for key in document:
        _check_known(path, key, Mapping.__struct_fields__)
    base = Mapping()
    if "extends" in document:
        files = {each.stem: each for each in _KINDS.glob("*.yaml")}
        _check_known(path, document["extends"], files, "`extends`: ")
        base = _load(files[document["extends"]])
    prefixes = {name.rsplit(".", n)[0] for name in FIELDS for n in range(3)}
    sections: tuple[tuple[str, Iterable[str], Any, str], ...] = (
        ("columns", FIELDS, list[str], "a column's name, or a list of them"),
        ("constants", FIELDS, str, "a text"),
        ("when", {ROW, *prefixes}, list[Condition], "{column: pattern}, or a list of those"),
    )
    for section, keys, type_, expected in sections:
        entries = document.get(section) or {}
        if not isinstance(entries, dict):
            raise UserError(f"{path}: `{section}` must hold `field: value` lines.")
        document[section] = dict(getattr(base, section))
        for key, value in entries.items():
            _check_known(path, key, keys, f"`{section}`: ")
            listed = value if type_ is str or isinstance(value, list) else [value]
            try:
                document[section][key] = msgspec.convert(listed, type_)
            except msgspec.ValidationError:
                raise UserError(
                    f"{path}, `{section}`: `{key}` must be {expected}. Numbers, `yes` and `no` "
                    "need quotes."
                ) from None
    try:
        return msgspec.convert({**msgspec.structs.asdict(base), **document}, Mapping)
    except msgspec.ValidationError as error:
        raise UserError(f"{path}: {str(error).replace('`$.', '`')}.") from None


def _check_known(path: Path, key: object, known: Iterable[str], where: str = "") -> None:
    if str(key) not in known:
        hint = _suggestion(str(key), known) or " See docs/tables.md."
        raise UserError(f"{path}: {where}`{key}` is not known.{hint}")


def _suggestion(word: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(word, list(known), 1)
    return f' Did you mean "{close[0]}"?' if close else ""
