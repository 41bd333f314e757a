"""Pins: the names by which permalinks cite sightings.

A pin is `TIME-CONTENT-PLACE`. The content says which sighting is meant, and survives a renamed file
or a corrected time. The other two choose among sightings with the same content. Pins are in
users' publications, so how they are made must not change.
"""

import re
from base64 import b32encode
from collections.abc import Iterable
from hashlib import blake2b
from operator import itemgetter
from typing import NamedTuple, Protocol, TypeVar

import msgspec

from some_replay import times
from some_replay.errors import UserError

PARAMETER = "sighting"

_FORM = re.compile(r"([0-9]{14})-([a-z2-7]{12})-([a-z2-7]{4})")


class Pin(NamedTuple):
    seen_at: int
    content: str
    place: str

    def __str__(self) -> str:
        return f"{times.timestamp(self.seen_at)}-{self.content}-{self.place}"


class Pinned(Protocol):
    def pin(self) -> Pin: ...


Seen = TypeVar("Seen", bound=Pinned)


def pin_of(seen_at: int, content: object, place: object) -> Pin:
    return Pin(seen_at, content_hash(content), content_hash(place)[:4])


def content_hash(value: object) -> str:
    digest = blake2b(msgspec.json.encode(value), digest_size=10).digest()
    return b32encode(digest).decode().lower()[:12]


def read_pin(text: str) -> Pin:
    """Parses a pin, passing over the punctuation that a sentence may have put after it."""
    if not (found := _FORM.match(text.lower())):
        raise UserError(f"The link's {PARAMETER} is cut short or mistyped. Copy the whole link.")
    return Pin(times.parse_timestamp(found[1]) or 0, found[2], found[3])


def best_match(pin: Pin, sightings: Iterable[Seen]) -> Seen | None:
    """Returns the sighting with the pin's content that is most like it otherwise."""
    pinned = ((seen.pin(), seen) for seen in sightings)
    alike = (pair for pair in pinned if pair[0].content == pin.content)
    ranked = (((own.place != pin.place, abs(own.seen_at - pin.seen_at)), s) for own, s in alike)
    return min(ranked, key=itemgetter(0), default=(None, None))[1]
