"""Runs `recover` where it can reach only loopback, and where waiting takes no time."""

import json
import signal
import socket
from contextlib import contextmanager
from types import SimpleNamespace

from click.testing import CliRunner
from warcio.archiveiterator import ArchiveIterator

import some_replay
from some_replay.cli import cli
from some_replay.errors import UserError
from some_replay.recover import client
from tests.builders import jsonl
from tests.driving import Archive, add_here
from tests.standins.wayback import Wayback


class Clock:
    now = 1000.0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


def confine(patch=setattr, look_up=socket.getaddrinfo):
    """Makes this process refuse every host but loopback, and gives it a clock that skips waits."""

    def only_loopback(host, *arguments, **options):
        assert host == "127.0.0.1", f"{host} was about to be asked"
        return look_up(host, *arguments, **options)

    patch(socket, "getaddrinfo", only_loopback)
    patch(client, "time", clock := Clock())
    return clock


class Recovering:
    """A collection, and a stand-in that config.yaml puts in the Wayback Machine's place."""

    def __init__(self, root, shown, wayback):
        self.wayback, self.shown = wayback, shown
        self.archive = Archive(root, shown.name, None)
        self.archive.path = shown.path
        self.configure()

    def configure(self, **settings):
        # So that neither name can lead to the real archive.
        archives = dict.fromkeys(("wayback", "arquivo"), self.wayback.settings)
        archives |= settings.pop("archives", {})
        ours = {"processes": 1, "archives": archives, **settings}
        config = {"collections_root": str(self.shown.path.parent), "some_replay": ours}
        (self.archive.root / "config.yaml").write_text(json.dumps(config))

    def words(self, *arguments, source="wayback"):
        words = ["--root", self.archive.root, "recover", self.archive.name, "--from", source]
        return [*map(str, (*words, *arguments))]

    def __call__(self, *arguments, source="wayback", status=0):
        words = self.words(*arguments, source=source)
        done = CliRunner().invoke(cli, words, standalone_mode=False)
        if isinstance(done.exception, UserError):
            done = SimpleNamespace(stdout="", stderr=str(done.exception), return_value=2)
        elif done.exception:
            raise done.exception
        assert done.return_value == status, done.stderr
        return done

    def ids(self, *lines):
        return self.archive.file("\n".join(map(str, lines)).encode())

    def add(self, *posts):
        add_here(self.shown, self.archive.file(jsonl(*posts)))

    @property
    def collection(self):
        return some_replay.open(self.archive.root)[self.archive.name]

    def held(self):
        return sorted(int(post.id) for post in self.collection.search())

    def records(self):
        """Returns each recovered record, with its body as it is stored."""
        found = []
        for path in sorted(self.shown.path.glob("archive/recover-*.warc.gz")):
            with path.open("rb") as file:
                for record in ArchiveIterator(file):
                    if record.rec_type == "response":
                        record.url = record.rec_headers["WARC-Target-URI"]
                        record.date = record.rec_headers["WARC-Date"]
                        record.body = record.raw_stream.read()
                        found.append(record)
        return found


@contextmanager
def recovering(root, shown, monkeypatch):
    clock, handler = confine(monkeypatch.setattr), signal.getsignal(signal.SIGTERM)
    with Wayback(clock.monotonic) as wayback:
        yield Recovering(root, shown, wayback)
    signal.signal(signal.SIGTERM, handler)
