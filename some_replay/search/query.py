"""A parsed query: a tree over the fields of `Document`, which any engine can compile."""

from msgspec import Struct


class Term(Struct, frozen=True):
    """The field holds any one of these values."""

    field: str
    values: tuple[str, ...] | tuple[int, ...]


class Phrase(Struct, frozen=True):
    field: str
    words: tuple[str, ...]  # none: nothing matches
    prefix: bool = False  # the last word may go on


class Range(Struct, frozen=True):
    """Both ends are inclusive."""

    field: str
    low: float | None = None
    high: float | None = None


class Not(Struct, frozen=True):
    part: "Query"


class And(Struct, frozen=True):
    parts: "tuple[Query, ...]"  # none: everything matches


class Or(Struct, frozen=True):
    parts: "tuple[Query, ...]"


Query = Term | Phrase | Range | Not | And | Or

EVERYTHING = And(())
