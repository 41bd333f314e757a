"""Posts from pages, tables and scrapers, among those from the API."""

import itertools
import json
from functools import reduce

import pytest

import some_replay
from some_replay.catalog.merging import merge
from some_replay.networks.twitter import payloads, transcripts
from tests.builders import ADA, BO, jsonl, photo, tweet, url_of, user
from tests.driving import add_here, answers, words


def transcript(post, handle=None, medium="page", kind="Nitter", lacks=(), **fields):
    """The post as a source without account ids has it."""
    author = {"screen_name": handle or post["user"]["screen_name"], **fields.pop("author", {})}
    text = post.get("full_text") or post["text"]
    said = {"id_str": post["id_str"], "full_text": text, "user": author, **fields}
    return transcripts.marked(said, medium, kind, lacks)


def add(archive, *lines):
    add_here(archive, archive.file(jsonl(*lines)))


def opened(archive):
    return some_replay.open(archive.root)[archive.name]


def authors(archive):
    return {hit["text"]: hit["author"]["id"] for hit in archive.api("search", q="")["hits"]}


def test_the_apis_data_wins_and_a_transcript_fills_its_gaps_in_any_order():
    post = tweet("short", lang="da")
    cut = {**post, "truncated": True, "text": "sh…", "full_text": None, "lang": None}
    forms = [
        post,
        cut,
        transcript(post, full_text="short, and a label", lang="Danish", source="Web"),
        transcript(post, "renamed", "table", "twint", in_reply_to_status_id_str="7"),
    ]
    posts = [payloads.read(json.dumps(each).encode()).posts[0].post for each in forms]
    first, *others = (reduce(merge, order) for order in itertools.permutations(posts))
    assert all(each == first for each in others)
    assert (first.text, first.lang, first.author_id, first.reply_to) == ("short", "da", "101", "7")
    assert first.transcription is None
    assert merge(posts[1], posts[2]).text == "short, and a label"


def test_the_apis_record_stands_for_a_post_that_a_later_page_has_too(archive, tmp_path):
    post = tweet("tides", by=user(7, "cy", verified=True), seen="2021-02-01", favorite_count=3)
    later = transcript(post, favorite_count=9, retweet_count=2, timestamp_ms="1700000000000")
    rounded = transcript(post, retweet_count=5, timestamp_ms="1710000000000")
    add(archive, post, later, rounded)
    (hit,) = archive.api("search", q="is:verified")["hits"]
    assert (hit["metrics"]["likes"], hit["transcribed_from"]) == (9, None)
    opened(archive).export("jsonl", tmp_path / "out.jsonl")
    assert json.loads((tmp_path / "out.jsonl").read_text()) == post


def test_a_profile_keeps_its_counts_when_a_later_source_has_none(archive):
    post = tweet(by=user(7, "cy", followers_count=42), seen="2021-02-01")
    add(archive, post, transcript(post, timestamp_ms="1700000000000"))
    shown = words(archive.html("mp_/https://twitter.com/cy").select_one(".profile"))
    assert "42 followers" in shown and "as seen 1 Feb 2021" in shown and "14 Nov 2023" in shown


def test_our_csv_of_an_author_without_an_id_can_be_added_again(archive, tmp_path):
    add(archive, transcript(tweet()))
    opened(archive).export("csv", tmp_path / "out.csv")
    assert not add_here(archive, tmp_path / "out.csv").skipped


def test_a_card_says_what_all_its_sources_lack(archive):
    post = tweet()
    add(archive, transcript(post, None, "table", "twint", ["counts", "media", "reply"]))
    said = words(archive.html("_/search?q=hello").select_one(".origin"))
    assert said == "From a table (twint), which lacks counts, media and what a reply answers."
    add(archive, transcript(post, None, "table", "TAGS", ["media", "place"]))
    assert archive.api("post", url=url_of(post))["lacks"] == ["media"]
    add(archive, post)
    assert archive.card(url_of(post)).select_one(".origin") is None


def test_a_handle_goes_to_the_one_account_that_had_it_whatever_the_order(new_archive):
    known, renamed = tweet("known", by=ADA), tweet("renamed", by=BO)
    own = transcript(tweet("own thread"), in_reply_to_screen_name="Ada", favorite_count=1)
    files = [
        [known, renamed],
        [own, transcript(renamed, "bo_new"), transcript(tweet("new name"), "bo_new")],
        [transcript(tweet("unknown"), "dee")],
    ]
    archives = [new_archive() for _ in range(3)]
    paths = [archives[0].file(jsonl(*lines)) for lines in files]
    add_here(archives[0], *paths)
    for archive, order in zip(archives[1:], (paths, paths[::-1]), strict=True):
        for path in order:
            add_here(archive, path)
        assert answers(archive) == answers(archives[0])
    assert authors(archive) == {
        **{"known": "101", "own thread": "101", "renamed": "102", "new name": "102"},
        "unknown": "handle:dee",
    }
    assert len(archive.ids("from:bo_new")) == 2 == len(archive.ids("from_user_id:101"))
    assert archive.ids("is:reply") == archive.ids("is:self_reply") == [own["id_str"]]
    profile = archive.html("mp_/twitter.com/i/user/handle:ada")
    assert len(profile.select("article[data-id]")) == 2 and "more than one" not in words(profile)
    (archive.path / "archive/file0.warc.gz").unlink()
    archive.run("index")
    assert authors(archive)["own thread"] == "handle:ada"


def test_a_handle_stays_apart_if_it_has_changed_hands(archive):
    young = user(9, "dee", created_at="Mon Jan 03 00:00:00 +0000 2022")
    add(archive, tweet("a", by=user(7, "cy")), tweet("b", by=young, at="2022-02-02"))
    add(archive, transcript(tweet("by cy"), "cy"), transcript(tweet("by dee"), "dee"))
    assert authors(archive).items() >= {("by cy", "7"), ("by dee", "handle:dee")}
    add(archive, tweet("c", by=user(8, "cy")))
    assert authors(archive)["by cy"] == "handle:cy"
    assert len(archive.ids("from:cy")) == 3 and len(archive.ids("from_user_id:handle:cy")) == 1


@pytest.mark.parametrize("has_changed_hands", [False, True])
@pytest.mark.parametrize("cause", ["withheld", "protected"])
def test_what_hides_an_account_hides_the_posts_under_its_handle(archive, cause, has_changed_hands):
    secret = transcript(tweet("secret"), "cy")
    others = [tweet("open", by=user(8, "cy"))] * has_changed_hands
    add(archive, secret, *others, tweet("own", by=user(7, "cy", protected=cause == "protected")))
    if cause == "withheld":
        opened(archive).withhold("twitter.com/i/user/7")
    assert list(authors(archive)) == ["open"] * has_changed_hands
    archive.get(f"mp_/{url_of(secret)}", 451)


def test_a_takedown_by_handle_holds_when_the_account_becomes_known(archive):
    add(archive, transcript(tweet("secret"), "cy"), tweet("open"))
    opened(archive).withhold("twitter.com/cy")
    add(archive, tweet("own", by=user(7, "cy")))
    assert list(authors(archive)) == ["open"]
    opened(archive).release("twitter.com/cy")
    assert len(authors(archive)) == 3


def test_exports_cut_a_withheld_quote_out_and_keep_a_shown_one(archive, new_archive, tmp_path):
    hidden, shown = (transcript(tweet(text), text) for text in ("secret", "quoted"))
    shown["extended_entities"] = {"media": [photo("A")]}
    for each in (hidden, shown):
        del each[transcripts.KEY]
    quoting = (
        transcript(tweet(f"on {n}"), quoted_status=each, quoted_status_id_str=each["id_str"])
        for n, each in enumerate((hidden, shown))
    )
    add(archive, *quoting)
    opened(archive).withhold("twitter.com/secret")
    for kind in ("jsonl", "warc"):
        opened(archive).export(kind, tmp_path / kind)
        add_here(copy := new_archive(), tmp_path / kind)
        assert authors(copy) == authors(archive) and b"secret" not in copy.every_byte()
        assert copy.api("post", url=url_of(shown))["transcribed_from"] == "page: Nitter"
