"""The front-end libraries that are copied from npm packages."""

import re

from some_replay.rendering.templates import STATIC
from tests.driving import http

VENDOR = STATIC / "vendor"


def listed():
    """Each package's name, version and files."""
    lines = (line for path in VENDOR.glob("*.txt") for line in path.read_text().splitlines())
    for package, *files in filter(None, map(str.split, lines)):
        yield *package.rsplit("@", 1), files


def test_the_copies_are_those_listed_and_each_is_pinned_and_has_its_licence():
    expected = {f"{name}/{file}" for name, _, files in listed() for file in files}
    assert {str(p.relative_to(VENDOR)) for p in VENDOR.glob("*/**/*") if p.is_file()} == expected
    for name, version, files in listed():
        assert re.fullmatch(r"\d+\.\d+\.\d+\S*", version), name
        assert any(re.match("(?i)licen[cs]e", file) for file in files), name


def test_the_server_serves_each_copy_and_no_folder(demo):
    static = f"{demo.server}/static/some-replay/vendor"
    for name, _, files in listed():
        for file in files:
            assert (
                http.get(f"{static}/{name}/{file}").content == (VENDOR / name / file).read_bytes()
            )
    assert http.get(f"{static}/leaflet").status_code == 404
