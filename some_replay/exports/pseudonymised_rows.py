"""The table of posts, with pseudonyms wherever it would name an account or a post."""

import re
import uuid
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import pyarrow
from pyarrow.parquet import ParquetWriter

from some_replay import networks
from some_replay.columns.database import Database, literal
from some_replay.exports.pseudonyms import Pseudonyms
from some_replay.model import AccountRef, PostRef
from some_replay.util.concurrency import cooperative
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

_REMEMBERED = 2**17
_POSTS = ("id", "reply_to", "repost_of", "quote_of", "conversation_id")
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
    """Writes the rows to the database's scratch folder, and returns SQL for them."""

    def rows(public: Sequence[str]) -> str:
        stored = (f"post.{name}" for name in _STORED)
        return post_table("matches", dict.fromkeys([*public, *_PUBLIC]), [*carried, *stored])

    naming = _NAMING_LINKS.format(rows=rows([*_POSTS, "links"]))
    links = {link for (link,) in db.rows(naming)} if "links" in names else set()
    replacements = _Replacer(export.reader, pseudonyms, links).by_column()
    replaced, sql = [name for name in names if name not in KEPT], rows(names)
    read = list(dict.fromkeys([*replaced, *_PUBLIC, *_STORED]))
    path = db.scratch / f"{uuid.uuid4()}.parquet"
    schema = db.call(lambda: db.connection.sql(f"{sql} LIMIT 0").to_arrow_table().schema)
    with ParquetWriter(path, schema) as writer:
        for batch in export.batches(db, sql, size=10_000):
            posts, columns = batch.select(read).to_pylist(), batch.columns
            for name in replaced:
                values = list(map(replacements[name], cooperative(posts)))
                place = schema.get_field_index(name)
                columns[place] = pyarrow.array(values, schema.field(place).type)
            writer.write_batch(pyarrow.record_batch(columns, schema=schema))
    left_out = ", ".join(name for name in (*_PUBLIC, *_STORED) if name not in names)
    return f"SELECT * EXCLUDE ({left_out}) FROM read_parquet({literal(path)})"


class _Replacer:
    def __init__(self, reader: Reader, pseudonyms: Pseudonyms, naming_links: set[str]) -> None:
        self._reader, self._pseudonyms, self._naming_links = reader, pseudonyms, naming_links
        domains = (re.escape(domain) for each in networks.every() for domain in each.domains)
        self._of_network = re.compile(rf"(?i)(\b|%2F)({'|'.join(domains)}|t\.co)\b")
        self._account = lru_cache(_REMEMBERED)(self._find_account)
        self._link = lru_cache(_REMEMBERED)(self._find_link)

    def by_column(self) -> dict[str, Callable[[Row], Any]]:
        """Returns the function that gives each column's new value, from a post's row."""
        post, link = self._pseudonyms.post, self._pseudonyms.link

        def of_post(name: str) -> Callable[[Row], Any]:
            return lambda row: row[name] and post(row["network"], row[name])

        def of_account(name: str, id_: str, handle: str) -> Callable[[Row], Any]:
            return lambda row: row[name] and self._account(row["network"], row[id_], row[handle])

        return {
            **{name: of_post(name) for name in _POSTS},
            **{name: of_account(name, *pair) for pair in _ACCOUNTS.values() for name in pair},
            "url": lambda _: None,
            "author_name": lambda _: None,
            "text": lambda row: self._text(row["text"], row),
            "source": self._source,
            "mentions": lambda row: distinct(
                self._account(row["network"], *each) for each in _mentioned(row)
            ),
            "links": lambda row: distinct(map(self._link, row["links"])),
            "media": lambda row: list(map(link, row["media"])),
        }

    def _find_account(self, network: str, id_: str | None, handle: str | None) -> str:
        """A missing id is filled in if only one account has had the handle, as in a network."""
        accounts = self._reader.accounts
        holders = accounts.named(handle) if handle and not id_ else None
        if holders and len(holders) == 1 and (account := accounts.latest(holders[0])):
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
        handle = _letters(re.split("[.@]", row["author_handle"] or "")[0])
        is_named = handle and handle in _letters(row["source"] or "")
        return None if is_named else self._text(row["source"], row)

    def _text(self, text: str | None, row: Row) -> str | None:
        def replace(found: re.Match[str]) -> str:
            return self._handles(found["handle"], row) if found["handle"] else "[link]"

        return _IN_TEXT.sub(replace, text) if text and any(c in text for c in "@＠/") else text

    def _handles(self, typed: str, row: Row) -> str:
        """Replaces what follows an @, which may run on into other words, as Japanese does."""
        network = networks.NETWORKS[row["network"]]
        named = [*((row[i], row[h]) for i, h in _ACCOUNTS.values() if row[h]), *_mentioned(row)]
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


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name)).lower()


def _mentioned(row: Row) -> list[tuple[str | None, str]]:
    return list(zip(row["mention_ids"] or (), row["mentions"], strict=True))
