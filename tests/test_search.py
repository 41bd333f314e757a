"""The query language, from the command line, the page and the API."""

import json

import pytest

from tests.builders import ADA, BO, photo, tweet, video
from tests.driving import words

BOX = {"coordinates": [[[10, 55], [12, 55], [12, 57], [10, 57]]]}
FIRST = tweet(
    "The night ferry left #DKpol $ABC", id=1, at="2021-01-01T00:00:00Z", favorite_count=10
)
POSTS = [
    FIRST,
    tweet(
        "ferry at night @Bo_b",
        id=2,
        at="2021-01-01T23:59:59Z",
        by={**ADA, "screen_name": "ada2"},
        seen="2022-01-01",
    ),
    tweet(id=3, at="2021-01-02T00:00:00Z", by=BO, retweet_of=FIRST),
    tweet(
        "Café STRASSE #İstanbul #Straße 👍🏽 🇩🇰🇸🇪",
        id=4,
        by=BO,
        reply_to=FIRST,
        lang="da",
        retweet_count=3,
    ),
    tweet(
        "東京タワー 서울에서",
        id=5,
        media=[photo("A")],
        quote_of=tweet("किताब مُحَمَّد мой", id=6, by=BO),
    ),
    tweet(
        "C++ at 10:30 https://www.News.example/a/b",
        id=7,
        media=[video()],
        place={"full_name": "Old Harbour", "bounding_box": BOX},
    ),
    {"delete": {"status": {"id_str": "2"}}},
]


@pytest.fixture(scope="module")
def posts(new_archive):
    archive = new_archive()
    archive.add(*POSTS)
    return archive


@pytest.mark.parametrize(
    ("query", "expected"),
    {
        "": "1234567",
        "FERRY night": "123",
        '"night ferry"': "13",
        "“night ferry”": "13",
        "ferr": "",
        "ferr*": "123",
        "night-fer*": "13",
        "ferry -left": "2",
        "-ferry": "4567",
        "ferry left OR cafe": "13",
        "(ferry left) OR cafe": "134",
        "-(ferry OR cafe) from:bo_b": "6",
        "#dkPOL": "13",
        "#dk": "",
        "#ferry": "",
        "$abc": "13",
        "@bo_B": "2",
        "from:ada": "1257",
        "from:@ADA2": "1257",
        "from:nobody": "",
        "to:ada2": "4",
        "since:2021-01-02 until:2021-01-03": "3",
        "until:2021-01-02": "12",
        "is:direct": "123457",
        "-is:direct": "6",
        "is:retweet": "3",
        "filter:replies": "4",
        "is:quote": "5",
        "is:deleted": "2",
        "has:media": "57",
        "has:images": "5",
        "has:video has:geo has:links": "7",
        "lang:DA": "4",
        "min_faves:10": "1",
        "min_retweets:3": "4",
        "url:news.example/a": "7",
        "https://www.news.example/a/b": "7",
        'place:"old harbour"': "7",
        "bounding_box:[10.5 55.5 11.5 56.5]": "7",
        "bounding_box:[170 50 5 60]": "",
        "network:twitter ferry": "123",
        "cafe straße": "4",
        "cafe\u0301": "4",
        "#istanbul #STRASSE #straße": "4",
        '"night fer*"': "13",
        "👍": "4",
        "🇸🇪": "4",
        "🇰🇸": "",
        "東京": "5",
        "京東": "",
        "서울": "5",
        "किताब": "6",
        "कताब": "",
        "محمد": "6",
        "мои": "",
        "C++ 10:30": "7",
        "ferry &": "123",
        "*:*": "",
        "text:ferry": "",
    }.items(),
)
def test_a_query_finds_exactly_its_posts(posts, query, expected):
    assert "".join(sorted(posts.ids(query))) == expected


@pytest.mark.parametrize(
    ("parameters", "complaint"),
    [
        ({"q": 'a "b'}, "never closed (at character 3"),
        ({"q": "(a"}, "never closed"),
        ({"q": "a)"}, "closes nothing"),
        ({"q": "a OR"}, "both sides"),
        ({"q": "since:yesterday"}, "a date such as"),
        ({"q": "is:odd"}, "one of retweet, reply"),
        ({"q": "from:"}, "needs a value"),
        ({"q": "(" * 30}, "nested"),
        ({"q": "a" * 2001}, "limit is 2,000"),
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
        "metrics": {"likes": 0, "reposts": 0, "replies": None, "quotes": None},
    }
    assert "not in this archive" in posts.api("post", 404, url="twitter.com/a/status/99")["error"]
    assert "not the URL of a post" in posts.api("post", 400, url="example.org")["error"]


@pytest.mark.parametrize("sort", ["newest", "oldest", "likes", "relevance"])
def test_paging_reaches_each_post_once_even_among_ties(archive, sort):
    many = [
        tweet(at=f"2021-01-0{1 + n % 3}", favorite_count=n % 2, id=2**60 + n * 7 % 31)
        for n in range(31)
    ]
    archive.add(*many)
    found, cursor = [], None
    while cursor or not found:
        answer = archive.api("search", q="hello", sort=sort, limit=4, cursor=cursor)
        found, cursor = found + answer["hits"], answer["next"]
    assert sorted(hit["id"] for hit in found) == sorted(post["id_str"] for post in many)
    values = [
        (h["metrics"]["likes"] if sort == "likes" else h["created_at"], h["id"]) for h in found
    ]
    assert sort == "relevance" or values == sorted(values, reverse=sort != "oldest")


def test_a_prefix_counts_every_word_that_has_it(archive):
    archive.add(*(tweet(f"go pre{n}") for n in range(120)))
    assert [archive.api("search", q=query)["total"] for query in ("pre*", "go-pre*")] == [120, 120]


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
