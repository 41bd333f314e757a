"""Runs `harvest` against stand-ins. Every server is set, so no default host is ever reached."""

import json
import subprocess
from contextlib import contextmanager, suppress

from warcio import ArchiveIterator

from some_replay.warc.reader import Record, read_records
from tests.driving import PROGRAMS, run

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
