"""The advanced search form: from its fields to a query, and from a query to its fields."""

import re
from collections.abc import Callable, Iterator, Mapping

from some_replay.errors import UserError
from some_replay.search.operators import HAS, KINDS
from some_replay.search.parser import PHRASE, QUOTES, parse, read
from some_replay.search.query_text import any_of, operator, quoted

REST = "rest"  # the field for what fits no other, which is query text

_ITEM = re.compile(rf"{PHRASE}|[^\s,{QUOTES}]+")
_IS_PHRASE = re.compile(PHRASE).fullmatch
_SWITCHES = {"no_retweets": "-is:retweet", "direct": "is:direct"}


def _items(text: str) -> list[str]:
    """Returns the words and quoted phrases in a field, without their quotation marks."""
    bare = (each[1:-1].strip() if _IS_PHRASE(each) else each for each in _ITEM.findall(text))
    return list(filter(None, bare))


def _hashtag(word: str) -> str:
    return operator("hashtag", word.lstrip("#"), sign="#")


def _mention(word: str) -> str:
    return operator("mention", word.lstrip("@"), sign="@")


def _either(write: Callable[[str], str], signs: str = "") -> Callable[[str], str]:
    return lambda text: any_of([write(each) for each in _items(text) if each.strip(signs)])


def _either_value(name: str) -> Callable[[str], str]:
    return _either(lambda word: operator(name, word.lstrip("@")), "@")


def _value(name: str) -> Callable[[str], str]:
    return lambda text: operator(name, text[1:-1] if _IS_PHRASE(text) else text)


def _switch(name: str) -> Callable[[str], str]:
    return lambda _: _SWITCHES[name]


# How each field is written as query text, in the order in which the query has them.
_WRITERS: dict[str, Callable[[str], str]] = {
    "all": lambda text: " ".join(map(quoted, _items(text))),
    "phrase": lambda text: quoted(text[1:-1] if _IS_PHRASE(text) else text),
    "any": _either(quoted),
    "none": lambda text: " ".join(f"-{quoted(each)}" for each in _items(text)),
    "hashtags": _either(_hashtag, "#"),
    "mentions": _either(_mention, "@"),
    **{name: _either_value(name) for name in ("from", "to", "lang", "domain")},
    **{name: _value(name) for name in ("place", "is", "has", "min_faves", "min_retweets")},
    **{name: _value(name) for name in ("min_replies", "since", "until")},
    **{name: _switch(name) for name in _SWITCHES},
    REST: str,
}


def to_query(fields: Mapping[str, str]) -> str:
    """Returns the query that a form's fields mean. A query in `q` is kept, and they add to it."""
    filled = ((write, fields.get(name, "").strip()) for name, write in _WRITERS.items())
    parts = [fields.get("q", "").strip(), *(write(text) for write, text in filled if text)]
    return " ".join(filter(None, parts))


def to_fields(query: str) -> dict[str, str]:
    """Returns the fields that mean a query. What fits no other, even if malformed, is in `REST`."""
    try:
        parts = [token.text for token, _ in read(query, _distinct_holders).parts]
    except UserError:
        return {REST: query}
    fields: dict[str, str] = {}
    for part in parts:
        free = (e for e in _candidates(part) if e[0] not in fields or e[0] in ("all", "none"))
        name, text = next((each for each in free if _means(*each, part)), (REST, part))
        fields[name] = f"{fields.get(name, '')} {text}".lstrip()
    return fields


def _distinct_holders(handle: str) -> tuple[int]:
    return (hash(handle.lower()),)  # so that different handles do not read alike


def _means(name: str, text: str, part: str) -> bool:
    """Tells whether a field with this text asks for just what a part of a query does."""
    try:
        written = text.strip() and _WRITERS[name](text.strip())
        return bool(written) and parse(written, _distinct_holders) == parse(part, _distinct_holders)
    except UserError:
        return False


def _candidates(part: str) -> Iterator[tuple[str, str]]:
    """Yields the fields that may hold a part of a query, each with its text, the aptest first."""
    yield from ((name, "on") for name in _SWITCHES)
    leaves = read(part, _distinct_holders).leaves
    names, written = {leaf.operator for leaf in leaves}, [leaf.token.text for leaf in leaves]
    if names == {""}:
        for name, sign in (("hashtags", "#"), ("mentions", "@")):
            if all(each.startswith(sign) for each in written):
                yield name, " ".join(written)
        if _IS_PHRASE(part):
            yield "phrase", part[1:-1]
        yield from ((name, " ".join(written)) for name in ("all", "any", "none"))
    elif len(names) == 1 and (name := names.pop()) in _WRITERS:
        text = " ".join(leaf.value for leaf in leaves)
        if _fits(name, text):
            yield name, text


def _fits(name: str, text: str) -> bool:
    """Tells whether a field's control can show a text: a menu or a date cannot show every one."""
    if name in ("since", "until"):
        return bool(re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", text))
    return text in {"is": KINDS, "has": HAS}.get(name, (text,))
