"""The query language, from the command line, the page and the API."""

import json

import pytest

from tests.builders import tweet
from tests.driving import words
from tests.language import POSTS


@pytest.fixture(scope="module")
def posts(new_archive):
    archive = new_archive()
    archive.add(*POSTS)
    return archive


@pytest.mark.parametrize(
    ("parameters", "complaint"),
    [
        ({"q": 'a "b'}, "never closed (at character 3"),
        ({"q": 'from:"a'}, "never closed (at character 6"),
        ({"q": "(a"}, "never closed"),
        ({"q": "a)"}, "closes nothing"),
        ({"q": "a OR"}, "both sides"),
        ({"q": "since:yesterday"}, "a date such as"),
        ({"q": "is:odd"}, "one of original, retweet"),
        ({"q": "from:"}, "needs a value"),
        ({"q": "(" * 30}, "nested"),
        ({"q": "a" * 2001}, "limit is 2,000"),
        ({"q": "a " * 300}, "200"),
        ({"type": "video"}, "post, account"),
        ({"limit": "1001"}, "1 to 1000"),
        ({"limit": "x"}, "whole number"),
        ({"sort": "best"}, "newest, oldest"),
        ({"cursor": "x"}, "cursor"),
    ],
)
def test_a_malformed_search_says_what_is_wrong(posts, parameters, complaint):
    assert complaint in posts.api("search", 400, **parameters)["error"]


def test_the_answer_has_exact_facets_and_a_timeline(posts):
    answer = posts.api("search", q="ferry", limit=1)
    assert (answer["total"], len(answer["hits"])) == (3, 1)
    assert answer["facets"] == {
        "author": [{"value": "ada2", "count": 2}, {"value": "Bo_b", "count": 1}],
        "hashtag": [{"value": "dkpol", "count": 2}],
        "mention": [{"value": "bo_b", "count": 1}],
        "lang": [{"value": "en", "count": 3}],
        "domain": [],
        "kind": [{"value": "original", "count": 2}, {"value": "retweet", "count": 1}],
        "network": [{"value": "twitter", "count": 3}],
    }
    assert answer["timeline"] == [
        {"date": "2021-01-01", "count": 2},
        {"date": "2021-01-02", "count": 1},
    ]


def test_a_retweet_in_json_has_its_originals_content_and_every_id_is_a_string(posts):
    post = posts.api("post", url="https://x.com/bo_b/status/3")
    assert post == {
        **post,
        "id": "3",
        "network": "twitter",
        "url": "https://twitter.com/Bo_b/status/3",
        "created_at": "2021-01-02T00:00:00Z",
        "text": "The night ferry left #DKpol $ABC",
        "author": {"id": "102", "handle": "Bo_b", "name": "Bo Berg"},
        "hashtags": ["dkpol"],
        "reply_to": None,
        "repost_of": "1",
        "direct": True,
        "metrics": {"likes": None, "reposts": None, "replies": None, "quotes": None},
    }
    assert "not in this archive" in posts.api("post", 404, url="twitter.com/a/status/99")["error"]
    assert "not the URL of a post" in posts.api("post", 400, url="example.org")["error"]


def test_the_command_prints_counts_lines_and_json(posts):
    assert posts.run("search", "-ferry", "--count").stdout == "4\n"
    line = "2021-01-01T23:59:59Z\thttps://twitter.com/ada2/status/2\tferry at night @Bo_b\n"
    assert posts.run("search", "@bo_b").stdout == line
    printed = posts.run("search", "ferry", "--json").stdout.splitlines()
    assert list(map(json.loads, printed)) == posts.api("search", q="ferry")["hits"]


def test_the_command_sends_no_control_characters_to_the_terminal(archive):
    archive.add(tweet("a\x1b[2Jb\nc"))
    assert archive.run("search", "").stdout.endswith("\ta [2Jb c\n")


def test_the_page_shows_cards_pages_and_errors(demo):
    first = demo.html("_/search?q=%23skarholm")
    total = demo.api("search", q="#skarholm")["total"]
    assert words(first.select_one(".total")) == f"{total} posts"
    second = demo.html(first.select_one("a[rel=next]")["href"].removeprefix("/demo/"))
    shown = [card["data-id"] for page in (first, second) for card in page.select("article")]
    assert shown == demo.ids("#skarholm")[:40]
    assert "never closed" in words(demo.html("_/search?q=%22a", 400).select_one("[role=alert]"))
    assert "No posts match" in words(demo.html("_/search?q=zzzz"))
