"""Words, phrases, emoji and keywords, counted by reading each post."""

from collections import Counter, defaultdict
from math import log

import regex

from some_replay.analysis.stop_words import CONTRACTIONS, stop_words
from some_replay.search.shown import post_texts
from some_replay.search.words import alphabet_of, is_emoji, readings, words

TOP = 25
_NOT_PROSE = regex.compile(r"\S*[@/]\S*|\S+\.\w\S*")


class Text:
    """A post's words, as one string that can be searched."""

    def __init__(self, post, content):
        self.post, self.lang, self.alphabet = post, content.lang, alphabet_of(content.lang)
        texts = [*post_texts(content), *(media.alt for media in content.media if media.alt)]
        read = [each.split() for text in texts for each in readings(text, self.alphabet)]
        self.line = "\n".join(f" {' '.join(each)} " for each in read)
        self.words = {word for each in read for word in each} - stop_words(self.lang)
        self.contracted = {
            word
            for word, whole in CONTRACTIONS.items()
            if f" {' '.join(words(whole))} " in self.line
        }
        self.words -= self.contracted
        self.prose = set(words(_NOT_PROSE.sub(" ", content.text), self.alphabet))

    def has(self, value):
        form = words(value)
        is_stopped = {form[0], form[-1]} & stop_words(self.lang) or value.lower() in self.contracted
        return not is_stopped and f" {' '.join(form)} " in self.line


def _check_list(rows, texts, is_of_kind):
    """Each count is right, and nothing commoner is missing that is plainly of this kind."""
    assert len(rows) == TOP
    for row in rows:
        if row.value.isascii() or is_emoji(row.value):  # other spellings depend on the language
            assert row.count == sum(text.has(row.value) for text in texts), row
    listed = {" ".join(words(row.value)) for row in rows}
    counts, is_plain = Counter(), defaultdict(lambda: True)
    for text in texts:
        for word in filter(is_of_kind, text.words):
            counts[word] += 1
            is_plain[word] &= word in text.prose and word not in stop_words("en")
    assert {w for w, n in counts.items() if n > rows[-1].count and is_plain[w]} <= listed


def _log_likelihood(table):
    total, columns = sum(map(sum, table)), [sum(each) for each in zip(*table, strict=True)]
    cells = [(n, sum(row) * columns[c] / total) for row in table for c, n in enumerate(row)]
    return 2 * sum(seen * log(seen / expected) for seen, expected in cells if seen)


def check(collection, posts):
    views = collection.reader().posts
    texts = [Text(post, views.get(post.network, post.id).content) for post in posts]
    direct = [text for text in texts if text.post.direct]
    lists = collection.top_lists(["words", "phrases", "emoji"], top=TOP).lists
    _check_list(lists["words"], direct, regex.compile("[a-z]{2,}").fullmatch)
    _check_list(lists["phrases"], direct, lambda word: False)
    _check_list(lists["emoji"], direct, is_emoji)

    once = [text for text in texts if not text.post.repost_of]
    inside = [text for text in once if text.post.hashtags]
    rest = [text for text in once if not text.post.hashtags]
    found = collection.keywords("has:hashtags", top=TOP)
    assert (found.posts, found.rest, len(found.keywords)) == (len(inside), len(rest), TOP)
    for row in found.keywords:
        assert collection.count(row.rest_query) == row.rest_count, row
        if row.value.isascii():
            here, there = (sum(text.has(row.value) for text in side) for side in (inside, rest))
            table = [(here, len(inside) - here), (there, len(rest) - there)]
            assert (row.count, row.rest_count) == (here, there), row
            assert abs(row.log_likelihood - _log_likelihood(table)) < 0.01, row
    for row in (*found.keywords, *(row for rows in lists.values() for row in rows)):
        assert collection.count(row.query) == row.count, row

    lines = collection.contexts("world", limit=1000).lines
    assert {line.url for line in lines} == {text.post.url for text in once if text.has("world")}
    assert {line.word.lower() for line in lines} == {"world"}
