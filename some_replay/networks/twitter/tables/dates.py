"""Times in cells. Since November 2010 a tweet's id tells its time, and so how a table spells it."""

import re
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

from some_replay import times
from some_replay.networks.twitter import values
from some_replay.networks.twitter.tables.cells import CellError, ungrouped
from some_replay.networks.twitter.tables.mapping import UNKNOWN_ZONE, Mapping

_WITH_ZONE = re.compile(r"\w{3} \w{3} \d\d [\d:]{8} [+-]|\d{4}-.{5}.\d\d:\d\d:\d\d[.\d]*[Z+-]")
_DAY_AND_MONTH = re.compile(r"\s*\d\d?([./-]) ?\d\d?\1 ?\d\d")
_CLOCK = re.compile(r"\d:\d\d|\dT\d{4}")
_DOTTED_CLOCK = re.compile(r"(?<=\d )(\d\d?)\.(\d\d)(?:\.(\d\d))?$")
_ZONE_NAME = re.compile(r"(.*:\d\d(?: ?[AaPp][Mm])?) (?![AaPp]\.?[Mm]\b)([^\d(+-][^\d]*)")
_SIGNED_GMT = re.compile(r"(?:GMT|UTC)(?=[+-])")  # dateutil takes GMT+1 to be west of Greenwich
_SERIAL = re.compile(r"[34]\d{4}(?:[.,]\d+)?")
_EPOCH = re.compile(r"(1\d{9})(?:\d{3}|\d{9})?(?:[.,]\d+)?")
_DAY_ZERO = datetime(1899, 12, 30)  # noqa: DTZ001 - from which spreadsheets count
_NO_DATE = datetime(1, 1, 1)  # noqa: DTZ001
_QUARTER = 900
_WIDEST_OFFSET = 14 * 3600 + 60
_SLACK = 2  # seconds between an id and the time that Twitter gave with it
_SETTLE = "a mapping with `{}` settles it"


class Stated(NamedTuple):
    """What a cell says of a time."""

    readings: dict[bool | None, datetime]  # by whether the day is first; None if that is plain
    zone: str = ""  # a name that does not tell the offset, such as `CST`
    has_clock: bool = True


def _exact(cell: str) -> int | None:
    """Returns a time that is given to the second and with its zone, in the usual spellings."""
    if _WITH_ZONE.match(cell):
        return values.date(cell)
    epoch = _EPOCH.fullmatch(ungrouped(cell))
    return int(epoch[1]) if epoch else None


@lru_cache(maxsize=4096)  # an account's date of joining comes with each of its posts
def _stated(cell: str) -> Stated:
    if _SERIAL.fullmatch(cell):
        seconds = round(float(cell.replace(",", ".")) * times.DAY)
        return Stated({None: _DAY_ZERO + timedelta(seconds=seconds)}, "", not cell.isdigit())
    cell = _DOTTED_CLOCK.sub(lambda found: ":".join(found.groups("00")), cell[:100])
    named = _ZONE_NAME.fullmatch(cell)
    zone = named[2] if named else ""
    moment = _parsed(named[1] if named else _SIGNED_GMT.sub("", cell))
    if zone in ("UTC", "GMT", "Z"):
        moment, zone = moment.replace(tzinfo=UTC), ""
    readings: dict[bool | None, datetime] = {None: moment}
    if _DAY_AND_MONTH.match(cell) and moment.day != moment.month:
        if moment.day > 12:
            readings = {int(re.split(r"\D", cell)[0]) == moment.day: moment}
        else:
            readings = {False: moment, True: moment.replace(month=moment.day, day=moment.month)}
    return Stated(readings, zone, bool(_CLOCK.search(cell)))


def _parsed(cell: str) -> datetime:
    with suppress(ValueError):
        return datetime.fromisoformat(cell)
    from dateutil import parser  # slow to import, and most tables do without

    try:
        moment: datetime = parser.parse(cell, default=_NO_DATE, tzinfos=_offset_only)
    except (ValueError, OverflowError):
        moment = _NO_DATE
    if moment.year < 1970:
        raise CellError("what is not a date")
    return moment


def _offset_only(name: str | None, offset: int | None) -> tzinfo | None:
    if name and offset is None:
        raise ValueError("a zone's name can mean several")
    return None if offset is None else timezone(timedelta(seconds=offset))


def _as_utc(moment: datetime) -> int:
    return int((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp())


class Calendar:
    """How one table spells times, as its mapping says or its rows show."""

    def __init__(self, mapping: Mapping) -> None:
        self._day_first, self._zone = mapping.day_first, mapping.timezone
        self._orders: set[bool] = set()
        self._offsets: dict[str, set[int]] = defaultdict(set)  # by the zone's name, if any

    def learn(self, cell: str, post_id: str | None) -> None:
        """Takes in a time, with the id of the post that is from then."""
        if _exact(cell):
            return
        try:
            readings, zone, has_clock = _stated(cell)
        except CellError:
            return
        if true := post_id and values.posted_at(None, post_id):
            margin = _WIDEST_OFFSET if has_clock else 2 * times.DAY
            readings = {k: v for k, v in readings.items() if abs(_as_utc(v) - true) <= margin}
        if len(readings) == 1:
            ((order, moment),) = readings.items()
            self._orders |= {order} if order is not None else set()
            if true and has_clock and not moment.tzinfo:
                self._offsets[zone].add(round((_as_utc(moment) - true) / _QUARTER) * _QUARTER)

    def posted(self, cell: str | None, post_id: str) -> int | None:
        """Returns the time of a post, or None where its id tells it better than the cell does."""
        exact = _exact(cell) if cell else None
        if true := values.posted_at(None, post_id):
            is_shifted = exact and _SLACK < abs(exact - true) <= times.DAY  # by a wrong zone
            return None if is_shifted else exact
        if exact:
            return exact
        if not cell:
            raise CellError("no time, and ids from before November 2010 do not tell it")
        stated = _stated(cell)
        if not stated.has_clock:
            raise CellError("no time of day, and ids from before November 2010 do not tell it")
        moment = self._reading(stated)
        return _as_utc(moment if moment.tzinfo else moment.replace(tzinfo=self._tzinfo(stated)))

    def time(self, cell: str) -> int:
        """Returns a time that has no id to go by, and in which an hour is of no account."""
        if exact := _exact(cell := cell.strip()):
            return exact
        stated = _stated(cell)
        moment = self._reading(stated)
        if stated.has_clock and not moment.tzinfo:
            try:
                moment = moment.replace(tzinfo=self._tzinfo(stated))
            except CellError:
                moment -= timedelta(seconds=min(self._offsets[stated.zone], default=0))
        return _as_utc(moment)

    def _reading(self, stated: Stated) -> datetime:
        orders = self._orders if self._day_first is None else {self._day_first}
        if len(stated.readings) == 1:
            return next(iter(stated.readings.values()))
        if len(orders) == 1:
            return stated.readings[next(iter(orders))]
        raise CellError(f"a date whose day and month can be either; {_SETTLE.format('day_first')}")

    def _tzinfo(self, stated: Stated) -> tzinfo:
        offsets = self._offsets[stated.zone]
        if self._zone not in ("UTC", UNKNOWN_ZONE):
            return ZoneInfo(self._zone)
        if len(offsets) == 1:
            return timezone(timedelta(seconds=min(offsets)))
        if self._zone == "UTC" and not (offsets or stated.zone):
            return UTC
        raise CellError(f"a local time of an unknown zone; {_SETTLE.format('timezone')}")
