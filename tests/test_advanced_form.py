"""The advanced form opens filled in from the query, and gives the same query back."""

from urllib.parse import parse_qs, urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from playwright.sync_api import expect

from some_replay.errors import UserError
from some_replay.search.form import to_fields, to_query
from some_replay.search.parser import parse
from some_replay.search.query import And

PARTS = st.sampled_from(
    [
        *(
            "ferry",
            "ferr*",
            "cnn.it",
            "東京",
            "10:30",
            "or",
            "a,b",
            '"night ferry"',
            '"OR"',
            '"#a"',
        ),
        *("#tag", "#år", "@ada", "$ABC", 'hashtag:"a b"', "from:ada", "from:@Bo", 'from:"a b"'),
        *("to:ada", "lang:da", "domain:a.example", 'place:"new york"', "is:reply", "is:direct"),
        *("is:retweet", "is:deleted", "has:links", "filter:media", "min_faves:3", "min_replies:1"),
        *("since:2021-01-01", "since:2021-01-01T10:00", "until:2022-01-01", "https://a.example/"),
    ]
)
GROUPS = st.lists(PARTS, min_size=2, max_size=3)
TERMS = PARTS | GROUPS.map(" OR ".join) | GROUPS.map(lambda parts: f"({' '.join(parts)})")
QUERIES = st.lists(TERMS | TERMS.map("-{}".format), max_size=6).map(" ".join)


def conjuncts(query):
    return set().union(*map(conjuncts, query.parts)) if isinstance(query, And) else {query}


def meaning(query):
    try:
        return conjuncts(parse(query, lambda handle: [hash(handle.lower())]))
    except UserError:
        return query.strip()


@settings(max_examples=200)
@given(QUERIES | st.text('ab ,"“()-*:#@\\', max_size=12))
def test_any_query_means_the_same_after_the_form(query):
    assert meaning(to_query(to_fields(query))) == meaning(query)


def test_each_part_goes_to_its_field_and_the_rest_is_kept():
    query = 'a "b c" "d e" (f OR "g h") -"i j" #k from:l OR from:m since:2021-01-01 is:reply '
    assert to_fields(query + "-is:retweet source:n #o") == {
        "all": 'a "d e" #o',
        "phrase": "b c",
        "any": 'f "g h"',
        "none": '"i j"',
        "hashtags": "#k",
        "from": "l m",
        "since": "2021-01-01",
        "is": "reply",
        "no_retweets": "on",
        "rest": "source:n",
    }


@pytest.mark.parametrize(
    ("field", "typed", "query"),
    [
        ("all", 'brexit -boris -"no deal"', 'brexit -boris -"no deal"'),
        ("all", "(a OR b) AND from:c, d or e", "(a OR b) from:c d or e"),
        ("all", "a OR c -b :)", 'a OR c -b ":)"'),
        ("any", "brexit OR boris or may", "(brexit OR boris OR may)"),
        ("any", 'a "OR" -b', '(a OR "OR") -b'),
        ("none", "-a OR b NOT c", "-a -b -c"),
        ("hashtags", "a OR #b -#c", "(#a OR #b) -#c"),
        ("from", "@a OR b", "(from:a OR from:b)"),
    ],
)
def test_query_syntax_in_a_field_does_what_was_meant(field, typed, query):
    assert to_query({field: typed}) == query


def test_quoted_phrases_stay_whole_and_a_given_query_is_kept(demo):
    asked = "q=%23a&any=b+%22c+d%22&none=“e+f”,g&no_retweets=on"
    location = demo.get(f"_/advanced?{asked}", None, allow_redirects=False).headers["Location"]
    assert parse_qs(urlsplit(location).query)["q"] == ['#a (b OR "c d") -“e f” -g -is:retweet']


def test_the_form_adds_to_the_query_on_the_page(page, demo):
    page.goto(f"{demo.url}_/search?q=%23skarholm+has:links+sample:100")
    page.get_by_text("Advanced search").click()
    expect(page.get_by_label("Any of these hashtags")).to_have_value("#skarholm")
    page.get_by_label("No retweets").check()
    page.get_by_role("button", name="Write the query").click()
    box = page.locator("input[name=q]").first
    expect(box).to_have_value("#skarholm has:links -is:retweet sample:100")
