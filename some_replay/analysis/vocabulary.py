"""All that the Words page lists for a query, from one reading of its posts."""

from msgspec import Struct

from some_replay.analysis.keywords import Keyword, compare
from some_replay.analysis.words import KINDS, Scope, TopTerm, top_terms
from some_replay.util.concurrency import heavy
from some_replay.views.library import Reader


class Vocabulary(Struct):
    """A query's top words, phrases and emoji, its keywords, and the posts that were counted."""

    posts: int
    rest: int  # the number of other posts, with which keywords compare them
    query: str  # finds just the posts counted
    retweets: bool  # whether they were counted
    sampled: list[str]  # the lists whose rows a sample chose. Their figures are exact anyway.
    words: list[TopTerm]
    phrases: list[TopTerm]
    emoji: list[TopTerm]
    keywords: list[Keyword]


def vocabulary(reader: Reader, query: str, top: int, retweets: bool) -> Vocabulary:
    from some_replay.analysis.word_index import indexed

    scope = Scope(query, retweets)
    with heavy():
        with reader.tables.matching(query) as db:
            index = indexed(db, scope.sql, with_others=bool(query.strip()))
        words, phrases, emoji = (top_terms(reader, index, kind, top, scope.query) for kind in KINDS)
        keywords = compare(reader, index, query, scope, top)
    sampled = list(filter(index.is_sampled, (*KINDS, "keywords") if index.others else KINDS))
    counted = index.matches, index.others, scope.query, retweets, sampled
    return Vocabulary(*counted, words, phrases, emoji, keywords)
