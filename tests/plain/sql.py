"""The views of `sql`, counted from the posts one by one."""

from collections import Counter


def check(collection, posts):
    def counted(column, view):
        answer = collection.sql(f"SELECT {column}, count(*) FROM {view} GROUP BY 1")
        return dict(zip(*answer.to_pydict().values(), strict=True))

    assert counted("lang", "posts") == Counter(post.lang for post in posts)
    assert counted("hashtag", "hashtags") == Counter(e for post in posts for e in post.hashtags)
    reader = collection.reader()
    links = (url for post in posts for url in post.links)
    assert counted("url", "links") == Counter(filter(reader.gate.allows_link, links))
    mentions, named = Counter(e for p in posts for e in p.mentions), counted("handle", "mentions")
    assert Counter(named) <= mentions
    assert all(named.get(e) == n for e, n in mentions.items() if reader.gate.allows_handle(e))
