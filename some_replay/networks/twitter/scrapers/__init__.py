"""Translates the JSON of resellers, scrapers and embedded tweets into transcripts."""

from typing import Any

from some_replay.model import Notice
from some_replay.networks.decoding import Json
from some_replay.networks.twitter.scrapers import gnip, oembed, snscrape, syndication

_TELLTALE_KEYS = frozenset(
    {"verb", "date", "displayname", "_type", "id_str", "__typename", "author_url"}
)


def translate(document: Json) -> Json | Notice | None:
    """Returns the transcript or the notice that a document is, or None if it is of another kind."""
    if _TELLTALE_KEYS.isdisjoint(document):
        return None
    for kind in (gnip, oembed, snscrape, syndication):
        if (found := kind.translate(document)) is not None:
            return found if isinstance(found, Notice) else _without_nulls(found)
    return None


def _without_nulls(value: Any) -> Any:
    if type(value) is dict:
        return {key: _without_nulls(each) for key, each in value.items() if each is not None}
    return list(map(_without_nulls, value)) if type(value) is list else value
