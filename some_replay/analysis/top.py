"""An entry of a top list, with the query that finds its posts."""

from msgspec import Struct

from some_replay.search import query_text
from some_replay.search.parser import MAX_LENGTH, top_level


class Top(Struct, frozen=True):
    """One entry of a top list."""

    value: str
    count: int
    query: str | None = None  # finds just the posts counted; None for a figure from a profile


def narrowed(counted: str, part: str | None) -> str | None:
    """Returns the query for the posts of `counted` that match `part`; None if it is too long."""
    if part is None or len(counted) + len(part) >= MAX_LENGTH:
        return None
    return query_text.with_parts(counted, *top_level(part))
