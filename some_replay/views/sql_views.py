"""The views that users' SQL reads, as docs/sql.md describes them."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from some_replay.columns.database import Database
from some_replay.views.library import Reader
from some_replay.views.post_table import COLUMNS, post_table
from some_replay.views.sets import keys_of

_OF_POST = "id AS post_id, network"
_MENTIONED = f"""(SELECT {_OF_POST}, unnest(mentions) AS handle, unnest(mention_ids) AS account_id,
    unnest(mention_keys) AS account FROM visible)"""
_LINKED = f"""(SELECT {_OF_POST}, unnest(links) AS url, unnest(link_identities) AS page
    FROM visible)"""

# They are filled only for a statement that names their view.
_TABLES = """CREATE TABLE refused_mentions (account BIGINT, handle TEXT);
CREATE TABLE refused_links (url TEXT);
CREATE TABLE set_members (name TEXT, key BIGINT)"""


def _judge_mentions(db: Database, reader: Reader) -> None:
    """Notes the mentions that `Accounts.may_name` refuses."""
    sql = f"SELECT DISTINCT account, handle FROM {_MENTIONED} ANTI JOIN accounts ON key = account"
    unknown, hidden = db.rows(sql), reader.gate.hidden_accounts
    doubted = set(reader.gate.refused_handles({handle for _, handle in unknown}))
    refused = [
        (key, handle)
        for key, handle in unknown
        if (key in hidden or handle in doubted) and not reader.accounts.may_name(key, handle)
    ]
    if refused:
        sql = "INSERT INTO refused_mentions SELECT unnest(?::BIGINT[]), unnest(?::TEXT[])"
        db.run(sql, list(map(list, zip(*refused, strict=True))))


def _judge_links(db: Database, reader: Reader) -> None:
    gate = reader.gate
    if not (gate.has_rules or gate.hidden_posts or any(gate.withheld_by)):
        return
    refused = [
        url
        for batch in db.batches(f"SELECT DISTINCT url FROM {_LINKED}")
        for url in batch["url"].to_pylist()
        if not gate.allows_link(url)
    ]
    db.run("INSERT INTO refused_links SELECT unnest(?::TEXT[])", [refused])


def _read_sets(db: Database, reader: Reader) -> None:
    for name in reader.sets.names():
        db.add_keys("members", keys_of(reader.sets.read(name).ids))
        db.run("INSERT INTO set_members SELECT ?, key FROM members", [name])
        db.run("DROP TABLE members")


class View(NamedTuple):
    sql: str  # over the database of `Tables.matching`
    prepare: Callable[[Database, Reader], None] | None = None


VIEWS = {
    "posts": View(post_table("visible")),
    "accounts": View(
        """SELECT id, network, handle, name, verified, to_timestamp(created_at) AS created_at,
        followers, following, posts, likes FROM accounts"""
    ),
    "hashtags": View(f"SELECT {_OF_POST}, unnest(hashtags) AS hashtag FROM visible"),
    "mentions": View(
        f"""SELECT post_id, network, handle, account_id FROM {_MENTIONED} AS own
        ANTI JOIN refused_mentions AS refused
        ON own.handle = refused.handle AND own.account IS NOT DISTINCT FROM refused.account""",
        _judge_mentions,
    ),
    "links": View(f"FROM {_LINKED} ANTI JOIN refused_links USING (url)", _judge_links),
    "domains": View(f"SELECT {_OF_POST}, unnest(domains) AS domain FROM visible"),
    "media": View(
        f"SELECT {_OF_POST}, unnest(media) AS url, unnest(media_types) AS type FROM visible"
    ),
    "sets": View(f"SELECT {_OF_POST}, name FROM set_members JOIN visible USING (key)", _read_sets),
}


def prepare(db: Database, reader: Reader, names: Collection[str]) -> None:
    """Makes these views ready to be read. Of the others, only the columns can be told."""
    db.run(_TABLES)
    for name, view in VIEWS.items():
        if view.prepare and name in names:
            view.prepare(db, reader)


def narrowed(name: str, columns: Collection[str]) -> str:
    """Returns SQL for a view that has at least these of its columns."""
    if name != "posts":
        return VIEWS[name].sql
    # Without the retweeted handle it needs no join, which DuckDB would not drop by itself.
    return post_table("visible", [each for each in COLUMNS if each in columns] or ["network"])
