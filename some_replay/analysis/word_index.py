"""An index in memory of the words of some posts, or of a sample of them if they are many.

It is slow to import.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import icu
import numpy as np
import pyarrow
import pyarrow.compute
import regex

from some_replay.analysis.stop_words import CONTRACTIONS, stop_words
from some_replay.columns.database import Database
from some_replay.search.documents import BREAK
from some_replay.search.words import is_emoji, is_unspaced
from some_replay.util.concurrency import in_thread

Array = np.ndarray[Any, Any]

MOST_WHOLE = 100_000  # posts. Of more, a sample is indexed.
SAMPLE, OTHERS_SAMPLE = 50_000, 30_000  # the others also get the room that the matches leave
MOST_SEGMENTED = 3000  # posts, in which ICU looks for the words of unspaced scripts

# Of the matches' words, and of all. Long posts make a sample smaller.
_MOST_BYTES, _MOST_BYTES_IN_ALL = 20 * 2**20, 26 * 2**20
_LOT = "((hash(key) >> 11) / 2 ** 53)"  # from 0 to 1, by chance, but always the same for a post
_MOST_BETWEEN = 2  # stop words, between a phrase's words
_LONGEST_PHRASE = 8
_BUCKET_BITS = 20
_SPARE_PAIRS = 40  # for each phrase that is wanted, as many join up or have punctuation
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_is_inflection = regex.compile(r"[\p{Hiragana}ー]+").fullmatch


class Kind(IntEnum):
    OTHER = 0  # a break or a gap
    SHORT = 1  # one letter or digit
    NUMBER = 2
    WORD = 3
    EMOJI = 4
    UNSPACED = 5  # one character of a script that search does not split into words


class Term(NamedTuple):
    """A word, phrase or emoji, folded."""

    words: tuple[str, ...]

    @property
    def tokens(self) -> tuple[str, ...]:
        """Its words as search has them."""
        return tuple("".join(self.words)) if is_unspaced(self.words[0][0]) else self.words

    def counts_in(self, language: str | None) -> bool:
        return stop_words(language).isdisjoint((self.words[0], self.words[-1]))


class Found(NamedTuple):
    """The indexed posts that have a term."""

    matches: int  # those in languages where it is no stop word
    others: int  # the same, of the posts that the matches are compared with
    stopped: int  # the matches in the other languages
    is_english: bool  # an English stop word, mostly among others, whatever the posts' labels say
    languages: list[str | None]  # of them all
    keys: Array  # of `matches`, in an order of chance


Nominee = tuple[int, Term]  # with a number that its `Found.matches` does not exceed


def indexed(db: Database, counted: str, *, with_others: bool = False) -> "WordIndex":
    """Indexes the `matches` that meet a condition in SQL and, if asked, the other such posts."""
    matches = db.value(f"SELECT count(*) FROM matches WHERE {counted}")
    others = (
        db.value(f"SELECT count(*) FROM visible WHERE {counted}") - matches if with_others else 0
    )
    rates = [
        1 if matches <= MOST_WHOLE else SAMPLE / matches,
        _share(max(MOST_WHOLE - matches, OTHERS_SAMPLE), others),
    ]
    _draw(db, counted, rates, with_others=others > 0)
    sizes = dict(db.rows("SELECT inside, sum(strlen(words)) FROM drawn GROUP BY ALL"))
    own, theirs = sizes.get(True) or 0, sizes.get(False) or 0
    rates[0] *= _share(_MOST_BYTES, own)
    rates[1] *= _share(_MOST_BYTES_IN_ALL - min(own, _MOST_BYTES), theirs)
    rows = f"""SELECT key, {_LOT} AS lot, inside::UTINYINT AS inside,
        coalesce(lower(lang), '') AS lang, concat(words, '{BREAK.rstrip()}') AS words
        FROM drawn WHERE {_LOT} < if(inside, ?, ?)"""
    table = db.call(lambda: db.connection.sql(rows, params=rates).to_arrow_table())
    db.run("DROP TABLE drawn")
    return in_thread(lambda: WordIndex(table, [matches, others], rates))[0]


def _share(room: int, size: int) -> float:
    return room / size if size > room else 1


def _draw(db: Database, counted: str, rates: list[float], *, with_others: bool) -> None:
    """Makes the table `drawn`, of those shares of the matches and of the others."""
    keys = f"SELECT key, true AS inside FROM matches WHERE {counted} AND {_LOT} < ?"
    if with_others:
        keys += f""" UNION ALL SELECT key, false FROM visible ANTI JOIN matches USING (key)
            WHERE {counted} AND {_LOT} < ?"""
    db.run(f"CREATE OR REPLACE TABLE drawn_keys AS {keys}", rates if with_others else rates[:1])
    db.run(
        """CREATE TABLE drawn AS
        SELECT key, inside, lang, words FROM visible JOIN drawn_keys USING (key)"""
    )


def _whole(table: pyarrow.Table, name: str) -> pyarrow.Array:
    chunks = table[name].chunks
    return pyarrow.concat_arrays(chunks) if chunks else pyarrow.nulls(0, table[name].type)


def _numbers(array: pyarrow.Array) -> Array:
    return np.from_dlpack(array)  # `to_numpy` would import pandas


def _tokenised(table: pyarrow.Table) -> tuple[list[str], Array, Array, Array]:
    """Returns a vocabulary and, for each token: its word, its post, and whether it follows closely.

    Punctuation is folded to a space, so it leaves an empty token before the next word.
    """
    split = pyarrow.compute.split_pattern(_whole(table, "words"), " ")
    encoded, lengths = split.values.dictionary_encode(), np.diff(_numbers(split.offsets))
    del split
    words, tokens = encoded.dictionary.to_pylist(), _numbers(encoded.indices)
    is_word = tokens != (words.index("") if "" in words else -1)
    posts = np.repeat(np.arange(len(table), dtype=np.int32), lengths)[is_word]
    return words, tokens[is_word], posts, np.roll(is_word, 1)[is_word]


def _kinds(words: list[str]) -> Array:
    plain = Kind.WORD.value  # most are, and this test is much quicker
    kinds = (plain if len(word) > 1 and word.isalpha() else _kind(word) for word in words)
    return np.fromiter(kinds, np.uint8, len(words))


def _kind(word: str) -> Kind:
    if not word.isascii() and is_emoji(word):
        return Kind.EMOJI
    if len(word) != 1:
        has_letter = any(map(str.isalpha, word))
        return Kind.WORD if has_letter else Kind.NUMBER if word.isdigit() else Kind.OTHER
    return Kind.UNSPACED if is_unspaced(word) else Kind.SHORT if word.isalnum() else Kind.OTHER


def _firsts(ordered: Array) -> Array:
    """Returns a mask of the values that differ from the one before."""
    mask = np.ones(len(ordered), bool)
    mask[1:] = ordered[1:] != ordered[:-1]
    return mask


class WordIndex:
    """The posts' tokens are in one row, each as its number in the vocabulary."""

    def __init__(self, table: pyarrow.Table, totals: list[int], rates: list[float]) -> None:
        self.matches, self.others = totals  # all of them, also those not indexed
        self.rate, self.others_rate = rates  # the shares that are indexed
        self._keys, self._lots = _numbers(_whole(table, "key")), _numbers(_whole(table, "lot"))
        self._inside = _numbers(_whole(table, "inside")).astype(bool)
        languages = _whole(table, "lang").dictionary_encode()
        self.languages = [each or None for each in languages.dictionary.to_pylist()]
        self._language = _numbers(languages.indices)

        self._words, self._tokens, self._post, self._follows_closely = _tokenised(table)
        self.vocabulary = {word: number for number, word in enumerate(self._words)}
        self._kinds = _kinds(self._words)

        order = self._tokens.astype(np.int64) << 32
        order |= np.arange(len(order))
        order.sort()
        self._places = order.astype(np.int32)  # of each word in turn
        self._starts = np.searchsorted(order, np.arange(len(self._words) + 1) << 32)
        self._is_stop = np.zeros(len(self._tokens), bool)
        self._mark_stop_words()

    def is_sampled(self, kind: str) -> bool:
        """Tells whether the rows of a list are chosen from only some of the posts."""
        if self.rate < 1 or (kind == "keywords" and self.matches and self.others_rate < 1):
            return True
        return kind != "emoji" and len(self._unspaced_posts) > MOST_SEGMENTED

    def _places_of(self, number: int) -> Array:
        places: Array = self._places[self._starts[number] : self._starts[number + 1]]
        return places

    def _mark_stop_words(self) -> None:
        stopped_in: dict[str, list[int]] = {}
        for number, language in enumerate(self.languages):
            for word in stop_words(language) & self.vocabulary.keys():
                stopped_in.setdefault(word, []).append(number)
        for word, languages in stopped_in.items():
            places, is_stop = self._places_of(self.vocabulary[word]), np.zeros(len(self.languages))
            is_stop[languages] = True
            self._is_stop[places] = is_stop[self._language[self._post[places]]]
        for word in CONTRACTIONS.keys() & self.vocabulary.keys():
            places = self._places_of(self.vocabulary[word])
            self._is_stop[places] |= np.isin(self._post[places], self._contracting(word))

    def _contracting(self, word: str) -> Array:
        """Returns the posts that have the contraction which begins like a word, if there is one."""
        tokens = CONTRACTIONS.get(word, "").split("'")
        is_held = all(token in self.vocabulary for token in tokens) and word in CONTRACTIONS
        return self._posts_with(tokens) if is_held else np.zeros(0, np.int32)

    @cached_property
    def _has_english(self) -> Array:
        """For each post, whether it has several English stop words that its own list lacks."""
        counts = np.zeros(len(self._keys), np.int32)
        for word in stop_words("en") & self.vocabulary.keys():
            places = self._places_of(self.vocabulary[word])
            counts[self._post[places[~self._is_stop[places]]]] += len(word) > 1
        return counts > 1

    def _posts_with(self, tokens: Sequence[str]) -> Array:
        numbers = [self.vocabulary[token] for token in tokens]
        rarest = min(range(len(numbers)), key=lambda n: len(self._places_of(numbers[n])))
        starts = self._places_of(numbers[rarest]) - rarest
        for offset, number in enumerate(numbers if len(numbers) > 1 else ()):
            starts = starts[self._tokens.take(starts + offset, mode="wrap") == number]
        posts = self._post[starts]
        return np.compress(_firsts(posts), posts)

    def find(self, term: Term) -> Found:
        posts = self._posts_with(term.tokens)
        contracting = self._contracting(" ".join(term.words))
        if len(contracting):
            posts = np.setdiff1d(posts, contracting)
        language, inside = self._language[posts], self._inside[posts]
        present = np.flatnonzero(np.bincount(language)).tolist()
        counts = np.zeros(len(self.languages), bool)
        counts[present] = [term.counts_in(self.languages[number]) for number in present]
        is_counted = counts[language]
        counted = posts[is_counted & inside]
        is_english = not term.counts_in("en") and 2 * self._has_english[counted].sum() > len(
            counted
        )
        return Found(
            len(counted),
            int((is_counted & ~inside).sum()),
            int((~is_counted & inside).sum()),
            bool(is_english),
            [self.languages[number] for number in present],
            self._keys[counted[np.argsort(self._lots[counted])]],
        )

    @cached_property
    def _posts_by_word(self) -> tuple[Array, Array]:
        """How many matches have each word, unless as a stop word; and how many others do."""
        posts = self._post[self._places]
        is_counted = _firsts(posts)
        is_counted[self._starts[:-1]] = True
        is_counted &= ~self._is_stop[self._places]
        inside, starts = self._inside[posts], self._starts[:-1]
        matches, others = (
            np.add.reduceat(is_counted & side, starts, dtype=np.int64) for side in (inside, ~inside)
        )
        return matches, others

    def commonest(self, kind: Kind, most: int) -> list[Nominee]:
        """Returns at least so many of the commonest words or emoji, if there are."""
        counts = self._posts_by_word[0] * (self._kinds == kind)
        chosen = np.flatnonzero(counts >= _threshold(counts, most, 1)).tolist()
        found = [(int(counts[number]), Term((self._words[number],))) for number in chosen]
        unspaced = self._unspaced(1, 1) if kind == Kind.WORD else []
        return found + [(count, term) for count, _, term in unspaced]

    def highest(
        self, score: Callable[[Array, Array], Array], most: int, least: float
    ) -> list[Term]:
        """Returns so many words by a score of their matches and others, if it is high enough."""
        scores = score(*self._posts_by_word) * (self._kinds == Kind.WORD)
        chosen = np.flatnonzero(scores >= _threshold(scores, most, least)).tolist()
        scored = [(-float(scores[number]), Term((self._words[number],))) for number in chosen]
        if unspaced := self._unspaced(1, 1):
            matches, others, terms = zip(*unspaced, strict=True)
            scored += zip(
                (-score(np.array(matches), np.array(others))).tolist(), terms, strict=True
            )
        return [term for negated, term in sorted(scored)[:most] if -negated >= least]

    def phrases(self, most: int) -> list[Nominee]:
        """Returns at least so many of the commonest phrases that recur, if there are."""
        starts, ends = self._pairs()
        codes = np.zeros(len(starts), np.uint64)
        for offset in range(_MOST_BETWEEN + 2):
            codes += self._tokens[np.minimum(starts + offset, ends)].astype(np.uint64)
            codes *= _MIXER
        # Most pairs are rare. Their hashes' first bits show that, and they need not be sorted.
        buckets = (codes >> np.uint64(64 - _BUCKET_BITS)).astype(np.intp)
        loads = np.bincount(buckets)
        is_common = loads >= _threshold(loads, most * _SPARE_PAIRS, 2)
        kept = np.flatnonzero(is_common.take(buckets))
        order = kept[np.argsort(codes[kept])]
        starts, ends = starts[order], ends[order]
        firsts = np.flatnonzero(_firsts(codes[order]))
        counts = np.diff(firsts, append=len(order))
        pauses = np.cumsum(~self._follows_closely, dtype=np.int32)
        closely = np.add.reduceat(pauses[starts] == pauses[ends], firsts, dtype=np.int64)
        is_phrase = closely * 2 > counts
        fewest = _threshold(counts[is_phrase], most * _LONGEST_PHRASE, 2)
        chosen = np.flatnonzero(is_phrase & (counts >= fewest))
        sums = (np.add.reduceat(each, firsts) for each in (starts, ends))
        columns = counts, closely == counts, starts[firsts], ends[firsts], *sums
        pairs = list(map(_Pair._make, zip(*(c[chosen].tolist() for c in columns), strict=True)))
        found = [(count, Term(words)) for count, words in self._chains(pairs)]
        return found + [(count, term) for count, _, term in self._unspaced(2, 2)]

    def _pairs(self) -> tuple[Array, Array]:
        """Returns the places of the matches' words that have at most stop words between them."""
        kinds = self._kinds.take(self._tokens)
        is_kept = (kinds != Kind.SHORT) & ~self._is_stop & self._inside.take(self._post)
        places, kinds = np.flatnonzero(is_kept), kinds[is_kept]
        starts, ends, first, last = places[:-1], places[1:], kinds[:-1], kinds[1:]
        is_pair = (np.minimum(first, last) >= Kind.NUMBER) & (np.maximum(first, last) == Kind.WORD)
        is_pair &= ends - starts <= _MOST_BETWEEN + 1
        return starts[is_pair], ends[is_pair]

    def _chains(self, pairs: list["_Pair"]) -> Iterator[tuple[int, tuple[str, ...]]]:
        """Yields the pairs' words, joining those that only ever occur one after the other."""
        by_start = {(each.times, each.starts): each for each in pairs if each.is_close}
        after = {each: by_start.get((each.times, each.ends)) for each in by_start.values()}
        continuing = set(after.values())
        for first in pairs:
            if first in continuing:
                continue
            end, pair = first.end, first
            while following := after.get(pair):
                pair, longer = following, end + following.end - following.start
                if longer - first.start >= _LONGEST_PHRASE:
                    break
                end = longer
            yield first.times, tuple(self._words[n] for n in self._tokens[first.start : end + 1])

    def _unspaced(self, length: int, fewest: int) -> list[tuple[int, int, Term]]:
        """Returns terms of so many words in unspaced scripts, after their matches and others."""
        terms = Counter({t: n for t, n in self._segmented.items() if len(t.words) == length})
        share, rows = min(1, MOST_SEGMENTED / max(len(self._unspaced_posts), 1)), []
        for term, as_word in terms.most_common(MOST_SEGMENTED):
            found = self.find(term)
            # Search also finds it inside longer words. If it mostly does, the count would mislead.
            if found.matches >= fewest and as_word * 2 > found.matches * share:
                rows.append((found.matches, found.others, term))
        return rows

    @cached_property
    def _unspaced_posts(self) -> Array:
        """The matches that have an unspaced script, in an order of chance."""
        posts = self._post[(self._kinds == Kind.UNSPACED).take(self._tokens)]
        posts = posts[_firsts(posts) & self._inside[posts]]
        return np.take(posts, np.argsort(self._lots[posts]))

    @cached_property
    def _segmented(self) -> Counter[Term]:
        """The words that ICU's dictionaries find in some matches, alone and in pairs."""
        posts = self._unspaced_posts[:MOST_SEGMENTED]
        breaker, terms = icu.BreakIterator.createWordInstance(icu.Locale.getRoot()), Counter[Term]()
        bounds = (np.searchsorted(self._post, posts, side).tolist() for side in ("left", "right"))
        for start, end in zip(*bounds, strict=True):
            own = self._tokens[start:end]
            tokens = np.where(self._kinds[own] == Kind.UNSPACED, own, -1).tolist()
            text = icu.UnicodeString("".join([self._words[n] if n >= 0 else " " for n in tokens]))
            breaker.setText(text)
            parts = (str(text[first:last]) for first, last in pairwise([0, *breaker]))
            words = [each if _is_unspaced_word(each) else "" for each in parts]
            found = (*((word,) for word in words), *pairwise(words))
            terms.update(map(Term, dict.fromkeys(filter(all, found))))
        return terms


def _is_unspaced_word(text: str) -> bool:
    return len(text) > 1 and " " not in text and not _is_inflection(text)


class _Pair(NamedTuple):
    times: int
    is_close: bool  # it never has punctuation in it
    start: int  # one of its places
    end: int
    starts: int  # the sum of them all
    ends: int


def _threshold(values: Array, most: int, least: float) -> float:
    """Returns the value that so many reach."""
    return max(float(np.partition(values, -most)[-most]), least) if len(values) > most else least
