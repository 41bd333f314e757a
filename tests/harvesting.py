"""Runs `harvest` against stand-ins. Every server is set, so no default host is ever reached."""

import json
import subprocess
import threading
import time
from contextlib import contextmanager, suppress

from warcio import ArchiveIterator

from some_replay import times
from some_replay.config import Config
from some_replay.folder import CollectionFolder
from some_replay.harvest.request import Request, orders_for
from some_replay.harvest.run import Run
from some_replay.ingest.harvest_spool import publish_spools
from some_replay.model import Sighting
from some_replay.networks import NETWORKS
from some_replay.warc.reader import Record, read_records
from tests.driving import PROGRAMS, Messages, run

LOCAL = """some_replay:
  operator: Skarholm Library
  fetch: {allow_addresses: [127.0.0.1], delay_seconds: 0}
"""


def arguments(servers, *options):
    settings = {name: value for server in servers for name, value in server.settings.items()}
    networks = dict.fromkeys(name.partition(".")[0] for name in settings)
    return [
        *("harvest", "run", "new", *(f"--network={name}" for name in networks)),
        *(f"--set={name}={value}" for name, value in settings.items()),
        *([] if "--resources" in options else ["--no-resources"]),
        *(each for each in options if each != "--resources"),
    ]


def harvest(root, servers, *options, status=0, **more):
    return run(root, *arguments(servers, *options), status=status, **more).stderr


@contextmanager
def harvesting(root, servers, *options, status=0):
    """Stops it as a service manager would. `status` is what it should then exit with."""
    command = [
        PROGRAMS / "some-replay",
        "--root",
        root,
        *arguments(servers, "--for=100s", *options),
    ]
    with (root / "log").open("w") as log:
        process = subprocess.Popen(command, stderr=log)
    try:
        yield process
    finally:
        process.terminate()
        process.wait(80)
        print(said := (root / "log").read_text())
    assert process.returncode == status and "Traceback" not in said


class Clock:
    """Takes the place of `time.time`, for the harvest and the stand-ins alike."""

    def __init__(self):
        self.speed, self._start, self._since = 1, time.time(), time.monotonic()

    def __call__(self):
        return self._start + (time.monotonic() - self._since) * self.speed

    def skip(self, seconds):
        self._start += seconds


class Harvests:
    """Runs harvests in this process, with short pauses and without indexing, which is quicker."""

    def __init__(self, root, monkeypatch):
        self.root, self.clock, self._patch = root, Clock(), monkeypatch.setattr
        self._patch(time, "time", self.clock)
        self._patch("some_replay.harvest.indexer.Indexer.attend", lambda _: False)
        self._patch("some_replay.harvest.run._TICK", 0.05)
        self._patch("some_replay.harvest.session.LONGEST_PAUSE", 0.03)
        self._patch("some_replay.harvest.stream._PROMPT", 3000)  # the machine may be busy
        self.gaps, self.said, self.states, self._earlier = [], "", {}, []

    @contextmanager
    def running(self, servers, *, patience=30, due_at=None, stop_at=None, settings=(), **asked):
        """Stops the run when the block ends, and gives it `patience` for its last look.

        `gaps`, `said` and `states` are then those of this run.
        """
        self._patch("some_replay.harvest.run.LOOK_SECONDS", patience)
        self._patch("some_replay.harvest.stream._IN_FLIGHT", patience / 3)
        values = {name: value for server in servers for name, value in server.settings.items()}
        networks = list(dict.fromkeys(name.partition(".")[0] for name in values))
        request = Request(
            "new", networks, resources=False, settings=values | dict(settings), **asked
        )
        config, report = Config(self.root), Messages()
        orders = orders_for(request, config, is_trusted=True)
        started = Run(config, request, orders, stop_at, report, due_at=due_at)
        (thread := threading.Thread(target=started.run)).start()
        try:
            yield thread
        finally:
            started.stop()
            thread.join()
            for server in servers:
                server.faults.clear()
                server.drop()
            print(report.text)
        publish_spools(CollectionFolder(self.root / "collections/new"))
        self.gaps = gaps_in(self.root)
        for gap in self._earlier:
            self.gaps.remove(gap)
        self._earlier += self.gaps
        self.said, progress = report.text, started.status.networks
        self.states = {name: each.state for name, each in progress.items()}
        assert len(self.gaps) == sum(each.gaps for each in progress.values())

    def run(self, servers, **options):
        """Runs one that ends by itself."""
        with self.running(servers, **options) as thread:
            thread.join(40)
            assert not thread.is_alive()
        return self.said

    def texts(self):
        """The text in each post's record, so one that is stored twice comes twice."""
        paths = self.root.glob("collections/new/archive/*[0-9][0-9].warc.gz")
        found = [
            NETWORKS[signal.partition("_")[0]].read(body).subject
            for record, body in records(*paths)
            if record.http_headers and (signal := record.http_headers["X-WARC-signal"])
        ]
        return sorted(each.post.text for each in found if isinstance(each, Sighting))


def gaps_in(root):
    return list(map(json.loads, metadata(root, "gaps").splitlines()))


def covers(gap, moment):
    return times.parse_iso(gap["from"]) <= moment <= times.parse_iso(gap["to"])


def texts(root, query=""):
    lines = run(root, "search", "new", query, "--json", "--limit=1000").stdout.splitlines()
    return sorted(json.loads(line)["text"] for line in lines)


def records(*paths):
    """Each as warcio reads it, with its body."""
    found = []
    for path in paths:
        with path.open("rb") as file:
            found += ((each, each.content_stream().read()) for each in ArchiveIterator(file))
    return found


def written(root, kind="posts"):
    """The bodies in the segments that are still open."""
    bodies = []
    for path in root.glob(f"collections/new/archive/.harvesting/[!.]*/{kind}"):
        with suppress(FileNotFoundError):  # it has just been closed
            found = read_records(path.read_bytes())  # warcio fails on a half-written one
            bodies += (each.payload() for each in found if isinstance(each, Record))
    return b"\n".join(bodies)


def metadata(root, output):
    paths = sorted(root.glob("collections/new/archive/*.metadata-1.warc.gz"))
    return b"".join(
        body
        for record, body in records(*paths)
        if f"&output={output}&" in record.rec_headers.get_header("WARC-Target-URI", "")
    ).decode(errors="replace")
