"""What a killed command leaves is gone after the next, and nothing else is."""

import os
import signal
import subprocess
import sys
import time

import pytest

import some_replay
from tests.builders import jsonl, tweet, tweet_record
from tests.driving import PROGRAMS, Archive, add_here, run

# Runs `work`, and kills itself at the first report of progress.
STOPPED = """
import os, signal, sys
{before}
from some_replay.archive import Archive
from some_replay.util.report import Report

class Fatal(Report):
    def advance(self, units, remaining=None):
        if units:
            os.kill(os.getpid(), signal.SIGKILL)

archive = Archive(sys.argv[1], Fatal())
{work}
"""


@pytest.fixture(scope="module")
def posts(tmp_path_factory):
    archive = Archive(tmp_path_factory.mktemp("root"), "posts", None)
    add_here(archive, archive.file(jsonl(*(tweet() for _ in range(1000)))))
    return archive


@pytest.fixture
def temporary(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("temporary")
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


def stopped(archive, work, before="", prefix=()):
    script = STOPPED.format(work=work, before=before)
    done = subprocess.run(
        [*prefix, sys.executable, "-c", script, archive.root], capture_output=True
    )
    assert done.returncode == -signal.SIGKILL, done.stderr


def exporting(archive):
    return [
        PROGRAMS / "some-replay",
        "--root",
        archive.root,
        "export",
        "posts",
        "-f",
        "sqlite",
        "-o",
    ]


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def next_command(archive):
    run(archive.root, "search", archive.name, "hello", env=os.environ)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_export_leaves_nothing_for_good(posts, tmp_path, temporary, number):
    with subprocess.Popen([*exporting(posts), tmp_path / "out"]) as export:
        while not any(temporary.glob("*/tidy")):
            assert export.poll() is None
            time.sleep(0.005)
        export.send_signal(number)
    assert bool(names_in(temporary)) == (number == signal.SIGKILL)
    next_command(posts)
    assert (names_in(tmp_path), names_in(temporary)) == ([], [])


def test_a_killed_reader_of_a_read_only_index_leaves_nothing_for_good(posts, temporary, bound):
    search = next(posts.path.glob("derived/*/search"))
    search.chmod(0o555)
    try:
        stopped(posts, "archive['posts'].to_arrow()", prefix=bound)
    finally:
        search.chmod(0o755)
    assert names_in(temporary)
    next_command(posts)
    assert names_in(temporary) == []


def test_without_nameless_files_the_next_export_to_the_folder_clears_up(posts, tmp_path):
    before = "del os.O_TMPFILE"
    stopped(posts, f"archive['posts'].export('ids', '{tmp_path}/out')", before=before)
    assert names_in(tmp_path)
    some_replay.open(posts.root)["posts"].export("ids", tmp_path / "other")
    assert names_in(tmp_path) == ["other", "other.about.json"]


def test_neither_a_running_export_nor_a_users_files_are_swept(posts, temporary):
    theirs = [".some-replay-notes.scratch", "some-replay-abcd1234"]
    for name in theirs:
        (temporary / name).mkdir()
    theirs.append(".some-replay-0123456789abcdef.scratch")
    (temporary / theirs[-1]).symlink_to(theirs[0])
    with subprocess.Popen([*exporting(posts), "-"], stdout=subprocess.PIPE) as export:
        export.stdout.read(1)  # it waits for us to read on
        during = set(temporary.rglob("*"))
        next_command(posts)
        assert set(temporary.rglob("*")) == during and len(during) > len(theirs)
        export.communicate()
    assert export.returncode == 0 and names_in(temporary) == sorted(theirs)


def test_index_clears_up_after_a_killed_add_and_add_leaves_a_users_download_alone(tmp_path):
    archive = Archive(tmp_path, "posts", None)
    stopped(archive, f"archive.add('posts', '{archive.file(tweet_record(tweet()))}')")
    assert names_in(archive.path / "archive")
    some_replay.open(tmp_path)["posts"].index()
    assert names_in(archive.path / "archive") == []
    (download := archive.path / "archive/.large.warc.gz.part").touch()
    add_here(archive, archive.file(jsonl(tweet())))
    assert download.exists()
