"""The queries that find the posts behind a network's nodes and ties, and how many they find.

Both classes read the tables of views/graphs.py, `listed` with the nodes that are asked about, and
`strongest` with the edges.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from some_replay.columns.database import Database
from some_replay.search.query_text import any_of, facet_filter, operator
from some_replay.views.graphs import KINDS
from some_replay.views.library import Reader

Key = int | str  # the `node` of views/graphs.py

_BY_ID = {"retweet": "retweets_of_user_id", "reply": "to_user_id", "quote": "quoted_user_id"}
_BY_HANDLE = {"retweet": "retweets_of_handle", "reply": "to_handle"}

# Search knows a mention only by its handle, whichever account had that.
_FOUND = """
CREATE TABLE forms AS
    SELECT DISTINCT node, kind, id,
        if(kind = 'mention' OR id IS NULL, lower(handle), NULL) AS handle
    FROM uses WHERE node IN (SELECT node FROM listed) AND kind != 'author';
CREATE TABLE found AS
    SELECT post, source, node, kind FROM uses
    WHERE node IN (SELECT node FROM listed) AND kind != 'mention'
    UNION ALL
    SELECT post, source, forms.node, kind FROM uses
    JOIN forms USING (kind) WHERE kind = 'mention' AND forms.handle = lower(uses.handle)
"""


class Listed(NamedTuple):
    """A row of `listed`."""

    node: Key
    network: str | None
    id: str | None
    label: str | None
    posts: int


class HashtagPosts:
    own = "uses"  # the rows that `by` finds

    def __init__(self, db: Database, listed: Mapping[Key, Listed]) -> None:
        self._db, self._listed = db, listed

    def name(self, node: Key) -> str:
        return str(node)

    def label(self, node: Key) -> str:
        return str(self._listed[node].label)

    def by(self, node: Key) -> str:
        return facet_filter("hashtag", self.label(node).removeprefix("#"))

    def of_node(self, node: Key) -> tuple[int, str]:
        return self._listed[node].posts, self.by(node)

    def of_tie(self, source: Key, target: Key, _kinds: Collection[str]) -> str:
        return f"{self.by(source)} {self.by(target)}"

    def tie_counts(self) -> dict[tuple[Key, Key], int]:
        """Returns each tie's posts, which exceed its weight if some have very many hashtags."""
        rows = self._db.rows("""
            WITH own AS (SELECT post, node FROM uses WHERE node IN
                (SELECT unnest([source, target]) FROM strongest))
            SELECT source, target, count(*) FROM strongest
            JOIN own AS one ON one.node = source
            JOIN own AS other ON other.node = target AND other.post = one.post GROUP BY ALL""")
        return {(source, target): count for source, target, count in rows}


class AccountPosts:
    own = "(FROM found WHERE kind = 'author')"  # the rows that `by` finds

    def __init__(self, db: Database, listed: Mapping[Key, Listed], reader: Reader) -> None:
        self._db, self._listed, self._reader = db, listed, reader
        db.run(_FOUND)
        self._counts = dict(db.rows("SELECT node, count(DISTINCT post) FROM found GROUP BY node"))
        self._parts: dict[tuple[Key, str], set[str]] = defaultdict(set)
        self._mentioned_as: dict[Key, str] = {}
        for node, kind, id_, handle in db.rows("FROM forms ORDER BY handle"):
            self._add_form(node, kind, id_, handle)
        self._has_networks = len({each.network for each in listed.values()}) > 1

    def _add_form(self, node: Key, kind: str, id_: str | None, handle: Any) -> None:
        if kind != "mention":
            part = operator(_BY_ID[kind], id_) if id_ else operator(_BY_HANDLE[kind], handle)
            self._parts[node, kind].add(part)
        elif handle:
            self._parts[node, kind].add(facet_filter("mention", handle))
            self._mentioned_as[node] = handle

    def name(self, node: Key) -> str:
        """Returns an account's id, after its network's name if another's could equal it."""
        key, network, id_, label, _ = self._listed[node]
        if id_ is None:
            return f"@{str(label).lower()}"
        is_unique = ":" in id_ or int(key) >= 0 or not self._has_networks
        return id_ if is_unique else f"{network}:{id_}"

    def label(self, node: Key) -> str:
        # A reply from API v2 has the handle of the account that it answers only as a mention.
        handle = self._listed[node].label or self._mentioned_as.get(node)
        return f"@{handle}" if handle else self.name(node)

    def by(self, node: Key) -> str:
        """Returns the query for the posts that an account wrote, or "" if there are none."""
        key, _, id_, handle, posts = self._listed[node]
        return self._reader.searcher.by_author(int(key), handle, id_) if posts and id_ else ""

    def of_node(self, node: Key) -> tuple[int, str]:
        """Returns the count and query of the posts that are by an account or that name it."""
        parts = [*filter(None, [self.by(node)]), *self._naming(node, KINDS)]
        return self._counts.get(node, 0), any_of(parts)

    def of_tie(self, source: Key, target: Key, kinds: Collection[str]) -> str:
        naming = any_of(self._naming(target, kinds))
        return naming and f"{self.by(source)} {naming}"

    def tie_counts(self) -> dict[tuple[Key, Key], int]:
        rows = self._db.rows("""SELECT source, target, count(DISTINCT post)
            FROM found JOIN strongest USING (source)
            WHERE node = target AND kind != 'author' AND (kind != 'mention' OR mention > 0)
            GROUP BY ALL""")
        return {(source, target): count for source, target, count in rows}

    def _naming(self, node: Key, kinds: Collection[str]) -> list[str]:
        """Returns the alternatives that find the posts which name an account in these ways."""
        parts = {kind: sorted(self._parts[node, kind]) for kind in kinds}
        retweets = parts.pop("retweet", [])
        others = any_of([part for some in parts.values() for part in some])
        return [*retweets, f"({others} -is:retweet)"] if others else retweets
