"""What notices say has become of posts and accounts."""

from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter
from typing import Any

from msgspec import Struct

from some_replay.catalog.database import Queries, json_list

# An account that posts again after it was deleted has come back.
_ASKED = """SELECT posts.key, state, reason, at
FROM json_each(:keys) CROSS JOIN posts ON posts.key = value"""
_OF_POSTS = f"""{_ASKED}
CROSS JOIN marks ON is_post = 1 AND marks.key = posts.key
WHERE made_at IS NULL OR made_at = created_at
UNION ALL
{_ASKED} CROSS JOIN aliases ON aliases.key = posts.key AND aliases.is_post
CROSS JOIN marks ON marks.is_post = 1 AND marks.key = alias
UNION ALL
{_ASKED} CROSS JOIN account_marks ON account = author
WHERE posts.key <= coalesce(up_to, posts.key)
    AND (state != 'deleted' OR created_at <= coalesce(at, created_at))
ORDER BY 1"""


class Standing(Struct, frozen=True, gc=False):
    deleted: bool = False
    deleted_at: int | None = None  # when that was first seen
    reason: str = ""  # unless its author deleted it: `deactivated` or `suspended`
    protected: bool = False
    unplaced: bool = False  # its geodata is withdrawn


UNMARKED = Standing()


class MarkQueries(Queries):
    def of_posts(self, keys: list[int]) -> dict[int, Standing]:
        """Those that have marks of their own, or from their author."""
        if not self._kept("SELECT 1 FROM marks LIMIT 1"):
            return {}
        rows = self._all(_OF_POSTS, {"keys": json_list(keys)})
        return {
            key: _standing(row[1:] for row in marks) for key, marks in groupby(rows, itemgetter(0))
        }

    def of_absent_post(self, key: int) -> Standing:
        sql = (
            "SELECT state, reason, at FROM marks WHERE is_post = 1 AND key = ? AND made_at IS NULL"
        )
        return _standing(self._all(sql, (key,)))

    def of_account(self, key: int) -> Standing:
        sql = "SELECT state, reason, at FROM account_marks WHERE account = ?"
        return _standing(self._all(sql, (key,)))


def _standing(rows: Iterable[Any]) -> Standing:
    marks = list(rows)
    states = {state for state, _, _ in marks}
    deletions = [(reason, at) for state, reason, at in marks if state == "deleted"]
    return Standing(
        bool(deletions),
        min((at for _, at in deletions if at), default=None),
        min((reason for reason, _ in deletions), default=""),
        "protected" in states,
        "unplaced" in states,
    )
