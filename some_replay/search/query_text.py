"""Writes query text, such as for a click on a facet or a bar."""

import re

from some_replay.search.locales import language_codes
from some_replay.search.parser import KEYWORDS, QUOTES, is_entity, top_level

_PLAIN = re.compile(r"[#@$]?\w+\*?|@\w[\w.@:-]*|\w+(\.\w+)+")
_BARE_VALUE = re.compile(r"[\w.@-]+")
_NO_QUOTES = str.maketrans(QUOTES, " " * len(QUOTES))
_TO_ESCAPE = re.compile(rf"[\\{QUOTES}]")


def quoted(text: str) -> str:
    """Returns text in a form that cannot be taken for an operator, in quotes if need be."""
    is_plain = _PLAIN.fullmatch(text) and text.upper() not in KEYWORDS
    return text if is_plain else f'"{" ".join(text.translate(_NO_QUOTES).split())}"'


def operator(name: str, value: str, sign: str = "") -> str:
    """Returns an operator with any value or, where that means the same, the value after a sign."""
    escaped = _TO_ESCAPE.sub(r"\\\g<0>", value)
    spelled_out = f"{name}:{value}" if _BARE_VALUE.fullmatch(value) else f'{name}:"{escaped}"'
    return sign + value if sign and is_entity(name, sign + value) else spelled_out


def any_of(alternatives: list[str]) -> str:
    return f"({' OR '.join(alternatives)})" if len(alternatives) > 1 else "".join(alternatives)


def facet_filter(field: str, value: str) -> str:
    """Returns the query for a facet's value."""
    name = {"author": "from", "kind": "is"}.get(field, field)
    if field == "lang" and len(language_codes(value)) > 1:  # `lang:` would find its other code too
        name = "lang_code"
    return operator(name, value, {"hashtag": "#", "mention": "@"}.get(field, ""))


def has(query: str, part: str) -> bool:
    return part.lower() in map(str.lower, top_level(query))


def toggled(query: str, part: str) -> str:
    """Returns the query with a part added or, if it has that part, removed."""
    others = [each for each in top_level(query) if each.lower() != part.lower()]
    return " ".join(others if has(query, part) else [*others, part])


def with_parts(query: str, *parts: str) -> str:
    return " ".join([*top_level(query), *(part for part in parts if not has(query, part))])
