"""The table of posts, with pseudonyms wherever it would name an account or a post."""

import re
import uuid
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import msgspec
import pyarrow
from pyarrow.parquet import ParquetWriter

from some_replay import networks
from some_replay.columns.database import Database, literal
from some_replay.exports.arrays import joined
from some_replay.exports.pseudonyms import Pseudonyms
from some_replay.model import AccountRef, PostRef
from some_replay.util.sequences import distinct
from some_replay.views.library import Reader
from some_replay.views.post_table import COLUMNS, post_table

if TYPE_CHECKING:
    from some_replay.exports.export import Export

Row = dict[str, Any]

# What is not listed here must have a replacement, so a new column cannot slip through.
KEPT = frozenset(
    {"network", "created_at", "truncated", "lang", "hashtags", "likes", "reposts", "replies"}
    | {"quotes", "seen_at", "seen_at_estimated", "direct", "deleted", "sensitive", "place"}
    | {"longitude", "latitude", "protected", "transcribed_from", "lacks", "country"}
    | {"author_followers", "author_age_days"}
)

_REMEMBERED, _BATCH = 2**17, 2048
_POSTS = ("id", "reply_to", "repost_of", "quote_of", "conversation_id")
_IN_SQL = {name: f"post_pseudonym(network, {name})" for name in _POSTS} | {
    "url": "NULL::TEXT",
    "author_name": "NULL::TEXT",
}
_ACCOUNTS = {  # each role's columns for id and handle
    "author": ("author_id", "author_handle"),
    "reply": ("reply_to_author_id", "reply_to_handle"),
    "repost": ("repost_of_author_id", "repost_of_author_handle"),
}
_PUBLIC = ("network", "mentions", *(n for pair in _ACCOUNTS.values() for n in pair if n in COLUMNS))
_STORED = ("mention_ids", "reply_to_handle")

# Even a short link can lead to the post itself, so none stays in a text.
_IN_TEXT = re.compile(
    r"(?i:https?://)\S+|(?<![A-Za-z0-9-])[A-Za-z0-9-]+\.[A-Za-z0-9.-]{2,253}/\S+"
    r"|[@＠](?P<handle>(?:did:\w+:)?\w+(?:[.@-]\w+)*)"
)
_BEGINNINGS = re.compile(r"[\w.@-]*\w", re.ASCII), re.compile(r"\w+", re.ASCII)
# As on any host: in a mirror, a web archive or a Mastodon server. The digits are a post's id.
_OF_POST_OR_PROFILE = re.compile(r"(?i)@|%40|/(status(es)?|users?|profile)/|did:|\d{15}")
# The links that have, as a word, an id or handle from a post that they are in.
_NAMING_LINKS = r"""SELECT DISTINCT link FROM (
    SELECT unnest(links) AS link, list_concat(
        [id, reply_to, repost_of, quote_of, author_id, reply_to_author_id, repost_of_author_id],
        mention_ids,
        list_transform(
            list_concat([author_handle, reply_to_handle, repost_of_author_handle], mentions),
            lambda handle: regexp_extract(lower(handle), '\w+'))) AS names
    FROM ({rows}))
WHERE list_has_any(regexp_split_to_array(lower(link), '(%[0-9a-f]{{2}}|\W)+'),
    list_filter(names, lambda name: name <> ''))"""


def pseudonymised_rows(
    export: "Export",
    pseudonyms: Pseudonyms,
    db: Database,
    names: Sequence[str],
    carried: Sequence[str],
) -> str:
    """Writes the rows to the database's scratch folder, and returns SQL for them.

    Of the `carried` columns they have only `key` and `moment`.
    """

    def rows(public: Sequence[str]) -> str:
        stored = (f"post.{name}" for name in _STORED)
        return post_table("matches", dict.fromkeys([*public, *_PUBLIC]), [*carried, *stored])

    db.run("SET threads = 1")  # which keeps the rows in order, and saves sorting them
    naming = _NAMING_LINKS.format(rows=rows([*_POSTS, "links"]))
    links = {link for (link,) in db.rows(naming)} if "links" in names else set()
    replacements = _Replacer(export.reader, pseudonyms, links).by_column()
    in_python = [name for name in names if name not in KEPT and name not in _IN_SQL]
    read = ", ".join(f"{n} := {n}" for n in dict.fromkeys([*in_python, *_PUBLIC, *_STORED]))
    cells = (f'{_IN_SQL.get(name, name)} AS "{name}"' for name in names)
    # As JSON, rows reach Python several times as fast as through `to_pylist`.
    sql = f"""SELECT {", ".join(cells)}, key, moment, to_json(struct_pack({read})) || chr(10)
        FROM ({rows(names)})"""
    path = db.scratch / f"{uuid.uuid4()}.parquet"
    schema = db.call(lambda: db.connection.sql(f"{sql} LIMIT 0").to_arrow_table().schema)
    schema = schema.remove(len(schema) - 1)
    with ParquetWriter(path, schema, use_dictionary=False) as writer:
        for batch in export.batches(db, sql, size=_BATCH):
            *columns, lines = batch.columns
            posts = msgspec.json.Decoder().decode_lines(joined(lines))
            for name in in_python:
                place = schema.get_field_index(name)
                values = list(map(replacements[name], posts))
                columns[place] = pyarrow.array(values, schema.field(place).type)
            writer.write_batch(pyarrow.record_batch(columns, schema=schema))
    return f"FROM read_parquet({literal(path)})"


class _Replacer:
    def __init__(self, reader: Reader, pseudonyms: Pseudonyms, naming_links: set[str]) -> None:
        self._reader, self._pseudonyms, self._naming_links = reader, pseudonyms, naming_links
        domains = (re.escape(domain) for each in networks.every() for domain in each.domains)
        self._of_network = re.compile(rf"(?i)(\b|%2F)({'|'.join(domains)}|t\.co)\b")
        self._account = lru_cache(_REMEMBERED)(self._find_account)
        self._link = lru_cache(_REMEMBERED)(self._find_link)

    def by_column(self) -> dict[str, Callable[[Row], Any]]:
        """Returns the function that gives each column's new value, from a post's row."""
        link = self._pseudonyms.link

        def of_account(name: str, id_: str, handle: str) -> Callable[[Row], Any]:
            return lambda row: row[name] and self._account(row["network"], row[id_], row[handle])

        return {
            **{name: of_account(name, *pair) for pair in _ACCOUNTS.values() for name in pair},
            "text": lambda row: self._text(row["text"], row),
            "source": self._source,
            "mentions": lambda row: (
                row["mentions"]
                and distinct(self._account(row["network"], *each) for each in _mentioned(row))
            ),
            "links": lambda row: row["links"] and distinct(map(self._link, row["links"])),
            "media": lambda row: list(map(link, row["media"])),
        }

    def _find_account(self, network: str, id_: str | None, handle: str | None) -> str:
        """A missing id is filled in if only one account has had the handle, as in a network."""
        if handle and not id_ and (account := self._reader.accounts.sole_holder(handle)):
            network, id_ = account.network, account.id
        return self._pseudonyms.account(network, id_, handle)

    def _find_link(self, url: str) -> str:
        ref = self._reader.locate(url)
        if isinstance(ref, PostRef) and not ref.handle:
            return self._pseudonyms.post(ref.network, ref.id)
        if isinstance(ref, AccountRef):
            return self._account(ref.network, ref.id, ref.handle)
        may_name = (
            ref
            or url in self._naming_links
            or _OF_POST_OR_PROFILE.search(url)
            or self._of_network.search(url)
            or networks.media_key(url)
        )
        return self._pseudonyms.link(url) if may_name else url

    def _source(self, row: Row) -> str | None:
        """A bot's client is often named after it."""
        handle = _letters(row["author_handle"] or "", is_handle=True)
        is_named = handle and handle in _letters(row["source"] or "")
        return None if is_named else self._text(row["source"], row)

    def _text(self, text: str | None, row: Row) -> str | None:
        if not (text and ("@" in text or "/" in text or "＠" in text)):
            return text

        def replace(found: re.Match[str]) -> str:
            return self._handles(found["handle"], row) if found["handle"] else "[link]"

        words = [  # the pattern is slow to pass over the others
            _IN_TEXT.sub(replace, word) if "@" in word or "/" in word or "＠" in word else word
            for word in text.split(" ")
        ]
        return " ".join(words)

    def _handles(self, typed: str, row: Row) -> str:
        """Replaces what follows an @, which may run on into other words, as Japanese does."""
        network = networks.NETWORKS[row["network"]]
        named = [*((row[i], row[h]) for i, h in _ACCOUNTS.values() if row[h]), *_mentioned(row)]
        if typed.isascii():  # as a rule, it is just one of those
            for id_, handle in reversed(named):
                if id_ and handle.lower() == typed.lower():
                    return f"@{self._account(network.name, id_, handle)}"
        # A Mastodon post shows only the part of a handle before its server.
        known = {h.lower().partition("@")[0]: (i, h) for i, h in named}
        known |= {h.lower(): (i, h) for i, h in named if i}
        replaced = []
        while typed:
            begun = (found[0] for each in _BEGINNINGS if (found := each.match(typed)))
            fitting = (each for each in begun if each.lower() in known or network.is_handle(each))
            handle = next(fitting, typed)
            pseudonym = self._account(network.name, *known.get(handle.lower(), (None, handle)))
            between, _, typed = typed[len(handle) :].partition("@")
            replaced.append(f"@{pseudonym}{between}")
        return "".join(replaced)


@lru_cache(_REMEMBERED)
def _letters(name: str, *, is_handle: bool = False) -> str:
    """Of a handle, only the part before its server counts."""
    return "".join(filter(str.isalnum, re.split("[.@]", name)[0] if is_handle else name)).lower()


def _mentioned(row: Row) -> list[tuple[str | None, str]]:
    return list(zip(row["mention_ids"] or (), row["mentions"], strict=True))
