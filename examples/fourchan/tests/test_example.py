"""Run with pytest, where some-replay and this package are installed. It reaches only loopback."""

import json
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

OPENING = {
    **{"no": 100, "resto": 0, "time": 1_700_000_000, "name": "Anonymous", "sub": "Paper boats"},
    **{"com": "Fold &amp; float", "filename": "boat", "ext": ".jpg", "tim": 1_700_000_000_123},
}
REPLY = {
    **{"no": 101, "resto": 100, "time": 1_700_000_060, "name": "Wren"},
    "com": '<a href="#p100" class="quotelink">&gt;&gt;100</a><br>Mine sank<script>x()</script>',
}


@pytest.fixture
def api(tmp_path):
    """The API is static files, so a folder stands in for it."""
    (tmp_path / "api/po/thread").mkdir(parents=True)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "api")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_board_is_harvested_exported_and_its_deletions_noticed(tmp_path, api):
    def run(*arguments):
        command = [sys.executable, "-m", "some_replay", "--root", tmp_path, *arguments]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout

    def harvest(modified, *posts):
        threads = [{"page": 1, "threads": [{"no": 100, "last_modified": modified}]}]
        (tmp_path / "api/po/threads.json").write_text(json.dumps(threads))
        (tmp_path / "api/po/thread/100.json").write_text(json.dumps({"posts": posts}))
        settings = ["--set=4chan.board=po", f"--set=4chan.server={api}", f"--set=4chan.files={api}"]
        run("harvest", "run", "paper", "--network=4chan", "--mode=search", *settings)

    harvest(1, OPENING, REPLY)
    documents = map(json.loads, run("export", "paper", "-f", "esdoc", "-o", "-").splitlines())
    found = {each["_source"]["id"]: (each["_type"], each["_source"]) for each in documents}
    shared = {"board": "po", "thread": 100}
    assert found[100] == (
        "4chan",
        {"id": 100, **shared, "timestamp": 1_700_000_000, "author": "Anonymous"}
        | {"comment": "Fold & float", "filename": "boat.jpg", "response_to": 0},
    )
    assert found[101] == (
        "4chan",
        {"id": 101, **shared, "timestamp": 1_700_000_060, "author": "Wren"}
        | {"comment": ">>100\nMine sank", "filename": None, "response_to": 100},
    )

    harvest(2, OPENING)
    assert run("search", "paper", "network:4chan is:deleted sank", "--count") == "1\n"
