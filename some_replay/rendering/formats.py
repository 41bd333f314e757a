"""Numbers and times as pages write them. These are the templates' filters."""

import time
from collections.abc import Callable

from some_replay import times


def number(value: int) -> str:
    return f"{value:,}"


def counted(value: int, singular: str, plural: str = "") -> str:
    return f"{value:,} {singular if value == 1 else plural or singular + 's'}"


def month(seconds: int) -> str:
    return time.strftime("%B %Y", time.gmtime(seconds))


def day(seconds: int) -> str:
    return time.strftime("%d %b %Y", time.gmtime(seconds)).lstrip("0")


def moment(seconds: int) -> str:
    return f"{day(seconds)}, {time.strftime('%H:%M', time.gmtime(seconds))} UTC"


def language(code: str | None) -> str | None:
    """For `lang=`. Twitter also has codes for "undetermined", "only hashtags" and the like."""
    known = code and len(code.partition("-")[0]) == 2 and code.replace("-", "").isalpha()
    return {"in": "id", "iw": "he"}.get(code or "", code) if known else None


FILTERS: dict[str, Callable[..., object]] = {
    function.__name__: function
    for function in (
        number,
        counted,
        month,
        day,
        moment,
        language,
        times.iso,
        times.timestamp,
        times.parse_timestamp,
    )
}
