"""Missing, null and mistyped fields cost the field, or at worst the line. They crash nothing."""

import copy
import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from some_replay.catalog.rows import Rows, Where
from some_replay.errors import UnreadableError, UserError
from some_replay.networks import NETWORKS
from some_replay.networks.decoding import load
from some_replay.networks.twitter import export
from some_replay.search.parser import parse
from some_replay.search.tantivy.schema import compile_query
from tests import forms
from tests.builders import ADA, BO, photo, tweet, url_of, v2_page, v2_tweet, v2_user, video
from tests.driving import words

V2 = v2_tweet(
    1,
    referenced_tweets=[{"type": "quoted", "id": "2"}],
    attachments={"media_keys": ["3_1"], "poll_ids": ["p"]},
    geo={"place_id": "g", "coordinates": {"coordinates": [1.0, 2.0]}},
    entities={"mentions": [{"username": "ada"}], "urls": [{"url": "https://t.co/a"}]},
)
SAMPLES = [
    tweet(
        retweet_of=tweet("#a @b https://c.example", by=BO, media=[photo("A"), video()]),
        seen="2021-02-02",
    ),
    {**ADA, "status": tweet(coordinates={"coordinates": [1, 2]})},
    v2_page(
        [V2],
        users=[v2_user(public_metrics={"tweet_count": 1})],
        tweets=[v2_tweet(2)],
        media=[{"media_key": "3_1", "type": "video", "variants": [{"url": "u"}]}],
        polls=[{"id": "p", "options": [{"label": "a", "votes": 1}]}],
        places=[{"id": "g", "geo": {"bbox": [1, 2, 3, 4]}}],
    ),
    {**V2, "author": v2_user(), "referenced_tweets": [{"type": "quoted", **v2_tweet(2)}]},
    {"delete": {"status": {"id_str": "1", "user_id": 2}, "timestamp_ms": "3000"}},
    {"id": "1", "action": "delete", "reason": "deleted", "redacted_at": "2021-01-01"},
    {"data": {"user_protect": {"user": {"id": "1"}, "event_at": "2021-01-01"}}},
    {"data": [v2_user()], "__twarc": {"url": "https://api.twitter.com/2/users/5/followers"}},
    {"statuses": [tweet()], "search_metadata": {}},
]
NODE = forms.node(tweet(quote_of=tweet(by=BO)), note="long", poll={"Yes": 1})
PARSERS = {
    "v1": SAMPLES[:2],
    "v2": SAMPLES[2:4],
    "notices and lists": SAMPLES[4:],
    "graphql": [forms.timeline(NODE, forms.user_node(BO, moved=True)), forms.zeeschuimer(NODE)],
    "global objects": [forms.global_objects(tweet(retweet_of=tweet(by=BO)))],
    "export": [
        {
            **forms.exported(tweet(media=[video()])),
            "user": ADA,
            **forms.note(tweet(), "long"),
            "generationDate": "2022-01-01",
        }
    ],
}
ODD = [
    None,
    True,
    -1,
    2**70,
    1.5e18,
    "",
    "9" * 19,
    "²",
    "\ud83d",
    [],
    [None],
    [[1]],
    {},
    {"id": {}},
]


def slots(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from slots(node[key])


def spoiled(data, sample):
    payload = json.loads(json.dumps(sample))
    for _ in range(data.draw(st.integers(1, 3))):
        if places := list(slots(payload)):
            node, key = places[data.draw(st.integers(0, len(places) - 1))]
            node[key] = copy.deepcopy(data.draw(st.sampled_from([*ODD, ...])))
            if node[key] is ...:
                del node[key]
    return payload


@pytest.mark.parametrize("parser", PARSERS)
@settings(max_examples=500)
@given(st.data())
def test_no_payload_crashes_the_reader_and_its_records_give_its_posts(parser, data):
    network, payload = (
        NETWORKS["twitter"],
        spoiled(data, data.draw(st.sampled_from(PARSERS[parser]))),
    )
    try:
        contents, items = network.split(json.dumps(payload).encode())
    except UnreadableError:
        return
    Rows(1).add(contents, Where(0, 1, "", None), None, None)
    recorded = {seen.post.id for item in items for seen in network.read(item.payload).posts}
    assert recorded >= {seen.post.id for seen in contents.posts if seen.direct}


@settings(max_examples=300)
@given(st.data())
def test_no_export_crashes_its_reader(data):
    post = tweet("long… https://t.co/a", media=[photo("A")])
    parts = {**forms.DETAILS, "note": forms.note(post, "long text"), "tweet": forms.exported(post)}
    parts = load(json.dumps(spoiled(data, parts)).encode())
    parts = {name: part for name, part in parts.items() if isinstance(part, dict)}
    composer = export.Composer()
    for name, part in parts.items():
        composer.add(export.Script("notes" if name == "note" else "details", name, 0), part)
    for record in filter(
        None, (composer.tweet_record(parts.get("tweet", {})), composer.profile_record())
    ):
        assert "@example.invalid" not in json.dumps(record)
        with suppress(UnreadableError):
            for _, urls in export.media_urls(export.read(record)):
                assert export.original_url("1-A.jpg", urls) in (None, *urls)


@given(st.text('ab "()-*:#@[]\\東👍', max_size=20) | st.text(max_size=20))
def test_any_text_is_a_query_or_gets_an_explanation(text):
    try:
        assert compile_query(parse(text, lambda handle: []))
    except UserError as error:
        assert "at character" in str(error)


def test_a_post_survives_its_odd_fields(archive):
    post = tweet(
        "half \ud83d #tag", retweet_count="100+", favorite_count="12", place="", entities=[]
    )
    archive.add(post)
    assert words(archive.card(url_of(post)).select_one(".text")) == "half \ufffd #tag"
    (hit,) = archive.api("search", q="#tag")["hits"]
    assert (hit["metrics"]["likes"], hit["metrics"]["reposts"]) == (12, None)


def test_an_id_that_has_been_through_a_float_is_refused(archive):
    rounded = {**tweet(), "id": 1.2e18, "id_str": None}
    assert (
        "line 2 is skipped: the tweet has no usable id"
        in archive.add(tweet(), rounded, status=1).stderr
    )


def test_a_page_with_many_impossible_counts_keeps_its_posts(archive):
    metrics = {"retweet_count": -1, "reply_count": -1, "like_count": 2**60}
    archive.add(v2_page([v2_tweet(number, public_metrics=metrics) for number in range(1, 101)]))
    answer = archive.api("search")
    assert (answer["total"], set(answer["hits"][0]["metrics"].values())) == (100, {None})
