"""What each `name:value` operator of the query language means."""

from collections.abc import Callable, Sequence

from some_replay import networks, times
from some_replay.matching.links import host_of, link_identity
from some_replay.search.documents import micro
from some_replay.search.query import And, Or, Phrase, Query, Range, Term
from some_replay.search.words import tag, words

# From a handle to the keys of the accounts that have had it, or None if the handle is hidden.
Holders = Callable[[str], Sequence[int] | None]

KINDS = ("original", "retweet", "reply", "quote")
IS = (*KINDS, "direct", "deleted", "verified")
HAS = ("media", "images", "video", "links", "geo")
_SPELLINGS = {
    "retweets": "retweet",
    "nativeretweets": "retweet",
    "replies": "reply",
    "quotes": "quote",
    "image": "images",
    "twimg": "images",
    "videos": "video",
    "native_video": "video",
}


class Operators:
    """Turns operators' values into queries, with one function per operator.

    Each function raises ValueError with what the value should have been.
    """

    def __init__(self, holders: Holders) -> None:
        self._holders = holders
        self.by_name: dict[str, Callable[[str], Query]] = {
            "from": self._from,
            "to": self._to,
            "lang": lambda value: Term("lang", (value.lower(),)),
            "url": _url,
            "link": lambda value: Term("link", (link_identity(value),)),
            "domain": lambda value: Term("domain", (host_of(value),)),
            "conversation_id": _conversation,
            "since": lambda value: Range("created", low=_moment(value)),
            "until": lambda value: Range("created", high=_moment(value) - 1),
            "min_faves": lambda value: Range("likes", low=_at_least(value)),
            "min_retweets": lambda value: Range("reposts", low=_at_least(value)),
            "is": lambda value: _one_of("flag", value, IS),
            "has": lambda value: _one_of("flag", value, HAS),
            "filter": lambda value: _one_of("flag", value, IS + HAS),
            "place": lambda value: Phrase("place", tuple(words(value))),
            "bounding_box": _box,
            "network": lambda value: _one_of(
                "network", value, tuple(n.name for n in networks.every())
            ),
        }

    def _accounts(self, value: str) -> tuple[int, ...]:
        """Returns the accounts that have had a handle. If none has, the value is read as an id."""
        if holders := self._holders(value.lstrip("@")):
            return tuple(holders)
        return _keys(value)

    def _from(self, value: str) -> Query:
        return Term("author", self._accounts(value))

    def _to(self, value: str) -> Query:
        handle = value.lstrip("@")
        by_handle: Query = Term("to_handle", (tag(handle),))
        if self._holders(handle) is None:  # as on a card, only where the reply's text has it
            by_handle = And((by_handle, Phrase("text", tuple(words(handle)))))
        return Or((Term("to_account", self._accounts(value)), by_handle))


def _is_number(value: str) -> bool:
    return value.isascii() and value.isdigit() and len(value) < 20 and int(value) < 2**63


def _keys(identifier: str) -> tuple[int, ...]:
    """Returns the keys that an id has, on every network whose ids have its form."""
    return tuple(each.key(identifier) for each in networks.every() if each.is_id(identifier))


def _url(value: str) -> Query:
    part = value.split("://", 1)[-1]
    return Phrase("url", tuple(words(part)), part.endswith("*"), part.rstrip("*"))


def _conversation(value: str) -> Query:
    return Or((Term("conversation", (value,)), Term("uid", _keys(value))))


def _at_least(value: str) -> int:
    if not _is_number(value):
        raise ValueError("a whole number")
    return int(value) or -1  # a post whose count is unknown still has at least none


def _moment(value: str) -> int:
    moment = times.parse_iso(value.removesuffix("_UTC"))
    if moment is None:
        raise ValueError("a date such as 2021-01-31")
    return moment


def _one_of(field: str, value: str, valid: tuple[str, ...]) -> Query:
    value = _SPELLINGS.get(value.lower(), value.lower())
    if value not in valid:
        raise ValueError(f"one of {', '.join(valid)}")
    return Term("kind" if value in KINDS else field, (value,))


def _box(value: str) -> Query:
    expected = ValueError("[west south east north], in degrees")
    try:
        west, south, east, north = map(float, value.replace(",", " ").split())
    except ValueError:
        raise expected from None
    if not (abs(west) <= 180 and abs(east) <= 180 and -90 <= south <= north <= 90):
        raise expected
    longitude: Query = Range("longitude", micro(west), micro(east))
    if west > east:  # across the date line
        longitude = Or((Range("longitude", low=micro(west)), Range("longitude", high=micro(east))))
    return And((longitude, Range("latitude", micro(south), micro(north))))
