"""Long posts, cut retweets and tweets without entities, in each form that has them."""

import json

import pytest

from some_replay.model import Mention
from some_replay.networks import NETWORKS
from some_replay.networks.twitter import export
from tests import forms
from tests.builders import BO, photo, short_link, tweet, url_of, v2_tweet

LATELY = "2024-03-05T10:00:00Z"
WORDS = "Bees fly far for clover and come home by dusk. " * 9
ENDING = "Last comes the heather."
LINK = "https://bees.example/map"
NOTHING = {"hashtags": [], "user_mentions": [], "urls": []}


def posts_in(document):
    return [seen.post for seen in NETWORKS["twitter"].read(json.dumps(document).encode()).posts]


def composed(post, *notes):
    composer = export.Composer()
    for note in notes:
        composer.add(export.Script("notes", "note_tweet", 0), note)
    return composer.tweet_record(forms.exported(post))


def note(post, text, urls=()):
    entry = forms.note(post, text)
    entry["noteTweet"]["core"] |= {"hashtags": [], "mentions": [], "urls": list(urls)}
    return entry


def in_export(post, long=None):
    return composed(post, *([note(post, long)] if long else []))


def in_graphql(post, long=None):
    return forms.node(post, note=long)


def in_v2(post, long=None):
    listed = post["entities"]
    mentions = [
        {"username": m["screen_name"], "id": m.get("id_str")} for m in listed["user_mentions"]
    ]
    fields = {"created_at": LATELY, "entities": {"mentions": mentions, "urls": listed["urls"]}}
    fields |= {"note_tweet": {"text": long}} if long else {}
    return {"data": v2_tweet(post["id"], post["text"], **fields)}


in_each_form = pytest.mark.parametrize("form", [in_export, in_graphql, in_v2])


@pytest.mark.parametrize(
    "shown",
    [f"See {LINK} and {WORDS[:240]}…", f"{WORDS[:230]} {LINK} and", f"{LINK}\n{WORDS[:250]}…"],
)
def test_a_long_text_is_matched_though_it_shortens_its_links_anew(shown):
    post, other = tweet(shown, at=LATELY), "https://t.co/Other12345"
    long = f"{shown.removesuffix('…').replace(LINK, other)} {ENDING}"
    (read,) = posts_in(composed(post, note(post, long, [{"shortUrl": other, "expandedUrl": LINK}])))
    assert (read.text, read.truncated) == (long, False)
    assert [(link.text, link.url) for link in read.links] == [(other, LINK)]


def test_a_short_post_does_not_take_the_long_text_of_the_next_in_its_thread():
    short = tweet(f"Bees fly {LINK}", at=LATELY)
    assert "noteTweet" not in composed(short, note(short, WORDS))
    assert "noteTweet" in composed(short, note(short, "Bees fly https://t.co/Other12345"))


@in_each_form
def test_a_long_reply_mentions_its_addressees(form):
    post = tweet(f"@Bo_b @cy {WORDS[:275]}…", at=LATELY)
    post["entities"]["user_mentions"][0]["id_str"] = "102"
    (read,) = posts_in(form(post, WORDS + ENDING))
    assert read.mentions == (Mention("Bo_b", "102"), Mention("cy"))
    assert read.text.endswith(ENDING) and not read.truncated


@in_each_form
def test_a_long_quote_keeps_its_link_but_not_the_one_to_its_own_rest(form):
    quoted, itself = url_of(tweet(by=BO)), "https://twitter.com/i/web/status/1764954002027446001"
    post = tweet(f"{WORDS[:275]}… {itself} {quoted}", at=LATELY, id=1764954002027446001)
    assert [link.url for link in posts_in(form(post, WORDS))[0].links] == [quoted]


@in_each_form
@pytest.mark.parametrize(
    ("text", "is_cut"),
    [
        (f"{WORDS[:277]}…", True),
        (f"@Bo_b {WORDS[:277]}… {LINK}", True),
        ("蜂" * 139 + "…", True),
        (f"{WORDS[:100]}… https://twitter.com/i/web/status/1764954002027446001", True),
        (f"RT @Bo_b: {WORDS[:129]}…", True),
        (f"RT @Bo_b: {WORDS[:126]} ...", True),
        (f"RT @Bo_b: {WORDS[:105]}… {LINK}", True),
        (f"{WORDS[:200]}…", False),
        (WORDS[:280], False),
        ("RT @Bo_b: well…", False),
        (f"RT @Bo_b: {WORDS[:110]}...", False),
    ],
    ids=range(11),
)
def test_a_text_is_truncated_if_twitter_cut_it_but_not_if_its_author_trailed_off(
    form, text, is_cut
):
    post = tweet(text, at=LATELY, id=1764954002027446001, truncated=False)
    assert posts_in(form(post))[0].truncated is is_cut


def test_a_full_tweet_from_before_long_posts_is_whole():
    assert not posts_in(tweet(f"{WORDS[:279]}…"))[0].truncated


def test_a_long_post_whose_text_the_website_left_out_is_truncated():
    node = {**forms.node(tweet(WORDS[:270])), "note_tweet": {"is_expandable": True}}
    (read,) = posts_in(node)
    assert (read.text, read.truncated) == (WORDS[:270], True)


STUB = {"__typename": "Tweet", "rest_id": "1764954002027446001"}


@pytest.mark.parametrize(
    "fields",
    [
        {"retweeted_status_result": {"result": STUB}},
        {"retweeted_status_result": {"result": {"tweet": STUB}}},
        {"retweeted_status_id_str": STUB["rest_id"]},
        {"retweeted_status": {"id_str": STUB["rest_id"]}},
    ],
)
def test_a_retweet_with_only_the_id_of_its_original_keeps_its_own_words(fields):
    post = tweet(f"RT @Bo_b: {WORDS[:60]}…", **fields)
    (read,) = posts_in(post if "retweeted_status" in fields else forms.node(post))
    assert (read.repost_of, read.truncated, read.text) == (STUB["rest_id"], True, post["text"])


def test_a_quote_with_only_the_id_of_the_quoted_post_refers_to_it():
    in_node = {**forms.node(tweet()), "quoted_status_result": {"result": STUB}}
    for document in (in_node, tweet(quoted_status={"id_str": STUB["rest_id"]})):
        assert [post.quote_of for post in posts_in(document)] == [STUB["rest_id"]]


def bare(text, at, **listed):
    return {**tweet(at=at, id=1234567), "text": text, "entities": NOTHING | listed}


def entities(post):
    return post.hashtags, [m.handle for m in post.mentions], [link.url for link in post.links]


@pytest.mark.parametrize("form", [dict, in_export, in_graphql])
@pytest.mark.parametrize(
    ("at", "listed"),
    [
        ("2009-03-03T00:00:00Z", {}),
        ("2009-03-03T00:00:00Z", {"user_mentions": [{"screen_name": "bo_b"}]}),
        (LATELY, {}),
    ],
)
def test_entities_that_a_tweet_does_not_list_are_found_in_its_text(form, at, listed):
    (read,) = posts_in(form(bare(f"see {LINK} and #clover @bo_b", at, **listed)))
    assert entities(read) == (("clover",), ["bo_b"], [LINK])


def test_an_old_tweet_that_lists_one_link_keeps_the_other():
    listed = [{"url": short_link(LINK), "expanded_url": LINK}]
    post = bare(f"{short_link(LINK)} http://old.example/", "2011-03-03T00:00:00Z", urls=listed)
    assert entities(posts_in(post)[0]) == ((), [], [LINK, "http://old.example/"])


def test_what_twitter_did_not_take_for_an_entity_is_none():
    for post in (bare("ask @nobody_has_this", LATELY), tweet(media=[photo("Pic")])):
        assert entities(posts_in(post)[0]) == ((), [], [])


@pytest.mark.parametrize("last", ["#clo…", "@bo…", "https://t.co/Ab…", "http://bit.ly/a ..."])
def test_an_entity_that_the_cut_runs_through_is_none(last):
    post = {**tweet(), "text": f"RT @Bo_b: #bees {WORDS[:120]} {last}", "entities": None}
    assert entities(posts_in(post)[0]) == (("bees",), ["Bo_b"], [])
