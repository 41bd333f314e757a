"""Formats with a line per thing: payloads, search documents and requests for URLs."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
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
from some_replay.util.concurrency import cooperative
from some_replay.views.posts import PostView
from some_replay.views.public import public_post

_MET = "CREATE TABLE met (url, who, PRIMARY KEY (url, who)) WITHOUT ROWID"
_PAGES = "CREATE TABLE pages (url, what, who, at, PRIMARY KEY (url, what, who, at)) WITHOUT ROWID"


def line(value: object) -> bytes:
    return msgspec.json.encode(value) + b"\n"


def as_payloads(export: Export) -> Iterator[bytes]:
    with source(export, export.keys) as originals:
        # Without notices, nothing is said of the posts inside a post, so they are not looked up.
        has_marks = export.reader.catalog.compliance.exist()
        for views in export.post_batches(with_originals=has_marks):
            with export.reader.snapshot():
                labels = [_marks(export, view) if has_marks else {} for view in views]
            items = _payloads(export, originals, views)
            for view, marks, item in zip(views, labels, items, strict=True):
                if item:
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


def _payloads(export: Export, originals: Source, views: list[PostView]) -> Iterator[Item | None]:
    items = originals.of_posts((view, view.shown.location) for view in views)
    for view, item in zip(views, items, strict=True):
        if item is None:
            export.uncount_post(view.key)
        yield item


def _who(view: PostView) -> str:
    return view.author.handle if view.author else view.post.author_id or ""


def _in_batches(export: Export, lines_of: Callable[[PostView], Iterable[bytes]]) -> Iterator[bytes]:
    """Yields each post's lines. A batch's are made in one snapshot, where look-ups cost less."""
    for views in export.post_batches():
        with export.reader.snapshot():
            lines = [each for view in cooperative(views) for each in lines_of(view)]
        yield from lines


def as_requests(export: Export) -> Iterator[bytes]:
    linked, gate = export.reader.linked, export.reader.gate

    def requests(view: PostView) -> Iterator[bytes]:
        for resource in linked.on_card(view):
            url, who = resource.url, _who(view)
            is_new = db.execute("INSERT OR IGNORE INTO met VALUES (?, ?)", (url, who)).rowcount
            is_wanted = is_new and gate.url(url) == "allow"
            if is_wanted and not linked.capture(resource, view.post.created_at):
                yield line({"url": url, "what": view.post.network, "who": who})

    with scratch_database(_MET) as db:
        yield from _in_batches(export, requests)


def as_documents(export: Export) -> Iterator[bytes]:
    """Yields search documents: the posts, then each archived page that they link to."""
    resources, index = export.reader.resources, export.reader.collection.name.lower()

    def document(type_: str, id_: str, moment: int, body: object) -> bytes:
        head = {"_index": index, "_type": type_, "_id": id_, "_timestamp": times.iso(moment)}
        return line({**head, "_source": body})

    def of_post(view: PostView) -> Iterator[bytes]:
        post, network = view.post, view.network
        id_ = export.id(post.network, post.id)
        if network.as_document is None:
            yield document(network.noun, id_, post.created_at, public_post(view, resources))
        elif item := next(_payloads(export, originals, [view])):
            yield document(network.name, id_, post.created_at, network.as_document(item.payload))
        for link in view.content.links:
            if found := resources.page(link, post.created_at):
                row = (found[1].url, post.network, _who(view), found[1].captured_at)
                db.execute("INSERT OR IGNORE INTO pages VALUES (?, ?, ?, ?)", row)

    with scratch_database(_PAGES) as db, source(export, export.keys) as originals:
        yield from _in_batches(export, of_post)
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
