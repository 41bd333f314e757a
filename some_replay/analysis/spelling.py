"""How a folded term is written in posts, and the query that finds just the posts counted."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import regex

from some_replay.analysis.stop_words import CONTRACTIONS
from some_replay.analysis.word_index import Found, Term, WordIndex
from some_replay.model import Link, Post
from some_replay.search import query_text
from some_replay.search.highlight import occurrences
from some_replay.search.words import alphabet_of, is_emoji, spellings, without_tone
from some_replay.util import markup
from some_replay.views.library import Reader

EXAMPLES = 7  # posts, that are read for each term

_MOST_STOPPED = 0.8  # of a term's posts. Beyond it, the rest quote or are mislabelled.
_MOST_LANGUAGES = 60  # in a query
# What networks do not mark as a link: an address without its scheme, or one that was cut short.
_ADDRESS = regex.compile(r"(?a)(?<![\w.-])(?:(?:[\w-]++\.)++[a-z]{2,}/|www\.|htt\S*…)\S*")


class Spelled(NamedTuple):
    value: str
    query: str  # the term alone
    languages: str  # what keeps the query to the posts counted; mostly empty

    @property
    def whole_query(self) -> str:
        return f"{self.query} {self.languages}".rstrip()


class Speller:
    """Spells the terms of one list, and turns away those that should not be in it."""

    def __init__(self, reader: Reader, index: WordIndex) -> None:
        self._posts, self._index = reader.posts, index
        self._used: set[str] = set()

    def spell(self, term: Term, found: Found) -> Spelled | None:
        if not found.matches or found.stopped > _MOST_STOPPED * (found.matches + found.stopped):
            return None
        value = None if found.is_english else self._as_written(term, found)
        if not value or value.casefold() in self._used:  # a Turkish `I` is read in two ways
            return None
        texts = dict.fromkeys([value.lower(), _folded(term)])
        choices = [each for text in texts if (each := self._query(term, found, value, text))]
        if choices:
            self._used.add(value.casefold())
        return min(choices, key=lambda each: bool(each.languages), default=None)

    def _as_written(self, term: Term, found: Found) -> str | None:
        """Returns a term's usual spelling, or None if it is mostly in links and mentions."""
        keys, written, missed = found.keys[:EXAMPLES].tolist(), Counter[str](), 0
        for view in self._posts.visible(keys):
            alphabet = alphabet_of(view.content.lang)
            every = (
                text[start:end]
                for text in _prose(view.content)
                for start, end in occurrences(text, term.tokens, alphabet)
            )
            if first := next(every, None):
                written[
                    without_tone(first) if is_emoji(term.words[0]) else " ".join(first.split())
                ] += 1
            elif (missed := missed + 1) * 2 > len(keys):
                return None
            if max(written.values(), default=0) * 2 > len(keys):
                break
        commonest = min(written, key=lambda each: (-written[each], each), default="")
        # A capital may only begin a sentence.
        return commonest.lower() if commonest.lower() in written else commonest

    def _query(self, term: Term, found: Found, value: str, text: str) -> Spelled | None:
        """Returns a text as the term's query, unless it would find other words in its posts."""
        counted = {language for language in found.languages if term.counts_in(language)}
        strays = set(found.languages) - counted
        for language in self._index.languages:
            alphabet = alphabet_of(language)
            forms = [f for f, some in spellings(text).items() if not some or alphabet in some]
            if forms != [term.tokens]:
                if language in counted:
                    return None
                if any(all(word in self._index.vocabulary for word in form) for form in forms):
                    strays.add(language)
        languages, query = _only(counted, strays), query_text.quoted(text)
        if contraction := CONTRACTIONS.get(_folded(term)):
            query += f' -"{contraction}"'
        return None if languages is None else Spelled(value, query, languages)


def _folded(term: Term) -> str:
    return ("" if term.tokens != term.words else " ").join(term.words)


def _only(wanted: set[str | None], unwanted: set[str | None]) -> str | None:
    """Returns a query that tells two sets of languages apart, if there is one."""
    choices = []
    for languages in (unwanted, wanted):
        if None not in languages and len(languages) <= _MOST_LANGUAGES:
            parts = [query_text.facet_filter("lang", each) for each in sorted(map(str, languages))]
            is_wanted = languages is wanted
            choices.append(query_text.any_of(parts) if is_wanted else " -".join(["", *parts])[1:])
    return min(choices, key=len, default=None)


def _prose(post: Post) -> Iterator[str]:
    """Yields the stretches of a post's own words that are between its links and mentions."""
    links = [*post.links, *(Link(media.text, "") for media in post.media if media.text)]
    spans, text = post.spans, ""
    for piece in (
        markup.pieces(post.text, links) if spans is None else markup.along(post.text, spans)
    ):
        if piece.kind in ("url", "anchor", "mention"):
            yield from _ADDRESS.split(text)
            text = ""
        else:
            text += piece.text
    yield from _ADDRESS.split(text)
    yield from post.poll.options if post.poll else ()
    yield from (media.alt for media in post.media if media.alt)
