"""What a run writes, when it ends, and what it refuses."""

import gzip
import json
import os
import re
import signal
import socket
import time

import pytest

from some_replay import times
from some_replay.config import Config, Settings
from some_replay.errors import UserError
from some_replay.harvest.request import Request, orders_for
from some_replay.networks import NETWORKS
from tests.driving import run
from tests.harvesting import LOCAL, gaps_in, harvest, harvesting, metadata, records, texts, written
from tests.posts import account, event, image, profile, skeet, toot
from tests.standins.server import until


def test_a_run_writes_the_conventions_three_files_without_credentials(tmp_path, mastodon, bluesky):
    (tmp_path / "config.yaml").write_text(LOCAL)
    picture, dead = f"{mastodon.url}/img/harbour.jpg", f"{mastodon.url}/gone"
    status = toot(f'#ferry <a href="{dead}">news</a>', by=account(), **image(picture))
    mastodon.posts.append(status)
    mastodon.faults["/api/v1/timelines/tag/ferry"] += [503]  # whose answer repeats the token
    bluesky.posts.append(skeet("#ferry", by=profile(cdn=bluesky.url), picture="bafkboat"))
    harvest(tmp_path, [mastodon, bluesky], "--mode=search", "--track=#ferry", "--resources")

    folder = tmp_path / "collections/new"
    described, resources, posts = sorted((folder / "archive").glob("*.warc.gz"))
    name = posts.name.removesuffix(".warc.gz")
    assert (described.name, resources.name) == (
        f"{name}.metadata-1.warc.gz",
        f"{name}.resources.warc.gz",
    )
    (info, fields), *responses = records(posts)
    assert f"resources-warc: {resources.name}".encode() in fields and b"Skarholm Library" in fields
    signals = {each.http_headers["X-WARC-signal"]: (each, body) for each, body in responses}
    record, body = signals["mastodon_post"]
    assert signals.keys() == {"mastodon_post", "bluesky_post"} and json.loads(body) == status
    assert record.rec_headers["WARC-Target-URI"] == status["url"]
    assert record.rec_headers["WARC-Date"] == status["created_at"].replace(".000", "")
    assert record.rec_headers["Content-Type"].endswith("format=mastodon_post")
    assert {each.rec_headers["WARC-Warcinfo-ID"] for each, _ in records(described)[1:]} == {
        info.rec_headers["WARC-Record-ID"]
    }
    links = set(metadata(tmp_path, "links").split())
    assert len(links) == 4 and {picture, dead} < links
    assert {each.rec_headers["WARC-Target-URI"] for each, _ in records(resources)[1:]} == links
    orders = json.loads(metadata(tmp_path, "parameters"))["orders"]
    assert (orders[0]["track"], orders[0]["settings"]["server"]) == (["#ferry"], mastodon.url)
    files = [path for path in folder.rglob("*") if path.is_file()]
    everything = b"".join(
        (gzip.decompress if f.suffix == ".gz" else bytes)(f.read_bytes()) for f in files
    )
    assert b"Bearer [removed]" in everything and mastodon.token.encode() not in everything
    assert "3 files (3 with a checksum)" in run(tmp_path, "verify", "new").stdout


def test_a_run_ends_by_itself_while_streams_are_silent_and_a_server_hangs(
    tmp_path, mastodon, bluesky, twitter
):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        server = f"--set=twitter.server=http://127.0.0.1:{mute.getsockname()[1]}"
        said = harvest(
            tmp_path, [mastodon, bluesky, twitter], "--track=#a", "--for=3s", server, status=1
        )
    assert mastodon.listeners and bluesky.listeners
    assert "twitter: failed: it had not answered" in said and said.count("; failed") == 1
    assert not list(tmp_path.glob("collections/new/archive/*.resources.warc.gz"))


def test_closed_files_are_searchable_while_the_run_goes_on_and_another_network_has_failed(
    tmp_path, mastodon, twitter
):
    options = ("--track=#ferry", "--rotate=1s", "--set=twitter.token=expired")
    with harvesting(tmp_path, [mastodon, twitter], *options, status=1):
        until(lambda: mastodon.listeners)
        for count in (1, 2):
            mastodon.post(toot("#ferry"))
            until(
                lambda n=count: (
                    run(tmp_path, "search", "new", "", "--count", status=None).stdout == f"{n}\n"
                )
            )
        assert "running already" in harvest(tmp_path, [mastodon], "--track=#ferry", status=2)
    assert "twitter: failed" in metadata(tmp_path, "log")
    assert len(list(tmp_path.glob("collections/new/archive/*.metadata-1.warc.gz"))) >= 3
    run(tmp_path, "verify", "new")


def test_a_killed_run_loses_nothing_and_the_next_goes_on_from_there(tmp_path, mastodon, bluesky):
    servers, folder = [mastodon, bluesky], tmp_path / "collections/new"
    with harvesting(tmp_path, servers, "--track=#ferry", status=-signal.SIGKILL) as process:
        until(lambda: mastodon.listeners and bluesky.listeners)
        # The stand-in's posts are dated long ago, so only a saved position tells what is new.
        until(lambda: any("#ferry" in each.read_text() for each in folder.glob("cursors/*.json")))
        until(lambda: len(list(folder.glob("cursors/*.json"))) == 2)
        for number in range(20):
            mastodon.post(toot(f"#ferry m{number}"))
            bluesky.post(skeet(f"#ferry b{number}"))
        until(lambda: len(set(re.findall(rb' [mb]\d+[<"]', written(tmp_path)))) == 40)
        process.kill()
    (unfinished,) = folder.glob("archive/.harvesting/*/posts")
    os.truncate(unfinished, unfinished.stat().st_size + 9)  # part of one more record
    run(tmp_path, "index", "new")
    assert len(texts(tmp_path)) == 40 and "Harvesting into new" in metadata(tmp_path, "log")

    mastodon.post(toot("#ferry later"))
    bluesky.post(skeet("#ferry later"))
    with harvesting(tmp_path, servers, "--track=#ferry"):
        until(lambda: written(tmp_path).count(b"later") == 2)
        mastodon.post(toot("#ferry live"))
        until(lambda: b" live" in written(tmp_path))
    assert len(texts(tmp_path)) == 43
    run(tmp_path, "verify", "new")


def test_a_kill_while_catching_up_loses_none_of_the_older_posts(tmp_path, mastodon):
    path = "/api/v1/timelines/tag/ferry"
    with harvesting(tmp_path, [mastodon], "--track=#ferry"):
        until(lambda: mastodon.listeners)
    mastodon.posts += [toot(f"#ferry {number}") for number in range(8)]
    mastodon.faults[path] += [None, *[503] * 20]
    posted_at = times.iso(times.now())
    with harvesting(tmp_path, [mastodon], "--track=#ferry", status=-signal.SIGKILL) as process:
        (cursors,) = tmp_path.glob("collections/new/cursors/*.json")
        until(lambda: '"next"' in cursors.read_text())
        process.kill()
    run(tmp_path, "index", "new")
    assert texts(tmp_path) == ["#ferry 5", "#ferry 6", "#ferry 7"]
    (gap,) = gaps_in(tmp_path)  # which lasts until the run was to stop
    assert gap["from"] <= posted_at and gap["to"] > times.iso(times.now())

    mastodon.faults.clear()
    mastodon.posts.append(toot("#ferry 8"))
    with harvesting(tmp_path, [mastodon], "--track=#ferry"):
        until(lambda: b" 8<" in written(tmp_path))
    assert texts(tmp_path) == [f"#ferry {number}" for number in range(9)]


def test_a_deletion_of_a_killed_runs_post_is_recorded_by_the_next(tmp_path, bluesky):
    with harvesting(tmp_path, [bluesky], "--track=ferry", status=-signal.SIGKILL) as process:
        until(lambda: list(tmp_path.glob("collections/new/cursors/*.json")))
        bluesky.post(view := skeet("ferry"))
        moment = str(bluesky.events[-1]["time_us"])
        until(lambda: moment in next(tmp_path.glob("collections/new/cursors/*.json")).read_text())
        process.kill()
    bluesky.emit(event(view, "delete"))
    with harvesting(tmp_path, [bluesky], "--track=ferry"):
        until(lambda: b"delete" in written(tmp_path, "metadata"))
    assert texts(tmp_path, "is:deleted") == ["ferry"]


@pytest.mark.parametrize("faults", [[], [400]])
def test_a_search_that_broke_off_goes_on_at_its_page_unless_that_has_expired(
    harvests, bluesky, faults
):
    bluesky.posts += [skeet(f"ferry {number}") for number in range(8)]
    bluesky.faults[path := "/xrpc/app.bsky.feed.searchPosts"] += [None, 401]
    assert "bluesky: 3 post(s)" in harvests.run([bluesky], mode="search", track="ferry")
    bluesky.posts.append(skeet("ferry 8"))
    bluesky.faults[path] += faults
    assert "bluesky: 6 post(s)" in harvests.run([bluesky], mode="search", track="ferry")
    assert len(harvests.texts()) == 9
    assert ["cursor" in query for query, _ in bluesky.asked(path)[2:4]] == [True, not faults]


def test_a_search_that_the_stop_cuts_short_says_so(tmp_path, bluesky):
    bluesky.posts += [skeet(f"ferry {number}") for number in range(8)]
    bluesky.faults[path := "/xrpc/app.bsky.feed.searchPosts"] += [None, *[429] * 50]
    with harvesting(tmp_path, [bluesky], "--mode=search", "--track=ferry", status=1):
        until(lambda: len(bluesky.asked(path)) > 1)
    assert "3 post(s), 0 deletion(s), 1 gap(s), 0 not public; incomplete" in metadata(
        tmp_path, "log"
    )


def test_pauses_grow_and_a_run_that_reaches_nothing_exits_with_2(tmp_path, bluesky):
    path = "/xrpc/app.bsky.feed.searchPosts"
    bluesky.faults[path] += [503] * 9
    said = harvest(tmp_path, [bluesky], "--mode=search", "--track=a", "--for=6s", status=2)
    first, second, third = (at for _, at in bluesky.asked(path))
    assert second - first >= 1 and third - second >= 2 and "failed: " in said


SERVER = {"mastodon.server": "127.0.0.1:9"}
TOKEN = {"twitter.token": "t"}


@pytest.mark.parametrize(
    ("networks", "asked", "message"),
    [
        ("mastodon", {"track": "a", "bbox": "1,2,3,4", "settings": SERVER}, "no places"),
        ("bluesky", {"bbox": "1,2,3,4"}, "no places"),
        ("twitter", {"bbox": "1,2,3,4", "settings": TOKEN}, "25 miles"),
        ("twitter", {"bbox": "3,2,1,nan", "settings": TOKEN}, "not a box"),
        ("mastodon", {"mode": "search", "track": "#a, b", "settings": SERVER}, "only by #hashtag"),
        ("mastodon", {"track": "a"}, "needs mastodon.server"),
        ("twitter", {"track": "a"}, "needs twitter.token"),
        ("bluesky twitter", {"follow": "ada", "settings": TOKEN}, "Bluesky: none of the accounts"),
        ("bluesky", {"follow": "tern@home.example"}, "not a handle on Bluesky"),
        ("bluesky", {"mode": "timeline", "track": "a"}, "needs accounts"),
        ("bluesky", {}, "needs words"),
        ("bluesky", {"mode": "search", "track": "a"}, "needs a login"),
        ("bluesky", {"track": "a OR b"}, "operators"),
        ("bluesky", {"track": "a -b"}, "operators"),
        ("bluesky", {"track": "ferr*"}, "operators"),
        ("bluesky", {"track": "@wren"}, "no whole handle"),
        ("bluesky", {"track": 'a "b'}, "stray"),
        ("bluesky", {"track": "#ferry."}, "stray"),
        ("bluesky", {"track": "a", "lang": "da) OR (x"}, "language code"),
        ("bluesky", {"track": "a", "settings": SERVER}, 'No setting "mastodon.server"'),
        (
            "bluesky",
            {"track": "a", "settings": {"bluesky.server": "https://u:p@a.example"}},
            "password",
        ),
        ("myspace", {"track": "a"}, "There are: bluesky"),
    ],
)
def test_what_cannot_be_honoured_is_refused(tmp_path, networks, asked, message):
    with pytest.raises(UserError, match=message):
        orders_for(Request("new", networks.split(), **asked), Config(tmp_path), is_trusted=True)


@pytest.mark.parametrize(
    ("site", "message"),
    [({"blusky": {}}, '"blusky", which is no harvester'), ({"bluesky": {"srver": "a"}}, "srver")],
)
def test_a_misspelt_name_in_the_config_is_refused(tmp_path, site, message):
    config = Config(tmp_path, Settings(harvest=site))
    with pytest.raises(UserError, match=message):
        orders_for(Request("new", ["bluesky"], track="a"), config, is_trusted=True)


@pytest.mark.parametrize(
    "option", ["--for=soon", "--until=2001-01-01", "--bbox=1,2,3,4", "--set=x"]
)
def test_a_refusal_comes_before_any_request_or_file(tmp_path, bluesky, option):
    harvest(tmp_path, [bluesky], "--track=a", option, status=2)
    assert bluesky.requests == [] and list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "settings",
    [{"bluesky.server": "a.example"}, {"bluesky.handle": "me.example", "bluesky.password": "p"}],
)
def test_bluesky_may_be_searched_with_a_login_or_on_another_server(tmp_path, settings):
    request = Request("new", ["bluesky"], "search", "a", settings=settings)
    assert orders_for(request, Config(tmp_path), is_trusted=True)


@pytest.mark.parametrize("mode", ["search", "timeline", "filter", "follow"])
def test_reading_from_x_is_capped_by_default(tmp_path, mode):
    request = Request("new", ["twitter"], mode, "a", "ada", settings=TOKEN)
    (order,) = orders_for(request, Config(tmp_path), is_trusted=True)
    assert order.cap == 1000


def test_a_request_has_the_same_cursors_as_in_the_first_release(tmp_path):
    settings = {**TOKEN, "twitter.max_posts": "7"}
    request = Request("new", ["twitter"], "search", "a", settings=settings)
    (order,) = orders_for(request, Config(tmp_path), is_trusted=True)
    assert order.key == "twitter-3ba84c6cf8d8eb8e"


def test_a_run_stops_at_a_given_time(tmp_path, bluesky):
    stop = time.time() + 4
    harvest(tmp_path, [bluesky], "--track=a", time.strftime("--until=%FT%TZ", time.gmtime(stop)))
    assert time.time() > stop - 1 and bluesky.listeners


@pytest.mark.parametrize(
    ("server", "is_trusted", "token"),
    [
        ("home.example", False, "ours"),
        ("other.example", False, None),
        ("other.example", True, None),
    ],
)
def test_the_sites_token_goes_only_to_the_sites_server(tmp_path, server, is_trusted, token):
    site = {"mastodon": {"server": "https://home.example/", "token": "ours"}}
    request = Request("new", ["mastodon"], track="a", settings={"mastodon.server": server})
    (order,) = orders_for(request, Config(tmp_path, Settings(harvest=site)), is_trusted=is_trusted)
    assert order.settings["token"] == token


@pytest.mark.parametrize(
    ("site", "token"), [({"server": "home.example", "token": "ours"}, None), ({"token": "a"}, "a")]
)
def test_a_server_from_the_environment_gets_no_token_that_is_anothers(
    tmp_path, monkeypatch, site, token
):
    monkeypatch.setenv("SOME_REPLAY_MASTODON_SERVER", "other.example")
    config = Config(tmp_path, Settings(harvest={"mastodon": site}))
    (order,) = orders_for(Request("new", ["mastodon"], track="a"), config, is_trusted=True)
    assert order.settings["token"] == token


@pytest.mark.parametrize(("server", "password"), [("jetstream", "ours"), ("pds", None)])
def test_a_bluesky_login_is_not_archived_and_goes_only_to_its_own_server(
    tmp_path, server, password
):
    site = {"bluesky": {"handle": "me@library.example", "password": "ours"}}
    request = Request("new", ["bluesky"], track="a", settings={f"bluesky.{server}": "a.example"})
    (order,) = orders_for(request, Config(tmp_path, Settings(harvest=site)), is_trusted=False)
    assert order.settings["password"] == password and order.is_guarded
    assert "library" not in json.dumps(order.public())


@pytest.mark.parametrize(("text", "is_kept"), [("the #Ferry!", True), ("#ferrys ferry", False)])
def test_a_tag_that_is_only_text_is_tracked_too(tmp_path, text, is_kept):
    request = Request("new", ["bluesky"], track="#ferry")
    (order,) = orders_for(request, Config(tmp_path), is_trusted=True)
    (seen,) = NETWORKS["bluesky"].read(json.dumps(skeet(text, facets=[])).encode()).posts
    assert order.admits(seen, seen.post, frozenset()) == is_kept
