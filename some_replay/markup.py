"""Finds links, hashtags, mentions and cashtags in a post's text."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, cast

import regex

from some_replay.model import Link

Kind = Literal["text", "url", "hashtag", "mention", "cashtag"]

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
_SIGNS = re.compile(r"[#＃@＠$hH](?:(?<![hH])|(?=[tT]{2}[pP]))")  # where one can begin


class Piece(NamedTuple):
    kind: Kind
    text: str  # as written
    value: str = ""  # the tag or handle without its sign, or where the link leads
    label: str | None = None


def find(text: str, kind: Kind) -> list[str]:
    return [piece.value for piece in _scan(text) if piece.kind == kind]


def pieces(text: str, links: Sequence[Link] = ()) -> Iterator[Piece]:
    """The whole text, in order. Known links come first, since they need not look like URLs."""
    longest_first = sorted(links, key=lambda link: -len(link.text))
    while links:
        starts = [(text.find(link.text), n) for n, link in enumerate(longest_first) if link.text]
        start, number = min((found for found in starts if found[0] >= 0), default=(-1, 0))
        if start < 0:
            break
        link = longest_first[number]
        yield from _scan(text[:start])
        yield Piece("url", link.text, link.url, link.label)
        text = text[start + len(link.text) :]
    yield from _scan(text)


def _scan(text: str) -> Iterator[Piece]:
    position = 0
    # Trying the whole pattern at every character would take ten times as long.
    for sign in _SIGNS.finditer(text):
        if sign.start() < position or not (found := _ENTITY.match(text, sign.start())):
            continue
        kind = cast(Kind, found.lastgroup)
        if found.start() > position:
            yield Piece("text", text[position : found.start()])
        yield Piece(kind, found[0], found[kind])
        position = found.end()
    if position < len(text):
        yield Piece("text", text[position:])
