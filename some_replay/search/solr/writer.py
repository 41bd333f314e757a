"""Sends one collection's documents to Solr, without touching anyone else's."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from some_replay.catalog.outbox import KeyRange
from some_replay.catalog.pages import WebPage
from some_replay.catalog.posts import PostQueries
from some_replay.catalog.queued import OutboxPost
from some_replay.catalog.reader import Catalog
from some_replay.search.documents import Replacement, omitted_uids
from some_replay.search.solr import discovery
from some_replay.search.solr.client import Solr
from some_replay.search.solr.discovery import Fields
from some_replay.search.solr.engine import UID
from some_replay.search.solr.fields import MARK, OWNER, Schema, name_of
from some_replay.search.solr.queries import Json, all_of, among, any_of, term
from some_replay.util import concurrency

PER_REQUEST = 1000

_AT_ONCE = 2  # Solr gives each request one core

# SolrWayback passes over a document without the last two, and so does not miss the others.
_LEADING_TO_RECORD = (
    *("source_file_path", "source_file", "source_file_offset", "hash"),
    *("record_type", "status_code"),
)

_encode = msgspec.json.Encoder().encode

Prepared = list[tuple[int, dict[str, bytes]]]  # each uid, and its documents as JSON by their ids


class Translator(Struct):
    """Turns a batch of the outbox into Solr documents. It runs in worker processes."""

    archive: Path
    collection: str
    mark: str
    schema: Schema

    def __call__(self, catalog: Catalog, batch: KeyRange, changes: list[Replacement]) -> Prepared:
        posts, omitted = catalog.posts, catalog.outbox.omitted
        absent = omitted_uids(catalog, batch)
        records, pictures = omitted("records", batch), omitted("pictures", batch)
        prepared: Prepared = []
        for change in changes:
            documents = [] if change.uid in absent else list(self._translate(posts, change))
            if change.uid in records:
                documents = _without(documents, _LEADING_TO_RECORD)
            if change.uid in pictures:
                documents = _without(documents, ("links_images",))
            prepared.append((change.uid, {doc["id"]: _encode(doc) for doc in documents}))
        return prepared

    def _translate(self, posts: PostQueries, change: Replacement) -> Iterator[Fields]:
        ours = {OWNER: self.collection, MARK: self.mark, UID: change.uid}
        for document in change.documents:
            # Only a record has the fields that SolrWayback looks for.
            shared: Fields = {"id": f"some-replay/{self.collection}/{document.type}/{document.key}"}
            if isinstance(change.subject, WebPage):
                # warc-indexer may overwrite the record's document, so our search has its own.
                record = self._declared(discovery.of_page(change.subject, self.archive))
                yield record | ours
                shared |= {name: record[name] for name in ("crawl_date", "host") if name in record}
            elif isinstance(change.subject, OutboxPost) and document.type == "post":
                seen = posts.latest_sightings(document.key)[0]
                shared = self._declared(discovery.of_post(change.subject, seen, self.archive))
            yield shared | self.schema.own_fields(document) | ours

    def _declared(self, record: Fields) -> Fields:
        record["collection"], declared = self.collection, self.schema.fields
        return {k: value for k, value in record.items() if k in declared and (value or value == 0)}


def _without(documents: list[Fields], names: tuple[str, ...]) -> list[Fields]:
    return [{k: value for k, value in each.items() if k not in names} for each in documents]


class SolrWriter:
    def __init__(self, solr: Solr, translator: Translator, *, sweep: bool) -> None:
        self._solr, self.prepare, self._sweep = solr, translator, sweep
        self._collection = translator.collection
        solr.commit()  # a stock collection shows new documents only every 100 minutes
        self._ours = term(OWNER, self._collection)
        self._is_first = not solr.count(self._ours)
        self._under_way: deque[Future[None]] = deque()

    def write(self, prepared: Prepared) -> None:
        for start in range(0, len(prepared), PER_REQUEST):
            if len(self._under_way) == _AT_ONCE:
                self._under_way.popleft().result()
            some = prepared[start : start + PER_REQUEST]
            self._under_way.append(concurrency.threads.submit(self._write, some))

    def finish(self) -> None:
        for request in self._under_way:
            request.result()
        if self._sweep:  # what an earlier sync run left. A collection's name needs no escaping.
            query = f'+{OWNER}:"{self._collection}" -{MARK}:"{self.prepare.mark}"'
            self._solr.delete({"query": query})
        self._solr.commit()

    def _write(self, prepared: Prepared) -> None:
        documents = {name: document for _, each in prepared for name, document in each.items()}
        same_uid = all_of(self._ours, among(UID, [uid for uid, _ in prepared]))
        same_id = among("id", [*documents])
        is_alone = self._is_first and not self._solr.count(all_of(but=(self._ours,)))
        existing = [] if is_alone else self._find(any_of(same_id, same_uid))
        taken = {doc["id"] for doc in existing if doc.get(OWNER) != self._collection}
        for name in taken:
            document = msgspec.json.decode(documents.pop(name))
            # SolrWayback needs only one document of a page, and our search does not read it.
            if name_of("type") in document:
                document["id"] += f"/{self._collection}"
                documents[document["id"]] = _encode(document)
        self._solr.add(documents.values())
        outdated = {doc["id"] for doc in existing} - taken - documents.keys()
        if outdated:
            self._solr.delete(sorted(outdated))

    def _find(self, query: Json) -> list[dict[str, Any]]:
        request = {"query": query, "fields": ["id", OWNER], "limit": 40 * PER_REQUEST}
        return list(self._solr.select(request, patient=True)["response"]["docs"])
