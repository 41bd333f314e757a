"""The networks, built a post at a time."""

import io
from collections import Counter, defaultdict
from itertools import combinations

import networkx

from some_replay import times
from some_replay.exports.people import person
from some_replay.search.words import loose_tag
from some_replay.views.posts import PostView


def named_in(reader, view):
    """The kind of edge, id and handle for each time that a post names an account."""
    post, quoted = view.post, reader.posts.quoted(view)
    if post.repost_of:
        named = [("retweet", view.original and view.original.post.author_id, post.repeats)]
    else:
        named = [("reply", post.reply_to_account_id, post.reply_to_handle)]
        named += [("mention", each.account_id, each.handle) for each in post.mentions]
        named += [("quote", quoted.post.author_id, None)] if isinstance(quoted, PostView) else []
    return named


def addressed(reader, view, ids):
    """Each account that a post names, with the kinds of edge to it."""
    network, kinds = view.post.network, defaultdict(set)
    for kind, id_, handle in named_in(reader, view):
        if handle and not id_ and not reader.accounts.named(handle):
            paired = ids[network, handle.lower()]
            id_ = min(paired) if len(paired) == 1 else None
        if other := person(reader, network, id_, handle):
            kinds[other.id or f"@{other.handle.lower()}"].add(kind)
    return {name: own - {"mention"} if "reply" in own else own for name, own in kinds.items()}


def of_accounts(collection, posts):
    """Each node's posts, and the time of each use of an edge."""
    reader, written, edges = collection.reader(), Counter(), defaultdict(list)
    views, ids = [reader.posts.get(post.network, post.id) for post in posts], defaultdict(set)
    for post, view in zip(posts, views, strict=True):
        for _, id_, handle in [*named_in(reader, view), ("", post.author.id, post.author.handle)]:
            if id_ and handle:
                ids[post.network, handle.lower()].add(id_)
    for post, view in zip(posts, views, strict=True):
        if not post.author.id:
            continue
        written[post.author.id] += 1
        for target, kinds in addressed(reader, view, ids).items():
            written[target] += 0
            edges[post.author.id, target] += [view.post.created_at] * len(kinds)
    return written, edges


def of_hashtags(posts):
    used, edges = Counter(), defaultdict(list)
    for post in posts:
        tags = list(dict.fromkeys(map(loose_tag, post.hashtags)))
        used.update(tags)
        for pair in combinations(sorted(tags[:50]), 2):
            edges[pair].append(int(post.created_at.timestamp()))
    return used, edges


def compare(collection, of, nodes, edges):
    content = b"".join(collection.prepare_export("gexf", network=of).chunks())
    graph = networkx.read_gexf(io.BytesIO(content))
    assert dict(graph.nodes(data="posts")) == nodes
    assert graph.size() == len(edges)
    for pair, moments in edges.items():
        ours = [graph.edges[pair][name] for name in ("weight", "start", "end")]
        assert ours == [len(moments), times.iso(min(moments)), times.iso(max(moments))], pair

    weights = {(a, b): len(moments) for (a, b), moments in edges.items() if a != b}
    degrees = Counter(node for pair in weights for node in pair)
    found = collection.network(of=of, top=40)
    assert (found.total_nodes, found.total_edges) == (len(degrees), len(weights))
    assert [node.degree for node in found.nodes] == [n for _, n in degrees.most_common(40)]
    assert all((n.degree, n.posts) == (degrees[n.id], nodes[n.id]) for n in found.nodes)
    assert [tie.weight for tie in found.ties] == sorted(weights.values(), reverse=True)[:20]
    assert all(e.weight == weights[e.source, e.target] for e in (*found.edges, *found.ties))
    rows = (*found.nodes, *found.ties, *found.communities)
    assert [
        row for row in rows if row.count != (collection.count(row.query) if row.query else 0)
    ] == []


def check(collection, posts):
    compare(collection, "accounts", *of_accounts(collection, posts))
    compare(collection, "hashtags", *of_hashtags(posts))
