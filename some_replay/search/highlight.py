"""Finds where a query matches in a text, by the same rules as the engines."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby

import regex

from some_replay.search.query import And, Or, Part, Phrase, Query, Term
from some_replay.search.words import GAP, alphabet_of, loose_tag, readings, spaced, spellings
from some_replay.util import markup
from some_replay.util.concurrency import cooperative

Match = tuple[int, int]  # in characters; the end is not included

SNIPPET = 280

_CLUSTER = regex.compile(r"\X")
_UNBROKEN = re.compile("[^ ]+")
_folded = lru_cache(maxsize=20_000)(spaced)


class Highlighter:
    def __init__(self, query: Query) -> None:
        wanted = list(_wanted(query))
        self._phrases = {
            (q.written, q.prefix)
            for q in wanted
            if isinstance(q, Phrase) and q.field == "text" and q.words
        }
        self._entities = {
            (q.field, value) for q in wanted if isinstance(q, Term) for value in q.values
        }
        self._beginnings = [q for q in wanted if isinstance(q, Part) and q.is_prefix]

    def spans(self, text: str, language: str | None = None) -> list[Match]:
        """Returns where the query matches in a text, in order, with touching spans merged."""
        alphabet, found = alphabet_of(language), list(self._entity_spans(text))
        if self._phrases:
            places = _places(text)
            for reading in readings(text, alphabet):
                found += self._phrase_spans(_located(reading.split(), places), alphabet)
        merged: list[Match] = []
        for start, end in sorted(found):
            if merged and start <= merged[-1][1]:
                start, end = merged[-1][0], max(end, merged.pop()[1])
            merged.append((start, end))
        return merged

    def snippet(self, text: str, language: str | None = None) -> str:
        """Returns the part of a long text around its first match."""
        start, alphabet = 0, alphabet_of(language)
        for offset in range(0, len(text) if self._phrases else 0, 4 * SNIPPET):
            part = text[offset : offset + 5 * SNIPPET]
            # A quick test, before the slow search for the place.
            folded = " ".join(" ".join(readings(part, alphabet)).split())
            is_likely = any(" ".join(form) in folded for form, _ in self._forms(alphabet))
            if spans := is_likely and self.spans(part, language):
                start = max(offset + spans[0][0] - SNIPPET // 4, 0)
                start += text[start : start + 20].find(" ") + 1 if start else 0
                break
        ending = "…" if start + SNIPPET < len(text) else ""
        return ("…" if start else "") + text[start : start + SNIPPET] + ending

    def _forms(self, alphabet: str | None) -> Iterator[tuple[tuple[str, ...], bool]]:
        """Yields the words of each phrase in an alphabet, and whether the last may go on."""
        for written, is_prefix in self._phrases:
            for form, alphabets in spellings(written).items():
                if not alphabets or alphabet in alphabets:
                    yield form, is_prefix

    def _phrase_spans(
        self, located: list[tuple[str, Match]], alphabet: str | None
    ) -> Iterator[Match]:
        for form, is_prefix in cooperative(self._forms(alphabet)):
            yield from _spans_of(form, located, is_prefix)

    def _entity_spans(self, text: str) -> Iterator[Match]:
        position = 0
        for piece in markup.pieces(text) if self._entities or self._beginnings else ():
            value = loose_tag(piece.value)
            begun = (q.field == piece.kind and value.startswith(q.text) for q in self._beginnings)
            if (piece.kind, value) in self._entities or any(begun):
                yield position, position + len(piece.text)
            position += len(piece.text)


def occurrences(text: str, form: tuple[str, ...], alphabet: str | None) -> Iterator[Match]:
    """Yields where some folded words are in a row in a text, in each of its readings."""
    for reading in readings(text, alphabet):
        if form[0] in reading:
            yield from _spans_of(form, _located(reading.split(), _places(text)))


def _spans_of(
    form: tuple[str, ...], located: list[tuple[str, Match]], is_prefix: bool = False
) -> Iterator[Match]:
    plain, (*leading, final) = [word for word, _ in located], form
    for last in range(len(leading), len(plain)):
        ends = plain[last].startswith(final) if is_prefix else plain[last] == final
        if ends and plain[last - len(leading) : last] == leading:
            yield located[last - len(leading)][1][0], located[last][1][1]


def _wanted(query: Query) -> Iterator[Query]:
    """Yields the query's parts, except those under a NOT."""
    if isinstance(query, And | Or):
        for part in query.parts:
            yield from _wanted(part)
    else:
        yield query


def _places(text: str) -> list[Match]:
    """Returns where each of a text's words is."""
    places = []
    for part in cooperative(_UNBROKEN.finditer(text)):
        if part[0].isascii() and part[0].isalnum():  # most are, and it is much quicker
            places.append(part.span())
        else:
            places += _places_by_letter(text, *part.span())
    return places


def _places_by_letter(text: str, start: int, end: int) -> list[Match]:
    clusters = cooperative(_CLUSTER.finditer(text, start, end))
    letters = [(each, c.span()) for c in clusters for each in _folded(c[0])]
    runs = (
        list(run) for is_gap, run in groupby(letters, lambda each: each[0] == " ") if not is_gap
    )
    return [(run[0][1][0], run[-1][1][1]) for run in runs]


def _located(words: list[str], places: list[Match]) -> list[tuple[str, Match]]:
    """Returns each word with its place. A gap has that of the word before it."""
    remaining, place, located = iter(places), (0, 0), []
    for word in words:
        place = place if word == GAP else next(remaining, place)
        located.append((word, place))
    return located
