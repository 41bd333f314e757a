"""What a harvester can be told. The command line and the console's form both follow from this."""

import math
import re
from typing import Literal, get_args
from urllib.parse import urlsplit

from msgspec import Struct

from some_replay import times

Type = Literal["text", "url", "secret", "number", "flag", "choice"]
Value = str | float | bool | None

_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": times.DAY}
_LONGEST = 2000


class Parameter(Struct, frozen=True):
    """One setting that a harvester declares.

    A `secret` is kept out of logs, WARCs and pages, and goes only to the `url` it came with.
    """

    name: str
    label: str
    type: Type = "text"
    default: Value = None
    required: bool = False
    help: str = ""
    choices: tuple[str, ...] = ()
    minimum: float = 0
    gets_secrets: bool = True  # for a `url`: whether secrets are sent to it
    is_cap: bool = False  # for a `number`: it is the most posts that a search or timeline may read

    def __post_init__(self) -> None:
        if self.type not in get_args(Type) or not re.fullmatch(r"[a-z][a-z0-9_]*", self.name):
            raise ValueError(f"the parameter {self.name!r} needs a plain name and a known type")

    def parse(self, text: str) -> Value:
        """Returns the value in a text, or raises ValueError with what it should have been."""
        if len(text) > _LONGEST or not text.isprintable():
            raise ValueError(f"one line of at most {_LONGEST:,} characters")
        match self.type:
            case "url":
                return _url(text)
            case "number":
                number = (
                    float(text) if re.fullmatch(r"-?[0-9]{1,12}(\.[0-9]+)?", text) else math.nan
                )
                if not number >= self.minimum:
                    raise ValueError(f"a number from {self.minimum:g} up")
                return number
            case "flag" if text.lower() not in _FLAGS:
                raise ValueError("true or false")
            case "flag":
                return _FLAGS[text.lower()]
            case "choice" if text not in self.choices:
                raise ValueError(f"one of {', '.join(self.choices)}")
        return text


def cap_parameter(default: float | None = None, more_help: str = "") -> Parameter:
    """Returns the parameter that caps how many posts `walk` reads in a search or timeline."""
    about = f"In each run of a search or timeline. The next run goes on from there. {more_help}"
    label = "Most posts to read"
    return Parameter(
        "max_posts", label, "number", default, help=about.strip(), minimum=1, is_cap=True
    )


def _url(text: str) -> str:
    url = text if "://" in text else f"https://{text}"
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https", "ws", "wss") and bool(parts.hostname)
        is_valid = is_valid and parts.port != 0 and not re.search(r"[@?#\s\\]", url)
    except ValueError:
        is_valid = False
    if not is_valid:
        raise ValueError("a URL such as https://host.example, without a password or query")
    return url.rstrip("/")


def seconds_in(text: str) -> int:
    """Returns the seconds in a length of time such as `90s`, `30m`, `1h30m` or `7d`.

    Raises ValueError with what the text should have been.
    """
    compact = text.replace(" ", "").lower()
    parts = re.findall(r"([0-9]{1,6})([smhd])", compact)
    seconds = sum(int(number) * _UNITS[unit] for number, unit in parts)
    if "".join(map("".join, parts)) != compact or not 0 < seconds <= 3660 * times.DAY:
        raise ValueError("a length of time such as 90s, 30m, 12h or 7d")
    return seconds


def future_time(text: str) -> int:
    moment = times.parse_iso(text)
    if moment is None or not times.now() < moment < times.END_OF_TIME:
        raise ValueError("a time that is still to come, such as 2031-01-31T18:00Z")
    return moment
