"""Every number that is a link opens exactly that many posts."""

import re
from urllib.parse import parse_qs, urlencode, urlsplit

import pytest

import some_replay
from tests.builders import ADA, BO, jsonl, tweet, url_of, user, v2_page, v2_tweet
from tests.driving import add_here, words

FOLDERS = ("so-me", "v1", "v2", "web", "graphql", "export", "bluesky", "mastodon")


@pytest.fixture(scope="module")
def real(new_archive, corpus):
    archive = new_archive()
    add_here(archive, *(corpus / name for name in FOLDERS))
    return archive


@pytest.fixture(scope="module")
def awkward(new_archive):
    """Shared and changed handles, replies to oneself, and links and tags that are hard to write."""
    archive, first = new_archive(), tweet("https://a.example/x?utm_source=1", seen="2021-02-01")
    renamed, successor = {**ADA, "screen_name": "ada2"}, user(104, "ada")
    taken = tweet("http://www.a.example/x/", by=successor, seen="2021-04-01")
    odd = tweet('https://a.example/"q"(1)\\')
    odd["entities"]["hashtags"] = [{"text": tag} for tag in ("two words", 'a"b', "2024", "a-b")]
    odd["entities"]["user_mentions"] = [{"screen_name": "not a handle"}]
    by_handle = {**tweet("@Bo_b hm"), "in_reply_to_screen_name": "Bo_b"}
    lines = [first, taken, odd, by_handle, tweet(by=renamed, reply_to=first, seen="2021-03-01")]
    lines += [tweet(by=BO, **{way: to}) for way in ("reply_to", "retweet_of") for to in lines[:2]]
    lines += [tweet(reply_to=lines[-1]), tweet(by=user(105, "106")), tweet("RT @Bo_b: lost")]
    lines += [tweet("quoting", quote_of=tweet("#inside", by=BO))]
    lines += [tweet("shalom", lang=code) for code in ("he", "iw")]
    add_here(archive, archive.file(jsonl(*lines, v2_page([v2_tweet(9, author="106")]))))
    return archive


@pytest.fixture(params=["real", "awkward"])
def counted(request):
    archive = request.getfixturevalue(request.param)
    with some_replay.open(archive.root) as opened:
        archive.count = opened[archive.name].count
        yield archive


def test_each_row_of_the_statistics_has_the_query_for_just_its_posts(counted):
    for query in ("", "the OR hello -is:quote"):
        answer = counted.api("stats", q=query, top=20 if query else 120)
        rows = [row for rows in answer["lists"].values() for row in rows if row["query"]]
        assert [row for row in rows if counted.count(row["query"]) != row["count"]] == []
        assert counted.count(answer["query"]) == answer["total"] > 0
        assert counted.count(query) == answer["total"] + answer["embedded"]
        unlinked = {k for k, rows in answer["lists"].items() if not all(r["query"] for r in rows)}
        assert all(re.search("followers|profile", kind) for kind in unlinked)


def numbered_links(page):
    """Yields each link to a search that has a number in or beside it, with that number."""
    for link in page.select("main a[href*='_/search']"):
        beside = link.select_one(":scope > span") or link.find_next_sibling("span")
        label = link.select_one("title") or beside or link
        if found := re.search(r"(?:^|: |from )([\d,]+)(?: posts?)?$", words(label)):
            yield link["href"], int(found[1].replace(",", ""))


def test_each_number_on_a_page_opens_that_many(counted):
    asked = [
        {"q": "the OR hello"},
        {"q": "-is:retweet"},
        *({"type": t} for t in ("account", "image")),
    ]
    paths = ["", "_/stats", "_/trends?q=the&q=hello", "_/search?type=page"]
    followed = 0
    for path in (*paths, *(f"_/search?{urlencode(each)}" for each in asked)):
        for href, number in numbered_links(counted.html(path)):
            link = {name: values[0] for name, values in parse_qs(urlsplit(href).query).items()}
            assert counted.count(link.get("q", ""), type=link.get("type", "post")) == number, href
            followed += 1
    assert followed > 80


def test_the_numbers_on_posts_and_profiles_open_that_many(real, held):
    followed = 0
    for kind, field in (("retweet", "repost_of"), ("quote", "quote_of")):
        for hit in real.api("search", q=f"is:{kind} network:twitter", limit=8)["hits"]:
            url = f"https://twitter.com/i/status/{hit[field]}"
            for number in real.html(f"mp_/{url}", None).select(f"#{kind}s h2 span"):
                listed = real.api("shares", url=url, kind=f"{kind}s")
                found = real.api("search", q=f"{kind}s_of:{url}", limit=1)
                assert int(words(number).split()[0]) == listed["total"] == found["total"]
                followed += 1
    for url in ("https://twitter.com/ada", url_of(held.posts.first)):
        (link,) = held.html(f"mp_/{url}").select("a[href*='_/relations']")
        listed = held.api("relations", **parse_qs(urlsplit(link["href"]).query))
        assert words(link).endswith(f"({len(listed['hits'])})")
    assert followed > 8


def test_statistics_say_which_posts_they_count(awkward):
    total = awkward.api("stats")["total"]
    scope = f"{total} directly collected posts, and not the 1 seen only inside other posts."
    page = awkward.html("_/stats")
    assert scope in words(page) and scope in awkward.api("stats")["scope"]
    assert scope in awkward.run("stats", "tags").stderr
    href = page.select_one("a.total")["href"]
    assert words(awkward.html(href.split("/", 2)[2]).select_one(".total")) == f"{total} posts"
    assert "leave out the 1 post seen only" in words(awkward.html("_/stats?q=%23inside"))
