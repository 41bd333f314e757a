"""`some_replay.open`, as notebooks and scripts use it."""

import csv
import json
import pickle
import re
import shutil
import subprocess
import sys
from datetime import UTC, datetime

import msgspec
import pytest

import some_replay
from some_replay.views.post_table import COLUMNS
from some_replay.views.public import FIELDS
from tests.builders import BO, jsonl, photo, tweet, url_of, user
from tests.driving import PROJECT, Archive

FIRST = tweet("#Debate @Bo_b and @BO_B", id=1, media=[photo("A")], favorite_count=3, lang="da")
REPLY = tweet("no", id=2, by=BO, reply_to=FIRST, at="2021-01-22")
RETWEET = tweet(id=3, by=BO, retweet_of=FIRST, at="2021-01-23")


@pytest.fixture
def election(tmp_path):
    (tmp_path / "posts").write_bytes(jsonl(FIRST, REPLY, RETWEET, b"not JSON"))
    with some_replay.open(tmp_path) as archive:
        tally = archive.add("election", tmp_path / "posts")
        assert (tally.posts, tally.skipped, list(archive)) == (3, 1, ["election"])
        yield archive["election"]


def script(code, folder):
    (folder / "script.py").write_text(code)
    done = subprocess.run([sys.executable, "script.py"], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_posts_threads_accounts_and_top_lists(election):
    assert election.count("#debate -is:retweet") == 1 and election.count(type="account") == 2
    found = list(election.search("#debate", sort="oldest"))
    assert [(post.id, post.author.handle) for post in found] == [("1", "ada"), ("3", "Bo_b")]
    assert election.post("x.com/i/status/1") == found[0] == pickle.loads(pickle.dumps(found[0]))
    assert isinstance(found[0], some_replay.Post) and found[0].metrics.likes == 3
    assert found[0].created_at == datetime(2021, 1, 21, 12, tzinfo=UTC)
    thread = election.thread(url_of(REPLY))
    assert (thread.ancestors, thread.post.text) == (found[:1], "no")
    assert [reply.id for reply in election.thread(url_of(FIRST)).replies] == ["2"]
    assert election.account("x.com/bo_b", at=found[0].created_at).name == "Bo Berg"
    assert msgspec.to_builtins(election.stats("tags", query="lang:da", top=20)) == [
        {"value": "debate", "count": 2, "query": "lang:da is:direct #debate"}
    ]


def test_json_and_every_table_agree(election, tmp_path):
    assert election.export("csv", tmp_path / "out.csv", query="#debate").posts == 2
    row = next(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    table, post = election.to_arrow("#debate"), election.post(url_of(FIRST))
    assert list(row) == table.column_names == list(COLUMNS)
    assert post.mentions == row["mentions"].split() == table["mentions"][0].as_py() == ["Bo_b"]
    flat = {**msgspec.structs.asdict(post), **msgspec.structs.asdict(post.metrics)}
    flat |= {f"author_{name}": value for name, value in msgspec.to_builtins(post.author).items()}
    flat["media"] = [each.url for each in post.media]
    assert table.select(FIELDS).to_pylist()[0] == {name: flat[name] for name in FIELDS}
    assert election.to_arrow("absent", columns=["id", "text"]).shape == (0, 2)
    assert str(election.to_pandas()["replies"].dtype) == "Int64"


def test_a_takedown_holds_at_once_for_what_was_opened_before(election, tmp_path):
    running = election.search(sort="oldest")
    assert next(running).id == "1" and election.stats("authors_by_tweets")[0].value == "Bo_b"
    Archive(tmp_path, "election", None).run("withhold", "x.com/bo_b")
    assert list(running) == [] and election.to_arrow().num_rows == election.count() == 1
    assert [each.value for each in election.stats("authors_by_tweets")] == ["ada"]
    assert election.release("x.com/bo_b") == election.withhold(url_of(REPLY), reason="Case 14") == 1
    with pytest.raises(some_replay.WithheldError):
        election.post(url_of(REPLY))
    election.index(rebuild=True)
    assert election.count() == 2 and not election.verify().faults


def test_an_iterator_outlives_a_rebuild_and_the_archives_closing(election, tmp_path):
    with some_replay.open(tmp_path) as archive:
        running = archive["election"].search(sort="oldest")
        assert next(running).id == "1"
    election.index(rebuild=True)
    (tmp_path / "notice").write_bytes(jsonl({"id": "2", "action": "delete", "reason": "protected"}))
    archive.add("election", tmp_path / "notice")
    assert [post.id for post in running] == ["3"]


def test_a_forked_worker_can_search(election, tmp_path):
    code = """
import multiprocessing, some_replay
def count(query): return some_replay.open()["election"].count(query)
print(count(""), multiprocessing.get_context("fork").Pool(1).apply_async(count, ["no"]).get(60))
"""
    assert script(code, tmp_path).split() == ["3", "1"]


def test_every_failure_is_one_of_our_errors(election, tmp_path):
    archive = some_replay.open(tmp_path)
    for error, words, call in (
        (some_replay.NotArchivedError, 'mean "election"', lambda: archive["elcetion"]),
        (some_replay.NotArchivedError, "not in", lambda: election.post("x.com/i/status/9")),
        (some_replay.NotArchivedError, "no folder", lambda: some_replay.open("absent")["c"]),
        (some_replay.UserError, "not Post", lambda: election.withhold(next(election.search()))),
        (some_replay.UserError, "not a time", lambda: election.account("x.com/ada", at="May")),
        (some_replay.UserError, "never closed", lambda: election.search('"a')),
        (some_replay.UserError, "must be one of", lambda: election.stats("colours")),
        (some_replay.UserError, "is no column", lambda: election.to_arrow(columns=["colour"])),
        (some_replay.UserError, "exists", lambda: election.export("csv", tmp_path / "posts")),
        (some_replay.UserError, "no such file", lambda: archive.add("c", ["absent"])),
        (some_replay.UnavailableError, "too long", lambda: election.export("csv", "a" * 300)),
    ):
        with pytest.raises(error, match=words):
            call()


def test_a_script_needs_no_main_guard_and_nothing_is_patched(tmp_path):
    posts = (tweet("x " * 2000, by=user(number, f"u{number}")) for number in range(1, 3000))
    (tmp_path / "posts").write_bytes(jsonl(*posts))
    (tmp_path / "config.yaml").write_text(
        "{some_replay: {processes: 2}, embargo: {before: '2001'}}"
    )
    code = """
import socket, ssl, sys, threading, time
def state(): return socket.socket, ssl.SSLContext, threading.Lock, time.sleep, sys.stdout
before = state()
import some_replay
print("once")
with some_replay.open() as archive:
    archive.add("c", ["posts"])
    print(archive["c"].count(), archive["c"].post(next(archive["c"].search()).url).network)
print(state() == before, "loky" in sys.modules)
"""
    assert script(code, tmp_path).split() == ["once", "2999", "twitter", "True", "True"]


def test_the_manuals_examples_run(demo, tmp_path):
    manual = (PROJECT / "docs/python.md").read_text()
    code = "\n".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL))
    printed = script(code.replace('open(".")', f'open("{demo.root}")'), tmp_path)
    assert (
        "author_handle" in printed
        and "lastferry" in printed
        and (tmp_path / "ferry.parquet").exists()
    )
    methods = [name for name in vars(some_replay.Collection) if not name.startswith("_")]
    assert [name for name in methods if f"`{name}(" not in manual] == ["reader"]


def test_the_notebook_answers_its_questions(demo, tmp_path, monkeypatch, capsys):
    shutil.copytree(demo.path, tmp_path / "collections/demo")
    monkeypatch.setenv("SOME_REPLAY_ROOT", str(tmp_path))
    names = {}
    for cell in json.loads((PROJECT / "examples/last-ferry.ipynb").read_text())["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
    printed = capsys.readouterr().out
    assert "began at 2022-05-14T19:00" in printed and "@ingrid_at_sea: Tonight" in printed
    circles = [line.lower() for line in printed.splitlines() if line.startswith("A circle")]
    topics = ("birding", "savetheterne", "commute")
    assert [sum(topic in line for line in circles) for topic in topics] == [1, 1, 1]
    others, campaign = names["authors"].to_pylist()
    assert campaign["days_old"] < 5 < 365 < others["days_old"] and campaign["client"] == "BulkPost"
    assert "0 other posts" in printed and "8 posts matching “set:toll”" in printed
