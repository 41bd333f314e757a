"""The advanced search form: from its fields to a query, and from a query to its fields."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress

from some_replay.errors import UserError
from some_replay.search.operators import HAS, KINDS
from some_replay.search.parser import KEYWORDS, PHRASE, QUOTES, parse, read, top_level
from some_replay.search.query_text import any_of, operator, quoted
from some_replay.search.values import DASHES

REST = "rest"  # the field for what fits no other, which is query text

_ITEM = re.compile(rf"(?:{PHRASE}|[^\s,{QUOTES}])+")
_NEGATION = re.compile(rf"^(?:[{DASHES}]+|NOT\b\s*)")
_OR = ("OR", "or", "|", "||")
_IS_PHRASE = re.compile(PHRASE).fullmatch
_SWITCHES = {"no_retweets": "-is:retweet", "direct": "is:direct"}


def _unquoted(text: str) -> str:
    return text[1:-1].strip() if _IS_PHRASE(text) else text


def _parts(items: list[str]) -> list[str]:
    """Returns a field's items as the parts of a query. Only what is malformed is quoted.

    So a minus or an operator means what it does in the box, and a mistake gets its notice.
    """
    mended = [item if item in KEYWORDS else _well_formed(item) for item in items]
    for attempt in (items, mended):
        with suppress(UserError):
            return top_level(" ".join(attempt))
    return list(map(_well_formed, items))


def _well_formed(item: str) -> str:
    try:
        top_level(item)
    except UserError:
        return quoted(item)
    return item


def _alternatives(text: str) -> list[str]:
    """Returns the parts of a field that needs no OR between them."""
    return _parts([item for item in _ITEM.findall(text) if item not in _OR])


def _any_but_negated(parts: list[str]) -> str:
    """Returns a query for any of the parts. Those with a minus are left out from them all."""
    negated = list(filter(_NEGATION.match, parts))
    return " ".join([any_of([part for part in parts if part not in negated]), *negated]).strip()


def _none(text: str) -> str:
    bare = (_NEGATION.sub("", part) for part in _alternatives(text))
    return " ".join(f"-{part}" for part in bare if part)


def _hashtag(word: str) -> str:
    return operator("hashtag", word.lstrip("#"), sign="#")


def _mention(word: str) -> str:
    return operator("mention", word.lstrip("@"), sign="@")


def _either(write: Callable[[str], str], signs: str) -> Callable[[str], str]:
    def parts(text: str) -> Iterator[str]:
        items = _ITEM.findall(text)
        for place, item in enumerate(items):
            is_or = item == "OR" and 0 < place < len(items) - 1  # elsewhere, it may be Oregon
            if (value := _unquoted(item.lstrip(DASHES))).strip(signs) and not is_or:
                yield ("-" if item[0] in DASHES else "") + write(value)

    return lambda text: _any_but_negated(list(parts(text)))


def _either_value(name: str) -> Callable[[str], str]:
    return _either(lambda word: operator(name, word.lstrip("@")), "@")


def _value(name: str) -> Callable[[str], str]:
    return lambda text: operator(name, text[1:-1] if _IS_PHRASE(text) else text)


def _switch(name: str) -> Callable[[str], str]:
    return lambda _: _SWITCHES[name]


# How each field is written as query text, in the order in which the query has them.
_WRITERS: dict[str, Callable[[str], str]] = {
    "all": lambda text: " ".join(_parts(_ITEM.findall(text))),
    "phrase": lambda text: quoted(text[1:-1] if _IS_PHRASE(text) else text),
    "any": lambda text: _any_but_negated(_alternatives(text)),
    "none": _none,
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
