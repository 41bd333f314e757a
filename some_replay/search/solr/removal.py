"""Deletes what the outbox cannot: other indexers' withheld documents, and gone collections."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from some_replay import times
from some_replay.folder import CollectionFolder
from some_replay.search.solr.client import Solr
from some_replay.search.solr.engine import single
from some_replay.search.solr.fields import OWNER, Schema
from some_replay.search.solr.queries import Json, all_of, among, any_of, term

_PER_REQUEST = 10_000
_PATH = "source_file_path"
_JUDGED_BY = ("url", "crawl_date", "source_file", "source_file_offset")


def remove_others(
    solr: Solr,
    collection: CollectionFolder,
    warcs: Iterable[str],
    is_withheld: Callable[[str, int, str, int], bool],
) -> int:
    """Deletes the withheld among the documents that other indexers wrote for a collection.

    Each is judged by the gate, since no query finds every spelling of a URL. Returns their number.
    """
    names = among("source_file", [name.rpartition("/")[2] for name in warcs], "/")
    unlabelled = all_of(names, but=("collection:*",))
    query = _by_others(any_of(term("collection", collection.name), _inside(collection), unlabelled))
    withheld = []
    _commit(solr)
    for document in _every(solr, query, _JUDGED_BY):
        url, date, warc, offset = (single(document.get(field)) for field in _JUDGED_BY)
        if is_withheld(url, times.parse_iso(date) or 0, warc, int(offset or 0)):
            withheld.append(document["id"])
    _delete(solr, withheld)
    return len(withheld)


def collections_in(solr: Solr) -> list[tuple[str, int]]:
    """Returns the name of each collection that Solr has documents of, and their number."""
    facet = {"names": {"type": "terms", "field": OWNER, "limit": -1, "sort": "index"}}
    facets = solr.select({"query": "*:*", "limit": 0, "facet": facet}, patient=True)["facets"]
    return [(each["val"], each["count"]) for each in facets.get("names", {}).get("buckets", ())]


class Leftovers:
    """What Solr has of a collection: our documents, and others' that point into its folder."""

    def __init__(self, solr: Solr, collection: CollectionFolder) -> None:
        self._solr, self._collection = solr, collection
        ours, inside = term(OWNER, collection.name), _inside(collection)
        self._others = _by_others(inside)
        _commit(solr)
        self.ours, self.others = self._find(ours)[0], self._find(self._others)[0]
        outside, self._path = self._find(all_of(ours, f"{_PATH}:*", but=(inside,)))
        self.is_from_here = not outside and (
            not self.ours or self._find(all_of(ours, inside))[0] > 0
        )
        labelled = all_of(term("collection", collection.name), but=(inside,))
        self._staying = self._find(_by_others(labelled))[0]

    def _find(self, query: Json) -> tuple[int, str]:
        """Returns the number of matches, and the WARC of one of them."""
        request = {"query": query, "limit": 1, "fields": [_PATH]}
        found = self._solr.select(request, patient=True)["response"]
        return found["numFound"], single(found["docs"][0].get(_PATH)) if found["docs"] else ""

    def describe(self) -> str:
        name, folder = self._collection.name, self._collection.path
        lines = [f'Solr has {self.ours:,} document(s) that some-replay wrote for "{name}".']
        if self._path:
            lines.append(f"One is from {self._path}.")
        if self.others:
            lines.append(f"Other indexers wrote {self.others:,} more for WARCs in {folder}.")
        if self._staying:
            lines.append(f"{self._staying:,} with that label, for WARCs elsewhere, would stay.")
        return " ".join(lines)

    def delete(self) -> None:
        # A collection's name needs no escaping.
        self._solr.delete({"query": f'{OWNER}:"{self._collection.name}"'})
        _delete(self._solr, [each["id"] for each in _every(self._solr, self._others, ())])
        self._solr.commit()


def _by_others(query: Json) -> Json:
    return all_of(query, but=(f"{OWNER}:*",))


def _inside(collection: CollectionFolder) -> Json:
    return {"prefix": {"f": _PATH, "query": f"{collection.path}/"}}


def _commit(solr: Solr) -> None:
    """Makes what another indexer has left uncommitted visible."""
    Schema.of(solr)  # a Solr that hangs fails this much sooner than a commit
    solr.commit()


def _every(solr: Solr, query: Json, fields: Iterable[str]) -> Iterator[dict[str, Any]]:
    request = {"query": "*:*", "filter": [query], "fields": ["id", *fields], "sort": "id asc"}
    cursor, last = "*", None
    while cursor != last:
        paged = {**request, "limit": _PER_REQUEST, "params": {"cursorMark": cursor}}
        answer = solr.select(paged, patient=True)
        yield from answer["response"]["docs"]
        cursor, last = answer["nextCursorMark"], cursor


def _delete(solr: Solr, ids: list[str]) -> None:
    for start in range(0, len(ids), _PER_REQUEST):
        solr.delete(ids[start : start + _PER_REQUEST])
    if ids:
        solr.commit()
