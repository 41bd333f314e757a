"""Each network's client library against its stand-in."""

import json
import time

import pytest

from tests.harvesting import gaps_in, harvest, harvesting, metadata, records, texts, written
from tests.posts import LOGGED_IN_ONLY, WREN, account, boost, event, profile, skeet, toot
from tests.standins.server import DROP, HANG, until
from tests.standins.twitter import new_tweet

PAGED = {
    ("mastodon", "search"): (toot, {"track": "#ferry"}, "/api/v1/timelines/tag/ferry"),
    ("mastodon", "timeline"): (toot, {"follow": "@tern@home.example"}, "/statuses"),
    ("bluesky", "search"): (skeet, {"track": "#ferry"}, "searchPosts"),
    ("bluesky", "timeline"): (skeet, {"follow": "wren.skarholm.example"}, "getAuthorFeed"),
    ("twitter", "search"): (new_tweet, {"track": "ferry"}, "/search/recent"),
    ("twitter", "timeline"): (new_tweet, {"follow": "https://x.com/ada"}, "/tweets"),
}


@pytest.mark.parametrize(("network", "mode"), PAGED)
def test_pages_are_read_through_faults_and_the_next_run_asks_only_for_what_is_new(
    request, harvests, network, mode
):
    server, (build, asked, ending) = request.getfixturevalue(network), PAGED[network, mode]
    server.posts += [build("#ferry 0")]
    harvests.run([server], mode=mode, **asked)
    path = next(each for each, _, _ in server.requests if each.endswith(ending))

    server.posts += [build(f"#ferry {number}") for number in range(1, 10)]
    server.requests.clear()
    server.faults[path] += [429, None, DROP, None, b'{"cut', None, b'{"error": "busy"}']
    said = harvests.run([server], mode=mode, **asked)

    assert harvests.texts() == [f"#ferry {number}" for number in range(10)]
    assert f"{network}: 9 post(s), 0 deletion(s), 0 gap(s)" in said and "rate limit" in said
    (_, refused), (_, again), *_ = server.asked(path)
    assert again - refused >= 1


@pytest.mark.parametrize(("network", "mode"), PAGED)
def test_a_cap_leaves_a_gap_and_the_next_runs_go_on_from_there(request, harvests, network, mode):
    server, (build, asked, _) = request.getfixturevalue(network), PAGED[network, mode]
    server.posts += [build(f"#ferry {number}") for number in range(10)]
    least = 6 if network == "twitter" else 4  # X has no pages as small as that
    for count in (least, min(2 * least, 10)):
        harvests.run([server], mode=mode, **asked, settings={f"{network}.max_posts": "4"})
        assert len(harvests.texts()) == count
        assert ["4 posts (max_posts)" in gap["what"] for gap in harvests.gaps] == [True]
        assert harvests.states == {network: "incomplete"}
    harvests.run([server], mode=mode, **asked, settings={f"{network}.max_posts": "50"})
    assert harvests.texts() == [f"#ferry {number}" for number in range(10)] and not harvests.gaps


def test_a_mastodon_stream_survives_bad_events_and_a_drop(tmp_path, mastodon):
    mastodon.posts.append(toot("before the start #ferry"))
    mastodon.faults["/api/v1/streaming/hashtag"] += [429]
    with harvesting(tmp_path, [mastodon], "--track=#ferry,#færge", "--lang=en", status=1):
        until(lambda: len(mastodon.listeners) == 2)
        mastodon.post(first := toot("first #ferry #færge"), toot("dansk #ferry", language="da"))
        for visibility in ("unlisted", "private", "direct"):
            mastodon.post(toot("hushed #ferry", visibility=visibility))
        mastodon.push(b"nonsense\n\nevent: update\ndata: {cut\n\nevent: update\ndata: \xff\n\n")
        mastodon.post(toot("second #færge"))
        until(lambda: b"second" in written(tmp_path))
        mastodon.drop()
        mastodon.posts += [toot(f"meanwhile {number} #ferry") for number in range(4)]
        until(lambda: len(mastodon.listeners) == 2)
        mastodon.delete(toot("never collected"))
        mastodon.delete(first)
        until(lambda: first["id"].encode() in written(tmp_path, "metadata"))
        until(lambda: written(tmp_path).count(b"meanwhile") == 4)
    meanwhile = [f"meanwhile {number} #ferry" for number in range(4)]
    assert texts(tmp_path) == ["first #ferry #færge", *meanwhile, "second #færge"]
    assert texts(tmp_path, "is:deleted") == ["first #ferry #færge"]
    assert "{cut" in metadata(tmp_path, "unreadable")
    gaps = gaps_in(tmp_path)
    assert gaps and all(gap["from"] <= gap["to"] and "deletions" in gap["what"] for gap in gaps)
    assert "mastodon: 6 post(s), 1 deletion(s)" in metadata(tmp_path, "log")


def test_mastodon_is_polled_for_plain_words_where_it_will_not_stream(harvests, mastodon):
    with harvests.running([mastodon], track="last ferry", settings={"mastodon.token": "wrong"}):
        until(lambda: len(mastodon.asked("/api/v1/timelines/public")) > 1)
        mastodon.post(toot("the last bus"), toot("a ferryman at last"), toot("Ferry, the LAST!"))
    assert harvests.texts() == ["Ferry, the LAST!"] and harvests.gaps == []
    assert "Reading the timeline instead" in harvests.said


def test_mastodon_accounts_are_followed_with_their_public_boosts(tmp_path, mastodon):
    mastodon.posts.append(toot("old"))
    other = account("gull", "far.example", remote=True)
    with harvesting(tmp_path, [mastodon], "--follow=tern,nobody@far.example", status=1):
        until(lambda: any(path.endswith("/statuses") for path, _, _ in mastodon.requests))
        time.sleep(0.3)
        mastodon.post(toot("a stranger", by=other), boost(toot("quiet", visibility="unlisted")))
        mastodon.post(boost(toot("shared", by=other)), toot("new"))
        until(lambda: b"shared" in written(tmp_path))
    assert texts(tmp_path, "is:direct") == ["new", "shared"]
    assert "is no account nobody@far.example" in metadata(tmp_path, "log")


def test_mastodon_keeps_neither_quoted_quiet_posts_nor_the_logins_own_state(tmp_path, mastodon):
    for visibility in ("unlisted", "direct"):
        quote = {"state": "accepted", "quoted_status": toot("hushed", visibility=visibility)}
        mastodon.posts.append(toot("#ferry", quote=quote, filtered=[{"title": "hushed"}]))
    harvest(tmp_path, [mastodon], "--mode=search", "--track=#ferry")
    stored = records(*tmp_path.glob("collections/new/archive/*.warc.gz"))
    assert texts(tmp_path) == ["#ferry"] * 2 and not any(b"hushed" in body for _, body in stored)


def test_bluesky_is_searched_by_time_where_it_refuses_a_cursor(harvests, bluesky):
    bluesky.posts += [skeet(f"ferry {number}") for number in range(8)]
    bluesky.faults[path := "/xrpc/app.bsky.feed.searchPosts"] += [None, 403]
    assert "8 post(s)" in harvests.run([bluesky], mode="search", track="ferry")
    assert all("until" in query and "cursor" not in query for query, _ in bluesky.asked(path)[2:])


def test_a_twitter_timeline_that_is_refused_is_named(harvests, twitter):
    twitter.faults["/2/users/101/tweets"] += [b'{"errors": [{"detail": "Not authorized"}]}']
    assert "Not authorized" in harvests.run([twitter], mode="timeline", follow="ada")


def test_a_long_tweet_comes_whole(harvests, twitter):
    twitter.posts.append(new_tweet("ferry and…", note_tweet={"text": "ferry and all the rest"}))
    harvests.run([twitter], mode="search", track="ferry")
    assert harvests.texts() == ["ferry and all the rest"]


def test_what_is_posted_before_a_server_first_answers_is_collected(
    tmp_path, harvests, mastodon, bluesky, twitter
):
    mastodon.posts.append(toot("#ferry earlier"))
    bluesky.post(skeet("#ferry earlier"))
    harvests.clock.skip(1)
    faulty = {mastodon: "/api/v1/timelines/tag/ferry", bluesky: "/subscribe"}
    faulty[twitter] = "/2/tweets/search/stream"
    for server, path in faulty.items():
        server.faults[path] += [HANG]
    with harvests.running(faulty, track="#ferry"):
        until(lambda: all(server.asked(path) for server, path in faulty.items()))
        for each in ("public", "public", "unlisted", "public", "public"):
            mastodon.post_now("#ferry meanwhile", visibility=each)
        bluesky.post_now("#ferry meanwhile")
        twitter.post_now("#ferry meanwhile")
        for server in faulty:
            server.drop()
        until(lambda: written(tmp_path).count(b" meanwhile") == 6)
    assert harvests.texts() == ["#ferry meanwhile"] * 6


def test_a_polled_timeline_is_read_once_more_at_the_stop(tmp_path, harvests, mastodon):
    mastodon.posts.append(toot("earlier"))
    with harvests.running([mastodon], follow="tern", settings={"mastodon.poll": "600"}):
        until(lambda: any('"done"' in f.read_text() for f in tmp_path.glob("*/*/cursors/*.json")))
        mastodon.posts.append(toot("at the end"))
    assert harvests.texts() == ["at the end"]


def test_a_repeated_bluesky_search_finds_a_post_that_turned_up_late(harvests, bluesky):
    late, *bluesky.posts = (skeet(f"ferry {number}") for number in range(5))
    harvests.run([bluesky], mode="search", track="ferry")
    bluesky.posts.insert(0, late)
    assert "bluesky: 1 post(s)" in harvests.run([bluesky], mode="search", track="ferry")
    assert len(harvests.texts()) == 5


def test_a_twitter_run_leaves_the_rules_of_another_collections(tmp_path, twitter):
    (other := tmp_path / "other").mkdir()
    with harvesting(tmp_path, [twitter], "--track=ferry"):
        until(lambda: twitter.listeners)
        rules = list(twitter.rules)
        with harvesting(other, [twitter], "--track=ferry"):
            until(lambda: len(twitter.listeners) == 2)
        assert twitter.rules == rules


def test_a_token_that_names_a_file_is_not_read_from_it(tmp_path, harvests, mastodon):
    (secret := tmp_path / "secret").write_text(mastodon.token)
    with harvests.running([mastodon], track="#a", settings={"mastodon.token": str(secret)}):
        until(lambda: len(mastodon.asked("/api/v1/timelines/tag/a")) > 1)
    assert "401" in harvests.said


def test_jetstream_is_resumed_from_its_cursor(tmp_path, bluesky):
    shy = profile("shy", **LOGGED_IN_ONLY)
    bluesky.post(skeet("ferry before the start"))
    bluesky.faults["/subscribe"] += [429]
    with harvesting(tmp_path, [bluesky], "--track=ferry", status=1):
        until(lambda: bluesky.listeners)
        bluesky.post(first := skeet("first ferry"), other := skeet("a bus"))
        bluesky.push("{cut")
        bluesky.post(skeet("unrelated", subject={"uri": "https://a.example/"}))
        bluesky.emit(event(skeet("ferry without a profile", by=profile("gone"))))
        bluesky.post(skeet("hushed ferry", by=shy), skeet("second ferry"))
        until(lambda: b"second" in written(tmp_path))
        bluesky.drop()
        bluesky.post(skeet("ferry meanwhile"))
        bluesky.emit(event(other, "delete"))
        bluesky.emit(event(first, "delete"))
        until(lambda: b"delete" in written(tmp_path, "metadata"))
    assert texts(tmp_path, f"from:{WREN['handle']}") == [
        "ferry meanwhile",
        "first ferry",
        "second ferry",
    ]
    assert texts(tmp_path, "is:deleted") == ["first ferry"]
    assert other["uri"][-13:] not in metadata(tmp_path, "notices")
    assert "3 post(s), 1 deletion(s), 0 gap(s), 2 not public" in metadata(tmp_path, "log")
    assert bluesky.asked("/xrpc/app.bsky.feed.getPosts") == []

    leaving = {"active": False, "status": "takendown"}
    bluesky.emit({**event(first), "kind": "account", "account": leaving, "commit": {}})
    bluesky.post(skeet("ferry between runs", by=profile("gull")))
    with harvesting(tmp_path, [bluesky], "--track=ferry"):
        until(lambda: b"between" in written(tmp_path))
    assert texts(tmp_path, "-is:deleted") == ["ferry between runs"]


def test_jetstream_is_not_followed_to_another_address(harvests, bluesky):
    bluesky.faults["/subscribe"] += [302]
    assert "failed: Jetstream answered 302" in harvests.run([bluesky], track="a")
    assert len(bluesky.asked("/subscribe")) == 1


def test_following_on_bluesky_brings_reposts_with_their_originals(tmp_path, bluesky):
    bluesky.posts += [skeet("old"), original := skeet("shared", by=profile("gull"))]
    repost = {
        "uri": f"at://{WREN['did']}/app.bsky.feed.repost/3kshare",
        "record": {"subject": {"uri": original["uri"]}, "createdAt": original["indexedAt"]},
    }
    with harvesting(tmp_path, [bluesky], f"--follow={WREN['handle']}"):
        until(lambda: bluesky.listeners)
        bluesky.post(skeet("a stranger", by=profile("gull")), skeet("new"))
        bluesky.emit(event(repost))
        until(lambda: b"shared" in written(tmp_path))
    assert texts(tmp_path, "is:direct") == ["new", "shared"]
    assert bluesky.asked("/subscribe")[0][0]["wantedDids"] == [WREN["did"]]


def test_a_bluesky_login_brings_nothing_that_only_those_logged_in_may_see(tmp_path, bluesky):
    hushed = skeet("hushed ferry", by=profile("shy", **LOGGED_IN_ONLY))
    bluesky.posts += [hushed, skeet("quoting a ferry", quoting=hushed)]
    bluesky.faults["/xrpc/app.bsky.feed.searchPosts"] += [500]  # whose answer repeats the token
    login = ("--set=bluesky.handle=wren.example", f"--set=bluesky.password={bluesky.password}")
    said = harvest(tmp_path, [bluesky], "--mode=search", "--track=ferry", *login)
    (tmp_path / "config.yaml").write_text("some_replay: {show_protected: true}")
    assert texts(tmp_path) == ["quoting a ferry"]
    assert "Bearer [removed]" in said


@pytest.mark.parametrize("option", ["--track=ferry", "--follow=ada"])
def test_twitters_stream_is_filled_in_by_search_and_its_rules_are_removed(
    tmp_path, twitter, option
):
    twitter.post(new_tweet("ferry before the start"))
    twitter.faults["/2/tweets/search/stream"] += [429]
    with harvesting(tmp_path, [twitter], option, status=1):
        until(lambda: twitter.listeners)
        time.sleep(0.2)
        twitter.push(b"{cut\r\n[1]\r\n")
        twitter.post(new_tweet("theirs", "102"), new_tweet("hushed ferry", "103"))
        twitter.post(new_tweet("first ferry"))
        until(lambda: b"first" in written(tmp_path))
        twitter.drop()
        twitter.post(new_tweet("ferry meanwhile"))
        until(lambda: b"meanwhile" in written(tmp_path))
    (tmp_path / "config.yaml").write_text("some_replay: {show_protected: true}")
    assert texts(tmp_path) == ["ferry meanwhile", "first ferry"]
    assert [rule["tag"] for rule in twitter.rules] == ["another program"]


def test_shared_parameters_become_twitters_operators(harvests, twitter):
    asked = {"track": '#ferry "last call", and', "follow": "ada", "bbox": "12,55,12.2,55.2"}
    harvests.run([twitter], mode="search", lang="da", **asked)
    assert [query["query"] for query, _ in twitter.asked("/2/tweets/search/recent")] == [
        '(from:ada) ((#ferry "last call") OR ("and")) '
        "bounding_box:[12.000000 55.000000 12.200000 55.200000] lang:da"
    ]


def test_what_a_timeline_cannot_be_asked_for_is_applied_here(harvests, twitter):
    def at(longitude):
        return {"geo": {"coordinates": {"type": "Point", "coordinates": [longitude, 55.1]}}}

    twitter.posts += [
        new_tweet("ferry here", lang="da", **at(12.1)),
        new_tweet("ferry elsewhere", lang="da", **at(9)),
        new_tweet("ferry nowhere", lang="da"),
        new_tweet("ferry in English", lang="en", **at(12.1)),
        new_tweet("bus here", lang="da", **at(12.1)),
    ]
    asked = {"follow": "ada", "track": "ferry", "lang": "da", "bbox": "12,55,13,56"}
    harvests.run([twitter], mode="timeline", **asked)
    assert harvests.texts() == ["ferry here"]


def test_real_posts_pass_through_the_clients(harvests, corpus, mastodon, bluesky):
    lines = (corpus / "mastodon/mastodon-statuses.jsonl").read_text().splitlines()
    mastodon.posts += {each["id"]: each for each in map(json.loads, lines)}.values()
    entries = json.loads((corpus / "bluesky/bluesky-posts.json").read_text())
    bluesky.posts += {(v := each.get("post", each))["uri"]: v for each in entries}.values()
    public = [v for v in bluesky.posts if "!no-unauthenticated" not in str(v["author"]["labels"])]
    wanted = sum("e" in view["record"]["text"].lower() for view in public)
    assert f"bluesky: {wanted} post(s)" in harvests.run([bluesky], mode="search", track="e")
    said = harvests.run([mastodon], mode="timeline", follow="halcy,halcy@icosahedron.website")
    assert "mastodon: 2 post(s), 0 deletion(s), 0 gap(s), 2 not public" in said
