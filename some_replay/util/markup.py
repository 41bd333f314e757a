"""Finds links, hashtags, mentions and cashtags in a post's text."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, cast

import regex
from msgspec import Struct

from some_replay.model import Account, Link, Span

Kind = Literal["text", "url", "hashtag", "mention", "cashtag", "anchor", "warning"]

_TAG = r"[\p{L}\p{M}\p{Nd}_\u200c\u200d\u00b7\u30fb\u30a0\u301c\uff5e\u05be\u05f3\u05f4\u0f0b]"
_URL = r"[\w\-~:/?#\[\]@!$&'*+,;=%.]"
_ENTITY = regex.compile(
    rf"""
      (?P<url> (?a: https?:// (?: {_URL} | \( {_URL}* \) )+ ) (?<! [.,:;!?'*\[\]] ) )
    | (?<! [A-Za-z0-9&] ) [#＃] (?= {_TAG}*? \p{{L}} ) (?P<hashtag> {_TAG}+ )
    | (?: (?<! [A-Za-z0-9_!#$%&*@] ) | (?<= \bRT ) ) [@＠] (?P<mention> [A-Za-z0-9_]{{1,20}}+ )
    | (?<! \S ) \$ (?P<cashtag> [A-Za-z]{{1,6}} (?: [._][A-Za-z]{{1,2}} )? ) \b
    """,
    regex.VERBOSE | regex.IGNORECASE,
)
_SIGNS = re.compile(r"[#＃@＠$:](?:(?<!:)|//)")  # every entity has one, and is slower to find


class Piece(Struct, frozen=True, gc=False):
    """A part of a text: plain text, a link, a tag, a mention or a warning."""

    kind: Kind
    text: str  # as written
    value: str = ""  # the tag or handle without its sign, or where the link leads
    label: str | None = None


def find(text: str, kind: Kind) -> list[str]:
    return [piece.value for piece in _scan(text) if piece.kind == kind]


def pieces(text: str, links: Sequence[Link] = ()) -> Iterator[Piece]:
    """Yields the whole text as pieces, in order.

    Known links are matched first, since they need not look like URLs.
    """
    while (first := _first_link(text, links)) is not None:
        before, _, text = text.partition(first.text)
        yield from _scan(before)
        yield Piece("url", first.text, first.url, first.label)
    yield from _scan(text)


def along(text: str, spans: Sequence[Span]) -> Iterator[Piece]:
    """Yields the whole text as pieces, cut at the spans that the network marks.

    An `anchor` is a link that shows its author's words instead of its URL.
    """
    position = 0
    for span in spans:
        written = text[span.start : span.end]
        is_anchor = span.kind == "url" and written != span.value
        yield Piece("text", text[position : span.start])
        yield Piece("anchor" if is_anchor else span.kind, written, span.value)
        position = span.end
    yield Piece("text", text[position:])


def of_description(account: Account) -> Iterator[Piece]:
    text = account.description or ""
    return pieces(text, account.links) if account.spans is None else along(text, account.spans)


def _first_link(text: str, links: Sequence[Link]) -> Link | None:
    """Returns the link that comes first in the text; of several at one place, the longest."""
    first, place = None, (len(text), 0)
    for link in links:
        own = text.find(link.text), -len(link.text)
        if link.text and own[0] >= 0 and own < place:
            first, place = link, own
    return first


def _scan(text: str) -> Iterator[Piece]:
    position = 0
    # Trying the whole pattern at every character would take ten times as long.
    for sign in _SIGNS.finditer(text):
        start = sign.start()
        if sign[0] == "://":
            start = max(0, start - (4 if text[start - 1 : start] in "pP" else 5))
        if start < position or not (found := _ENTITY.match(text, start)):
            continue
        kind = cast(Kind, found.lastgroup)
        if found.start() > position:
            yield Piece("text", text[position : found.start()])
        yield Piece(kind, found[0], found[kind])
        position = found.end()
    if position < len(text):
        yield Piece("text", text[position:])
