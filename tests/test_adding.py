"""What `add` does to a collection's folder."""

import gzip
import os
import pty
import subprocess

import pytest

from tests.builders import (
    BO,
    jsonl,
    tweet,
    tweet_record,
    url_of,
    v2_page,
    v2_tweet,
    warcinfo,
    zipped,
)
from tests.driving import PROGRAMS, add_here


def snapshot(archive):
    files = (path for path in archive.path.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if not path.name.endswith(("-shm", "-wal"))}


def test_the_summary_counts_distinct_posts(archive):
    known, original = tweet("known"), tweet("only inside", by=BO)
    archive.add(known)
    retweets = [tweet(retweet_of=original), tweet(retweet_of=original)]
    done = archive.add(known, known, *retweets, {"limit": {"track": 1}})
    assert done.stderr == f"{archive.name}: 4 posts (3 new, 1 embedded), 1 notice, 0 skipped.\n"
    assert done.stdout == ""


def test_a_warc_is_taken_unchanged(archive):
    warc = warcinfo() + tweet_record(tweet())
    archive.add_warc(warc, name="harvest.warc.gz")
    assert (archive.path / "archive/harvest.warc.gz").read_bytes() == warc


def test_adding_the_same_files_again_changes_nothing_whatever_their_names(archive):
    contents = [jsonl(tweet()), tweet_record(tweet())]
    files = [archive.file(content) for content in contents]
    archive.run("add", *files)
    before = snapshot(archive)
    done = archive.run("add", *files, *(archive.file(content) for content in contents))
    assert snapshot(archive) == before
    assert done.stderr.count("is already there") == 4


def test_a_file_is_recognised_even_if_the_ledger_is_lost(archive):
    files = [archive.file(jsonl(tweet())), archive.file(tweet_record(tweet()))]
    archive.run("add", *files)
    before = sorted((archive.path / "archive").iterdir())
    (archive.path / "added.jsonl").unlink()
    archive.run("add", *files)
    assert sorted((archive.path / "archive").iterdir()) == before


def test_a_different_file_with_the_same_name_overwrites_nothing(archive):
    posts = [tweet() for _ in range(4)]
    for post in posts[:2]:
        archive.add_warc(tweet_record(post), name="day.warc.gz")
    for post in posts[2:]:
        archive.run("add", archive.file(jsonl(post), "day.jsonl"))
    for post in posts:
        assert archive.get(f"id_/{url_of(post)}").json() == post


def test_in_place_links_to_the_warc_and_a_missing_disk_loses_nothing(archive):
    post = tweet()
    content = tweet_record(post)
    warc = archive.file(content, "far.warc.gz")
    archive.run("add", "--in-place", warc)
    assert (archive.path / "archive/far.warc.gz").readlink() == warc
    assert archive.get(f"id_/{url_of(post)}").json() == post
    warc.unlink()
    assert "far.warc.gz cannot be read" in archive.run("index", status=1).stderr
    assert archive.ids() == [post["id_str"]]
    archive.run("add", "--in-place", archive.file(content, "moved.warc.gz"))
    assert archive.get(f"id_/{url_of(post)}").json() == post and len(archive.cdxj()) == 1


def test_a_folder_is_searched_and_what_is_unknown_in_it_is_named(archive):
    (archive.inbox / "deep").mkdir()
    archive.file(jsonl(tweet()), "deep/a.json")
    archive.file(b"hello\n", "notes.txt")
    archive.file(b"\0", ".DS_Store")
    archive.file(gzip.compress(b"[2021-01-21] INFO started\n"), "harvest.log.gz")
    archive.file(b"https://a.example/?id=1,2\n", "links")
    archive.file(b'{"track": "ferry"}', "settings.json")
    archive.file(b"", "quiet.log")
    for name in ("here", "again"):
        (archive.inbox / name).symlink_to(archive.inbox)
    done = archive.run("add", archive.inbox)
    assert f"Ignored {archive.inbox}/notes.txt: unknown kind of file" in done.stderr
    assert "5 files ignored, 0 skipped" in done.stderr and len(archive.ids()) == 1


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (b"<h1>Forbidden</h1>", "a.warc.gz"),
        (b'{"a": 1}\n{"a": 2}', "posts"),
        (repr(tweet()).encode(), "log"),
        (bytes(9), "day.gz"),
    ],
)
def test_a_file_in_a_folder_that_may_have_held_tweets_is_not_merely_ignored(archive, content, name):
    archive.file(jsonl(tweet())), archive.file(content, name)
    assert add_here(archive, archive.inbox).skipped == 1


def test_standard_input_takes_any_kind_of_file(archive):
    contents = [jsonl(tweet()), tweet_record(tweet()), zipped({"a": jsonl(tweet())})]
    for content in contents:
        with archive.file(content).open("rb") as file:
            archive.run("add", "-", stdin=file)
    assert len(archive.ids()) == 3 and (archive.path / "archive/stdin.warc.gz").exists()


def test_a_warc_that_was_copied_while_being_written_is_completed_not_doubled(archive):
    whole = tweet_record(tweet()) + tweet_record(tweet())
    archive.add_warc(whole[:-20], name="live.warc.gz", status=1)
    archive.add_warc(whole, name="live.warc.gz")
    archive.add_warc(whole[:-40], name="live.warc.gz")
    assert [path.read_bytes() for path in (archive.path / "archive").iterdir()] == [whole]
    assert len(archive.cdxj()) == 2 and archive.run("verify")


def test_odd_file_names_still_replay(archive):
    post = tweet()
    archive.run("add", archive.file(jsonl(post), "søg {1} 100%*\n.jsonl"))
    assert archive.get(f"id_/{url_of(post)}").json() == post


def test_collected_time_is_the_first_that_is_known(archive):
    streamed, flagged, in_warc, flagged_warc = tweet(seen="2021-01-22"), tweet(), tweet(), tweet()
    older, newest = tweet(), tweet(at="2021-01-25T00:00:00Z")
    flag = ("--collected-at", "2021-06-01")
    archive.run("add", archive.file(jsonl(streamed, flagged, v2_page([v2_tweet(9)]))), *flag)
    archive.run("add", archive.file(warcinfo() + tweet_record(flagged_warc)), *flag)
    archive.add_warc(warcinfo("2021-03-01T00:00:00Z"), tweet_record(in_warc))
    archive.add(older, newest)
    (archive.path / "added.jsonl").unlink()  # the WARCs alone must be enough
    archive.run("index", "--rebuild")
    hits = archive.api("search")["hits"]
    assert {hit["id"]: (hit["seen_at"][:10], hit["seen_at_estimated"]) for hit in hits} == {
        streamed["id_str"]: ("2021-01-22", False),
        "9": ("2021-02-01", False),
        flagged["id_str"]: ("2021-06-01", False),
        flagged_warc["id_str"]: ("2021-06-01", False),
        in_warc["id_str"]: ("2021-03-01", False),
        older["id_str"]: ("2021-01-25", True),
        newest["id_str"]: ("2021-01-25", True),
    }


def test_a_terminal_gets_a_progress_bar(archive):
    command = [PROGRAMS / "some-replay", "--root", archive.root, "add", archive.name]
    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": "xterm"}
    subprocess.run(
        [*command, archive.file(jsonl(tweet()))], stderr=theirs, env=environment, check=True
    )
    shown = os.read(ours, 2**16).decode()
    os.close(ours), os.close(theirs)
    assert "Indexing" in shown and "━" in shown and "1 post" in shown
