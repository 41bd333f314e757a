"""Helpers for lists."""

from collections.abc import Callable, Iterable


def distinct(values: Iterable[str | None], key: Callable[[str], str] = str) -> list[str]:
    """Returns the first of each value, in order, without empty ones."""
    firsts: dict[str, str] = {}
    for value in filter(None, values):
        firsts.setdefault(key(value), value)
    return list(firsts.values())
