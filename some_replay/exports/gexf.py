"""Networks for Gephi: of accounts, or of hashtags that are used together."""

import re
from collections.abc import Iterator
from itertools import combinations
from typing import Any, get_args
from xml.sax.saxutils import escape, quoteattr

import msgspec

from some_replay.catalog.keys import key_of, optional_key
from some_replay.exports import people
from some_replay.exports.export import Export
from some_replay.exports.scratch import scratch_database
from some_replay.search.words import loose_tag, tag
from some_replay.views.posts import PostView

_KINDS = get_args(people.Kind)
_MOST_TAGS = 50  # of one post: their pairs grow with the square
_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_SCHEMA = """CREATE TABLE nodes (id PRIMARY KEY, key, label, posts) WITHOUT ROWID;
CREATE TABLE edges (source, target, kind, count, PRIMARY KEY (source, target, kind)) WITHOUT ROWID
"""
_NODE = """INSERT INTO nodes VALUES (?, ?, ?, ?)
ON CONFLICT DO UPDATE SET posts = posts + excluded.posts, label = coalesce(excluded.label, label)"""
_EDGE = "INSERT INTO edges VALUES (?, ?, ?, 1) ON CONFLICT DO UPDATE SET count = count + 1"
_EDGES = f"""SELECT source, target, sum(count),
{", ".join(f"sum(count * (kind = '{kind}'))" for kind in _KINDS)} FROM edges GROUP BY 1, 2"""

Rows = list[tuple[Any, ...]]


def as_gexf(export: Export) -> Iterator[bytes]:
    is_directed = export.network == "accounts"
    with scratch_database(_SCHEMA) as db:
        for view in export.posts():
            nodes, edges = _of_accounts(export, view) if is_directed else _of_hashtags(view)
            db.executemany(_NODE, nodes)
            db.executemany(_EDGE, edges)
        yield _head(export, is_directed).encode()
        for node, key, label, posts in db.execute("SELECT * FROM nodes"):
            figures = {"posts": posts}
            if key is not None and (seen := export.reader.accounts.last_shown(key)):
                label, figures["followers"] = seen.account.handle, seen.counts.followers
            yield _element("node", {"id": node, "label": label or node}, figures)
        yield b"</nodes>\n<edges>\n"
        for number, (source, target, weight, *counts) in enumerate(db.execute(_EDGES)):
            own = {"id": number, "source": source, "target": target, "weight": weight}
            yield _element(
                "edge", own, dict(zip(_KINDS, counts, strict=True)) if is_directed else {}
            )
        yield b"</edges>\n</graph>\n</gexf>\n"


def _of_accounts(export: Export, view: PostView) -> tuple[Rows, Rows]:
    post = view.post
    if not post.author_id:
        return [], []
    author = export.id(post.network, post.author_id)
    nodes: Rows = [
        (author, key_of(post.network, post.author_id), view.author and view.author.handle, 1)
    ]
    edges: Rows = []
    for kind, other in people.addressed(export.reader, view):
        node = export.id(post.network, other.id) if other.id else f"@{str(other.handle).lower()}"
        nodes.append((node, optional_key(post.network, other.id), other.handle, 0))
        edges.append((author, node, kind))
    return nodes, edges


def _of_hashtags(view: PostView) -> tuple[Rows, Rows]:
    tags = {loose_tag(_NOT_XML.sub("", each)): tag(each) for each in view.content.hashtags}
    pairs = combinations(sorted(list(tags)[:_MOST_TAGS]), 2)
    return [(node, None, f"#{tags[node]}", 1) for node in tags], [(*pair, "") for pair in pairs]


def _head(export: Export, is_directed: bool) -> str:
    def declared(of: str, names: tuple[str, ...]) -> str:
        each = (f'<attribute id="{name}" title="{name}" type="long"/>' for name in names)
        return f'<attributes class="{of}">{"".join(each)}</attributes>\n' if names else ""

    about = msgspec.json.encode({**export.provenance, "network": export.network}).decode()
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        '<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">\n'
        f"<meta><creator>{export.provenance['software']}</creator>"
        f"<description>{escape(_NOT_XML.sub('', about))}</description></meta>\n"
        f'<graph mode="static" defaultedgetype="{"directed" if is_directed else "undirected"}">\n'
        f"{declared('node', ('posts', 'followers') if is_directed else ('posts',))}"
        f"{declared('edge', _KINDS if is_directed else ())}<nodes>\n"
    )


def _element(name: str, own: dict[str, Any], figures: dict[str, int | None]) -> bytes:
    attributes = " ".join(f"{key}={quoteattr(_NOT_XML.sub('', str(own[key])))}" for key in own)
    known = (f'<attvalue for="{key}" value="{n}"/>' for key, n in figures.items() if n is not None)
    values = f"<attvalues>{''.join(known)}</attvalues>" if figures else ""
    return f"<{name} {attributes}>{values}</{name}>\n".encode()
