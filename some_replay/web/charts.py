"""The geometry of charts. templates/charts.html draws them as SVG."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta

from msgspec import Struct

from some_replay.times import DAY
from some_replay.web import formats

MOST_BARS = 120


class Bar(Struct):
    label: str
    count: int
    height: float  # percent of the tallest
    since: date
    until: date


class Activity(Struct):
    unit: str
    bars: list[Bar]
    peak: int


class Point(Struct):
    x: float  # percent from the left
    y: float  # percent from the top
    moment: int
    value: int


class Line(Struct):
    points: list[Point]
    low: int
    high: int


def activity(days: Sequence[tuple[int, int]]) -> Activity | None:
    """Posts per day, week, month or year: the finest that fits."""
    if not days:
        return None
    dates = [(date(1970, 1, 1) + timedelta(day), count) for day, count in days]
    span = days[-1][0] - days[0][0]
    units = {"day": 1, "week": 7, "month": 30}
    unit = next((unit for unit, size in units.items() if span < size * MOST_BARS), "year")
    counts: Counter[date] = Counter()
    for day, count in dates:
        counts[_start(day, unit)] += count
    peak, bars, since = max(counts.values()), [], min(counts)
    while since <= dates[-1][0]:
        until = _start(
            since + timedelta({"day": 1, "week": 7, "month": 31, "year": 366}[unit]), unit
        )
        height = max(100 * counts[since] / peak, 2) if counts[since] else 0
        bars.append(Bar(_label(since, unit), counts[since], round(height, 1), since, until))
        since = until
    return Activity(unit, bars, peak)


def _start(day: date, unit: str) -> date:
    if unit == "week":
        return day - timedelta(day.weekday())
    return day if unit == "day" else day.replace(day=1, month=day.month if unit == "month" else 1)


def _label(day: date, unit: str) -> str:
    moment = int(datetime(day.year, day.month, day.day, tzinfo=UTC).timestamp()) + DAY // 2
    return {"year": str(day.year), "month": formats.month(moment)}.get(unit) or formats.day(moment)


def line(series: Sequence[tuple[int, int | None]]) -> Line | None:
    """A count through time, if it is known at two times or more."""
    known = [(moment, value) for moment, value in series if value is not None]
    if len(known) < 2:
        return None
    first, last = known[0][0], known[-1][0]
    low, high = min(value for _, value in known), max(value for _, value in known)
    points = [
        Point(
            round(100 * (moment - first) / (last - first), 2),
            round(100 * (high - value) / (high - low), 2) if high > low else 50,
            moment,
            value,
        )
        for moment, value in known
    ]
    return Line(points, low, high)
