"""Keeps a page of very long posts or profiles cheap, by showing only the first few in full."""

from typing import TypeVar

from msgspec import structs

from some_replay.model import Account, Link, Post, Span
from some_replay.networks.limits import weight

ORDINARY = 20_000  # the weight up to which nothing is abridged
ALLOWANCE = 300_000  # for the heavier ones on a page, together
KEPT_CHARACTERS, KEPT_ITEMS = 1000, 4

Shown = TypeVar("Shown", Post, Account)


class Abridger:
    def __init__(self) -> None:
        self._left = ALLOWANCE

    def __call__(self, thing: Shown) -> Shown:
        """Returns the post or profile itself or, once the page has had its share, its beginning."""
        if (heft := weight(thing)) <= ORDINARY:
            return thing
        if heft <= self._left:
            self._left -= heft
            return thing
        if isinstance(thing, Account):
            text, links, spans = _beginning(thing.description or "", thing.links, thing.spans)
            return structs.replace(thing, description=text, links=links, spans=spans)
        text, links, spans = _beginning(thing.text, thing.links, thing.spans)
        media = thing.media[:KEPT_ITEMS]
        return structs.replace(thing, text=text, links=links, spans=spans, media=media, poll=None)


def _beginning(
    text: str, links: tuple[Link, ...], spans: tuple[Span, ...] | None
) -> tuple[str, tuple[Link, ...], tuple[Span, ...] | None]:
    if len(text) > KEPT_CHARACTERS:
        text = f"{text[:KEPT_CHARACTERS].rsplit(' ', 1)[0]}…"  # half a link would lead elsewhere
        spans = spans and tuple(_within(span, text) for span in spans if span.start < len(text))
    return text, tuple(link for link in links[:KEPT_ITEMS] if text.count(link.text) < 2), spans


def _within(span: Span, text: str) -> Span:
    return structs.replace(span, end=min(span.end, len(text)))
