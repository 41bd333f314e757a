"""Answers what operators ask of a collection while a query is read, as far as it may be shown."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import chain

from some_replay.access.gate import Gate
from some_replay.catalog.reader import Catalog
from some_replay.catalog.threads import FIRST, Reference
from some_replay.model import Account, Place, Ref
from some_replay.search.documents import Type, centre, profile_texts
from some_replay.search.highlight import Highlighter
from some_replay.search.operators import Lookups, ProfilePart, phrase
from some_replay.search.query import EVERYTHING, And, Not, Or, Part, Phrase, Query, Term
from some_replay.search.shown import bio_text
from some_replay.search.values import Circle
from some_replay.search.words import tag
from some_replay.util.concurrency import RecentCache, cooperative
from some_replay.views.accounts import Accounts
from some_replay.views.sets import Sets

Keys = tuple[int, ...]
PostsLike = Callable[[str, str | Keys], Iterator[int]]

_KEPT = 16  # answers, as a page of results reads its query several times
_ALL = -1


class CollectionLookups(Lookups):
    def __init__(
        self,
        catalog: Catalog,
        gate: Gate,
        accounts: Accounts,
        matching: Callable[[Type, Query], Iterator[list[int]]],
        version: Callable[[], object],
    ) -> None:
        """`matching` yields the keys of what a search finds, in batches."""
        self._catalog, self._gate, self._accounts = catalog, gate, accounts
        self._matching, self._version = matching, version
        self._answers = RecentCache[Keys](_KEPT)

    def connect(self, sets: Sets, posts_like: PostsLike) -> None:
        """Completes the lookups. `posts_like` comes late, as it is itself built on search."""
        self._sets, self._posts_like = sets, posts_like

    def _kept(self, question: Hashable, keys: Iterable[int]) -> Keys:
        """Returns the answer to a question. `keys` is lazy, and is read only if none is kept."""
        return self._answers.get(self._version(), question, lambda: tuple(sorted(keys)))

    def _keys(self, type_: Type, query: Query) -> Iterator[int]:
        for batch in self._matching(type_, query):
            yield from batch

    def locate(self, url: str) -> Ref | None:
        """Returns what a URL names. Of a hidden one, that is only what the URL itself tells."""
        is_shown = self._gate.url(url) == "allow"
        return self._catalog.locator.locate(url) if is_shown else super().locate(url)

    def with_words(self, part: ProfilePart, words: Query) -> Keys:
        return self._kept((part, words), self._with_words(part, words))

    def _with_words(self, part: ProfilePart, words: Query) -> Iterator[int]:
        # An account's document has all its words together, so each that is found is checked.
        matcher = Highlighter(words)
        for key in cooperative(self._keys("account", words)):
            if seen := self._accounts.shown(key):
                account = seen.account
                text = bio_text(account) if part == "description" else getattr(account, part)
                if matcher.spans(text or ""):
                    yield key

    def by_shown_names(self, query: Query) -> Query:
        """Returns a query for accounts that finds none by a name that only hidden sightings have.

        An account's document has every handle and name, whatever the rules of the day hide.
        """
        if not self._gate.has_rules:
            return query
        match query:
            case And(parts) | Or(parts):
                return type(query)(tuple(map(self.by_shown_names, parts)))
            case Not(part):
                return Not(self.by_shown_names(part))
            case Phrase("text") | Term("mention") | Part("mention"):
                if keys := self._kept(query, self._by_hidden_names(query)):
                    return And((query, Not(Term("author", keys))))
        return query

    def _by_hidden_names(self, query: Query) -> Iterator[int]:
        matcher = Highlighter(query)

        def is_named(account: Account) -> bool:
            if isinstance(query, Term):
                return tag(account.handle) in query.values
            if isinstance(query, Part):
                return tag(account.handle).startswith(query.text)
            return bool(matcher.spans(account.handle) or matcher.spans(account.name or ""))

        for key in cooperative(self._keys("account", And((query, Term("flag", ("renamed",)))))):
            if self._gate.allows_every_profile(key) or not (latest := self._accounts.shown(key)):
                continue
            if isinstance(query, Phrase) and any(map(matcher.spans, profile_texts(latest.account))):
                continue
            shown = chain([latest], self._accounts.sightings(key))
            if not any(is_named(seen.account) for seen in shown):
                yield key

    def with_figure(self, figure: str, among: range) -> Keys:
        return self._kept((figure, among), self._with_figure(figure, among))

    def _with_figure(self, figure: str, among: range) -> Iterator[int]:
        for keys in self._matching("account", EVERYTHING):
            stated = self._catalog.observations.latest_figures(keys, figure)
            yield from (key for key, number in stated if number in among)

    def referring(self, reference: Reference, posts: Keys) -> Keys:
        return self._kept((reference, posts), self._referring(reference, posts))

    def quoting(self, accounts: Keys) -> Keys:
        quoted = self._keys("post", Term("author", accounts))
        return self._kept(accounts, self._referring("quote_of", quoted))

    def _referring(self, reference: Reference, posts: Iterable[int]) -> Iterator[int]:
        for post in cooperative(posts):
            positions = self._catalog.threads.referring(reference, post, FIRST, _ALL)
            yield from (key for _, key in positions)

    def like(self, kind: str, value: str | Keys) -> Keys:
        return self._kept(("like", kind, value), self._posts_like(kind, value))

    def in_set(self, name: str) -> Keys:
        return self._sets.keys(name)

    def at_place(self, name: str) -> Keys:
        return self._kept(("place", name), self._at_place(name))

    def _at_place(self, name: str) -> Iterator[int]:
        worded = phrase("place", name.rstrip("*"))
        places = self._places(worded if worded.words else Term("flag", ("geo",)))
        yield from (key for key, place in places if place.name == name)

    def within(self, circle: Circle) -> Keys:
        return self._kept(circle, self._within(circle))

    def _within(self, circle: Circle) -> Iterator[int]:
        for key, place in self._places(circle.box()):
            if (point := centre(place)) and circle.has(*point):
                yield key

    def _places(self, query: Query) -> Iterator[tuple[int, Place]]:
        for key in cooperative(self._keys("post", query)):
            post, _ = self._catalog.posts.with_latest_sightings(key)
            if post and post.place:
                yield key, post.place
