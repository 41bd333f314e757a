"""The query language of docs/search.md. OR binds tighter than AND, as it did on Twitter."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from some_replay import networks
from some_replay.errors import UserError
from some_replay.search.operators import Holders, Operators
from some_replay.search.query import And, Not, Or, Phrase, Query, Term
from some_replay.search.words import loose_tag, tag, words
from some_replay.util import markup

MAX_LENGTH = 2000
MAX_DEPTH = 20
MAX_PARTS = 200

QUOTES = '"“”„'
_TOKEN = re.compile(
    rf"""(?P<open>\() | (?P<close>\)) | (?P<minus>-(?=[^\s)]))
    | (?P<phrase>[{QUOTES}][^{QUOTES}]*[{QUOTES}]) | (?P<unclosed>[{QUOTES}])
    | (?P<word>\w+:(?:[{QUOTES}][^{QUOTES}]*[{QUOTES}]|\[[^]]*\])
       | https?://(?:[^\s(){QUOTES}]|\([^\s()]*\))+ | [^\s(){QUOTES}]+)""",
    re.VERBOSE,
)


class Token(NamedTuple):
    kind: str
    text: str
    position: int

    def error(self, problem: str) -> UserError:
        return UserError(f"{problem} (at character {self.position + 1} of the query).")


def parse(text: str, holders: Holders) -> Query:
    if len(text) > MAX_LENGTH:
        raise UserError(f"The query has {len(text):,} characters; the limit is {MAX_LENGTH:,}.")
    return _Parser(text.encode("utf-8", "replace").decode(), Operators(holders)).whole()


def top_level(text: str) -> list[str]:
    """Returns the parts of a valid query that must all match, as they were written."""
    parser = _Parser(text, Operators(lambda handle: ()))
    parts = []
    while parser.next.kind not in ("end", "close"):
        start = parser.next.position
        parser.any_of(0)
        parts.append(text[start : parser.taken_to])
    return parts


def _tokens(text: str) -> Iterator[Token]:
    for found in _TOKEN.finditer(text):
        kind = found[0].lower() if found[0] in ("OR", "AND") else found.lastgroup or ""
        if kind != "and":
            yield Token(kind, found[0], found.start())
    yield Token("end", "", len(text))


def _phrase(text: str) -> Phrase:
    return Phrase("text", tuple(words(text)), text.endswith("*"), text.rstrip("*"))


def _entity(piece: markup.Piece) -> Query:
    return Term(piece.kind, ((loose_tag if piece.kind == "hashtag" else tag)(piece.value),))


class _Parser:
    def __init__(self, text: str, operators: Operators) -> None:
        self.tokens = _tokens(text)
        self.next = next(self.tokens)
        self.operators = operators.by_name
        self.taken_to = self.parts = 0

    def take(self) -> Token:
        token, self.next = self.next, next(self.tokens, self.next)
        self.taken_to = token.position + len(token.text)
        self.parts += token.kind in ("word", "phrase")
        if self.parts > MAX_PARTS:
            raise token.error(f"The query has more than {MAX_PARTS} words and operators")
        return token

    def whole(self) -> Query:
        query = self.all_of(0)
        if self.next.kind == "close":
            raise self.next.error('This ")" closes nothing')
        return query

    def all_of(self, depth: int) -> Query:
        parts = []
        while self.next.kind not in ("end", "close"):
            parts.append(self.any_of(depth))
        # Punctuation is not indexed. Beside words it is ignored; alone it finds nothing.
        parts = [p for p in parts if not (isinstance(p, Phrase) and not p.words)] or parts
        return parts[0] if len(parts) == 1 else And(tuple(parts))

    def any_of(self, depth: int) -> Query:
        parts = [self.one(depth)]
        while self.next.kind == "or":
            self.take()
            parts.append(self.one(depth))
        return parts[0] if len(parts) == 1 else Or(tuple(parts))

    def one(self, depth: int) -> Query:
        token = self.take()
        if depth > MAX_DEPTH:
            raise token.error(f"The query is nested more than {MAX_DEPTH} deep")
        match token.kind:
            case "minus":
                return Not(self.one(depth + 1))
            case "open":
                inner = self.all_of(depth + 1)
                if self.take().kind != "close":
                    raise token.error('This "(" is never closed')
                return inner
            case "phrase":
                return _phrase(token.text[1:-1])
            case "word":
                return self.word(token)
            case "unclosed":
                raise token.error("This quotation mark is never closed")
        raise token.error("OR needs something to search for on both sides")

    def word(self, token: Token) -> Query:
        name, colon, value = token.text.partition(":")
        if colon and (operator := self.operators.get(name.lower())):
            if not value and self.next.kind == "unclosed":
                raise self.next.error("This quotation mark is never closed")
            try:
                if not (value := value.strip(f"{QUOTES}[]")):
                    raise ValueError("a value, straight after the colon")
                return operator(value)
            except ValueError as expected:
                found = f', not "{value}"' if value else ""
                raise token.error(f"{name}: needs {expected}{found}") from None
        handle = token.text[1:].rstrip(".,;:!?")
        if token.text[0] == "@" and any(each.is_handle(handle) for each in networks.every()):
            return Term("mention", (tag(handle),))
        first, *rest = markup.pieces(token.text)
        if first.kind in ("hashtag", "mention", "cashtag"):
            trailing = "".join(piece.text for piece in rest)
            if not words(trailing) and "*" not in trailing:
                return _entity(first)
        phrase = _phrase(token.text)
        return Or((phrase, self.operators["url"](token.text))) if first.kind == "url" else phrase
