"""Starting the server, from the checkout and from a wheel."""

import os
import signal
import socket
import subprocess
import sys
import zipfile

from some_replay.cli.serve import listen
from tests.builders import jsonl, tweet, url_of, web_record
from tests.driving import PROGRAMS, PROJECT, Archive, http, running, serving


def test_serve_adds_its_paths_and_listens_on_loopback_only(tmp_path):
    post = tweet()
    (tmp_path / "a.jsonl").write_bytes(jsonl(post))
    (tmp_path / "b.warc.gz").write_bytes(web_record("http://a.example/a%2Fb", b"held"))
    arguments = ["serve", tmp_path / "a.jsonl", tmp_path / "b.warc.gz", "--workers", 2]
    environment = {**os.environ, "http_proxy": "http://127.0.0.1:9", "no_proxy": ""}
    with serving(tmp_path, *arguments, env=environment) as server:
        assert server.startswith("http://127.0.0.1:")
        archive = Archive(tmp_path, "tweets", server)
        assert archive.card(url_of(post))
        assert archive.get("id_/http://a.example/a%2Fb").content == b"held"


def test_the_demo_has_what_it_promises(demo):
    assert 200 < demo.api("search")["total"] < 500
    assert any(
        media["archived"]
        for hit in demo.api("search", q="has:images")["hits"]
        for media in hit["media"]
    )
    assert len(demo.ids("from:ingrid_at_sea to:ingrid_at_sea")) == 3
    assert demo.api("account", url="twitter.com/SkarholmFerry")["handle"] == "TerneMuseum"
    assert "sixty years" in demo.get("mp_/https://gazette.skarholm.example/2022/last-ferry").text


def test_a_wheel_built_from_the_sdist_serves_the_demo(tmp_path):
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, PROJECT]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    options = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": str(tmp_path / "site")}}
    where = [sys.executable, "-c", "from some_replay.config import *; print(bundled('templates'))"]
    assert subprocess.check_output(where, text=True, **options).startswith(str(tmp_path))
    command = [sys.executable, "-m", "some_replay", "demo", "--port", 0]
    with running(command, tmp_path / "log", **options) as server:
        assert "Ingrid Vester" in http.get(f"{server}/demo/mp_/twitter.com/ingrid_at_sea").text
        assert http.get(f"{server}/static/some-replay/site.css").ok
        assert http.get(f"{server}/static/some-replay/vendor/leaflet/dist/leaflet.js").ok


def test_ctrl_c_stops_the_server_quietly(tmp_path):
    command = [PROGRAMS / "some-replay", "--root", tmp_path, "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, process_group=0) as server:
        assert http.get(server.stderr.readline().split()[1]).ok
        os.killpg(server.pid, signal.SIGINT)
        assert (server.stderr.read(), server.wait()) == ("", 0)


def test_a_connection_made_while_the_server_starts_has_no_delay():
    with listen("127.0.0.1", 0) as listener, socket.create_connection(listener.getsockname()):
        accepted, _ = listener.accept()
        with accepted:
            assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
