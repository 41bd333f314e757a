"""Writes query text: for a click on a facet or a bar, and from the advanced form."""

import re
from collections.abc import Iterator, Mapping
from datetime import date

from some_replay.search.parser import QUOTES, top_level

_PLAIN = re.compile(r"[#@$]?\w+\*?|@\w[\w.@:-]*")
_BARE_VALUE = re.compile(r"[\w.@-]+")
_NO_QUOTES = str.maketrans(QUOTES, " " * len(QUOTES))


def quoted(text: str) -> str:
    """Returns text in a form that cannot be taken for an operator, in quotes if need be."""
    is_plain = _PLAIN.fullmatch(text) and text not in ("OR", "AND")
    return text if is_plain else f'"{" ".join(text.translate(_NO_QUOTES).split())}"'


def operator(name: str, value: str) -> str:
    return f"{name}:{value if _BARE_VALUE.fullmatch(value) else quoted(value)}"


def facet_filter(field: str, value: str) -> str:
    """Returns the query for a facet's value."""
    names = {"author": "from", "kind": "is"}
    sign = {"hashtag": "#", "mention": "@"}.get(field)
    return sign + value if sign else operator(names.get(field, field), value)


def has(query: str, part: str) -> bool:
    return part.lower() in map(str.lower, top_level(query))


def toggled(query: str, part: str) -> str:
    """Returns the query with a part added or, if it has that part, removed."""
    others = [each for each in top_level(query) if each.lower() != part.lower()]
    return " ".join(others if has(query, part) else [*others, part])


def with_parts(query: str, *parts: str) -> str:
    return " ".join([*top_level(query), *(part for part in parts if not has(query, part))])


def narrowed(query: str, since: date, until: date) -> str:
    """Returns the query limited to these dates, and to any times that it has already."""
    kept, bounds = [], {"since": [since.isoformat()], "until": [until.isoformat()]}
    for part in top_level(query):
        if found := re.fullmatch(r"(?i)(since|until):(\d{4}-\d\d-\d\d)", part):
            bounds[found[1].lower()].append(found[2])
        else:
            kept.append(part)
    return " ".join([*kept, f"since:{max(bounds['since'])}", f"until:{min(bounds['until'])}"])


def from_form(fields: Mapping[str, str]) -> str:
    return " ".join(
        filter(None, _form_parts({name: text.strip() for name, text in fields.items()}))
    )


def _form_parts(fields: Mapping[str, str]) -> Iterator[str]:
    def listed(name: str) -> list[str]:
        return fields.get(name, "").replace(",", " ").split()

    def any_of(parts: Iterator[str]) -> str:
        alternatives = list(parts)
        return f"({' OR '.join(alternatives)})" if len(alternatives) > 1 else "".join(alternatives)

    yield from map(quoted, listed("all"))
    yield quoted(fields["phrase"]) if fields.get("phrase") else ""
    yield any_of(map(quoted, listed("any")))
    yield from (f"-{quoted(word)}" for word in listed("none"))
    for name, sign in (("hashtags", "#"), ("mentions", "@")):
        yield any_of(quoted(sign + word.lstrip(sign)) for word in listed(name))
    for name in ("from", "to", "lang", "domain"):
        yield any_of(operator(name, word.lstrip("@")) for word in listed(name))
    for name in ("place", "is", "has", "min_faves", "min_retweets", "since", "until"):
        yield operator(name, fields[name]) if fields.get(name) else ""
    yield "-is:retweet" if fields.get("no_retweets") else ""
    yield "is:direct" if fields.get("direct") else ""
