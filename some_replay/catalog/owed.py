"""The posts whose search documents are out of date, with all that a document needs."""

from collections.abc import Iterator
from contextlib import closing
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from msgspec import Struct

from some_replay.catalog.database import connect
from some_replay.catalog.posts import decode_post
from some_replay.model import Post

_POSTS = """
SELECT owed.key, post.body, post.repost_of, original.body,
    EXISTS (SELECT 1 FROM notices WHERE notices.post = owed.key AND kind = 'delete')
FROM owed_documents AS owed LEFT JOIN posts AS post USING (key)
LEFT JOIN posts AS original ON original.key = post.repost_of
WHERE owed.key BETWEEN ? AND ?"""

_SIGHTINGS = """
SELECT post, direct, counted, seen_at, likes, reposts, profile
FROM owed_documents AS owed CROSS JOIN sightings ON post = owed.key
WHERE owed.key BETWEEN ? AND ? ORDER BY owed.key"""

_VERIFIED = """
SELECT profiles.key FROM json_each(?) CROSS JOIN profiles ON profiles.key = value WHERE verified"""

_recency = itemgetter(2, 3, 4, 5)


class OwedPost(Struct, gc=False):
    key: int
    post: Post
    content: Post  # the original, if this is a repost and the catalog has it
    direct: bool
    deleted: bool
    likes: int  # -1 if unknown
    reposts: int
    verified: bool


def owed_posts(catalog: Path, first: int, last: int) -> Iterator[tuple[int, OwedPost | None]]:
    """Each owed key in the range with its post, or None where the post is gone."""
    with closing(connect(catalog)) as db:
        db.execute(f"PRAGMA mmap_size = {2**31}")
        rows = db.execute(_SIGHTINGS, (first, last))
        standings = {}
        for key, group in groupby(rows, itemgetter(0)):
            sightings = list(group)
            standings[key] = sightings[-1], max(sightings, key=_recency)
        profiles = [shown[6] for shown, _ in standings.values() if shown[6] is not None]
        verified = {key for (key,) in db.execute(_VERIFIED, (str(profiles),))}
        originals: dict[int, Post] = {}
        for key, body, repost_of, original, deleted in db.execute(_POSTS, (first, last)):
            if body is None:
                yield key, None
                continue
            post = decode_post(body)
            if original and repost_of not in originals:
                originals[repost_of] = decode_post(original)
            shown, latest = standings[key]
            content = originals.get(repost_of, post)
            yield (
                key,
                OwedPost(
                    key,
                    post,
                    content,
                    shown[1],
                    deleted,
                    latest[4],
                    latest[5],
                    shown[6] in verified,
                ),
            )
