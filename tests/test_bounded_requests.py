"""No one page or visitor holds up the server, which runs here under a cap on memory and time."""

import gzip
import itertools
import random
import re
import select
import socket
import string
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from urllib.parse import quote, urlsplit

import brotlicffi
import gevent
import psutil
import pytest

from some_replay.web.supervisor import MOST_DOWNLOADS, MOST_HEAVY, Request, Supervisor
from tests.builders import jsonl, tweet, url_of, web_record
from tests.driving import Archive, run, words
from tests.limits import serving_capped

POST = tweet("an ordinary post")
ROWS = 10_000
REWRITTEN = {  # each kind's modifier, type and content, and what shows that it was rewritten
    "js": ("js_", "text/javascript", b"location = '/a';", "wombat"),
    "worker": ("wkr_", "text/javascript", b"close();", "wombatWorkers.js"),
    "css": ("cs_", "text/css", b"a { background: url(/a.png) }", "/http://example.org/a.png"),
    "json?callback=jsonp1": ("mp_", "application/json", b"jsonp0({});", "jsonp1({})"),
    "hls": ("mp_", "application/x-mpegURL", b"#EXTM3U\na.ts\n", "a.ts"),
}
MIB = b" " * 2**20
PHRASES = itertools.product(("of", "the", "to", "of of", "to to"), string.ascii_lowercase)
SLOW_QUERY = " OR ".join(f'"{words} {letter}*"' for words, letter in PHRASES)


def packed(url, blocks, encoding, packer):
    body = b"".join(map(packer.process, blocks)) + packer.finish()
    return web_record(url, body, "text/html", Content_Encoding=encoding)


def heavy_records():
    row = b'<tr><td><a href="/row">1</a></td><td>2</td></tr>'
    yield web_record("http://example.org/table", b"<table>" + row * ROWS, "text/html")
    for kind, (_, mime, content, _) in REWRITTEN.items():
        yield web_record(f"http://example.org/{kind}", content, mime)
    yield web_record("http://example.org/odd.css", b"url(" + b" " * 8000, "text/css")
    bomb = gzip.compress(b"<html>") + gzip.compress(MIB) * 600
    yield web_record("http://example.org/gzip", bomb, "text/html", Content_Encoding="gzip")
    packer = brotlicffi.Compressor(quality=2)
    yield packed("http://example.org/br", [b"<html>", *[MIB] * 100], "br", packer)
    yield web_record("http://example.org/video", random.Random(1).randbytes(2**23), "video/mp4")


def wordy_posts():
    """Posts that are slow to search for the end of a phrase."""
    letters, choose = string.ascii_lowercase, random.Random(1).choice
    vocabulary = ["".join(each) for each in itertools.product(letters, repeat=3)]
    for _ in range(1500):
        pairs = (f"{choose(('of', 'the', 'to'))} {choose(vocabulary)}" for _ in range(400))
        yield tweet(" ".join(pairs))


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("bounded")
    (root / "pages.warc.gz").write_bytes(b"".join(heavy_records()))
    (root / "posts.jsonl").write_bytes(jsonl(POST, *wordy_posts()))
    run(root, "add", "heavy", root / "pages.warc.gz", root / "posts.jsonl", status=None)
    return root


@contextmanager
def served(root):
    with serving_capped(root) as server:
        yield Archive(root, "heavy", server)
    assert not re.search("Traceback|was sent SIG", (root / "server.log").read_text())


@pytest.fixture(scope="module")
def site(root):
    with served(root) as archive:
        yield archive


@pytest.fixture(scope="module")
def impatient(root, tmp_path_factory):
    """The same collection, on a server that gives a request two seconds."""
    other = tmp_path_factory.mktemp("impatient")
    Archive(root, "heavy", None).with_settings(other, request_seconds=2)
    with served(other) as archive:
        yield archive


def asking(archive, path, version="1.1"):
    """Sends a request, and returns its socket. Little of the answer fits in before it is read."""
    visitor = socket.socket()
    visitor.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    visitor.settimeout(60)
    visitor.connect(("127.0.0.1", urlsplit(archive.server).port))
    visitor.sendall(f"GET /heavy/{path} HTTP/{version}\r\nHost: localhost\r\n\r\n".encode())
    return visitor


def cpu_seconds(archive):
    """Of the server, and of all that it has started."""
    ours = [each for each in psutil.Process().children() if each.is_running()]
    [server] = [each for each in ours if str(archive.root) in each.cmdline()]
    total = 0
    for process in (server, *server.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def cpu_until_idle(archive):
    """The CPU seconds that the server spends from now until it has nothing to do."""
    first = last = cpu_seconds(archive)
    while True:
        time.sleep(0.5)
        before, last = last, cpu_seconds(archive)
        if last - before < 0.02:
            return last - first


def test_cards_are_served_while_a_long_page_is_rewritten(site):
    site.card(url_of(POST))
    with ThreadPoolExecutor() as pool:
        page, cards = pool.submit(site.get, "mp_/http://example.org/table"), 0
        while not page.done():
            site.get(f"mp_/{url_of(POST)}")
            cards += 1
    assert page.result().text.count('href="/heavy/mp_/http://example.org/row"') == ROWS
    assert cards > 20


@pytest.mark.parametrize("encoding", ["gzip", "br"])
def test_a_page_that_unpacks_to_too_much_is_refused_and_offered_as_it_is(site, encoding):
    page = site.html(f"mp_/http://example.org/{encoding}", 422)
    assert "It is larger than 64 MiB." in words(page.main)
    path = page.main.a["href"].removeprefix("/heavy/")
    original = site.get(path, headers={"Accept-Encoding": encoding}, stream=True)
    assert original.headers["Content-Encoding"] == encoding and len(original.raw.read()) < 2**20


def test_a_range_of_a_body_that_unpacks_to_too_much_is_refused(site):
    site.get("id_/http://example.org/gzip", 422, headers={"Range": "bytes=0-9"})


@pytest.mark.parametrize("kind", REWRITTEN)
def test_a_file_of_each_kind_is_rewritten(site, kind):
    modifier, _, _, expected = REWRITTEN[kind]
    assert expected in site.get(f"{modifier}/http://example.org/{kind}").text


@pytest.mark.parametrize("path", ["_/api/search", "_/search", "_/stats", "_/export"])
def test_work_ends_when_its_visitors_leave(site, path):
    with ExitStack() as visitors:
        for number in range(4):
            query = quote(f"{SLOW_QUERY} OR n{number}")
            visitors.enter_context(asking(site, f"{path}?q={query}&format=sqlite"))
        assert site.ids("ordinary") == [POST["id_str"]]
    assert cpu_until_idle(site) < 1  # each would take more than that


def test_visitors_who_stay_do_not_keep_a_search_out(site):
    with ExitStack() as visitors:
        path = f"_/search?q={quote(SLOW_QUERY)}"
        slow = [visitors.enter_context(asking(site, path)) for _ in range(MOST_HEAVY + 1)]
        [first, *_], _, _ = select.select(slow, [], [], 60)
        assert first.recv(12) == b"HTTP/1.1 503"
        assert site.ids("ordinary") == [POST["id_str"]]


def test_a_third_large_download_waits_for_one_to_end_and_a_small_one_does_not():
    supervisor = Supervisor(60)
    first, second, third, small = (Request(supervisor, {}) for _ in range(4))
    first.begin_download(10**6)
    second.begin_download(10**6)
    waiting = gevent.spawn(third.begin_download, 10**6)
    gevent.sleep(0)
    small.begin_download(1000)
    assert third not in supervisor.downloads
    first.end()
    waiting.get()
    assert third in supervisor.downloads


def test_work_that_cannot_be_stopped_is_not_chosen_to_make_room(monkeypatch):
    monkeypatch.setattr("some_replay.web.supervisor._LONG_RUN", 0)
    supervisor = Supervisor(60)
    *holders, newcomer = (Request(supervisor, {}) for _ in range(MOST_HEAVY + 1))
    for each in holders:
        supervisor.heavy.take(each)
    holders[0].shields = 1
    waiting = gevent.spawn(supervisor.heavy.take, newcomer)
    gevent.sleep(0)
    supervisor.heavy.make_room()
    waiting.kill()
    assert [each for each in holders if each.reason_to_stop] == [holders[1]]


@pytest.mark.parametrize(
    "path",
    [f"_/search?q={quote(SLOW_QUERY)}", "cs_/http://example.org/odd.css"],
    ids=["search", "css"],
)
def test_a_request_past_the_deadline_is_stopped_and_says_so(impatient, path):
    assert "more than 2 seconds" in words(impatient.html(path, 503).main)
    assert cpu_until_idle(impatient) < 1


def test_stalled_downloads_make_way_for_another(site):
    with ExitStack() as visitors:
        for _ in range(MOST_DOWNLOADS):
            stalled = visitors.enter_context(asking(site, "_/export?format=jsonl"))
            assert stalled.recv(12) == b"HTTP/1.1 200"
        cpu_until_idle(site)
        assert site.get("_/export?format=ids&q=ordinary").text == f"{POST['id_str']}\n"


@pytest.mark.parametrize("path", ["_/export?format=jsonl", "id_/http://example.org/video"])
def test_a_stalled_response_is_broken_off_and_does_not_look_complete(impatient, path):
    with asking(impatient, path, "1.0") as visitor:
        assert visitor.recv(12).endswith(b" 200")
        broken = select.poll()
        broken.register(visitor, select.POLLERR)
        assert broken.poll(30_000)
        with pytest.raises(ConnectionResetError):
            visitor.makefile("rb").read()


def test_a_download_does_not_look_complete_when_the_server_is_stopped(root, tmp_path):
    Archive(root, "heavy", None).with_settings(tmp_path)
    with served(tmp_path) as archive:
        with asking(archive, "_/export?format=ids&q=ordinary", "1.0") as visitor:
            assert visitor.makefile("rb").read().endswith(f"\n{POST['id_str']}\n".encode())
        visitor = asking(archive, "_/export?format=jsonl", "1.0")
        assert visitor.recv(12).endswith(b" 200")
    with visitor, pytest.raises(ConnectionResetError):
        visitor.makefile("rb").read()
