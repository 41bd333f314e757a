"""Keeps what the gate hides out of the rows that pywb lists and replays."""

from collections.abc import Iterable, Iterator
from typing import Any

from pywb.warcserver.index.cdxobject import CDXObject

from some_replay import networks
from some_replay.access import is_private
from some_replay.catalog.keys import key_of
from some_replay.errors import UserError
from some_replay.model import PostRef
from some_replay.reading.library import Library, Reader


class Gated:
    """Stands where pywb's handler has its fuzzy matcher, which every row passes through."""

    def __init__(self, library: Library, matcher: Any) -> None:
        self._library, self._matcher = library, matcher

    def __call__(self, source: Any, params: dict[str, Any]) -> tuple[Iterator[CDXObject], Any]:
        params.pop("nosource", None)  # without its source, pywb finds no access rules for a row
        rows, errors = self._matcher(source, params)
        return self._allowed(rows, is_replay=params.get("mode") == "resource"), errors

    def _allowed(self, rows: Iterable[CDXObject], *, is_replay: bool) -> Iterator[CDXObject]:
        restricted: dict[str, Reader | None] = {}
        for row in rows:
            if is_private(row.get("url", "")):
                continue
            if "signal" in row or "derived" in row:
                name = row.get("source-coll", "")
                if name not in restricted:
                    restricted[name] = self._if_restricted(name)
                # pywb would judge the record by its URL alone, not by the posts inside it.
                reader = restricted[name]
                if reader and (is_replay or _is_excluded(reader, row["url"])):
                    continue
            yield row

    def _if_restricted(self, name: str) -> Reader | None:
        try:
            reader = self._library.reader(name)
        except UserError:
            return None
        return reader if reader.gate.restricts else None


def _is_excluded(reader: Reader, url: str) -> bool:
    ref = networks.locate(url)
    return (
        isinstance(ref, PostRef) and reader.posts.verdict(key_of(ref.network, ref.id)) == "exclude"
    )
