"""Finds links, hashtags, mentions and cashtags in a post's text."""

import heapq
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, cast

import regex
from msgspec import Struct

from some_replay.model import Account, Link, Span

Kind = Literal["text", "url", "hashtag", "mention", "cashtag", "anchor", "warning"]

_SHORT_LINK = 32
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
    position = 0
    for start, link in placed(text, links) if links else ():
        yield from _scan(text[position:start])
        yield Piece("url", link.text, link.url, link.label)
        position = start + len(link.text)
    yield from _scan(text[position:])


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


def placed(text: str, links: Sequence[Link]) -> Iterator[tuple[int, Link]]:
    """Yields each place where a link is in the text, in order; of several there, the longest."""
    by_text = {link.text: link for link in reversed(links) if link.text}
    # One search serves all shortened links, of which a text can have many. Others have their own.
    lengths: dict[str, set[int]] = defaultdict(set)
    for written in by_text:
        is_short = len(written) <= _SHORT_LINK and written.startswith("http")
        lengths["http" if is_short else written].add(len(written))
    ahead: list[tuple[int, int, str]] = []  # the next find of each search, as a heap

    def search(beginning: str, start: int) -> None:
        while (start := text.find(beginning, start)) >= 0:
            candidates = (text[start : start + length] for length in lengths[beginning])
            if longest := max((len(each) for each in candidates if each in by_text), default=0):
                heapq.heappush(ahead, (start, -longest, beginning))
                return
            start += 1

    for beginning in lengths:
        search(beginning, 0)
    position = 0
    while ahead:
        start, rank, beginning = heapq.heappop(ahead)
        if start >= position:
            position = start - rank
            yield start, by_text[text[start:position]]
        search(beginning, position)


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
