"""The nodes and edges of the matching posts: of accounts, or of hashtags that are used together.

`define` adds these to a database from `Tables.matching`:

- `uses (post, made_at, node)`: each time that a post has a hashtag, or is by or names an account.
  Those of accounts also have `source`, `kind`, `id` and `handle`; a hidden account's have no node.
- `nodes (node, network, id, label, posts, followers, first_at, last_at)`. `node` is a hashtag as it
  is searched for, or an account's key. An account that is known only by handle has no `id`.
- `edges (source, target, weight, first_at, last_at)`, with a count for each of KINDS if they are
  of accounts. An edge of hashtags has the lesser as its source.
"""

from typing import Literal

from some_replay.catalog.keys import key_of
from some_replay.columns.database import Database
from some_replay.util.concurrency import cooperative
from some_replay.views.library import Reader

Graph = Literal["accounts", "hashtags"]

GRAPHS: tuple[Graph, ...] = ("accounts", "hashtags")
KINDS = ("retweet", "reply", "quote", "mention")
MOST_TAGS = 50  # of one post: their pairs grow with the square

# For arg_max, to which a struct would be several times slower.
_LATEST = f"made_at::HUGEINT * {2**88} + post::HUGEINT * {2**20} + place"

_HASHTAGS = f"""
CREATE TABLE tagged AS SELECT key AS post, created_at AS made_at, hashtags, loose_tags
    FROM matches WHERE hashtags NOT NULL;
CREATE TABLE uses AS
    SELECT post, made_at, node, spelling, place FROM (
        SELECT post, made_at, loose_tags, unnest(loose_tags) AS node, unnest(hashtags) AS spelling,
            generate_subscripts(hashtags, 1) AS place
        FROM tagged)
    WHERE list_position(loose_tags, node) = place;
CREATE VIEW nodes AS
    SELECT node, NULL::TEXT AS network, node AS id, '#' || arg_max(spelling, {_LATEST}) AS label,
        count(*) AS posts, NULL::BIGINT AS followers,
        min(made_at) AS first_at, max(made_at) AS last_at
    FROM uses GROUP BY node;
CREATE TABLE edges AS
    WITH paired AS (
        SELECT made_at, list_filter(
            loose_tags, lambda tag, place: list_position(loose_tags, tag) = place
        )[:{MOST_TAGS}] AS tags
        FROM tagged WHERE len(loose_tags) > 1),
    sources AS (SELECT made_at, tags, unnest(tags) AS source FROM paired)
    SELECT source, target, count(*) AS weight, min(made_at) AS first_at, max(made_at) AS last_at
    FROM (SELECT made_at, source, unnest(tags) AS target FROM sources)
    WHERE source < target GROUP BY source, target
"""

# `id` and `handle` are as the post has them. The mentions in a retweet are not the retweeter's.
_NAMED = f"""
CREATE TYPE role AS ENUM {("author", *KINDS)};
CREATE TABLE uses AS
WITH posts AS MATERIALIZED (
    SELECT key, created_at, network, author, author_id, author_handle, quoted,
        original, repost_of_author, repost_of_author_id, repeats,
        reply_to_author, reply_to_author_id, reply_to_handle, mentions, mention_keys, mention_ids
    FROM matches),
own AS NOT MATERIALIZED (FROM posts WHERE original IS NULL),
named (post, made_at, network, source, kind, place, node, id, handle) AS (
    SELECT key, created_at, network, author, 'author'::role, 0, author, author_id, author_handle
    FROM posts WHERE author NOT NULL
    UNION ALL
    SELECT key, created_at, network, author, 'retweet'::role, 1,
        repost_of_author, repost_of_author_id, repeats
    FROM posts WHERE original NOT NULL
    UNION ALL
    SELECT key, created_at, network, author, 'reply'::role, 1,
        reply_to_author, reply_to_author_id, reply_to_handle
    FROM own WHERE reply_to_author NOT NULL OR reply_to_handle NOT NULL
    UNION ALL
    SELECT own.key, own.created_at, own.network, own.author, 'quote'::role, 2,
        visible.author, visible.author_id, NULL
    FROM visible JOIN own ON own.quoted = visible.key WHERE own.quoted NOT NULL
    UNION ALL
    SELECT key, created_at, network, author, 'mention'::role,
        2 + generate_subscripts(mentions, 1)::INTEGER,
        unnest(mention_keys), unnest(mention_ids), unnest(mentions)
    FROM own WHERE mentions NOT NULL)
SELECT * REPLACE (nullif(id, '') AS id, nullif(handle, '') AS handle), source NOT NULL AS is_counted
FROM named WHERE node NOT NULL OR handle != ''
"""

# A post names an account that has no profile here by id and handle, and another by handle alone.
_PAIRED = """UPDATE uses SET node = paired.node FROM (
    SELECT network, lower(handle) AS handle, min(node) AS node FROM uses
    WHERE node NOT NULL AND lower(handle) IN (SELECT unnest(?::TEXT[]))
    GROUP BY ALL HAVING min(node) = max(node)) AS paired
WHERE uses.node IS NULL AND uses.network = paired.network AND lower(uses.handle) = paired.handle"""

_UNNAME = "UPDATE uses SET node = NULL, is_counted = false WHERE"

_ACCOUNTS = f"""
-- Twitter has a reply mention the one that it answers, and two handles may be one account's.
UPDATE uses SET is_counted = false WHERE rowid IN (
    SELECT later.rowid FROM uses AS later JOIN uses AS earlier USING (post, node)
    WHERE later.kind = 'mention' AND earlier.kind IN ('reply', 'mention')
        AND earlier.place < later.place);
CREATE VIEW nodes AS
    SELECT node, used.network, coalesce(accounts.id, used.id) AS id,
        coalesce(accounts.handle, used.handle) AS label, used.posts, followers, first_at, last_at
    FROM (
        SELECT node, min(network) AS network, any_value(id) AS id,
            arg_max(if(is_counted, handle, NULL), {_LATEST}) AS handle,
            count(*) FILTER (kind = 'author') AS posts,
            min(made_at) FILTER (is_counted) AS first_at,
            max(made_at) FILTER (is_counted) AS last_at
        FROM uses GROUP BY node HAVING bool_or(is_counted)) AS used
    LEFT JOIN accounts ON accounts.key = node;
CREATE TABLE edges AS
    SELECT source, node AS target, count(*) AS weight,
        {", ".join(f"count(*) FILTER (kind = '{kind}') AS {kind}" for kind in KINDS)},
        min(made_at) AS first_at, max(made_at) AS last_at
    FROM uses WHERE is_counted AND kind != 'author' GROUP BY source, node
"""


def define(db: Database, reader: Reader, of: Graph) -> None:
    """Defines `uses`, `nodes` and `edges`. For accounts, the database must have `accounts`."""
    if of == "hashtags":
        db.run(_HASHTAGS)
        return
    db.run(_NAMED)
    _identify(db, reader)
    _drop_hidden(db, reader)
    db.run(_ACCOUNTS)


def _identify(db: Database, reader: Reader) -> None:
    """Gives a node to each handle that came without an id: its account's, or else its own."""
    handles = db.value("SELECT list(DISTINCT lower(handle)) FROM uses WHERE node IS NULL")
    if not handles:
        return
    keys, unheld = {}, []
    for handle in cooperative(set(handles).difference(reader.gate.refused_handles(handles))):
        holders = reader.catalog.accounts.holders(handle)
        if len(holders) == 1 and reader.gate.allows_every_profile(holders[0]):
            keys[handle] = holders[0]  # what `sole_holder` would say, after reading its profile
        elif not (holders and reader.accounts.named(handle)):
            unheld.append(handle)
        elif account := reader.accounts.sole_holder(handle):
            keys[handle] = key_of(account.network, account.id)
    db.run(_PAIRED, [unheld])
    db.run(
        """UPDATE uses SET node = key
        FROM (SELECT unnest(?::TEXT[]) AS handle, unnest(?::BIGINT[]) AS key) AS holders
        WHERE node IS NULL AND lower(uses.handle) = holders.handle""",
        [list(keys), list(keys.values())],
    )
    # Below zero, as the keys that are hashes are.
    db.run("UPDATE uses SET node = -1 - (hash(lower(handle)) >> 1)::BIGINT WHERE node IS NULL")


def _drop_hidden(db: Database, reader: Reader) -> None:
    """Removes the accounts that `Accounts.may_name` refuses."""
    without_profile = "kind != 'author' AND node NOT IN (SELECT key FROM accounts)"
    handles = db.value(f"SELECT list(DISTINCT handle) FROM uses WHERE {without_profile}")
    if refused := reader.gate.refused_handles(filter(None, handles or ())):
        db.run(f"{_UNNAME} {without_profile} AND list_contains(?, handle)", [refused])
    if hidden := list(reader.gate.hidden_accounts):
        db.add_keys("hidden_accounts", hidden)
        unseen = "(FROM hidden_accounts EXCEPT SELECT key FROM accounts)"
        db.run(f"{_UNNAME} kind != 'author' AND node IN {unseen}")
        # A rule may hide an account's profile but not its posts.
        db.run(f"UPDATE uses SET is_counted = false WHERE source IN {unseen}")
