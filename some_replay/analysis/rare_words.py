"""Finds the texts that may be near one another by their rarest words: prefix filtering.

Whatever order words are put in, near texts have their first three shared words among their own
first few. So each three of those make a bucket, and texts that share no bucket are not near. The
rarest words come first, which keeps buckets small. NumPy does this in a tenth of DuckDB's time.
"""

from array import array
from collections.abc import Iterator
from functools import partial
from itertools import combinations
from typing import Any

import numpy
from numpy.typing import NDArray

from some_replay.columns.database import Database
from some_replay.util.concurrency import cooperative, in_thread
from some_replay.views.likeness import OTHER_WORDS, SHARED_WORDS, is_near

Numbers = NDArray[Any]
Words = NDArray[numpy.uint32]  # as hashes, none of which is 0

_IN_BUCKET = 3
_PREFIX = _IN_BUCKET + OTHER_WORDS
_SLOTS = 2**22  # in which words are counted. Sharing one only makes a word seem less rare.
_ROW_BITS, _COUNT_BITS, _WORD_BITS = 13, 18, 32  # of a number that a batch's words are sorted by
_SORTED_AT_ONCE = 250_000  # texts, each of which has up to twenty buckets
_MIXER = numpy.uint64(0x9E3779B97F4A7C15)

# By the number of a text's words, how many of its rarest make buckets. The last is for any more.
_PREFIXES = numpy.array(
    [
        max((_IN_BUCKET + o for o in range(OTHER_WORDS + 1) if is_near(n - o, n, n - o)), default=0)
        for n in range(10 * SHARED_WORDS)
    ]
)


def add_shared_buckets(db: Database, texts: str, name: str) -> None:
    """Makes a table of each `bucket` that several texts have, with their `row`.

    The table `texts` has their `words` as lists of hashes, and `row` is its `rowid`.
    """
    counts = numpy.zeros(_SLOTS, numpy.uint32)
    for _, words, _ in _batches(db, texts):
        numpy.add.at(counts, words % _SLOTS, numpy.uint32(1))
    prefixes = numpy.zeros((_PREFIX, db.value(f"SELECT count(*) FROM {texts}")), numpy.uint32)
    for rows, words, lengths in _batches(db, texts):
        prefixes[:, rows] = _rarest(words, lengths, counts)

    db.run(f"CREATE TABLE {name} (bucket BIGINT, row BIGINT)")
    bits, parts = prefixes.shape[1].bit_length(), prefixes.shape[1] // _SORTED_AT_ONCE + 1
    for part in range(parts):
        (shared,) = in_thread(partial(_shared, prefixes, bits, part, parts))
        db.add_keys("packed", array("q", shared.tobytes()))
        db.run(f"INSERT INTO {name} SELECT key >> {bits}, key & {2**bits - 1} FROM packed")
        db.run("DROP TABLE packed")


def _batches(db: Database, texts: str) -> Iterator[tuple[Numbers, Words, Numbers]]:
    """Yields some texts' rows, all their words in turn, and how many each has."""
    sql = f"SELECT rowid, len(words), words FROM {texts} WHERE words NOT NULL"
    for batch in cooperative(db.batches(sql, size=2**_ROW_BITS)):
        # `to_numpy` would import pandas.
        rows, lengths, words = map(numpy.from_dlpack, (batch[0], batch[1], batch[2].flatten()))
        yield rows, numpy.maximum(words.astype(numpy.uint32), 1), lengths


def _rarest(words: Words, lengths: Numbers, counts: Words) -> Words:
    """Returns a column for each text, with the words of its prefix, and 0 for any that it lacks."""
    firsts = numpy.arange(len(lengths) + 1, dtype=numpy.uint64) << (_COUNT_BITS + _WORD_BITS)
    uses = numpy.minimum(counts[words % _SLOTS], 2**_COUNT_BITS - 1).astype(numpy.uint64)
    ranked = numpy.repeat(firsts[:-1], lengths) | uses << _WORD_BITS | words
    ranked.sort()
    ranked = numpy.append(ranked[:-1][ranked[:-1] != ranked[1:]], ranked[-1:])
    starts = numpy.searchsorted(ranked, firsts)
    places = numpy.arange(_PREFIX)[:, None]
    is_used = places < _PREFIXES.take(numpy.diff(starts), mode="clip")
    rarest = numpy.zeros(is_used.shape, numpy.uint32)
    rarest[is_used] = ranked[(starts[:-1] + places)[is_used]]
    return rarest


def _shared(prefixes: Words, bits: int, part: int, parts: int) -> Numbers:
    """Returns a part of the buckets that several texts have, each with a row in its low bits."""
    found = []
    for first in range(OTHER_WORDS + 1):
        rows = numpy.flatnonzero(prefixes[first] % parts == part).astype(numpy.uint64)
        head, *later = prefixes[first:, rows]
        for others in combinations(later, _IN_BUCKET - 1):
            bucket = head * _MIXER
            for word in others:
                bucket = (bucket ^ word) * _MIXER
            found.append((bucket >> (bits + 1) << bits | rows)[others[-1] != 0])
    packed = numpy.concatenate(found)
    found.clear()
    packed.sort()
    is_same = (packed[1:] ^ packed[:-1]) < 2**bits
    is_shared = numpy.zeros(len(packed), bool)
    is_shared[1:] = is_same
    is_shared[:-1] |= is_same
    return packed[is_shared]
