"""The example plugin as pip installs it, and plugins that are broken."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.builders import jsonl, tweet, user
from tests.driving import PROJECT, Archive, run, serving, words
from tests.harvesting import arguments, harvest, texts
from tests.local_site import answer, local_site
from tests.operating import Operator, add_operators, console, no_run_left
from tests.posts import skeet, toot

EXAMPLE = PROJECT / "examples/fourchan"


@pytest.fixture(scope="module")
def with_example(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugins")
    install = ["install", "--quiet", "--no-index", "--no-build-isolation", "--target", folder]
    subprocess.run([sys.executable, "-m", "pip", *install, EXAMPLE], check=True)
    return {**os.environ, "PYTHONPATH": str(folder)}


def test_the_examples_own_tests_pass(with_example):
    command = [sys.executable, "-m", "pytest", "-c", EXAMPLE / "pyproject.toml", EXAMPLE / "tests"]
    subprocess.run(command, check=True, env=with_example)


def test_the_example_appears_in_the_form_and_harvests(tmp_path, with_example):
    post = {"no": 7, "resto": 0, "time": 1_700_000_000, "com": "boats", "tim": 1, "ext": ".jpg"}
    reply = {"no": 8, "resto": 7, "time": 1_700_000_009, "com": "more boats"}
    add_operators(tmp_path, "ada")
    with local_site() as site, console(tmp_path, env=with_example) as url, no_run_left(tmp_path):
        site.routes |= {
            "/po/threads.json": answer(b'[{"threads": [{"no": 7, "last_modified": 1}]}]'),
            "/po/thread/7.json": answer(json.dumps({"posts": [post, reply]}).encode()),
            "/po/1.jpg": answer(b"picture"),
        }
        ada = Operator(url, "ada")
        source = ada.page("/new").select_one(".source:has([value='4chan'])")
        assert source.select_one("svg path")["d"] and "Board (required)" in words(source)
        site.settings = {"4chan.board": "po", "4chan.server": site.url, "4chan.files": site.url}
        ada.start(site, mode="search", track="boats", resources="on")
        assert words(ada.wait_for(1, "Finished").select_one("[data-network] td")) == "2"
    with serving(tmp_path, env=with_example) as server:
        page = Archive(tmp_path, "new", server).html("mp_/https://boards.4chan.org/po/thread/7")
        assert page.select_one(".full .media img") and "more boats" in words(page)
    assert '"4chan" is missing' in run(tmp_path, "search", "new", "boats", status=2).stderr


def with_plugins(folder, entry_points):
    """An environment in which the folder's modules are installed."""
    (info := folder / "broken-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: broken\nVersion: 1\n")
    (info / "entry_points.txt").write_text(entry_points)
    return {**os.environ, "PYTHONPATH": f"{folder}{os.pathsep}{PROJECT}"}


def test_broken_plugins_are_reported_and_skipped(tmp_path, bluesky):
    env = with_plugins(
        tmp_path,
        "[some_replay.harvesters]\nexits = exits:A\nodd = json:JSONDecoder\nbluesky = absent:A\n"
        "[some_replay.networks]\nlost = absent:B\n",
    )
    (tmp_path / "exits.py").write_text("raise SystemExit(3)")
    bluesky.posts.append(skeet("ferry"))
    said = run(tmp_path, *arguments([bluesky], "--mode=search", "--track=ferry"), env=env).stderr
    assert "bluesky: 1 post(s)" in said and said.count("is skipped") == 4
    listed = run(tmp_path, "harvest", "networks", status=1, env=env).stdout
    assert "mastodon.server" in listed and "exits" not in listed
    add_operators(tmp_path, "ada")
    with console(tmp_path, env=env) as url:
        assert '"exits" (exits:A) is skipped' in words(Operator(url, "ada").page("/new"))


NUMBERED = """
from some_replay.errors import UnknownShapeError
from some_replay.model import *
from some_replay.networks.objects import JsonNetwork

class Board(JsonNetwork):
    name = title = "board"
    icon = "M4 4h16"

    def read_object(self, document):
        if "board_post" not in document:
            raise UnknownShapeError("it is not from the board")
        author = Account("board", "77", "board:ada")
        post = Post("board", document["board_post"], 1_700_000_000, "77", text="boats")
        return Contents(
            [Sighting(post, author, Counts(), True)],
            [AccountSighting(author, AccountCounts())],
            ties=[Tie("board", "like", "78", post.id), Tie("board", "follow", "78", "77")],
        )

    def post_url(self, post_id, handle):
        return f"https://board.example/p/{post_id}"

    def account_url(self, account_id, handle):
        return f"https://board.example/u/{account_id}"

    def is_handle(self, text):
        return text.startswith("board:")
"""


def test_a_plugins_numeric_ids_are_searched_and_exported_apart_from_equal_ones_of_tweets(tmp_path):
    env = with_plugins(tmp_path, "[some_replay.networks]\nboard = board:Board\n")
    (tmp_path / "board.py").write_text(NUMBERED)
    archive = Archive(tmp_path, "c", None)
    archive.run(
        "add", archive.file(jsonl({"board_post": "5"}, tweet(id=5, by=user(77, "bo")))), env=env
    )
    for query in ("from:77", "conversation_id:5"):
        assert archive.run("search", query, "--count", env=env).stdout == "2\n"
    graph = archive.run("export", "-f", "graph", "-o", "-", env=env).stdout
    assert {"from": "board:78", "type": "follows", "to": "board:77"} in map(
        json.loads, graph.splitlines()
    )
    archive.run("export", "-f", "sqlite", "-o", tmp_path / "out.db", env=env)
    with closing(sqlite3.connect(tmp_path / "out.db")) as db:
        assert db.execute("SELECT * FROM liked_tweet").fetchall() == [("board:78", "board:5")]
        assert db.execute("SELECT id, author_id FROM tweet ORDER BY 1").fetchall() == [
            ("5", "77"),
            ("board:5", "board:77"),
        ]
    nodes = archive.run("export", "-f", "gexf", "-o", "-", env=env).stdout
    assert 'id="77" label="bo"' in nodes and 'id="board:77" label="board:ada"' in nodes


FAULTY = """
from some_replay.harvest.mastodon import MastodonHarvester


class Faulty(MastodonHarvester):
    name = "faulty"

    @property
    def network(self):
        return MastodonHarvester().network

    def run(self, session):
        super().run(session)
        session.cursors["place"] = object()
"""


def test_a_plugin_that_fails_in_a_run_keeps_its_posts_and_stops_no_other(
    tmp_path, mastodon, bluesky
):
    env = with_plugins(tmp_path, "[some_replay.harvesters]\nfaulty = faulty:Faulty\n")
    (tmp_path / "faulty.py").write_text(FAULTY)
    mastodon.posts.append(toot("#ferry one"))
    bluesky.posts.append(skeet("#ferry two"))
    own = (f"--set=faulty.server={mastodon.url}", f"--set=faulty.token={mastodon.token}")
    options = ("--network=faulty", *own, "--mode=search", "--track=#ferry")
    assert "faulty: failed: TypeError" in harvest(tmp_path, [bluesky], *options, env=env, status=1)
    assert texts(tmp_path) == ["#ferry one", "#ferry two"]
    assert "bluesky: 0 post(s)" in harvest(tmp_path, [bluesky], *options, env=env, status=1)
