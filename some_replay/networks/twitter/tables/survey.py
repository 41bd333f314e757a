"""Looks through a whole table for what no single row can tell."""

import re
from collections.abc import Iterable, Sequence

from msgspec import Struct

from some_replay.model import PostRef
from some_replay.networks.twitter import urls
from some_replay.networks.twitter.tables.cells import MISSING, CellError
from some_replay.networks.twitter.tables.dates import Calendar
from some_replay.networks.twitter.tables.ids import IdColumn, Rounding, read
from some_replay.networks.twitter.tables.mapping import FIELDS, PARTS, Mapping

Row = Sequence[str]

_FIRST_ROWS, _THEN_EVERY = 1000, 97  # are looked at for their spelling, which is slow to learn
_THREE_DECIMALS = re.compile(r"(?:0|\d{4,})[.,]000")
_CANONICAL = re.compile(r"https://(?:twitter|x)\.com/\w+/status/([1-9]\d{0,17}|[1-8]\d{18})")


class Layout(Struct):
    """All that it takes to read a table's rows."""

    mapping: Mapping
    header: list[str]
    rounding: dict[str, Rounding]  # by column
    calendar: Calendar
    has_decimals: bool  # it writes the count 12 as `12.000`


def id_in(url: str | None) -> str | None:
    """Returns the id in a post's URL, or None for any other text."""
    if url and (usual := _CANONICAL.fullmatch(url)):  # `locate` takes several times as long
        return usual[1]
    found = urls.locate(url) if url and "/status" in url else None
    return found.id if isinstance(found, PostRef) else None


def with_clock(date: str | None, clock: str | None) -> str | None:
    """Returns a post's time, from a table that may have the time of day in a column of its own."""
    return f"{date} {clock}" if date and clock and ":" not in date and len(date) < 13 else date


def survey(mapping: Mapping, header: list[str], rows: Iterable[Row]) -> Layout:
    places = {
        name: found
        for name, sources in mapping.sources(header).items()
        if (found := [header.index(each.column) for each in sources if not each.path])
    }
    ids = {
        place: IdColumn()
        for name, found in places.items()
        if FIELDS[name] in ("id", "ids")
        for place in found
    }
    main = places.get("id", [])
    spelling = _Spelling(mapping, places)
    for number, row in enumerate(rows):
        for place, column in ids.items():
            if (cell := row[place]) not in MISSING:
                asks = place in main and (column.needs_urls or cell.endswith("0"))
                column.add(cell, id_in(_first(row, places.get("url"))) if asks else None)
        if number < _FIRST_ROWS or number % _THEN_EVERY == 0:
            spelling.learn(row)
    is_suspect = bool(main) and ids[main[0]].rounding() == "all"
    rounding = {header[place]: each.rounding(is_suspect=is_suspect) for place, each in ids.items()}
    return Layout(mapping, header, rounding, spelling.calendar, spelling.has_decimals)


def _first(row: Row, places: Sequence[int] | None) -> str | None:
    return next((row[each].strip() for each in places or () if row[each] not in MISSING), None)


class _Spelling:
    def __init__(self, mapping: Mapping, places: dict[str, list[int]]) -> None:
        self.calendar, self.has_decimals = Calendar(mapping), False
        self._places = places
        self._counts = [found[0] for name, found in places.items() if FIELDS[name] == "count"]
        self._times = [found for name, found in places.items() if FIELDS[name] == "time"]
        self._parts = [part for part in PARTS if f"{part}created_at" in places]

    def learn(self, row: Row) -> None:
        self.has_decimals |= any(_THREE_DECIMALS.fullmatch(row[each]) for each in self._counts)
        for places in self._times:
            if cell := _first(row, places):
                self.calendar.learn(cell, None)
        for part in self._parts:
            date, clock, url, number = (
                _first(row, self._places.get(part + name))
                for name in ("created_at", "time", "url", "id")
            )
            if cell := with_clock(date, clock):
                self.calendar.learn(cell, id_in(url) or _id(number))


def _id(cell: str | None) -> str | None:
    try:
        return read(cell, "none") if cell else None
    except CellError:
        return None
