"""Reads the fields that a mapping names out of a row's cells."""

import re
from collections import defaultdict
from collections.abc import Callable
from fnmatch import translate
from functools import partial
from typing import Any, NamedTuple, get_args

from msgspec import Struct

from some_replay.errors import UnreadableError
from some_replay.networks.twitter.tables import cells, ids
from some_replay.networks.twitter.tables.cells import CellError
from some_replay.networks.twitter.tables.mapping import (
    FIELDS,
    PARTS,
    ROW,
    Condition,
    Escape,
    ListType,
    Source,
    by_key,
    key_of,
)
from some_replay.networks.twitter.tables.survey import Layout, Row

Values = dict[str, Any]  # the fields of one post, by their names within its part of the mapping
Reader = Callable[[Any], Any]

_MAY_BE_ANY_WORD = ("text", "author.handle", "author.name")  # such as `NA` and `None`


class Fault(Struct):
    """A cell that gave no value."""

    column: str
    cell: str
    error: CellError

    def __str__(self) -> str:
        shown = self.cell if len(self.cell) <= 40 else f"{self.cell[:40]}…"
        return f'column "{self.column}" has {self.error} ({shown!r})'


class _Field(NamedTuple):
    place: int
    missing: frozenset[str]
    part: str
    name: str
    read: Reader


class Fields:
    """The fields of one table. `names` are those that it has columns for."""

    def __init__(self, layout: Layout) -> None:
        self._layout, self._mapping = layout, layout.mapping
        self._missing = cells.MISSING.union(self._mapping.missing)
        self._sources = self._mapping.sources(layout.header)
        self.names = {*self._sources, *self._mapping.constants}
        self._tests = {key: self._test(each) for key, each in self._mapping.when.items()}
        self._wanted = self._tests.pop(ROW, None)
        self._id = (
            layout.header.index(self._sources["id"][0].column) if "id" in self._sources else 0
        )
        self._plain = self._groups(self._mapping.escapes)
        self._as_json = self._groups(tuple({*self._mapping.escapes} - {"newlines"}))

    def of(self, row: Row) -> tuple[dict[str, Values], dict[str, Fault]]:
        """Returns a row's values by part, and its faults by field."""
        if self._wanted and not self._wanted(row):
            raise UnreadableError(f"the mapping takes only rows with {self._described(ROW)}")
        groups = self._plain
        if row[self._id].startswith('"'):  # twarc-csv can write every text as JSON
            row, groups = [self._unquoted(cell) for cell in row], self._as_json
        found: dict[str, Values] = {part: {} for part in PARTS}
        faults: dict[str, Fault] = {}
        if constants := self._mapping.constants:
            row = [*row, *constants.values()]
        for tests, fields in groups:
            if tests and not all(test(row) for test in tests):
                continue
            for place, missing, part, name, read in fields:
                if (cell := row[place]) in missing or name in found[part]:
                    continue
                try:
                    if (value := read(cell)) is not None:
                        found[part][name] = value
                except CellError as error:
                    if cell.strip() not in missing:
                        faults.setdefault(part + name, Fault(self._column(place), cell, error))
        return found, faults

    def column_of(self, name: str) -> str:
        return self._sources[name][0].column if name in self._sources else name

    def _column(self, place: int) -> str:
        return [*self._layout.header, *self._mapping.constants][place]

    def _unquoted(self, cell: str) -> str:
        return cells.scalar(cells.literal(cell)) or "" if cell.startswith('"') else cell

    def _groups(
        self, escapes: tuple[Escape, ...]
    ) -> list[tuple[list[Callable[[Row], bool]], list[_Field]]]:
        """Returns the fields, grouped by the conditions that they are read under."""
        header, groups = self._layout.header, defaultdict(list)
        places = [
            *((name, header.index(s.column), s) for name, of in self._sources.items() for s in of),
            *(
                (name, place, Source(name, ()))
                for place, name in enumerate(self._mapping.constants, len(header))
            ),
        ]
        for name, place, source in places:
            part = next(each for each in reversed(PARTS) if name.startswith(each))
            is_free = name in _MAY_BE_ANY_WORD and not source.path
            missing = frozenset(("", *self._mapping.missing)) if is_free else self._missing
            read = self._reader(name, source, escapes)
            keys = tuple(key for key in self._tests if f"{name}.".startswith(f"{key}."))
            groups[keys].append(_Field(place, missing, part, name.removeprefix(part), read))
        return [([self._tests[key] for key in keys], each) for keys, each in groups.items()]

    def _reader(self, name: str, source: Source, escapes: tuple[Escape, ...]) -> Reader:
        rounding = "none" if source.path else self._layout.rounding.get(source.column, "none")
        readers: dict[str, Reader] = {
            "id": partial(ids.read, rounding=rounding),
            "ids": lambda value: [
                each and ids.read(each, rounding) for each in cells.words(value) or ()
            ],
            "handle": cells.handle,
            "word": cells.word,
            "text": partial(cells.text, escapes=() if source.path else escapes),
            "count": partial(cells.count, has_decimals=self._layout.has_decimals),
            "flag": cells.flag,
            "time": self._layout.calendar.time,
            "number": cells.number,
            "words": cells.words,
            "urls": cells.urls,
            "numbers": cells.numbers,
            "objects": lambda value: value if isinstance(value, list) else None,
        }
        read = readers[FIELDS[name]]
        if not source.path:
            return read
        is_list = FIELDS[name] in get_args(ListType)

        def read_inside(cell: str) -> Any:
            value = cells.inside(cell, source.path)
            value = value if is_list else cells.scalar(value)
            return read(value) if value else None

        return read_inside

    def _test(self, conditions: list[Condition]) -> Callable[[Row], bool]:
        """Returns a test of whether a row meets any of the conditions."""
        header, columns = self._layout.header, by_key(self._layout.header)

        def matcher(column: str, pattern: str) -> Callable[[Row], bool]:
            is_wanted = not pattern.startswith("!")
            match = re.compile(translate(pattern.removeprefix("!")), re.IGNORECASE).match
            if key_of(column) not in columns:
                return lambda _: bool(match("")) == is_wanted
            place = header.index(columns[key_of(column)])
            return lambda row: (
                bool(match("" if row[place] in self._missing else row[place].strip())) == is_wanted
            )

        matchers = [[matcher(*pair) for pair in each.items()] for each in conditions]
        return lambda row: any(all(match(row) for match in each) for each in matchers)

    def _described(self, key: str) -> str:
        return " or ".join(
            " and ".join(
                f'{column} {"not " * pattern.startswith("!")}"{pattern.removeprefix("!")}"'
                for column, pattern in each.items()
            )
            for each in self._mapping.when[key]
        )
