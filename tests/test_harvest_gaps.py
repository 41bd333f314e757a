"""A post that a run owes is stored once, or lies in a gap; and no gap is recorded without cause."""

import json
import time

import pytest

from some_replay import times
from some_replay.harvest.harvester import installed
from some_replay.harvest.mastodon import MastodonHarvester
from tests.driving import words
from tests.harvesting import covers, texts, written
from tests.operating import Operator, add_operators, console, no_run_left, stored
from tests.posts import GULL, TERN, WREN, event, skeet, toot
from tests.standins.server import HANG, until
from tests.standins.twitter import new_tweet

PROFILE, SEARCH = "/xrpc/app.bsky.actor.getProfile", "/xrpc/app.bsky.feed.searchPosts"
TAG, X_STREAM = "/api/v1/timelines/tag/ferry", "/2/tweets/search/stream"
PAGE_404 = (b"<!DOCTYPE html><html><h1>Not found</h1></html>", 404)
FIVE = [f"#ferry {number}" for number in range(5)]


def post_five(harvests, *servers):
    """Returns when they were posted, which is well apart from what comes before and after."""
    harvests.clock.skip(3)
    for server in servers:
        for text in FIVE:
            server.post_now(text)
    moment = time.time()
    harvests.clock.skip(3)
    return moment


def has_caught_up(harvests):
    return any("heard" in each.read_text() for each in harvests.root.glob("*/*/cursors/*.json"))


@pytest.mark.parametrize(
    ("fault", "cause"),
    [(HANG, "run ended"), (429, "rate limit"), (PAGE_404, "")],
    ids=["hang", "429", "404"],
)
def test_posts_whose_profile_cannot_be_had_are_a_gap_until_the_next_run(
    harvests, bluesky, fault, cause
):
    bluesky.faults[PROFILE] += [fault] * 500
    with harvests.running([bluesky], track="#ferry", patience=0.3):
        until(lambda: bluesky.listeners)
        moment = post_five(harvests, bluesky)
        until(lambda: len(bluesky.asked(PROFILE)) > 2 * (fault is PAGE_404))
    assert "0 post(s), 0 deletion(s), 1 gap(s), 0 not public; incomplete" in harvests.said
    assert covers(harvests.gaps[0], moment) and cause in harvests.gaps[0]["what"]
    with harvests.running([bluesky], track="#ferry"):
        until(lambda: written(harvests.root).count(b"#ferry ") == 5)
    assert harvests.texts() == FIVE and harvests.gaps == []


def test_a_repost_whose_original_cannot_be_had_is_asked_for_again(harvests, bluesky):
    bluesky.posts.append(original := skeet("shared ferry"))
    record = {"subject": {"uri": original["uri"]}, "createdAt": original["indexedAt"]}
    bluesky.faults["/xrpc/app.bsky.feed.getPosts"] += [PAGE_404]
    with harvests.running([bluesky], follow=WREN["handle"], track="ferry"):
        until(lambda: bluesky.listeners)
        repost = event({"uri": f"at://{WREN['did']}/app.bsky.feed.repost/3k", "record": record})
        bluesky.emit({**repost, "time_us": int(time.time() * 1e6)})
    assert "1 post(s), 0 deletion(s), 0 gap(s)" in harvests.said


@pytest.mark.parametrize(
    ("network", "path", "account"),
    [
        ("mastodon", f"/api/v1/accounts/{TERN['id']}/statuses", "tern"),
        ("bluesky", PROFILE, WREN["handle"]),
    ],
)
def test_a_proxys_404_is_not_taken_for_a_deleted_account(request, harvests, network, path, account):
    (server := request.getfixturevalue(network)).post_now("ferry")
    server.faults[path] += [PAGE_404]
    assert "answered 404" in harvests.run([server], mode="timeline", follow=account)
    assert harvests.states == {network: "failed"} and len(harvests.gaps) == 1


@pytest.mark.parametrize(
    ("network", "path", "account"),
    [
        ("mastodon", "/api/v1/accounts/lookup", "tern"),
        ("bluesky", PROFILE, WREN["handle"]),
        ("twitter", "/2/users/by", "ada"),
    ],
)
def test_an_account_is_looked_up_again_after_an_answer_without_one(
    request, harvests, network, path, account
):
    (server := request.getfixturevalue(network)).post_now("ferry")
    server.faults[path] += [b'{"error": "busy"}']
    harvests.run([server], mode="timeline", follow=account)
    assert harvests.texts() == ["ferry"]


@pytest.mark.parametrize("has_connected", [False, True])
def test_a_mastodon_stream_that_hangs_is_made_up_for_at_the_stop(harvests, mastodon, has_connected):
    mastodon.faults[path := "/api/v1/streaming/hashtag"] += [None if has_connected else HANG]
    with harvests.running([mastodon], track="#ferry", patience=2):
        until(lambda: mastodon.asked(path))
        if has_connected:
            until(lambda: has_caught_up(harvests))
            mastodon.push(HANG)
        moment = post_five(harvests, mastodon)
    (gap,) = harvests.gaps
    assert harvests.texts() == FIVE and covers(gap, moment) and "deletions" in gap["what"]


def test_a_jetstream_that_goes_dead_leaves_a_gap(harvests, bluesky):
    with harvests.running([bluesky], track="#ferry", patience=0.5):
        until(lambda: bluesky.listeners)
        bluesky.push(HANG)
        until(lambda: bluesky.listeners[0][1].empty())
        moment = post_five(harvests, bluesky)
    assert [covers(gap, moment) for gap in harvests.gaps] == [True]


@pytest.mark.parametrize(
    "asked", [{"track": "#ferry"}, {"track": "ferry"}, {"track": "#ferry", "mode": "search"}]
)
def test_a_mastodon_server_with_disabled_feeds_fails_and_owes_its_whole_run(
    harvests, mastodon, asked
):
    mastodon.access |= {"local": "disabled", "remote": "disabled"}
    stop_at = time.time() + 3600
    assert "has closed its" in harvests.run([mastodon], stop_at=stop_at, **asked)
    assert harvests.states == {"mastodon": "failed"}
    assert [covers(gap, stop_at) for gap in harvests.gaps] == ["mode" not in asked]


@pytest.mark.parametrize(("permissions", "count"), [(0, 1), (1 << 20, 2)])
def test_a_half_disabled_feed_is_a_gap_unless_the_token_may_see_it(
    harvests, mastodon, permissions, count
):
    mastodon.access["remote"], mastodon.permissions = "disabled", permissions
    mastodon.post(toot("#ferry"), toot("#ferry", by=GULL))
    harvests.run([mastodon], mode="search", track="#ferry")
    assert len(harvests.texts()) == count
    assert ["other servers" in gap["what"] for gap in harvests.gaps] == [True] * (2 - count)


def test_a_schedule_owes_its_time_from_when_it_was_due_and_says_if_it_falls_short(
    tmp_path, bluesky
):
    add_operators(tmp_path, "ada")
    for text, ago in (("before", 3800), ("missed run", 3600), ("late run", 30)):
        bluesky.posts.append(view := skeet(f"#ferry {text}"))
        bluesky.emit({**event(view), "time_us": (times.now() - ago) * 10**6})
    with no_run_left(tmp_path), console(tmp_path) as url:
        ada = Operator(url, "ada")
        ada.start(bluesky, start=times.iso(times.now() + 3600), every="3600", duration="10m")
        stored(tmp_path, f"UPDATE jobs SET next_at = {times.now() - 3660}")
        until(lambda: bluesky.listeners)
        ada.submit("/jobs/1/stop")
        ada.wait_for(1, "Stopped")
        bluesky.posts += [skeet("bus") for _ in range(4)]
        ada.start(bluesky, mode="search", track="bus", **{"bluesky.max_posts": "2"})
        assert [words(td) for td in ada.wait_for(2, "Incomplete").select("[data-network] td")] == [
            "2",
            "0",
            "1",
            "0",
        ]
    assert texts(tmp_path, "#ferry") == ["#ferry late run", "#ferry missed run"]


@pytest.mark.parametrize(
    ("network", "path", "asked"),
    [
        ("bluesky", "/subscribe", {"track": "#ferry"}),
        ("twitter", X_STREAM, {"follow": "ada"}),
        ("mastodon", "/api/v1/accounts/lookup", {"follow": "tern"}),
    ],
)
def test_a_first_run_that_never_connects_leaves_its_time_to_the_next(
    request, harvests, network, path, asked
):
    (server := request.getfixturevalue(network)).faults[path] += [401]
    harvests.run([server], stop_at=time.time() + 3600, **asked)
    moment = post_five(harvests, server)
    assert [covers(gap, moment) for gap in harvests.gaps] == [True]
    with harvests.running([server], **asked):
        until(lambda: server.listeners or len(server.asked(path)) > 1)
    assert harvests.texts() == FIVE and harvests.gaps == []


def test_tweets_from_just_before_the_stream_opens_are_searched_for(harvests, twitter):
    twitter.faults[X_STREAM] += [HANG]
    with harvests.running([twitter], follow="ada"):
        until(lambda: twitter.asked(X_STREAM))
        harvests.clock.skip(0.01)
        twitter.post_now("early")
        twitter.drop()
        until(lambda: twitter.listeners)
        twitter.post_now("streamed")
    assert harvests.texts() == ["early", "streamed"] and harvests.gaps == []


def test_a_stream_is_not_opened_until_its_rules_are_confirmed(harvests, twitter):
    twitter.faults[f"{X_STREAM}/rules"] += [None, b'{"error": "busy"}']
    with harvests.running([twitter], follow="ada"):
        until(lambda: twitter.listeners)
        assert len(twitter.rules) == 2


def test_a_tweet_that_search_was_slow_to_show_is_not_passed_by_the_stream(harvests, twitter):
    with harvests.running([twitter], follow="ada", due_at=time.time() - 5):
        until(lambda: has_caught_up(harvests))
        twitter.posts.append(new_tweet("slow", days_ago=2 / times.DAY))
        twitter.post_now("streamed")
        until(lambda: b"streamed" in written(harvests.root))
        harvests.clock.skip(40)
        twitter.push(b"\r\n")
        until(lambda: b"slow" in written(harvests.root))
    assert harvests.texts() == ["slow", "streamed"] and harvests.gaps == []


def test_a_catch_up_by_words_records_that_retweets_are_missing(harvests, twitter):
    with harvests.running([twitter], track="ferry"):
        until(lambda: twitter.listeners)
    assert harvests.gaps == []
    moment = post_five(harvests, twitter)
    with harvests.running([twitter], track="ferry"):
        until(lambda: written(harvests.root).count(b"#ferry ") >= 5)
    (gap,) = harvests.gaps
    assert harvests.texts() == FIVE and covers(gap, moment) and "retweets" in gap["what"]


def test_a_catch_up_on_x_ends_at_the_cap_and_the_stream_goes_on(harvests, twitter):
    asked = {"follow": "ada", "settings": {"twitter.max_posts": "3"}}
    with harvests.running([twitter], **asked):
        until(lambda: has_caught_up(harvests))
        post_five(harvests, twitter)  # the last look meets these again
        until(lambda: b"#ferry 4" in written(harvests.root))
    assert harvests.gaps == []
    moment = post_five(harvests, twitter)
    with harvests.running([twitter], **asked):
        until(lambda: b"#ferry 2" in written(harvests.root))
        twitter.post_now("streamed")
    (gap,) = harvests.gaps
    assert covers(gap, moment) and "max_posts" in gap["what"] and "incomplete" in harvests.said
    assert harvests.texts() == sorted([*FIVE, *FIVE[2:], "streamed"])


@pytest.mark.parametrize(
    ("network", "asked", "pause"),
    [
        ("mastodon", {"track": "#ferry"}, 3600),
        ("bluesky", {"follow": WREN["handle"]}, 20 * 3600),
        ("twitter", {"follow": "ada"}, 5 * times.DAY),
        ("twitter", {"track": "ferry", "mode": "search"}, 5 * times.DAY),
    ],
)
def test_healthy_runs_record_no_gap_however_quiet_it_has_been(
    request, harvests, network, asked, pause
):
    (server := request.getfixturevalue(network)).post_now("#ferry")
    for _ in range(3):
        with harvests.running([server], **asked) as thread:
            until(lambda: server.listeners or not thread.is_alive())
        assert harvests.gaps == [] and harvests.states == {network: "done"}
        harvests.clock.skip(pause)


def test_a_twitter_search_after_more_than_a_week_records_what_is_out_of_reach(harvests, twitter):
    twitter.post_now("ferry then")
    harvests.run([twitter], mode="search", track="ferry")
    moment = post_five(harvests, twitter)
    harvests.clock.skip(8 * times.DAY)
    twitter.post_now("ferry now")
    harvests.run([twitter], mode="search", track="ferry")
    (gap,) = harvests.gaps
    assert covers(gap, moment) and not covers(gap, time.time() - 6 * times.DAY)
    assert harvests.texts() == ["ferry now", "ferry then"]


@pytest.mark.parametrize(
    ("network", "path"), [("bluesky", SEARCH), ("mastodon", "/api/v1/timelines/tag/ferry")]
)
def test_a_repeated_search_for_two_terms_stores_each_post_once(request, harvests, network, path):
    server, wanted = request.getfixturevalue(network), [f"#bus #ferry {n}" for n in range(7)]
    for text in wanted[:-1]:
        server.post_now(text)
    server.faults[path] += [None, None, 401] if network == "bluesky" else [401]  # the second term
    harvests.run([server], mode="search", track="#bus, #ferry")
    harvests.clock.skip(1)
    server.post_now(wanted[-1])
    harvests.run([server], mode="search", track="#bus, #ferry")
    assert harvests.texts() == wanted


def test_cursors_without_claims_are_gone_on_from(harvests, bluesky):
    with harvests.running([bluesky], track="#ferry"):
        until(lambda: bluesky.listeners)
    (path,) = harvests.root.glob("collections/new/cursors/*.json")
    path.write_text(json.dumps({"jetstream": json.loads(path.read_text())["jetstream"]}))
    post_five(harvests, bluesky)
    with harvests.running([bluesky], track="#ferry"):
        until(lambda: bluesky.listeners)
    assert harvests.texts() == FIVE and harvests.gaps == []


@pytest.mark.parametrize(
    ("network", "path", "status"), [("bluesky", SEARCH, 403), ("mastodon", TAG, 200)]
)
def test_no_message_shows_a_servers_html(request, harvests, network, path, status):
    (server := request.getfixturevalue(network)).faults[path] += [(PAGE_404[0], status)]
    said = harvests.run([server], mode="search", track="#ferry")
    assert str(status) in said and "<" not in said


class Unclaiming(MastodonHarvester):
    """A plugin's harvester that only keeps what its stream gives."""

    def claimed_sources(self, order):
        return []

    def run(self, session):
        session.keep(toot("#ferry"))
        session.http.get(f"{session.settings['server']}{TAG}")
        session.wait(100)


@pytest.mark.parametrize(("faults", "state"), [([], "done"), ([401], "failed")])
def test_a_plugin_that_claims_nothing_covers_the_time_for_which_it_is_connected(
    harvests, mastodon, monkeypatch, faults, state
):
    monkeypatch.setitem(installed().plugins, "mastodon", Unclaiming())
    mastodon.faults[TAG] += faults
    with harvests.running([mastodon], track="#ferry", stop_at=time.time() + 3600) as thread:
        until(lambda: not thread.is_alive() if faults else mastodon.asked(TAG))
    assert harvests.states == {"mastodon": state} and len(harvests.gaps) == bool(faults)
