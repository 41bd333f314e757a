"""Ids, counts and dates, in the spellings that Twitter has used."""

import re
from datetime import UTC, datetime
from functools import lru_cache

from some_replay import times

NETWORK = "twitter"

# A float is accepted so that it can be refused: it has already lost the id's last digits.
RawId = str | int | float | None

_SNOWFLAKE_EPOCH_MS = 1_288_834_974_657
_FIRST_SNOWFLAKE = 29_700_859_248
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_TAG = re.compile(r"<[^<>]*>")


def identifier(value: object) -> str | None:
    if type(value) is str and value.isascii() and value.isdigit() and len(value) < 20:
        return value.lstrip("0") if 0 < int(value) < 2**63 else None
    return str(value) if type(value) is int and 0 < value < 2**63 else None


def count(value: int | None) -> int | None:
    return value if value is not None and 0 <= value < 2**53 else None


def votes(numbers: list[int | None]) -> tuple[int, ...]:
    """A poll's result, if every option has one."""
    known = tuple(n for n in map(count, numbers) if n is not None)
    return known if len(known) == len(numbers) else ()


@lru_cache(maxsize=4096)
def date(text: str | None) -> int | None:
    """`Mon Dec 02 14:16:09 +0000 2019`, or ISO 8601."""
    if not text:
        return None
    try:
        if text[19:26] == " +0000 " and text[4:7] in _MONTHS:  # ten times as fast as strptime
            year, month, day = int(text[26:]), _MONTHS.index(text[4:7]) + 1, int(text[8:10])
            hour, minute, second = int(text[11:13]), int(text[14:16]), int(text[17:19])
            moment = datetime(year, month, day, hour, minute, second, tzinfo=UTC)
        elif text[0].isdigit():
            return times.plausible(times.parse_iso(text) or 0)
        else:
            moment = datetime.strptime(text, "%a %b %d %H:%M:%S %z %Y")
    except (ValueError, OverflowError):
        return None
    return times.plausible(int(moment.timestamp()))


def posted_at(created_at: str | None, tweet_id: str) -> int | None:
    """The stated time, else the one that ids have held since November 2010."""
    if stated := date(created_at):
        return stated
    if int(tweet_id) < _FIRST_SNOWFLAKE:
        return None
    return ((int(tweet_id) >> 22) + _SNOWFLAKE_EPOCH_MS) // 1000


def from_milliseconds(value: object) -> int | None:
    digits = identifier(value)
    return times.plausible(int(digits) // 1000) if digits else None


def unescape(text: str) -> str:
    """Twitter escapes these three and nothing else, so `&copy;` is what the author typed."""
    if "&" not in text:
        return text
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def escape(text: str) -> str:
    """The website and exports give long posts unescaped, unlike all other text."""
    return text.replace("&", "&amp;")


@lru_cache(maxsize=1024)
def client_name(source: str | None) -> str | None:
    """v1.1 names the posting app with an HTML link."""
    return unescape(_TAG.sub("", source)) if source else None
