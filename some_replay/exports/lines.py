"""Formats with a line per thing: payloads, search documents and requests for URLs."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

import msgspec

from some_replay import times
from some_replay.exports.export import Export
from some_replay.exports.originals import Source, source
from some_replay.exports.scratch import scratch_database
from some_replay.matching.links import host_of
from some_replay.model import Item
from some_replay.networks import NETWORKS
from some_replay.views.posts import PostView
from some_replay.views.public import public_post


def line(value: object) -> bytes:
    return msgspec.json.encode(value) + b"\n"


def as_payloads(export: Export) -> Iterator[bytes]:
    with source(export, export.keys) as originals:
        for views in export.post_batches():
            originals.refresh()
            with export.reader.snapshot():
                marked = [(view, _marks(export, view)) for view in views]
            for view, marks in marked:
                if item := _original(export, originals, view):
                    network = NETWORKS[view.post.network]
                    text = network.as_line(item)
                    yield (network.marked(text, marks) if marks else text) + b"\n"


def _marks(export: Export, view: PostView) -> dict[str, Any]:
    """Returns what notices say of a post and of those inside it, which its payload cannot."""
    inner = (view.original, export.reader.posts.quoted(view))
    marks = {
        "__deleted": view.status.deleted,
        "__protected": view.status.protected,
        "__deleted_inside": [
            each.post.id for each in inner if isinstance(each, PostView) and each.status.deleted
        ],
    }
    return {name: value for name, value in marks.items() if value}


def _original(export: Export, originals: Source, view: PostView) -> Item | None:
    item = originals.of_post(view, view.shown.location)
    if item is None:
        export.uncount_post(view.key)
    return item


def _who(view: PostView) -> str:
    return view.author.handle if view.author else view.post.author_id or ""


def as_requests(export: Export) -> Iterator[bytes]:
    linked, gate = export.reader.linked, export.reader.gate
    with scratch_database(
        "CREATE TABLE met (url, who, PRIMARY KEY (url, who)) WITHOUT ROWID"
    ) as db:
        for view in export.posts():
            for resource in linked.on_card(view):
                url, who = resource.url, _who(view)
                is_new = db.execute("INSERT OR IGNORE INTO met VALUES (?, ?)", (url, who)).rowcount
                is_wanted = is_new and gate.url(url) == "allow"
                if is_wanted and not linked.capture(resource, view.post.created_at):
                    yield line({"url": url, "what": view.post.network, "who": who})


def as_documents(export: Export) -> Iterator[bytes]:
    """Yields search documents: the posts, then each archived page that they link to."""
    resources, index = export.reader.resources, export.reader.collection.name.lower()

    def document(type_: str, id_: str, moment: int, body: object) -> bytes:
        head = {"_index": index, "_type": type_, "_id": id_, "_timestamp": times.iso(moment)}
        return line({**head, "_source": body})

    schema = (
        "CREATE TABLE pages (url, what, who, at, PRIMARY KEY (url, what, who, at)) WITHOUT ROWID"
    )
    with scratch_database(schema) as db, source(export, export.keys) as originals:
        for view in export.posts():
            post = view.post
            network = NETWORKS[post.network]
            id_ = export.id(post.network, post.id)
            if network.as_document is None:
                yield document(network.noun, id_, post.created_at, public_post(view, resources))
            else:
                originals.refresh()
                if item := _original(export, originals, view):
                    body = network.as_document(item.payload)
                    yield document(network.name, id_, post.created_at, body)
            for _, page in filter(
                None, (resources.page(k, post.created_at) for k in view.content.links)
            ):
                row = (page.url, post.network, _who(view), page.captured_at)
                db.execute("INSERT OR IGNORE INTO pages VALUES (?, ?, ?, ?)", row)
        for url, rows in groupby(db.execute("SELECT * FROM pages"), itemgetter(0)):
            askers: dict[str, dict[str, None]] = defaultdict(dict)
            latest = 0
            for _, what, who, moment in rows:
                askers[what][who], latest = None, max(latest, moment)
            if text := resources.text(url, latest):
                body = {
                    "domain": host_of(url),
                    "content": text.text,
                    "content_type": text.mime,
                    "encoding": text.encoding,
                    "date": times.iso(text.captured_at),
                    "requested_by": [{what: list(names)} for what, names in askers.items()],
                }
                yield document("webpage", url, text.captured_at, body)
