"""Times are whole seconds since 1970, UTC. This module reads and writes their spellings."""

import time
from datetime import UTC, datetime
from functools import lru_cache

DAY = 86_400
END_OF_TIME = 4_102_444_800  # the year 2100; anything later is bad data


def plausible(seconds: int) -> int | None:
    return seconds if 0 < seconds < END_OF_TIME else None


def parse_iso(text: str) -> int | None:
    """An ISO 8601 date or time, UTC unless it says otherwise."""
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    return int((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp())


def parse_timestamp(digits: str) -> int | None:
    """A Wayback timestamp. As in pywb, a short one means the end of its period."""
    from warcio.timeutils import timestamp_to_sec  # slow to import, and few commands need it

    if not (digits.isascii() and digits.isdigit()):
        return None
    return int(timestamp_to_sec(digits))


def iso(seconds: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def timestamp(seconds: int) -> str:
    day, rest = divmod(seconds, DAY)
    return str(_midnight(day) + rest // 3600 * 10_000 + rest // 60 % 60 * 100 + rest % 60)


@lru_cache(maxsize=1024)  # strftime is slow
def _midnight(day: int) -> int:
    return int(time.strftime("%Y%m%d000000", time.gmtime(day * DAY)))


def now() -> int:
    return int(time.time())
