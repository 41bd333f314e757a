"""Retweets, copies, edits and headings that would give away a hidden post or account."""

import json

import pytest

from tests.builders import (
    ADA,
    BO,
    NOON,
    jsonl,
    photo,
    tweet,
    url_of,
    v2_page,
    v2_tweet,
    v2_user,
    web_record,
)
from tests.driving import Archive, add_here, words
from tests.forms import event

LONG = "The harbour board met in secret on Tuesday, https://t.co/aB1 and this is what " + "ab " * 40
LONG = LONG.strip()
NOTICES = {
    "user_protect": event("user_protect", user={"id": "102"}),
    "user_delete": event("user_delete", user={"id": "102"}),
    "delete": event("delete", tweet={"id": "7"}),
}


def bare_retweet(number, text="RT @Bo_b: hush", original="7"):
    entities = {"mentions": [{"username": "Bo_b", "id": "102"}]}
    referenced = [{"type": "retweeted", "id": original}]
    return v2_page([v2_tweet(number, text, referenced_tweets=referenced, entities=entities)])


def found(tmp_path, *lines, rule=None, **settings):
    """The ids that a new collection shows."""
    (tmp_path / "config.yaml").write_text(json.dumps({"some_replay": settings}))
    add_here(archive := Archive(tmp_path, "c", None), archive.file(jsonl(*lines)))
    if rule:
        (archive.path / "acl/rules.aclj").write_text(f'{rule} - {{"access": "block"}}')
    return set(archive.run("export", "-f", "ids", "-o", "-").stdout.split())


@pytest.mark.parametrize("notice", NOTICES)
def test_a_retweet_goes_with_an_original_that_is_not_held(tmp_path, notice):
    lines = [bare_retweet(8), tweet(id=9), NOTICES[notice]]
    assert found(tmp_path, *lines, withhold_deleted=True) == {"9"}


def test_a_retweet_of_a_missing_original_goes_with_a_protected_profile_or_a_rule(tmp_path):
    lines = [bare_retweet(8), tweet(id=9)]
    assert found(tmp_path, *lines, rule="com,twitter)/bo_b") == {"9"}
    assert found(tmp_path, {**BO, "protected": True}, rule="com,example)/") == {"9"}


@pytest.mark.parametrize("held", [("5", "6"), ("5",)])
def test_a_deleted_posts_other_edits_go_with_it(tmp_path, held):
    edits = [v2_tweet(each, edit_history_tweet_ids=["5", "6"]) for each in held]
    lines = [v2_page(edits), bare_retweet(8, original="5"), event("delete", tweet={"id": "6"})]
    assert found(tmp_path, *lines, tweet(id=9), withhold_deleted=True) == {"9"}


@pytest.mark.parametrize("cause", ["protected", "deleted", "rule"])
def test_a_typed_copy_goes_when_handle_and_text_are_a_hidden_posts(tmp_path, cause):
    author = {**BO, "protected": cause == "protected"}
    secrets = [
        {**tweet(by=author, id=1), "full_text": LONG},
        tweet("fish & chips", by=author, id=2, media=[photo("A")]),
    ]
    copies = [
        f"RT @Bo_b: {LONG}",
        f"RT @bo_b: {LONG[:129]}…",
        f"RT @Bo_b: {LONG[:57]}…",
        f"RT @Bo_b: {LONG[:47]}…",
        f"RT @Bo_b {LONG[:90]} ...",
        f"RT @Bo_b: {LONG}"[:140],
        "RT @Bo_b: fish & chips",
    ]
    others = ["RT @Bo_b: The harbour board", "RT @Bo_b: fish & chips again", f"RT @cy: {LONG}"]
    lines = [{**tweet(id=100 + n), "full_text": text} for n, text in enumerate([*others, *copies])]
    lines += [event("delete", tweet={"id": each}) for each in "12" if cause == "deleted"]
    rule = 'com,twitter)/bo_b/status/1 - {"access": "block"}\ncom,twitter)/bo_b/status/2'
    shown = found(tmp_path, *secrets, *lines, rule=cause == "rule" and rule, withhold_deleted=True)
    assert shown == {"100", "101", "102"}


@pytest.mark.parametrize(
    ("text", "copy"), [("for years... or so", "for years.…"), ("fish &amp; chips", "fish &amp…")]
)
def test_a_copy_may_be_cut_inside_dots_or_an_entity(tmp_path, text, copy):
    posts = [{**tweet(by=BO, id=7), "text": text}, {**tweet(), "text": f"RT @Bo_b: {copy}"}]
    assert found(tmp_path, *posts, tweet(id=9), NOTICES["delete"], withhold_deleted=True) == {"9"}


def test_a_typed_copy_goes_with_a_post_that_only_a_retweet_tells_of(tmp_path):
    lines = [bare_retweet(8), tweet("RT @Bo_b: hush"), tweet("RT @Bo_b: other", id=9)]
    assert found(tmp_path, *lines, NOTICES["delete"], withhold_deleted=True) == {"9"}


def test_a_notice_about_a_handles_former_holder_spares_its_new_ones_retweets(tmp_path):
    successor = {**BO, "id": 555, "id_str": "555"}
    retweet = v2_tweet(31, "RT @Bo_b: hello", referenced_tweets=[{"type": "retweeted", "id": "30"}])
    lines = [tweet(by=BO), tweet(by=successor, id=30), v2_page([retweet])]
    assert found(tmp_path, *lines, NOTICES["user_protect"]) == {"30", "31"}


def test_a_typed_copy_goes_with_a_takedown_and_comes_back_with_its_release(archive):
    post, copy = tweet("hush now", by=BO), tweet("RT @Bo_b: hush now")
    archive.add(post, copy, tweet(retweet_of=copy, by=BO))
    archive.run("withhold", url_of(post))
    assert archive.api("search", q="hush")["total"] == 0
    archive.get(f"id_/{url_of(copy)}", 451)
    archive.run("release", url_of(post))
    assert len(archive.ids("hush")) == 3


def test_a_withheld_account_is_not_given_away_by_replies_or_statistics(archive):
    secret = tweet(by=BO)
    users = [v2_user(), v2_user("102", "newname")]
    about = {"in_reply_to_user_id": "102", "referenced_tweets": [{"type": "replied_to", "id": "3"}]}
    typed = {"mentions": [{"username": "Bo_b", "id": "102"}]}
    replies = [v2_tweet(8, "@Bo_b no", entities=typed, **about), v2_tweet(9, "no", **about)]
    links = f"see {url_of(secret)} https://news.example/a https://twitter.com/messages/compose"
    archive.add(secret, tweet(links), v2_page(replies, users=users))
    assert len(archive.ids("to:newname")) == 2
    archive.run("withhold", "twitter.com/bo_b")
    cards = [archive.card(f"x.com/i/status/{number}") for number in (8, 9)]
    headings = [words(card.select_one(".replying")) for card in cards]
    assert headings == ["Replying to @Bo_b", "Replying to a post"]
    assert "newname" not in archive.get("_/search").text and archive.ids("to:newname") == []
    listed = [each["value"] for each in archive.api("stats", kind="links")["lists"]["links"]]
    assert listed == ["https://news.example/a", "https://twitter.com/messages/compose"]


def test_a_withheld_picture_is_labelled_so(archive):
    post = tweet(media=[photo("A", "A red buoy"), photo("B")])
    pictures = [photo("A")["media_url_https"], ADA["profile_image_url_https"]]
    archive.add(post)
    archive.add_warc(*map(web_record, pictures))
    archive.run("withhold", *pictures)
    card = archive.card(url_of(post))
    assert list(map(words, card.select(".missing"))) == ["Photo withheld", "Photo not archived"]
    assert card.select_one(".avatar")["title"] == "Avatar withheld"
    assert "Photo withheld" in archive.get("_/search?type=image").text
    assert (
        words(archive.html(f"_/about?url={url_of(post)}").select_one("#resources")).count(
            "Withheld"
        )
        == 2
    )


def test_a_deleted_post_is_marked_in_jsonl(archive, new_archive):
    gone = tweet(id=1, at=NOON)
    notices = [event("delete", tweet={"id": each}) for each in "13"]
    archive.add(gone, tweet(id=2, retweet_of=gone), v2_page([v2_tweet(3)]), tweet(id=4), *notices)
    content = archive.get("_/export?format=jsonl").content
    posts = [line.get("data", line) for line in map(json.loads, content.splitlines())]
    marks = [(post.get("__deleted"), post.get("__deleted_inside")) for post in posts]
    assert marks == [(True, None), (None, ["1"]), (True, None), (None, None)]
    (again := new_archive()).run("add", again.file(content))
    assert sorted(again.ids()) == ["1", "2", "3", "4"]
