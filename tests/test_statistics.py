"""The top lists of clients, places and retweeted posts, and the spellings that lists merge."""

import pytest

import some_replay
from some_replay.analysis.statistics import PAGE_KINDS
from tests.builders import BO, jsonl, tweet, url_of, user
from tests.driving import add_here, words

POPULAR, LESSER = tweet("the <b>tide</b> is in"), tweet("low water", by=BO)
SECRET = tweet("unsaid", by=user(103, "gone"), source="Secret", place={"full_name": "Nowhere"})


@pytest.fixture(scope="module")
def site(new_archive):
    archive = new_archive()
    shared = [POPULAR, POPULAR, LESSER, SECRET, SECRET, SECRET]
    lines = [tweet(by=user(200 + n, f"u{n}"), retweet_of=each) for n, each in enumerate(shared)]
    lines += [tweet("client", source=name) for name in ("Tide App", "tide_app", "Tide App", "Web")]
    names = ("York", "New York", "New York", 'The "Old" York*')
    lines += [tweet("placed", place={"full_name": name}) for name in names]
    lines += [SECRET, tweet("#straße #STRASSE"), tweet("#strasse #ø")]
    for handle in ("ΟΔΟΣ", "οδος"):
        lines.append(tweet("greek"))
        lines[-1]["entities"]["user_mentions"] = [{"screen_name": handle}]
    add_here(archive, archive.file(jsonl(*lines)))
    with some_replay.open(archive.root) as opened:
        archive.posts = opened[archive.name]
        archive.posts.withhold("https://twitter.com/gone")
        yield archive


@pytest.mark.parametrize(
    ("kind", "query", "expected"),
    [
        ("sources", "client OR unsaid", {"Tide App": 3, "Web": 1}),
        ("places", "", {"New York": 2, 'The "Old" York*': 1, "York": 1}),
        ("retweeted", "", {url_of(POPULAR): 2, url_of(LESSER): 1}),
        ("retweeted", "from:u0", {url_of(POPULAR): 1}),
        ("tags", "", {"strasse": 2, "ø": 1}),
        ("mentions", "greek", {"οδος": 2}),
    ],
)
def test_a_list_has_what_is_shown_and_each_row_finds_its_posts(site, kind, query, expected):
    rows = site.posts.stats(kind, query)
    assert [(row.value, row.count) for row in rows] == list(expected.items())
    assert [site.posts.count(row.query) for row in rows] == list(expected.values())


def test_a_query_for_most_posts_counts_the_same_by_those_that_it_leaves_out(site, monkeypatch):
    usual = site.posts.top_lists(PAGE_KINDS, "-placed")
    monkeypatch.setattr("some_replay.views.search._MANY_KEYS", 0)
    assert len(site.posts.reader().searcher.other_keys("-placed")) == 4
    assert site.posts.top_lists(PAGE_KINDS, "-placed") == usual


def test_a_list_reaches_past_many_rows_that_may_not_be_named(archive):
    hidden = [f"https://twitter.com/gone/status/{900 + n}" for n in range(60)]
    texts = [*hidden * 3, *["https://z.example/"] * 2, "https://a.example/"]
    add_here(archive, archive.file(jsonl(*map(tweet, texts))))
    with some_replay.open(archive.root) as opened:
        opened[archive.name].withhold(hidden)
        assert [row.value for row in opened[archive.name].stats("links", top=1)] == [
            "https://z.example/"
        ]


def test_the_page_shows_each_retweeted_post_and_leads_to_it_and_its_retweets(site):
    page = site.html("_/stats")
    first = page.select_one("#retweeted li")
    assert words(first) == "@ada the <b>tide</b> is in 2 retweets"
    post, retweets = (link["href"] for link in first.select("a"))
    assert post.endswith(url_of(POPULAR))
    assert words(site.html(retweets.split("/", 2)[2]).select_one(".total")) == "2 posts"
    assert words(page.select_one(".workbench [aria-current]")) == "Statistics"
