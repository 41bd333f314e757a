"""One collection's trouble does not keep the others from being served or indexed."""

import fcntl
import os
import time

from tests.builders import tweet, tweet_record
from tests.driving import Archive, http, run
from tests.limits import serving_capped


def unindexed(root, name):
    """A collection as wb-manager leaves it."""
    folder = root / "collections" / name
    (folder / "archive").mkdir(parents=True)
    (folder / "archive/posts.warc.gz").write_bytes(tweet_record(tweet(f"samphire in {name}")))
    return folder


def broken(root, name):
    (unindexed(root, name) / "derived/current").mkdir(parents=True)


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_free(lock):
    with lock.open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True


def test_the_healthy_are_served_beside_the_locked_the_hanging_and_the_broken(tmp_path):
    unindexed(tmp_path, "sound")
    broken(tmp_path, "broken")
    hanging = unindexed(tmp_path, "hanging")
    os.mkfifo(hanging / "archive/never.warc.gz")
    os.truncate(hanging / "archive/posts.warc.gz", 2**26)  # so large that it is not waited for
    lock = (unindexed(tmp_path, "locked") / ".lock").open("w")
    fcntl.flock(lock, fcntl.LOCK_EX)

    with lock, serving_capped(tmp_path) as server:
        sound, locked, failing, stuck = (
            Archive(tmp_path, name, server) for name in ("sound", "locked", "broken", "hanging")
        )
        assert len(sound.ids("samphire")) == 1
        assert locked.api("search", 503)["error"] == '"locked" is being indexed. Try again later.'
        eventually(lambda: "is being indexed" in stuck.get("", 503).text)
        for path in ("", "_/search", "_/api/search", "mp_/twitter.com/ada", "cdx?url=a.example"):
            assert "cannot be read" in failing.get(path, 503).text

        assert http.get(f"{server}/").text.count("Left out of searches") == 3
        found = http.get(f"{server}/_/search?q=samphire&go=1").text
        assert found.count("Left out.") == 3 and "in sound" in found
        everywhere = http.get(f"{server}/_/api/search?q=samphire").json()
        assert ["error" in each for each in everywhere["collections"]] == [False, True, True, True]
        states = http.get(f"{server}/_/health").json()["collections"]
        assert [name for name, state in states.items() if state == "ok"] == ["sound"]

        lock.close()
        eventually(lambda: locked.api("search", None).get("total") == 1)
    eventually(lambda: is_free(hanging / ".lock"))
    log = (tmp_path / "server.log").read_text()
    assert '"broken" is not indexed.' in log and "Traceback" not in log


def test_index_goes_on_past_a_collection_that_fails(tmp_path):
    broken(tmp_path, "a")
    unindexed(tmp_path, "b")
    said = run(tmp_path, "index", status=1).stderr
    assert '"a" is not indexed.' in said and "b: 1 post" in said
