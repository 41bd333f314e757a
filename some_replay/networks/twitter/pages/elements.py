"""Reads values from HTML elements, any of which may be missing."""

import re
from typing import Any

from some_replay.util.webpages import select as select

Element = Any  # resiliparse's, which is slow to import

# Thousands are set apart by a comma, a point, a space or an apostrophe, and in India by lakhs.
_EXACT = re.compile(r"\d{1,12}|\d{1,3}(?:[,.\s'’٬]\d{2,3}){0,3}[,.\s'’٬]\d{3}")


def has(parent: Element, selector: str) -> bool:
    return parent.query_selector(selector) is not None


def attribute(parent: Element, selector: str, name: str) -> str | None:
    """Returns an attribute of the first element that matches, unless it is empty."""
    found = parent.query_selector(selector)
    return (found.getattr(name) or None) if found is not None else None


def words(parent: Element, selector: str) -> str | None:
    """Returns the text of the first element that matches, on one line, unless it is empty."""
    found = parent.query_selector(selector)
    return (" ".join(found.text.split()) or None) if found is not None else None


def exact_count(text: str | None) -> int | None:
    """Returns the number in `1234`, `1,234` or `1 234`, but None for `1.2K` or `1,2 t.`."""
    if text is None or not _EXACT.fullmatch(text := text.strip()):
        return None
    return int(text if text.isdecimal() else "".join(filter(str.isdecimal, text)))


def known(**fields: object) -> dict[str, Any]:
    """Returns the fields that are not None, as a transcript has only what its source gives."""
    return {name: value for name, value in fields.items() if value is not None}
