"""Our document's fields in Solr. All are dynamic, so a schema that is not ours can hold them."""

import hashlib
import re
from collections.abc import Iterable
from typing import Any

from msgspec import Struct

from some_replay.search.documents import Document
from some_replay.search.solr.client import Solr, SolrError

OWNER = "sr_collection_s"  # marks a document as ours
MARK = "sr_filling_s"

WORD_FIELDS = {"text": "zt", "url": "zu", "place": "zp"}  # and how each one's words begin

_STRINGS = ("type", "network", "lang", "conversation", "to_handle")
_LISTS = ("kind", "flag", "hashtag", "mention", "cashtag", "domain", "link")
_NEEDED = ("*_s", "*_ss", "*_l")
_UNUSUAL = re.compile(r"[^a-z0-9 ]")
_LONGEST_WORD = 200  # Solr's tokenizers cut a word at 255 characters


def name_of(field: str) -> str:
    return f"sr_{field}_{'s' if field in _STRINGS else 'ss' if field in _LISTS else 'l'}"


def spelled(field: str, text: str) -> list[str]:
    """Our words in letters, digits and `_` alone, which every Solr analyzer leaves whole.

    So both engines match the same words, whatever the schema does to other text.
    """
    escaped = _UNUSUAL.sub(lambda found: f"_{ord(found[0]):x}_", text).split()
    return [
        WORD_FIELDS[field] + (word if len(word) <= _LONGEST_WORD else _short(word))
        for word in escaped
    ]


def _short(word: str) -> str:
    return word[:_LONGEST_WORD] + hashlib.sha1(word.encode()).hexdigest()


class Schema(Struct):
    """What the collection's schema has."""

    fields: frozenset[str]
    words: str  # the field for all our words

    @classmethod
    def of(cls, solr: Solr) -> "Schema":
        schema = solr.call("schema")["schema"]
        fields, dynamic = (
            frozenset(entry["name"] for entry in schema.get(kind, ()))
            for kind in ("fields", "dynamicFields")
        )
        if not (dynamic.issuperset(_NEEDED) and "crawl_date" in fields):
            cause = "the Solr collection has neither our schema nor webarchive-discovery's"
            raise SolrError(cause, f"{solr.urls[0]}: {cause}")
        return cls(fields, "sr_words_ws" if "*_ws" in dynamic else "text")

    def own_fields(self, document: Document) -> dict[str, Any]:
        values = {field: getattr(document, field) for field in Document.__struct_fields__}
        words: Iterable[str] = (
            w for field in WORD_FIELDS for w in spelled(field, values[field] or "")
        )
        return {
            self.words: " ".join(words),
            **{
                name_of(field): list(value) if isinstance(value, tuple) else value
                for field, value in values.items()
                if field not in WORD_FIELDS and value not in (None, ())
            },
        }
