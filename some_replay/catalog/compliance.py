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


class Status(Struct, frozen=True, gc=False):
    """What compliance notices say has become of a post or account."""

    deleted: bool = False
    deleted_at: int | None = None  # when that was first seen
    reason: str = ""  # unless its author deleted it: `deactivated` or `suspended`
    protected: bool = False
    geo_scrubbed: bool = False  # its geodata is withdrawn


UNMARKED = Status()


class ComplianceQueries(Queries):
    def exist(self) -> bool:
        return bool(self._kept("SELECT 1 FROM marks LIMIT 1"))

    def of_posts(self, keys: list[int]) -> dict[int, Status]:
        """Returns the status of each post that has marks of its own or from its author."""
        if not self.exist():
            return {}
        rows = self._all(_OF_POSTS, {"keys": json_list(keys)})
        return {
            key: _status(row[1:] for row in marks) for key, marks in groupby(rows, itemgetter(0))
        }

    def of_absent_post(self, key: int) -> Status:
        sql = (
            "SELECT state, reason, at FROM marks WHERE is_post = 1 AND key = ? AND made_at IS NULL"
        )
        return _status(self._all(sql, (key,)))

    def of_account(self, key: int) -> Status:
        sql = "SELECT state, reason, at FROM account_marks WHERE account = ?"
        return _status(self._all(sql, (key,)))


def _status(rows: Iterable[Any]) -> Status:
    marks = list(rows)
    states = {state for state, _, _ in marks}
    deletions = [(reason, at) for state, reason, at in marks if state == "deleted"]
    return Status(
        bool(deletions),
        min((at for _, at in deletions if at), default=None),
        min((reason for reason, _ in deletions), default=""),
        "protected" in states,
        "geo_scrubbed" in states,
    )
