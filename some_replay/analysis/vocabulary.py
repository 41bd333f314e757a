"""All that the Words page lists for a query, from one reading of its posts."""

from msgspec import Struct

from some_replay.analysis.keywords import Keyword, compare
from some_replay.analysis.top import Top, narrowed
from some_replay.analysis.words import KINDS, Scope, ranked
from some_replay.util.concurrency import heavy
from some_replay.views.library import Reader


class Vocabulary(Struct):
    """A query's top words, phrases and emoji, its keywords, and the posts that were counted."""

    posts: int
    rest: int  # the number of other posts, with which keywords compare them
    query: str  # finds just the posts counted
    retweets: bool  # whether they were counted
    sampled: bool  # whether the rows were chosen from a sample. Their figures are exact anyway.
    words: list[Top]
    phrases: list[Top]
    emoji: list[Top]
    keywords: list[Keyword]


def vocabulary(reader: Reader, query: str, top: int, retweets: bool) -> Vocabulary:
    from some_replay.analysis.word_index import indexed

    scope = Scope(query, retweets)

    def listed(kind: str) -> list[Top]:
        rows = ranked(reader, index, kind, top, scope.query)
        return [Top(row.value, row.count, narrowed(scope.query, row.query)) for row in rows]

    with heavy():
        with reader.tables.matching(query) as db:
            index = indexed(db, scope.sql, with_others=bool(query.strip()))
        words, phrases, emoji = map(listed, KINDS)
        keywords = compare(reader, index, query, scope, top)
    counted = index.matches, index.others, scope.query, retweets, index.is_sample
    return Vocabulary(*counted, words, phrases, emoji, keywords)
