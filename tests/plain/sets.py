"""Samples drawn in plain Python, and lists of every network's ids and URLs."""

import hashlib


def check(collection, posts):
    def drawn_at(post):
        return hashlib.sha256(f"7 {post.network} {post.id}".encode()).digest()

    english = [post for post in posts if post.lang == "en"]
    # Real ids of several years: none may be taken for a rounded one.
    for options, expected in (
        ({"query": "lang_code:en", "sample": 50, "seed": 7}, sorted(english, key=drawn_at)[:50]),
        ({"ids": [post.id for post in posts]}, posts),
        ({"ids": [post.url for post in posts]}, posts),
    ):
        made = collection.create_set("plain", **options)
        found = {post.id for post in collection.search("set:plain")}
        collection.remove_set("plain")
        assert found == {post.id for post in expected} and made.posts == len(expected)
