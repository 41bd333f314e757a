"""The table of posts, and the hashes in an export's note."""

import csv
import io
from hashlib import sha256


def check(collection, posts):
    rows = collection.to_arrow().to_pylist()
    by_url = {post.url: post for post in posts}
    ordered = [by_url[row["url"]] for row in rows]
    assert ordered == list(collection.search(sort="oldest"))
    by_id = {(post.network, post.id): post for post in posts}
    for row, post in zip(rows, ordered, strict=True):
        assert (row["id"], row["text"], row["likes"]) == (post.id, post.text, post.metrics.likes)
        original = by_id.get((post.network, post.repost_of))
        if original and original.author.handle:
            assert row["repost_of_author_handle"] == original.author.handle
        elif not post.repost_of:
            assert row["repost_of_author_handle"] is None

    export = collection.prepare_export("csv", columns="url")
    written = csv.DictReader(io.StringIO(b"".join(export.chunks()).decode(), newline=""))
    assert [row["url"] for row in written] == [post.url for post in ordered]
    content = "".join(f"{post.id}\t{post.text}\n" for post in ordered)
    assert export.provenance["content_sha256"] == sha256(content.encode()).hexdigest()
