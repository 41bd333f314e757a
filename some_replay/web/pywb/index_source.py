"""pywb's index of a collection folder, with our derived captures among its rows."""

import heapq
import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from typing import Any

from pywb.warcserver.index.aggregator import DirectoryIndexSource
from pywb.warcserver.index.cdxobject import CDXObject

from some_replay import times
from some_replay.errors import NotArchivedError, UnavailableError
from some_replay.model import AccountRef, PostRef
from some_replay.util.concurrency import cooperative
from some_replay.util.urlkeys import url_key
from some_replay.views.derived_captures import Derived
from some_replay.views.library import Library, Reader
from some_replay.web.pywb.gated_index import user_of
from some_replay.web.site import hold

Params = dict[str, Any]


def install(warcserver: Any, library: Library) -> None:
    """Gives our index source to the one handler that replay, CDX and TimeMaps all ask."""
    handler = warcserver.auto_handler
    if handler is None:
        return
    folders = {"base_prefix": warcserver.root_dir, "config": warcserver.config}
    source = CollectionIndex(library, base_dir=warcserver.index_paths, **folders)
    if warcserver.dedup_index_url:
        handler.index_source.sources["dir"] = source
    else:
        handler.index_source = source
    handler.resource_loaders[0].cdx_source = handler.index_source  # it finds revisits' originals


class CollectionIndex(DirectoryIndexSource):  # type: ignore[misc]
    def __init__(self, library: Library, **options: Any) -> None:
        super().__init__(**options)
        self.library = library

    def load_index(self, params: Params) -> tuple[Iterator[CDXObject], Any]:
        rows, errors = super().load_index(params)
        # pywb's `$all`, or a folder that only pywb has indexed, has no derived captures.
        with suppress(NotArchivedError, UnavailableError):
            reader = self.library.reader(params["param.coll"], user_of(params))
            hold(reader)
            return _once(self._with_derived(rows, reader, params), has_derived=True), errors
        return _once(rows), errors

    def _with_derived(
        self, rows: Iterable[CDXObject], reader: Reader, params: Params
    ) -> Iterable[CDXObject]:
        start, end = params["key"].decode(), params["end_key"].decode()
        name = reader.collection.name
        if params["matchType"] != "exact":
            derived = (_row(capture, name) for capture in reader.derived.between(start, end))
            return heapq.merge(rows, derived, key=lambda row: (row["urlkey"], row["timestamp"]))
        ref = reader.locate(params["url"])
        if not isinstance(ref, PostRef | AccountRef):
            return rows
        # Any form of a post's URL lists the same captures.
        found = list(rows)
        for key in {url_key(url) for url in reader.derived.recorded_urls(ref)} - {start}:
            exact = {**params, "key": key.encode(), "end_key": f"{key}!".encode()}
            found += super().load_index(exact)[0]
        found += (_row(capture, name) for capture in cooperative(reader.derived.of(ref)))
        return sorted(found, key=lambda row: row["timestamp"])


def _row(capture: Derived, collection: str) -> CDXObject:
    fields = {
        "url": capture.url,
        "mime": "application/json",
        "status": "200",
        "length": str(capture.location.length),
        "offset": str(capture.location.offset),
        "filename": capture.location.filename,
        "derived": "true",
        "source": f"{collection}/derived",
        "source-coll": collection,
    }
    line = f"{capture.urlkey} {times.timestamp(capture.moment)} {json.dumps(fields)}"
    return CDXObject(line.encode())


def _once(rows: Iterable[CDXObject], *, has_derived: bool = False) -> Iterator[CDXObject]:
    """Yields the rows without repeats of the same record.

    A record is in both CDXJ files for a moment while they merge, and a profile's own record is also
    listed as a derived capture. Where only the record is, its date is not that of a sighting, and
    it is left out.
    """
    for _, alike in groupby(rows, lambda row: (row["urlkey"], row["timestamp"])):
        seen, group = set(), list(alike)
        if has_derived and not any("derived" in row for row in group):
            group = [row for row in group if "profile" not in row]
        for row in group:
            place = (row.get("source-coll"), row.get("filename"), row.get("offset"))
            if place not in seen:
                seen.add(place)
                yield row
