"""Top lists, by a loop over the posts."""

from collections import Counter

from some_replay.matching.links import link_identity
from some_replay.search.documents import plain_name
from some_replay.search.words import loose_tag, tag

EVERY = 100_000


def _same(value):
    return value


# What makes two values of a kind one, and the values that a post has.
_KINDS = {
    "tags": (loose_tag, lambda post: post.hashtags),
    "mentions": (tag, lambda post: post.mentions),
    "languages": (str.lower, lambda post: [post.lang]),
    "sources": (lambda name: plain_name(name) or name, lambda post: [post.source]),
    "places": (_same, lambda post: [post.place]),
}
_BY_ID = {"authors_by_tweets": lambda post: post.author.id, "retweeted": lambda p: p.repost_of}


def check(collection, posts):
    direct = [post for post in posts if post.direct]
    for query, matches in (("", direct), ("is:retweet", [p for p in direct if p.repost_of])):
        found = collection.top_lists([*_KINDS, *_BY_ID, "links"], query, EVERY)
        assert found.posts == len(matches)
        for kind, (fold, values) in _KINDS.items():
            expected = Counter(v for p in matches for v in set(map(fold, filter(None, values(p)))))
            assert {fold(row.value): row.count for row in found.lists[kind]} == expected, kind
        for kind, id_of in _BY_ID.items():
            expected = Counter((post.network, id_of(post)) for post in matches if id_of(post))
            assert [row.count for row in found.lists[kind]] == sorted(expected.values())[::-1], kind
        linked = Counter(each for p in matches for each in set(map(link_identity, p.links)))
        # A post also counts for where its links are known to lead, which `links` does not say.
        assert all(
            row.count >= linked[link_identity(row.value)] > 0 for row in found.lists["links"]
        )
        rows = [row for rows in found.lists.values() for row in rows[:10] if row.query]
        assert [row for row in rows if collection.count(row.query) != row.count] == []
