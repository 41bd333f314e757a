"""Top lists of accounts: those that wrote the matching posts, or that they answer or retweet."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from some_replay.analysis.top import SPARE_ROWS, Top, add_tags, ranked
from some_replay.columns.database import Database
from some_replay.search import query_text
from some_replay.search.words import tag
from some_replay.util.concurrency import cooperative
from some_replay.views.library import Reader

FIGURES = {
    "authors_by_followers": "followers",
    "authors_by_profile_likes": "likes",
    "authors_by_profile_tweets": "posts",
}
KINDS = ("authors_by_tweets", "authors_by_replies", "authors_by_retweets", *FIGURES)
OF_MATCHES = ("authors_by_tweets", *FIGURES)  # these need `authors`, which statistics.py makes

# Each kind's operator, and the account that each post refers to.
_REFERENCES = {
    "authors_by_replies": (
        "to",
        """SELECT reply_to_author AS key, reply_to_handle AS handle, reply_to_author_id AS id
        FROM matches WHERE NOT is_self_reply""",
    ),
    "authors_by_retweets": (
        "retweets_of",
        """SELECT repost_of_author AS key, repeats AS handle, repost_of_author_id AS id
        FROM matches WHERE original NOT NULL""",
    ),
}
_ACCOUNT = "coalesce(owner::TEXT, tag)"  # of a row of `forms`


class Named(NamedTuple):
    """An account, as a post refers to it."""

    key: int | None
    handle: str | None
    id: str | None


class _Row(NamedTuple):
    key: int | None
    name: str | None
    id: str | None
    posts: int
    forms: list[Named]


def top_list(reader: Reader, db: Database, kind: str, top: int) -> Iterator[Top]:
    """Yields the accounts that may be shown, highest first.

    Ties go by key, not by handle, so that only those shown need be looked up.
    """
    if kind in _REFERENCES:
        return _referred_to(reader, db, *_REFERENCES[kind], top)
    if kind in FIGURES:
        return _by_figure(reader, db, FIGURES[kind], top)
    return _by_posts(reader, db, top)


def _by_posts(reader: Reader, db: Database, top: int) -> Iterator[Top]:
    counts = "SELECT key::TEXT AS value, written AS n, key, first_post FROM authors"
    for _, count, key, first_post in ranked(db, counts, top):
        if not reader.accounts.may_name(key, None):
            continue
        if seen := reader.accounts.last_shown(key):
            handle, author_id = seen.account.handle, seen.account.id
        elif view := next(reader.posts.visible([first_post]), None):
            handle, author_id = "", view.post.author_id or ""
        else:
            continue
        yield Top(handle or author_id, count, reader.searcher.by_author(key, handle, author_id))


def _by_figure(reader: Reader, db: Database, figure: str, top: int) -> Iterator[Top]:
    counts = f"""SELECT key::TEXT AS value, {figure} AS n
        FROM accounts SEMI JOIN authors USING (key) WHERE {figure} NOT NULL"""
    for key, count in ranked(db, counts, top):
        if seen := reader.accounts.last_shown(int(key)):
            yield Top(seen.account.handle or seen.account.id, count)


def _referred_to(
    reader: Reader, db: Database, operator: str, references: str, top: int
) -> Iterator[Top]:
    _add_forms(reader, db, references)
    rows = list(islice(_shown(reader, db, top), top))
    sql = f"""SELECT tag, list(DISTINCT {_ACCOUNT}) FROM forms
        WHERE tag IN (SELECT unnest(?::TEXT[])) GROUP BY tag"""
    using = dict(db.rows(sql, [[tag(row.name) for row in rows if row.name]]))
    for row in rows:
        handle = tag(row.name or "")
        own = handle if row.key is None else str(row.key)
        is_alone = set(using.get(handle, ())) <= {own}
        query = _referring(reader, operator, row.name if is_alone else None, row)
        yield Top(row.name or row.id or "", row.posts, query)


def _add_forms(reader: Reader, db: Database, references: str) -> None:
    """Makes the table `forms`, of each way in which the posts name an account.

    A handle without an id stands for the account that has had it, if that is just one.
    """
    counts = f"""SELECT key, handle, id, count(*) AS uses, key AS owner FROM ({references})
        WHERE key NOT NULL OR handle <> '' GROUP BY ALL"""
    add_tags(db, "forms", counts)
    bare = cooperative(db.rows("SELECT DISTINCT tag FROM forms WHERE key IS NULL"))
    holders = ((handle, reader.searcher.holders(handle) or []) for (handle,) in bare)
    if sole := {handle: keys[0] for handle, keys in holders if len(keys) == 1}:
        sql = """UPDATE forms SET owner = holder
            FROM (SELECT unnest(?) AS held, unnest(?) AS holder) WHERE key IS NULL AND tag = held"""
        db.run(sql, [list(sole), list(sole.values())])


def _shown(reader: Reader, db: Database, top: int) -> Iterator[_Row]:
    counts = f"SELECT {_ACCOUNT} AS value, sum(uses) AS n, owner FROM forms GROUP BY ALL"
    sql = f"""SELECT {_ACCOUNT} AS account, list((key, handle, id)) FROM forms
        WHERE account IN (SELECT unnest(?)) GROUP BY account"""
    rows = ranked(db, counts, top)
    while batch := list(islice(rows, top + SPARE_ROWS)):
        named = dict(db.rows(sql, [[account for account, _, _ in batch]]))
        for account, count, key in batch:
            forms = [Named(*each) for each in named[account]]
            written = max(each.handle or "" for each in forms) or None
            if not reader.accounts.may_name(key, written):
                continue
            if seen := reader.accounts.last_shown(key) if key is not None else None:
                yield _Row(key, seen.account.handle, seen.account.id, count, forms)
            else:
                yield _Row(key, written, max(each.id or "" for each in forms), count, forms)


def _referring(reader: Reader, operator: str, handle: str | None, row: _Row) -> str:
    """Returns the query for the posts that refer to an account in just these ways.

    It is by handle, if that finds them all and leads to no other account.
    """
    holders = reader.searcher.holders(handle) if handle and not handle.isdigit() else None
    is_enough = holders in ([], [row.key]) and all(
        each.key in (holders or ()) or tag(each.handle or "") == tag(handle or "")
        for each in row.forms
    )
    exact = {
        query_text.operator(f"{operator}_user_id", each.id)
        if each.id
        else query_text.operator(f"{operator}_handle", tag(each.handle or ""))
        for each in row.forms
    }
    parts = [query_text.operator(operator, handle)] if handle and is_enough else sorted(exact)
    return query_text.any_of(parts) + " -is:self_reply" * (operator == "to")
