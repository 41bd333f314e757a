"""Who likes, has reposted or follows what, as far as lists of that were collected."""

from collections.abc import Callable, Iterable

from some_replay.catalog.database import Queries, json_list
from some_replay.model import TieKind


class RelationQueries(Queries):
    def exist(self) -> bool:
        return bool(self._kept("SELECT 1 FROM relations LIMIT 1"))

    def others(
        self, kind: TieKind, key: int, *, is_target: bool, after: int, limit: int
    ) -> list[int]:
        """Returns the keys at the other end of a post's or account's relations, in order."""
        own, other = _ends(is_target)
        sql = f"""SELECT DISTINCT {other} FROM relations WHERE kind = ? AND {own} = ?
            AND {other} > ? ORDER BY 1 LIMIT ?"""
        return self._column(sql, (kind, key, after, limit))

    def count(
        self, kind: TieKind, key: int, *, is_target: bool, without: Callable[[], Iterable[int]]
    ) -> int:
        """Returns how many keys are related to a post or account, except those in `without()`.

        `without` is called only if there are any such relations, which is seldom.
        """
        if not self.others(kind, key, is_target=is_target, after=-(2**63), limit=1):
            return 0
        own, other = _ends(is_target)
        sql = f"""SELECT count(DISTINCT {other}) FROM relations WHERE kind = ? AND {own} = ?
            AND {other} NOT IN (SELECT value FROM json_each(?))"""
        return int(self._value(sql, kind, key, json_list(without())))


def _ends(is_target: bool) -> tuple[str, str]:
    return ("target", "account") if is_target else ("account", "target")
