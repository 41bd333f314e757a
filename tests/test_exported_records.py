"""Payloads are cut out of records of any kind, quickly, and without what is hidden."""

import base64
import gzip
import hashlib
import json
import os
import uuid
from contextlib import suppress

import pytest

import some_replay
from some_replay.warc import writer
from tests.builders import ADA, BO, jsonl, tweet, url_of, user, web_record
from tests.driving import Archive, add_here

TIMELINE = "https://api.twitter.com/1.1/statuses/user_timeline.json?user_id="
SEARCH = "https://api.twitter.com/1.1/search/tweets.json?q=turn"
CY = user(103, "cy", description="hush profile")


def answer(url, document):
    return web_record(url, json.dumps(document).encode(), "application/json")


def by_turns(accounts, each):
    """Tweets, oldest first, of which no two neighbours have the same author."""
    return [
        tweet(f"turn {turn}", by=account, at=f"2021-01-21T12:{turn:02}:{second:02}Z")
        for turn in range(each)
        for second, account in enumerate(accounts)
    ]


def exported(archive, format_, query=""):
    with some_replay.open(archive.root) as opened:
        return b"".join(opened[archive.name].prepare_export(format_, query).chunks())


def payloads(archive, query=""):
    return list(map(json.loads, exported(archive, "jsonl", query).splitlines()))


def test_interleaved_timelines_give_their_tweets_in_order_and_each_is_read_once(
    tmp_path, monkeypatch
):
    accounts = [user(200 + number, f"user{number}") for number in range(12)]
    original = tweet("seen only inside", at="2020-01-01T00:00:00Z")
    posts = [*by_turns(accounts, 10), tweet(by=accounts[0], at="2022-01-01", retweet_of=original)]
    answers = [
        answer(f"{TIMELINE}{each['id']}", [post for post in posts[::-1] if post["user"] == each])
        for each in accounts
    ]
    archive = Archive(tmp_path, "timelines", None)
    add_here(archive, archive.file(b"".join(answers)))
    reads, pread = [], os.pread
    monkeypatch.setattr("os.pread", lambda *asked: reads.append(asked) or pread(*asked))
    assert payloads(archive) == [original, *posts]
    assert len(reads) == len(answers)
    assert payloads(archive, "from:user3") == posts[3::12][:10]
    again = Archive(tmp_path, "again", None)
    add_here(again, again.file(exported(archive, "warc", "is:retweet")))
    assert payloads(again) == [original, posts[-1]]


def by_takedown(url):
    return lambda archive: (archive.path / "withheld.txt").write_text(url)


def by_rule(archive):
    (archive.path / "acl").mkdir(exist_ok=True)
    rule = 'com,twitter)/cy - {"access": "exclude", "url": "https://twitter.com/cy"}\n'
    (archive.path / "acl/access-rules.aclj").write_text(rule)


def by_embargo(archive):
    (archive.root / "config.yaml").write_text("embargo: {before: '20200601'}")


def by_notice(notice):
    return lambda archive: add_here(archive, archive.file(jsonl(notice)))


OLD = tweet("hush text", by=CY, at="2020-01-01T00:00:00Z", place={"full_name": "hush place"})
HIDINGS = {
    "post": (by_takedown(url_of(OLD)), b"hush"),
    "account": (by_takedown("https://twitter.com/cy"), b"hush"),
    "rule": (by_rule, b"hush"),
    "embargo": (by_embargo, b"hush"),
    "protected": (by_notice({"user_protect": {"id": 103}}), b"hush"),
    "geodata": (by_notice({"scrub_geo": {"user_id": 103}}), b"hush place"),
}


@pytest.mark.parametrize("cause", HIDINGS)
def test_what_is_hidden_deep_inside_a_tweet_stays_out_whatever_its_record(tmp_path, cause):
    def retweet():
        return tweet(by=BO, retweet_of=tweet("look", by=ADA, quote_of=OLD))

    others = by_turns([ADA, BO], 2)
    archive = Archive(tmp_path, "hidden", None)
    answers = answer(TIMELINE, [retweet(), *others]), answer(SEARCH, {"statuses": [retweet()]})
    add_here(archive, archive.file(jsonl(retweet())), archive.file(b"".join(answers)))
    hide, hidden = HIDINGS[cause]
    assert exported(archive, "jsonl").count(b"hush place") >= 7
    hide(archive)
    lines, records = exported(archive, "jsonl"), gzip.decompress(exported(archive, "warc"))
    assert hidden not in lines + records
    assert sum(b"look" in line and b"__redacted" in line for line in lines.splitlines()) == 6
    assert payloads(archive, "turn") == others


LONG = "hush " * 1000  # more than a name may be, so the profile and its post are not indexed
UNINDEXED = {
    "protected": ({"protected": True}, lambda _: None),
    "account": ({}, by_takedown("https://twitter.com/cy")),
    "rule": ({}, by_rule),
    "embargo": ({}, by_embargo),
}


@pytest.mark.parametrize("cause", UNINDEXED)
def test_a_hidden_tweet_stays_out_of_a_quote_though_it_was_too_large_to_index(tmp_path, cause):
    fields, hide = UNINDEXED[cause]
    quote = tweet("look", quote_of={**OLD, "user": {**CY, "name": LONG, **fields}})
    archive = Archive(tmp_path, "large", None)
    add_here(archive, archive.file(jsonl(quote)))
    hide(archive)
    lines = exported(archive, "jsonl")
    assert b"look" in lines and b"hush" not in lines


def test_a_rule_covers_a_profile_that_was_too_large_to_index(tmp_path):
    held = tweet("plain", by=user(103, "earlier"))
    quote = tweet("look", quote_of={**held, "user": {**CY, "name": LONG}})
    archive = Archive(tmp_path, "large", None)
    add_here(archive, archive.file(jsonl(held, quote)))
    by_rule(archive)
    lines = exported(archive, "jsonl", "look")
    assert b"plain" in lines and b"hush" not in lines


def test_a_withheld_tweet_stays_out_of_a_resellers_line_that_also_has_the_apis_fields(tmp_path):
    def activity(post):
        actor = {"id": f"id:twitter.com:{post['user']['id']}", "preferredUsername": "someone"}
        said = {"body": post.get("text") or post["full_text"], "postedTime": "2021-01-21T12:00:00Z"}
        return {"verb": "post", "id": f"tag:search.twitter.com,2005:{post['id']}", **said} | {
            "actor": actor
        }

    quote = tweet("look")
    both = {**quote, **activity(quote), "twitter_quoted_status": activity(OLD)}
    archive = Archive(tmp_path, "both", None)
    add_here(archive, archive.file(answer(TIMELINE, [both])))
    by_takedown(url_of(OLD))(archive)
    lines = exported(archive, "jsonl")
    assert b"look" in lines and b"hush" not in lines


def test_a_withheld_tweet_stays_out_as_the_latest_of_an_authors_profile(tmp_path):
    latest = tweet("hush")
    status = {key: latest[key] for key in latest if key != "user"}
    archive = Archive(tmp_path, "latest", None)
    add_here(archive, archive.file(jsonl(tweet("shown", by={**ADA, "status": status}), latest)))
    (archive.path / "withheld.txt").write_text(url_of(latest))
    lines = exported(archive, "jsonl")
    assert b"shown" in lines and b"hush" not in lines


def test_ids_and_digests_of_records_are_spelled_as_the_standard_library_does():
    for number in range(200):
        named = uuid.uuid5(uuid.NAMESPACE_URL, repr(("some-replay", "é", number)))
        assert writer.record_id("é", number) == f"<urn:uuid:{named}>"
        spelled = base64.b32encode(hashlib.sha1(bytes(number)).digest()).decode()
        assert writer.digest(bytes(number)) == f"sha1:{spelled}"


def test_a_takedown_holds_for_the_quoted_posts_that_an_export_has_yet_to_write(
    tmp_path, monkeypatch
):
    monkeypatch.setattr("some_replay.exports.scratch.PIECE", 1)
    archive = Archive(tmp_path, "meanwhile", None)
    add_here(archive, archive.file(jsonl(tweet("look", quote_of=OLD))))
    with some_replay.open(archive.root) as opened:
        chunks = opened[archive.name].prepare_export("warc", "look").chunks()
        sent = bytearray()
        while b"look" not in _whole_records(sent).partition(b"WARC-Type: response")[2]:
            sent += next(chunks)
        by_takedown(url_of(OLD))(archive)
        assert b"".join(chunks) == b""


def _whole_records(sent):
    with suppress(EOFError, gzip.BadGzipFile):
        return gzip.decompress(sent)
    return b""
