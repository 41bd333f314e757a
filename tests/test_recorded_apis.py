"""Posts inside recorded answers: Social Feed Manager's WARCs, browser crawls, and loose copies."""

import gzip
import itertools
import json
import random
import zipfile
import zlib

import brotlicffi
import pytest

from some_replay.warc import json_splitter, reader
from tests import forms
from tests.builders import (
    BO,
    jsonl,
    record,
    tweet,
    url_of,
    v2_page,
    v2_tweet,
    v2_user,
    web_record,
    zipped,
)
from tests.driving import add_here, answers, words

TIMELINE = "https://api.twitter.com/1.1/statuses/user_timeline.json?user_id=101"
LATER = "2022-02-02T00:00:00Z"


def test_api_pages_give_their_posts_as_of_the_records_date_and_still_replay(archive):
    posts = [tweet("one"), tweet("two", quote_of=tweet("inside", by=BO))]
    body = gzip.compress(json.dumps(posts).encode())
    archive.add_warc(
        web_record(TIMELINE, body, "application/json", date=LATER, Content_Encoding="gzip"),
        forms.answer_record("https://api.twitter.com/2/tweets?ids=9", {"data": [v2_tweet(9)]}),
        forms.answer_record("https://api.twitter.com/1.1/search/tweets.json", {"statuses": []}),
    )
    assert len(archive.ids()) == 4 and len(archive.ids("is:direct")) == 3
    assert archive.api("post", url=url_of(posts[0]))["seen_at"] == LATER
    assert archive.cdx(url_of(posts[0]))[0]["derived"] == "true"
    assert archive.get(f"id_/{url_of(posts[1])}").json() == posts
    assert archive.get(f"id_/{TIMELINE}").json() == posts


@pytest.mark.parametrize(
    "url",
    [
        "https://api.twitter.com.evil.example/1.1/statuses/show.json",
        "https://api.twitter.com/1.1/direct_messages.json",
        "https://x.com/i/api/graphql/Ab1/DmAllSearchSlice",
    ],
)
def test_other_hosts_and_private_endpoints_give_no_posts(archive, url):
    add_here(archive, archive.file(forms.answer_record(url, [tweet()])))
    assert archive.ids() == []


@pytest.mark.parametrize("most_kept", [reader.MAX_KEPT, 1000])
def test_a_stream_cut_mid_tweet_gives_every_whole_one(archive, monkeypatch, most_kept):
    monkeypatch.setattr(reader, "MAX_KEPT", most_kept)
    monkeypatch.setattr(json_splitter, "BATCH_DOCUMENTS", 50)
    posts = [tweet(f"number {n}") for n in range(120)]
    deletion = {"delete": {"status": {"id_str": posts[0]["id_str"]}}}
    text = jsonl(*posts[:70], b"\r", deletion, *posts[70:]) + b'{"created_at": "Thu'
    report = add_here(archive, archive.file(*forms.stream_records(forms.stream_block(text))))
    assert "message 122 of the stream at byte 0 is skipped: the JSON is cut short" in report.text
    assert len(archive.ids()) == 120 and archive.ids("is:deleted") == [posts[0]["id_str"]]
    assert archive.get(f"id_/{url_of(posts[99])}").json() == posts[99]
    assert "message 101 of this stream" in archive.get(f"_/about?url={url_of(posts[99])}").text


@pytest.mark.parametrize("pack", [bytes, gzip.decompress])
def test_a_warc_that_is_cut_inside_its_stream_gives_the_tweets_before_the_cut(archive, pack):
    text = jsonl(*(tweet(random.Random(n).randbytes(99).hex()) for n in range(100)))
    whole = pack(*forms.stream_records(forms.stream_block(text)))
    assert "is cut short" in add_here(archive, archive.file(whole[: len(whole) * 3 // 4])).text
    assert 50 < len(archive.ids()) < 100


@pytest.mark.parametrize(
    ("encoding", "encode"),
    [("br", brotlicffi.compress), ("deflate", zlib.compress), ("br", bytes), ("gzip", bytes)],
)
def test_an_answer_is_read_whether_or_not_its_encoding_was_undone(archive, encoding, encode):
    body = encode(json.dumps([tweet()]).encode())
    warc = web_record(TIMELINE, body, "text/javascript", Content_Encoding=encoding)
    assert not add_here(archive, archive.file(warc)).skipped and len(archive.ids()) == 1


@pytest.mark.parametrize(("kept", "posts"), [(12, 0), (-30, 8)])
def test_an_answer_that_is_cut_is_reported_and_gives_its_whole_posts(archive, kept, posts):
    body = gzip.compress(json.dumps({"statuses": [tweet() for _ in range(9)]}).encode(), 0)[:kept]
    warc = web_record(TIMELINE, body, "application/json", Content_Encoding="gzip")
    assert "is cut short" in add_here(archive, archive.file(warc)).text
    assert len(archive.ids()) == posts


@pytest.fixture
def segments(archive):
    block = forms.stream_block(jsonl(*(tweet(f"number {n}") for n in range(40))))
    return [archive.file(each) for each in forms.stream_records(block, 3)]


def test_a_stream_in_segments_is_whole_in_whatever_order_its_files_come(new_archive, segments):
    results = []
    for order in itertools.permutations(segments):
        archive = new_archive()
        reports = [add_here(archive, file) for file in order]
        assert ("segment 1 is missing" in reports[0].text) == (order[0] != segments[0])
        assert reports[-1].skipped == 0 and len(archive.ids()) == 40
        results.append(answers(archive))
    assert all(result == results[0] for result in results)


def test_a_removed_segment_takes_the_later_ones_with_it(archive, segments):
    add_here(archive, *segments)
    (archive.path / f"archive/{segments[1].name}.warc.gz").unlink()
    assert "segment 2 is missing" in archive.run("index", status=1).stderr
    after = answers(archive)
    archive.run("index", "--rebuild", status=1)
    assert "earlier segment of its stream" in archive.run("verify", status=1).stdout
    assert answers(archive) == after and 0 < len(archive.ids()) < 20


def as_wacz(answer):
    warc = forms.answer_record(forms.GRAPHQL, answer)
    settings = forms.answer_record("https://x.com/i/api/graphql/Cd2/Viewer", {"data": {"a": {}}})
    members = {"archive/data.warc.gz": warc + settings, "datapackage.json": "{}", "pages/p": "x"}
    return zipped(members, zipfile.ZIP_STORED)


@pytest.mark.parametrize(
    "save",
    [
        lambda nodes: forms.answer_record(forms.GRAPHQL, forms.timeline(*nodes)),
        lambda nodes: as_wacz(forms.timeline(*nodes)),
        lambda nodes: json.dumps(forms.timeline(*nodes), indent=2).encode(),
        lambda nodes: jsonl(*map(forms.zeeschuimer, nodes)),
    ],
    ids=["warc", "wacz", "loose", "zeeschuimer"],
)
def test_graphql_gives_posts_long_posts_polls_and_profiles(archive, save):
    long, asked, quoted = tweet("It beg…"), tweet("Tea?"), tweet("quoted", by=BO)
    retweet = tweet(retweet_of=tweet("shared", by=BO, quote_of=quoted))
    nodes = [
        forms.node(long, note="It begins &amp; ends #Late"),
        forms.node(asked, poll={"Yes": 3, "No": 1}),
        forms.node(retweet),
        forms.user_node({**BO, "id_str": "103", "screen_name": "cy"}, moved=True),
    ]
    done = archive.run("add", archive.file(save(nodes)))
    assert "5 posts (5 new, 2 embedded), 1 profile" in done.stderr and "gnored" not in done.stderr
    (hit,) = archive.api("search", q="#late")["hits"]
    assert (hit["url"], hit["text"]) == (url_of(long), "It begins &amp; ends #Late")
    assert "Yes 75.0% No 25.0%" in words(archive.card(url_of(asked)))
    assert "quoted" in words(archive.card(url_of(retweet)).select_one(".quote"))
    profile = archive.api("account", url="x.com/cy")
    assert (profile["description"], profile["followers"]) == ("Moved out", 77)
    assert asked["id_str"] in archive.get(f"id_/{url_of(asked)}").text


def test_zeeschuimers_time_is_kept_but_not_the_researchers_browser(archive):
    post = tweet()
    archive.add(forms.zeeschuimer(forms.node(post)))
    assert archive.api("post", url=url_of(post))["seen_at"] == "2023-11-14T22:13:20Z"
    assert "SecretFox" not in archive.get(f"id_/{url_of(post)}").text


def test_the_websites_answers_from_before_graphql_are_read(archive):
    retweet = tweet(retweet_of=tweet("the original", by=BO))
    url = "https://twitter.com/i/api/2/search/adaptive.json?q=a"
    archive.add_warc(forms.answer_record(url, forms.global_objects(retweet)))
    (hit,) = archive.api("search", q="is:direct")["hits"]
    assert (hit["url"], hit["text"], len(archive.ids())) == (url_of(retweet), "the original", 2)


def arc(url, body, mime):
    block = f"HTTP/1.1 200 OK\r\nContent-Type: {mime}\r\n\r\n".encode() + body
    return f"{url} 192.0.2.1 20110101000000 {mime} {len(block)}\n".encode() + block + b"\n"


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_an_arc_replays_gives_its_posts_and_survives_damage(archive, pack):
    about = b"1 0 Test\nURL IP-address Archive-date Content-type Archive-length\n"
    post = tweet()
    parts = [
        b"filedesc://a.arc 0.0.0.0 20110101000000 text/plain %d\n%s\n" % (len(about), about),
        arc("http://a.example/cut", b"x" * 99, "text/plain")[:-60] + b"\n",
        arc("http://a.example/", b"<title>Old</title><p>Ferries", "text/html"),
        arc(TIMELINE, json.dumps([post]).encode(), "application/json"),
    ]
    done = archive.add_warc(*map(pack, parts), status=1)
    assert f"record at byte {len(pack(parts[0]))} " in done.stderr and "1 skipped" in done.stderr
    assert b"Ferries" in archive.get("id_/http://a.example/").content
    assert archive.get(f"id_/{url_of(post)}").json() == [post]


def test_a_revisit_replays_the_record_that_it_repeats_from_another_file(archive):
    url, digest = "http://a.example/logo", {"WARC-Payload-Digest": "sha1:" + "A" * 32}
    head = b"HTTP/1.1 200 OK\r\nContent-Type: image/png\r\n\r\n"
    shared = {
        "WARC-Target-URI": url,
        "Content-Type": "application/http; msgtype=response",
        **digest,
    }
    archive.add_warc(record({**shared, "WARC-Type": "revisit", "WARC-Date": LATER}, head))
    original = {**shared, "WARC-Type": "response", "WARC-Date": "2020-01-01T00:00:00Z"}
    archive.add_warc(record(original, head + b"pixels"))
    assert archive.get(f"20220202000000id_/{url}").content == b"pixels"


def listing(path, *things):
    page = v2_page(list(things), users=[v2_user()])
    return {**page, "__twarc": {**page["__twarc"], "url": f"https://api.twitter.com/2/{path}?a=b"}}


def test_lists_of_likes_followers_and_retweeters_are_kept_as_relations(archive):
    bo, cy, post = v2_user("102", "bo"), v2_user("103", "cy"), tweet(id=7)
    done = archive.add(
        post,
        listing("tweets/7/liking_users", bo, cy),
        listing("tweets/7/retweeted_by", cy),
        listing("users/101/followers", bo),
        listing("users/103/following", v2_user()),
        listing("users/102/liked_tweets", v2_tweet(8)),
    )
    assert "6 relations" in done.stderr

    def listed(url, kind, **more):
        return [hit["id"] for hit in archive.api("relations", url=url, kind=kind, **more)["hits"]]

    assert listed(url_of(post), "likers") == listed("x.com/ada", "followers") == ["102", "103"]
    assert listed(url_of(post), "retweeters") == ["103"]
    assert listed("x.com/bo", "likes") == ["7", "8"] and listed("x.com/bo", "following") == ["101"]
    cursor = archive.api("relations", url=url_of(post), limit=1)["next"]
    assert listed(url_of(post), "likers", cursor=cursor) == ["103"]
    link = archive.html(f"mp_/{url_of(post)}").select_one("#relations a")
    page = archive.html(link["href"].partition(f"/{archive.name}/")[2])
    assert words(link) == "Liked by (2)" and "@cy" in words(page.select_one(".rows"))
