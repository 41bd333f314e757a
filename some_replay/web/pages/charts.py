"""The geometry of charts. templates/charts.html draws them as SVG."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta

from msgspec import Struct

from some_replay.rendering import formats
from some_replay.times import DAY

MOST_BARS = 120

Days = Sequence[tuple[int, int]]  # days since 1970, and their counts

_UNITS = {"day": 1, "week": 7, "month": 31, "year": 366}  # the most days that each has


class Period(Struct):
    label: str
    since: date
    until: date


class Bar(Struct):
    period: Period
    count: int
    height: float  # percent of the tallest


class Activity(Struct):
    unit: str
    bars: list[Bar]
    peak: int


class Trends(Struct):
    unit: str
    periods: list[Period]
    series: dict[str, list[int]]  # a count for each period
    peak: int


class Point(Struct):
    x: str  # percent from the left
    y: str  # percent from the top
    moment: int
    value: int


class Line(Struct):
    points: list[Point]


def activity(days: Days) -> Activity | None:
    chart = trends([("", days)])
    if chart is None:
        return None
    bars = [
        Bar(period, count, round(max(100 * count / chart.peak, 2), 1))
        for period, count in zip(chart.periods, chart.series[""], strict=True)
    ]
    return Activity(chart.unit, bars, chart.peak)


def trends(series: Sequence[tuple[str, Days]]) -> Trends | None:
    """Returns each series' counts per day, week, month or year.

    The unit is the finest that fits, and is the same for every series.
    """
    every_day = [day for _, days in series for day, _ in days]
    if not every_day:
        return None
    first, last = min(every_day), max(every_day)
    unit = next((unit for unit, size in _UNITS.items() if last - first < size * MOST_BARS), "year")
    periods, since = [], _start(_date(first), unit)
    while since <= _date(last):
        until = _start(since + timedelta(_UNITS[unit]), unit)
        periods.append(Period(_label(since, unit), since, until))
        since = until
    counted = {}
    for name, days in series:
        counts: Counter[date] = Counter()
        for day, count in days:
            counts[_start(_date(day), unit)] += count
        counted[name] = [counts[period.since] for period in periods]
    return Trends(unit, periods, counted, max(map(max, counted.values())))


def _date(day: int) -> date:
    return date(1970, 1, 1) + timedelta(day)


def _start(day: date, unit: str) -> date:
    if unit == "week":
        return day - timedelta(day.weekday())
    return day if unit == "day" else day.replace(day=1, month=day.month if unit == "month" else 1)


def _label(day: date, unit: str) -> str:
    moment = int(datetime(day.year, day.month, day.day, tzinfo=UTC).timestamp()) + DAY // 2
    return {"year": str(day.year), "month": formats.month(moment)}.get(unit) or formats.day(moment)


def line(series: Sequence[tuple[int, int | None]]) -> Line | None:
    """Returns the line of a count through time, or None if fewer than two values are known."""
    known = [(moment, value) for moment, value in series if value is not None]
    if len(known) < 2:
        return None
    first, last = known[0][0], known[-1][0]
    low, high = min(value for _, value in known), max(value for _, value in known)
    points = [
        Point(
            f"{100 * (moment - first) / (last - first):.2f}",
            f"{100 * (high - value) / (high - low):.2f}" if high > low else "50",
            moment,
            value,
        )
        for moment, value in known
    ]
    return Line(points)
