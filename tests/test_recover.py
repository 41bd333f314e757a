"""`recover`, against stock pywb and a stand-in for the Wayback Machine."""

import gzip
import io
import json
import os
import signal
import socket
import tracemalloc
import zipfile
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import pytest

import some_replay
from some_replay import times
from some_replay.config import Settings
from some_replay.demo import pictures
from some_replay.ingest import id_lists
from some_replay.recover import journal, listings, posts
from some_replay.recover.sources import source_named
from some_replay.recover.wanted import read_lists
from some_replay.util.report import Report
from tests.builders import BO, photo, tweet, url_of, video, web_record
from tests.driving import PROGRAMS, Archive, add_here, free_port, http, running
from tests.forking import Forked
from tests.pages import login_wall, page_tweet, profile_page, status_page
from tests.recovering import confine, recovering
from tests.standins.server import DROP, until
from tests.standins.wayback import CDX, CUT, CUT_UNSEEN, Capture, redirect

ROOT, PARENT, REPLY, OTHER, LATE, ALIEN, PACKED = (
    1100000000000000001 + n * 2**40 for n in range(7)
)
PICTURE = "https://pbs.twimg.com/media/Pier"
JSON, JPEG = "application/json", "image/jpeg"
WALL = login_wall()


def status(number, handle="ada", site="https://twitter.com", **options):
    body = status_page(number, f"Post {number}", handle=handle)
    return Capture(f"{site}/{handle}/status/{number}", body, **options)


def as_json(post, url=None, **options):
    return Capture(url or url_of(post), json.dumps(post).encode(), JSON, **options)


def story():
    """Ada's account, one post of which answers Bo's, which answers Cy's."""
    root = tweet("The old pier, this morning", id=ROOT, at="2019-02-25T11:50:00Z")
    root["user"] = {**BO, "id": 103, "id_str": "103", "screen_name": "cy", "name": "Cy Moss"}
    at = "2019-02-25T11:55:00Z"
    parent = tweet("It was longer", id=PARENT, by=BO, at=at, reply_to=root, media=[photo("Pier")])
    reply = tweet("So it was", id=REPLY, at="2019-02-25T12:00:00Z", reply_to=parent)
    listed = page_tweet(LATE, "Only on the profile", user_id=101)
    first, second = (profile_page([listed], user_id=101, bio=bio) for bio in ("Early", "Later"))
    own = status_page(OTHER, "From the mobile site", user_id=101)
    return [
        Capture(url_of(reply), WALL, at="20210101000000"),
        as_json(reply, f"http://twitter.com:80/Ada/status/{REPLY}%22", at="20220901000000"),
        Capture(f"https://mobile.twitter.com/ada/status/{OTHER}?s=20", own, is_revisit=True),
        Capture("https://twitter.com/ada", first, at="20190401000000"),
        Capture("https://twitter.com/ada", first + b" ", at="20190401090000"),
        Capture("https://x.com/ada?lang=da", second, at="20200101000000"),
        status(ALIEN, "ada2"),
        status(ALIEN + 1, "adam"),
        as_json(parent, f"https://x.com/Bo_b/status/{PARENT}", at="20230801000000"),
        as_json(root, f"https://twitter.com/i/web/status/{ROOT}", at="20220701000000"),
        Capture(f"{PICTURE}?format=jpg&name=small", pictures.seascape(1, (600, 340)), JPEG),
    ]


@pytest.fixture
def recover(tmp_path, monkeypatch):
    with recovering(tmp_path, Archive(tmp_path, "c", None), monkeypatch) as command:
        yield command


@pytest.fixture(scope="module")
def pywb(tmp_path_factory):
    """Stock pywb, which cuts each list at 4 rows. `zipped` has the index of `c` as ZipNum."""
    root, port = tmp_path_factory.mktemp("pywb"), free_port()
    packed = gzip.compress(status(PACKED, "zed").body)
    records = [
        web_record(c.url, c.body, c.mime, date=times.iso(times.parse_timestamp(c.at)))
        for c in story()
    ]
    records += [
        web_record(
            status(PACKED, "zed").url,
            packed,
            "text/html",
            Content_Encoding="gzip",
            Server="tsa",
            X_Own="1",
        ),
        web_record("https://l.example/a", b"", status="301 Moved", Location="/b"),
        web_record("https://l.example/b", b"<p>Harbour news", "text/html"),
    ]
    held = Archive(root, "c", None)
    add_here(held, held.file(b"".join(records), "crawl.warc.gz"))
    (zipped := root / "zipped").mkdir()
    summary, blocks, lines = "", b"", held.cdxj()
    for start in range(0, len(lines), 2):
        block = gzip.compress("".join(f"{line}\n" for line in lines[start : start + 2]).encode())
        summary += f"{lines[start].split(' {')[0]}\tpart\t{len(blocks)}\t{len(block)}\t{start}\n"
        blocks += block
    (zipped / "part.gz").write_bytes(blocks)
    (zipped / "index.idx").write_text(summary)
    (zipped / "index.loc").write_text("part\tpart.gz\n")
    index = {"type": "zipnum", "path": "zipped/index.idx", "max_blocks": 2}
    declared = {"zipped": {"index": index, "archive_paths": "collections/c/archive/"}}
    (root / "config.yaml").write_text(json.dumps({"query_limit": 4, "collections": declared}))

    def is_listening():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    command = [PROGRAMS / "wayback", "-d", root, "-b", "127.0.0.1", "-p", port]
    with running(command, root / "stock.log", r"(Starting) Gevent Server"):
        until(is_listening)
        yield f"http://127.0.0.1:{port}"


@pytest.mark.parametrize("source", ["pywb", "wayback"])
def test_an_account_its_missing_parents_and_a_picture_make_a_whole_thread(
    source, archive, page, tmp_path, monkeypatch, request
):
    source = source if source == "wayback" else f"{request.getfixturevalue('pywb')}/c/"
    with recovering(tmp_path, archive, monkeypatch) as recover:
        recover.wayback.captures = story()
        recover.wayback.faults.update(
            {"resumeKey": [429, DROP], f"{PARENT}": [CUT], "name=small": [None, DROP, CUT]}
        )
        done = recover("--account", "@Ada", "--missing", "--resources", source=source)
        assert "Posts: 4 found, 0 not found, 0 failed." in done.stderr
        assert "Profile pages: 2 found, 0 not found, 0 failed." in done.stderr
        assert "5 new posts in all" in done.stderr
        assert recover.held() == [ROOT, PARENT, REPLY, OTHER, LATE]
        bios = [
            recover.collection.account("x.com/ada", at=at) for at in ("2019-04-01", "2020-01-01")
        ]
        assert [each.description for each in bios] == ["Early", "Later"]
        findings = recover.collection.verify()
        assert findings.faults == findings.remarks == []
        recover("--account", "ada", "--missing", "--resources", source=source)
        assert len(recover.records()) == 7

    about = archive.card(f"x.com/i/status/{PARENT}").find("a", string="About this capture")
    assert (
        f"20230801000000id_/https://x.com/Bo_b/status/{PARENT}"
        in http.get(archive.server + about["href"]).text
    )
    page.goto(f"{archive.url}mp_/https://twitter.com/ada/status/{REPLY}")
    text = page.locator("main").inner_text()
    assert text.index("The old pier") < text.index("It was longer") < text.index("So it was")
    assert "not in this archive" not in text
    page.wait_for_function("() => [...document.images].some(each => each.naturalWidth == 600)")
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(
            path=Path(folder, f"recovered-{request.node.callspec.id}.png"), full_page=True
        )


# pywb


@pytest.mark.parametrize("collection", ["c", "zipped"])
def test_pywb_gives_bare_ids_under_any_handle_though_it_cuts_or_pages_its_lists(
    recover, pywb, collection
):
    done = recover(
        "--ids", recover.ids(PACKED, ALIEN, ALIEN + 1, REPLY, 8), source=f"{pywb}/{collection}"
    )
    assert recover.held() == [REPLY, ALIEN, ALIEN + 1, PACKED]
    assert "https://twitter.com/i/web/status/8 was not found." in done.stderr
    assert "4 found, 1 not found, 0 failed" in done.stderr


def test_arquivo_is_a_pywb_that_is_asked_under_each_handle(recover, pywb):
    recover.configure(archives={"arquivo": {"replay": f"{pywb}/c/", "cdx": f"{pywb}/zipped/cdx"}})
    listed = recover.ids(ROOT, f"{PARENT} bo_b", status(OTHER).url, ALIEN)
    assert f"{ALIEN} was not found" in recover("--ids", listed, source="arquivo").stderr
    assert recover.held() == [ROOT, PARENT, OTHER]


def test_another_some_replay_gives_its_records_and_no_derived_capture(recover, archive):
    page = status_page(ROOT, below=[page_tweet(REPLY)])
    crawl = web_record(status(ROOT).url, page, "text/html", date="2020-01-01T00:00:00Z")
    add_here(archive, archive.file(crawl, "crawl.warc.gz"))
    recover("--account", "ada", source=archive.url)
    assert [(each.date, each.body) for each in recover.records()] == [
        ("2020-01-01T00:00:00Z", page)
    ]


def test_pywbs_rewriting_of_headers_is_undone_and_redirects_stay_in_the_archive(recover, pywb):
    recover.add(tweet("https://l.example/a"))
    recover("--ids", recover.ids(status(PACKED, "zed").url), "--resources", source=f"{pywb}/c/cdx")
    records = {record.url: record for record in recover.records()}
    page = records[status(PACKED, "zed").url]
    assert page.body == status(PACKED, "zed").body
    assert dict(page.http_headers.headers) == {
        "Content-Type": "text/html",
        "Server": "tsa",
        "X-Own": "1",
        "Content-Length": str(len(page.body)),
    }
    assert records["https://l.example/a"].http_headers["Location"] == "/b"
    assert records["https://l.example/b"].body == b"<p>Harbour news"


def test_a_url_that_is_no_collection_is_said_to_be_none(recover, pywb):
    done = recover("--account", "ada", source=f"{pywb}/nope", status=2)
    assert f"there is no collection at {pywb}/nope/" in done.stderr
    done = recover("--account", "ada", source=recover.wayback.url, status=2)
    assert "/cdx is no CDX API: it answers 404" in done.stderr


# The records


def test_a_record_is_the_sites_own_answer_and_names_the_archive(recover):
    url, body = f"http://twitter.com:80/ada/status/{ROOT}", gzip.compress(status(ROOT).body)
    own = [("server", "tsa_b"), ("content-length", len(body)), ("transfer-encoding", "chunked")]
    served = [("content-encoding", ""), ("Content-Encoding", "gzip"), ("Set-Cookie", "wb=1")]
    recover.wayback.captures = [Capture(url, body, headers=own, served=served)]
    recover("--ids", recover.ids(status(ROOT).url))
    (record,) = recover.records()
    assert (record.url, record.date, record.body) == (url, "2019-03-01T12:00:00Z", body)
    assert dict(record.http_headers.headers) == {
        "server": "tsa_b",
        "Content-Type": "text/html; charset=utf-8",
        "Content-Encoding": "gzip",
        "Content-Length": str(len(body)),
    }
    source = f"{recover.wayback.url}/web/20190301120000id_/{url}"
    assert record.rec_headers["WARC-Source-URI"] == source
    assert record.rec_headers["WARC-Creation-Date"] > "2025"
    ledger = json.loads((recover.archive.path / "added.jsonl").read_text())
    assert set(ledger["checksums"]) == {
        each.name for each in recover.archive.path.glob("archive/r*")
    }
    assert recover.wayback.paths(CDX) == []  # replay alone has served


def test_a_cut_body_is_never_kept(recover):
    whole = status(ROOT).body
    recover.wayback.captures = [
        status(ROOT, at="20190301000000", headers=[("content-length", len(whole) + 1)]),
        status(ROOT, at="20190302000000", served=[("Content-Encoding", "gzip")])._replace(
            body=gzip.compress(whole)[:-9]
        ),
        status(ROOT, at="20190303000000")._replace(body=whole + b"<!-- good -->"),
        status(
            ROOT, at="20190304000000", served=[("Warning", "299 wayback content truncated")]
        )._replace(body=whole + b"<"),
    ]
    recover.wayback.faults["20190303"] = [CUT_UNSEEN, CUT, DROP]
    recover("--ids", recover.ids(status(ROOT).url))
    assert [record.body for record in recover.records()] == [whole + b"<!-- good -->"]


def test_another_sites_capture_cannot_pose_as_a_tweets(recover):
    claim = [("Link", f'<{status(ROOT).url}>; rel="original"')]
    recover.wayback.captures = [Capture("https://evil.example/", status(ROOT).body, served=claim)]
    onward = ("Location", "/web/20190301120000id_/https://evil.example/")
    recover.wayback.faults[f"id_/{status(ROOT).url}"] = [(302, onward)]
    assert "claims to be of" in recover("--ids", recover.ids(status(ROOT).url)).stderr
    assert recover.records() == []


# Finding posts


def test_other_captures_are_tried_far_apart_and_within_a_bound(recover):
    def walls(number):
        return [
            Capture(status(number).url, WALL + b" " * n, at=f"2021{n + 1:02}01000000")
            for n in range(11)
        ]

    limited = Capture(status(ROOT).url, b"Slow down", at="20200101000000", status=429)
    recover.wayback.captures = [
        limited,
        *walls(ROOT),
        status(ROOT, at="20220101000000"),
        *walls(OTHER),
    ]
    done = recover("--ids", recover.ids(status(ROOT).url, status(OTHER).url))
    assert recover.held() == [ROOT] and "1 found, 1 not found, 0 failed" in done.stderr
    assert len(recover.wayback.paths(f"000000id_/{status(OTHER).url}")) == 7
    assert len(recover.records()) == 1 and "answered 429" not in done.stderr


def test_a_bare_id_is_found_by_the_urls_without_a_handle(recover):
    recover.wayback.captures = [
        redirect(f"https://twitter.com/statuses/{ROOT}", status(ROOT).url),
        status(ROOT, at="20190505000000"),
        as_json(tweet(id=PARENT), f"https://x.com/i/status/{PARENT}"),
        as_json(tweet(id=REPLY), f"https://twitter.com/i/web/status/{REPLY}%22"),
        redirect(f"https://twitter.com/i/status/{OTHER}", "https://twitter.com/login"),
        status(OTHER),
    ]
    done = recover("--ids", recover.ids(ROOT, PARENT, REPLY, OTHER))
    assert recover.held() == [ROOT, PARENT, REPLY] and f"{OTHER} was not found" in done.stderr
    assert len(recover.wayback.paths(CDX)) == 2 and recover.wayback.paths("login") == []


def test_posts_share_a_query_unless_it_lists_too_much(recover, monkeypatch):
    monkeypatch.setattr(listings, "FEW_ROWS", 3)
    numbers = [ROOT + n for n in (0, 1, 10, 11)]
    recover.wayback.captures = [status(n)._replace(url=f"{status(n).url}?s=20") for n in numbers]
    recover("--ids", recover.ids(*(status(n).url for n in numbers)))
    assert recover.held() == numbers and len(recover.wayback.paths(CDX)) == 3


def test_missing_brings_quotes_and_originals_and_uses_the_handles_that_are_known(recover):
    parent, quoted, original = (tweet(id=n, by=BO) for n in (ROOT, PARENT, OTHER))
    reply = {**tweet("no", reply_to=parent), "in_reply_to_screen_name": None, "entities": {}}
    quote = {**tweet(f"see {url_of(quoted)}"), "quoted_status_id_str": str(PARENT)}
    v2_user = {"id": "101", "username": "ada", "name": "Ada"}
    repost = {"id": "9", "text": "RT @Bo_b: hello", "author_id": "101", "author": v2_user}
    repost |= {
        "created_at": "2021-01-01T00:00:00Z",
        "referenced_tweets": [{"type": "retweeted", "id": str(OTHER)}],
    }
    recover.add(reply, quote, repost, tweet(by=BO))
    recover.wayback.captures = [*map(as_json, (parent, quoted, original))]
    planned = recover("--missing", "--dry-run").stdout.split()
    assert planned == [url_of(each).lower() for each in (parent, quoted, original)]
    assert recover.wayback.paths() == []
    assert "3 found, 0 not found" in recover("--missing").stderr


def test_the_archive_is_not_asked_about_what_is_held_or_withheld(recover):
    mine = tweet(id=OTHER, reply_to=tweet(id=PARENT, by=BO), media=[photo("Pier")])
    recover.add(mine, tweet(by=BO))
    recover.collection.withhold(["x.com/bo_b", status(ROOT).url, f"{PICTURE}.jpg"])
    by_bo = as_json(tweet(id=LATE, by=BO), f"https://twitter.com/i/web/status/{LATE}")
    recover.wayback.captures = [status(ROOT), status(OTHER), status(PARENT, "bo_b"), by_bo]
    listed = recover.ids(ROOT, OTHER, LATE)
    done = recover(
        "--account", "bo_b", "--account", "ada", "--ids", listed, "--missing", "--resources"
    )
    assert "Posts: 0 found, 0 not found, 0 failed, 1 already held, 3 withheld." in done.stderr
    asked = " ".join(recover.wayback.paths()).lower()
    assert [each for each in (ROOT, OTHER, PARENT, "bo_b", "pier") if str(each) in asked] == []
    assert recover.records() == []


def test_a_post_that_is_held_only_in_part_is_completed_once(recover):
    recover.add(*({**tweet("Post…", id=n), "truncated": True} for n in (ROOT, LATE)))
    rows = f"id,text,created_at,username\n{REPLY},Post {REPLY},2019-02-25 12:00:00,ada\n"
    columns = "columns: {id: id, text: text, created_at: created_at, author.handle: username}"
    mapping = recover.archive.file(columns.encode(), "columns.yaml")
    with some_replay.open(recover.archive.root) as root:
        root.add("c", recover.archive.file(rows.encode(), "t.csv"), columns=mapping)
    quoted = f"""<div class="QuoteTweet-innerContainer" data-item-id="{OTHER}" data-user-id="11"
        data-screen-name="ada"><div class="QuoteTweet-text">Post</div></div>"""
    quoting = status(PARENT)._replace(body=status_page(PARENT, inside=quoted))
    # Its own page does not say which post it answers, and never will.
    reply = status(REPLY)._replace(body=status_page(REPLY, is_reply_to="true"))
    recover.wayback.captures = [status(ROOT), quoting, reply, status(OTHER)]
    listed = recover.ids(*(status(n).url for n in (ROOT, PARENT, REPLY, OTHER, LATE)))
    assert f"{LATE} was not found: only part of it is held." in recover("--ids", listed).stderr
    assert len(recover.records()) == 4
    assert recover("--ids", listed, "--dry-run").stdout.split() == [status(LATE).url]


def test_narrower_queries_are_made_where_a_prefix_is_refused(recover):
    recover.wayback.too_popular = ("/ada", str(ALIEN))
    wall = Capture(status(ALIEN, "zed").url, WALL, at="20100101000000")
    recover.wayback.captures = [*story()[:4], wall, status(ALIEN, "zed")]
    recover("--account", "ada", "--ids", recover.ids(wall.url))
    assert recover.held() == [REPLY, OTHER, LATE, ALIEN]


def test_a_dry_run_lists_an_account_and_makes_nothing(recover):
    recover.wayback.captures = story()
    done = recover("--account", "https://x.com/Ada", "--dry-run")
    assert done.stdout.splitlines()[:2] == [status(REPLY).url, status(OTHER).url]
    assert "c: 4 to look for." in done.stderr
    assert recover.wayback.paths("/web/") == [] and not recover.archive.path.exists()


# Resources


def test_resources_are_matched_by_the_rules_and_taken_from_nearest_the_post(recover):
    folder = "https://video.twimg.com/ext_tw_video/77/pu/vid"
    text = "https://sho.rt/AbC https://news.example/b?utm_source=tw https://sho.rt/xyz"
    recover.add(tweet(text, media=[video()]), tweet(media=[photo("Pier")]))
    add_here(
        recover.shown,
        recover.archive.file(
            web_record("https://sho.rt/AbC", status="404 Gone", date="2026-01-01T00:00:00Z")
        ),
    )
    article, near = b'<link rel=stylesheet href="/s.css?v=2"><img src=lost.png>', "20210122000000"
    recover.wayback.captures = [
        Capture(f"{folder}/320x180/Lo.mp4", b"small", "video/mp4"),
        Capture(f"{folder}/1280x720/Best.mp4?tag=1", b"large", "video/mp4"),
        Capture(f"{PICTURE}.jpg", b"<h1>Gone</h1>"),
        Capture(f"{PICTURE.lower()}.jpg:orig", b"another", JPEG),
        Capture(f"{PICTURE}.jpg:large", b"pier", JPEG),
        redirect("https://sho.rt/AbC", "https://news.example/a"),
        Capture("https://sho.rt/XYZ", b"another"),
        Capture("https://news.example/a", b"old", at="20100101000000"),
        Capture("https://news.example/a", article, at=near),
        Capture("https://news.example/s.css?v=1", b"a{background:url(i.png)}", "text/css"),
        Capture("https://news.example/i.png", b"icon", "image/png"),
        Capture("https://news.example/b?fbclid=1", b"tracked"),
    ]
    done = recover("--resources")
    bodies = {b"large", b"pier", b"", article, b"a{background:url(i.png)}", b"icon", b"tracked"}
    assert {record.body for record in recover.records()} == bodies
    assert "https://news.example/lost.png was not found." in done.stderr
    assert "6 already held" in recover("--resources").stderr and len(recover.records()) == 7


def test_redirects_that_lead_nowhere_are_followed_once_and_not_kept(recover):
    recover.add(tweet("https://a.example/1"))
    recover.wayback.captures = [
        redirect(
            f"https://a.example/{step}", f"https://a.example/{step % 3 + 1}", f"201{n}0101000000"
        )
        for step in (1, 2, 3)
        for n in range(8)
    ]
    assert "https://a.example/1 was not found." in recover("--resources").stderr
    assert len(recover.wayback.paths("id_/https://a.example")) <= 3 * 7 and recover.records() == []


def test_a_redirect_out_of_the_archive_is_not_followed(recover):
    recover.add(tweet("https://news.example/a"))
    recover.wayback.faults["news.example/a"] = [(302, ("Location", "https://news.example/a"))] * 5
    done = recover("--resources", status=1)
    assert "failed: the archive answered 302, towards https://news.example/a." in done.stderr


# Pace and faults


def test_the_rate_limits_are_kept_and_429_is_honoured(recover):
    recover.wayback.captures = story()
    recover.wayback.faults.update({"resumeKey": [429], str(OTHER): [(429, ("Retry-After", "7"))]})
    recover("--account", "ada")
    requests = recover.wayback.requests
    for text, least in ((CDX, 60 / 24), ("/web/", 60 / 480)):
        moments = [at for path, at in requests if text in path]
        assert min(b - a for a, b in pairwise(moments)) == pytest.approx(least)
    waits = [round(b[1] - a[1]) for a, b in pairwise(requests) if a[0] == b[0]]
    assert waits == [60, 7]


def test_a_known_archive_has_its_limits_under_any_spelling():
    wayback, arquivo = (source_named(name, Settings()) for name in ("wayback", "arquivo"))
    assert source_named("http://web.archive.org/web", Settings()) == wayback
    assert source_named("https://www.arquivo.pt/wayback/", Settings()) == arquivo
    assert wayback.queries_per_minute == 24 and arquivo.queries_per_minute < 250


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (DROP, "seems to be down"),
        (503, "seems to be down: the archive answered 503"),
        (403, "seems to block us"),
        (429, "keeps answering 429"),
        ((429, ("Retry-After", "3600")), "asks to be left alone for 3,600 seconds"),
    ],
)
def test_the_run_stops_soon_if_the_archive_is_down_or_blocks_us(recover, fault, words):
    recover.wayback.faults["/"] = [fault] * 100
    done = recover("--ids", recover.ids(*range(1000, 1050)), status=2)
    assert words in done.stderr and len(recover.wayback.requests) <= 7


def test_a_run_that_is_stopped_keeps_and_counts_what_it_has_brought(recover):
    recover.wayback.captures = [status(ROOT)]
    recover.wayback.faults[str(OTHER)] = [500] * 99
    done = recover("--ids", recover.ids(status(ROOT).url, status(OTHER).url), status=1)
    assert "has failed 10 requests in a row" in done.stderr and "c: 1 found" in done.stderr
    assert recover.held() == [ROOT]


def test_one_bad_capture_fails_alone_and_only_it_is_asked_for_again(recover):
    recover.wayback.captures = [status(ROOT), status(PARENT), status(REPLY)]
    recover.wayback.faults.update({status(ROOT).url: [500] * 99, f"/{PARENT}": [403] * 99})
    listed = recover.ids(*(status(n).url for n in (ROOT, PARENT, REPLY, OTHER)))
    done = recover("--ids", listed, status=1)
    assert f"{ROOT} failed: the archive answered 500." in done.stderr
    assert f"{PARENT} was not found: the archive answered 403." in done.stderr
    recover.wayback.requests.clear()
    recover.wayback.faults.clear()
    assert "1 found, 2 not found, 0 failed, 1 already held" in recover("--ids", listed).stderr
    assert recover.wayback.paths() == recover.wayback.paths(str(ROOT))
    recover("--ids", listed)  # once it has finished, it starts afresh
    assert recover.wayback.paths(str(OTHER))


def test_what_was_not_found_long_ago_is_asked_for_last(recover, monkeypatch):
    listed = recover.ids(status(ROOT).url, status(OTHER).url)
    monkeypatch.setitem(posts.BATCH, "wayback", 1)
    recover.wayback.faults[str(OTHER)] = [(429, ("Retry-After", "3600"))] * 2
    recover("--ids", listed, status=2)
    recover.wayback.requests.clear()
    monkeypatch.setattr(journal, "KEPT_SECONDS", -1)
    recover("--ids", listed, status=2)
    assert recover.wayback.paths(str(ROOT)) == []
    assert "2 not found" in recover("--ids", listed).stderr and recover.wayback.paths(str(ROOT))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_goes_on_without_loss_or_duplicates(recover, number):
    recover.wayback.captures = story()
    words = ["some-replay", *recover.words("--account", "ada", "--missing")]
    recover.wayback.faults[f"/{PARENT}"] = [lambda: os.kill(until(lambda: started)[0].pid, number)]
    started, log = [], recover.archive.root / "log"
    started.append(Forked(words, [log, log], confine))
    assert started[0].wait(60) == (130 if number == signal.SIGINT else -number), log.read_text()
    recover.wayback.requests.clear()
    recover("--account", "ada", "--missing")
    assert recover.held() == [ROOT, PARENT, REPLY, OTHER, LATE] and len(recover.records()) == 6
    assert recover.wayback.paths("id_/https://twitter.com/ada") == []


# What users give


A, B = 1234567890123456789, 1234567890123456791
BARE, NAMED = (
    [f"https://twitter.com/{name}/status/{number}" for number in (A, B)]
    for name in ("i/web", "ada")
)


def zipped(**members):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as file:
        for name, text in members.items():
            file.writestr(f"ids/{name}.txt", text)
    return content.getvalue()


LISTS = {
    "ZIP": (zipped(README="2020 edition", monday=str(A), tuesday=str(B)), BARE),
    "BOM and header": (f"\ufefftweet_id\r\n{A}\r\n\r\n{B}\r\n{A}".encode(), BARE),
    "UTF-16": (f'"{A}"\n"{B}"\n'.encode("utf-16"), BARE),
    "gzip": (gzip.compress(f"# ids\n{A}\n{B}\n".encode()), BARE),
    "JSON": (json.dumps([A, str(B)]).encode(), BARE),
    "labels": (f"2020-01-01,{A},1\n2020-01-02,{B},0\n".encode(), BARE),
    "URLs": (
        f"https://x.com/Ada/status/{A}?s=20\nmobile.twitter.com/ada/statuses/{B}".encode(),
        NAMED,
    ),
    "handles": (f"{A}\t@ada\nada {B}\n".encode(), NAMED),
    "table": (
        f'Tweets\nuser_id;text;status_id;screen_name\n5;"a;\n6";x{A};ada\n5;b;x{B};ada\n'.encode(),
        NAMED,
    ),
    "numbered rows": (
        f"id,link\n1,{NAMED[0]}\n2,https://web.archive.org/web/20200101000000/{NAMED[1]}".encode(),
        NAMED,
    ),
    "mended": (f"id,url\n1.23457E+18,{NAMED[0]}\n1.23457E+18,{NAMED[1]}\n".encode(), NAMED),
}


@pytest.mark.parametrize("kind", LISTS)
def test_lists_are_read_as_people_save_them(recover, kind):
    content, urls = LISTS[kind]
    assert recover("--ids", recover.archive.file(content), "--dry-run").stdout.split() == urls


def test_a_long_list_is_not_held_in_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(id_lists, "_LONGEST_LINE", 1000)
    monkeypatch.setattr("some_replay.util.inputs._CHUNK", 1000)
    monkeypatch.setattr(id_lists, "_SAMPLE", 50)
    numbers = range(A, A + 1500)
    (path := tmp_path / "ids.json").write_text(json.dumps([*numbers]))
    tracemalloc.start()
    try:
        listed = read_lists([path], Report())
        assert all(post.identity == str(n) for post, n in zip(listed, numbers, strict=True))
        assert tracemalloc.get_traced_memory()[1] < 200 * len(numbers)
    finally:
        tracemalloc.stop()


def test_rounded_ids_and_bad_lines_are_refused_by_name(recover):
    listed = recover.ids(A, "1.23457E+18", "1,23457E+18", "1234567890123450000", "soon")
    done = recover("--ids", listed, "--dry-run", status=1)
    assert done.stdout.split() == BARE[:1]
    assert done.stderr.count("an id that a spreadsheet has rounded") == 3
    assert 'line 4 has an id that a spreadsheet has rounded, "1234567890123450000"' in done.stderr
    assert 'line 5 has what is not an id, "soon"' in done.stderr
    cut = gzip.compress(f"{A}\n{B}\n".encode(), 0)[:-14]
    done = recover("--ids", recover.archive.file(cut), "--dry-run", status=1)
    assert done.stdout.split() == BARE[:1] and "cut short" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "source", "words"),
    [
        (["--account", "ada"], "waybak", 'No archive "waybak". Give wayback, arquivo, or'),
        (["--account", "ada"], "ftp://127.0.0.1/c", "is not the URL of an archive"),
        (["--account", "ada"], "http://me:pw@127.0.0.1/c", "cannot have a login"),
        (["--account", "ada/*"], "wayback", "is not a Twitter handle"),
        (["--ids", os.devnull], "wayback", "has no tweet id"),
        (["--missing"], "wayback", 'No collection "c"'),
    ],
)
def test_a_mistake_stops_it_before_anything_is_made(recover, arguments, source, words):
    assert words in recover(*arguments, source=source, status=2).stderr
    assert not recover.archive.path.exists()
