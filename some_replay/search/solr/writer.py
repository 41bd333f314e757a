"""Sends one collection's documents to Solr, without touching anyone else's."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from msgspec import Struct

from some_replay.catalog.database import connect
from some_replay.catalog.debts import Batch
from some_replay.catalog.owed import OwedPost
from some_replay.catalog.pages import WebPage
from some_replay.catalog.posts import PostQueries
from some_replay.search.documents import Change, changes
from some_replay.search.solr import discovery
from some_replay.search.solr.client import Solr
from some_replay.search.solr.discovery import Fields
from some_replay.search.solr.engine import UID
from some_replay.search.solr.fields import MARK, OWNER, Schema, name_of
from some_replay.search.solr.queries import Json, all_of, among, any_of, term

PER_REQUEST = 1000

Prepared = list[tuple[int, list[Fields]]]  # each uid, and its documents


class Translator(Struct):
    """Runs in worker processes."""

    catalog: Path
    archive: Path
    collection: str
    mark: str
    schema: Schema

    def __call__(self, batch: Batch) -> Prepared:
        with closing(connect(self.catalog)) as db:
            posts = PostQueries(db)
            return [(c.uid, list(self._translate(posts, c))) for c in changes(db, batch)]

    def _translate(self, posts: PostQueries, change: Change) -> Iterator[Fields]:
        ours = {OWNER: self.collection, MARK: self.mark, UID: change.uid}
        for document in change.documents:
            # Only a record has the fields that SolrWayback looks for.
            shared: Fields = {"id": f"some-replay/{self.collection}/{document.type}/{document.key}"}
            if isinstance(change.subject, WebPage):
                # warc-indexer may overwrite the record's document, so our search has its own.
                record = self._declared(discovery.of_page(change.subject, self.archive))
                yield record | ours
                shared |= {name: record[name] for name in ("crawl_date", "host") if name in record}
            elif isinstance(change.subject, OwedPost) and document.type == "post":
                seen = posts.latest_sightings(document.key)[0]
                shared = self._declared(discovery.of_post(change.subject, seen, self.archive))
            yield shared | self.schema.own_fields(document) | ours

    def _declared(self, record: Fields) -> Fields:
        labelled = record | {"collection": self.collection}
        return {name: value for name, value in labelled.items() if name in self.schema.fields}


class SolrWriter:
    def __init__(self, solr: Solr, translator: Translator, *, sweep: bool) -> None:
        self._solr, self.prepare, self._sweep = solr, translator, sweep
        self._collection = translator.collection
        solr.commit()  # a stock collection shows new documents only every 100 minutes

    def write(self, prepared: Prepared) -> None:
        for start in range(0, len(prepared), PER_REQUEST):
            self._write(prepared[start : start + PER_REQUEST])

    def finish(self) -> None:
        if self._sweep:  # what an earlier filling left. A collection's name needs no escaping.
            self._solr.delete(q=f'+{OWNER}:"{self._collection}" -{MARK}:"{self.prepare.mark}"')
        self._solr.commit()

    def _write(self, prepared: Prepared) -> None:
        documents = [document for _, each in prepared for document in each]
        ours = term(OWNER, self._collection)
        same_id = among("id", [document["id"] for document in documents])
        same_uid = all_of(ours, among(UID, [uid for uid, _ in prepared]))
        existing = self._find(any_of(same_id, same_uid))
        taken = {doc["id"] for doc in existing if doc.get(OWNER) != self._collection}
        # SolrWayback needs only one document of a page, and our search does not read it.
        documents = [doc for doc in documents if name_of("type") in doc or doc["id"] not in taken]
        for document in documents:
            if document["id"] in taken:
                document["id"] += f"/{self._collection}"
        self._solr.add(documents)
        outdated = {doc["id"] for doc in existing} - taken - {doc["id"] for doc in documents}
        if outdated:
            self._solr.delete(id=sorted(outdated))

    def _find(self, query: Json) -> list[dict[str, Any]]:
        request = {"query": query, "fields": ["id", OWNER], "limit": 40 * PER_REQUEST}
        return list(self._solr.select(request, patient=True)["response"]["docs"])
