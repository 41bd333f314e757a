"""Index lines that other programs wrote outlast all our indexing."""

import json
import shutil

import pytest
from pywb.manager.manager import CollectionsManager

import some_replay
from tests.builders import record, tweet, tweet_record, web_record
from tests.driving import Archive, add_here

PAGE = web_record("http://a.example/")
NOTE = record(
    {
        "WARC-Type": "metadata",
        "WARC-Target-URI": "http://a.example/",
        "WARC-Date": "2021-01-01T00:00:00Z",
        "Content-Type": "text/plain",
    },
    b"a crawler's note",
)


def line(filename, host="far", time="20200101000000"):
    fields = {"url": f"http://{host}.example/", "offset": "0", "filename": filename}
    return f"example,{host})/ {time} {json.dumps(fields)}"


class Managed(Archive):
    """A folder that only wb-manager has indexed."""

    def write(self, *lines):
        path = self.path / "indexes/index.cdxj"
        path.write_text("".join(f"{each}\n" for each in sorted([*self.cdxj(), *lines])))

    def index(self, **options):
        with some_replay.open(self.root) as root:
            root[self.name].index(**options)
            return set(self.cdxj())


@pytest.fixture
def managed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    archive, manager = Managed(tmp_path, "old", None), CollectionsManager("old", must_exist=False)
    manager.add_collection()
    manager.add_archives([str(archive.file(PAGE + NOTE + tweet_record(tweet()), "a.warc.gz"))])
    return archive


def test_the_first_index_keeps_each_line_or_sets_it_aside(managed):
    classic = "example,old)/ 20010101000000 http://old.example/ text/html 200 X - - 9 0 old.arc.gz"
    copied = managed.cdxj()[-1].replace("a.warc.gz", "copy.warc.gz")
    managed.write(line("far.warc.gz"), classic, copied, "neither CDX nor CDXJ")
    before, now = set(managed.cdxj()), managed.index()
    aside = set((managed.path / "indexes/replaced.txt").read_text().splitlines())
    assert {line("far.warc.gz"), classic, copied} <= now and before - now == aside
    assert sum('"a.warc.gz"' in each for each in now) == 2 and len(aside) == 3
    assert managed.index(rebuild=True) == now


def test_their_other_index_files_are_left_alone(managed):
    names = ("more.cdxj", "old.cdx", "zipnum.idx", "zipnum.loc", "zipnum.cdx.gz")
    for name in names:
        (managed.path / "indexes" / name).write_text(line("a.warc.gz"))
    managed.index()
    managed.index(rebuild=True)
    assert {(managed.path / "indexes" / name).read_text() for name in names} == {line("a.warc.gz")}


@pytest.mark.parametrize("is_indexed", [False, True])
def test_lines_about_a_namesake_elsewhere_outlast_our_warc(managed, is_indexed):
    if is_indexed:
        managed.index()
    theirs = {line("a.warc.gz"), line("a.warc.gz", "a")}  # the second, an earlier crawl of ours
    managed.write(*theirs)
    assert theirs < managed.index() and theirs < managed.index(rebuild=True)
    assert some_replay.open(managed.root)["old"].verify().faults == []
    shutil.rmtree(managed.path / "derived")
    assert theirs < managed.index()
    (managed.path / "archive/a.warc.gz").unlink()
    assert managed.index() == theirs


def test_adding_a_warc_keeps_the_lines_of_its_namesake_in_a_large_index(managed, monkeypatch):
    monkeypatch.setattr("some_replay.indexing.cdxj.SMALL", 0)
    managed.write(line("b.warc.gz"), *(line("far.warc.gz", f"h{n}") for n in range(50)))
    before = managed.index()
    add_here(managed, managed.file(web_record("http://b.example/"), "b.warc.gz"))
    assert before < set(managed.cdxj()) == managed.index(rebuild=True)


def test_a_rebuild_keeps_the_lines_of_a_warc_that_is_out_of_reach(managed):
    before, warc = managed.index(), managed.path / "archive/a.warc.gz"
    warc.unlink()
    warc.symlink_to(managed.root / "unmounted/a.warc.gz")
    assert managed.index(rebuild=True) == before


def test_lines_about_records_that_we_cannot_read_stay(managed):
    (managed.path / "archive/a.warc.gz").write_bytes(b"in a format that we do not know")
    assert set(managed.cdxj()) == managed.index()


@pytest.mark.parametrize("rebuild", [False, True])
def test_our_lines_follow_a_warc_to_another_of_the_archive_paths_and_back(managed, rebuild):
    (cold := managed.root / "cold").mkdir()
    (managed.root / "config.yaml").write_text(json.dumps({"archive_paths": ["archive", str(cold)]}))
    before, warc = managed.index(), managed.path / "archive/a.warc.gz"
    moved = warc.rename(cold / warc.name)
    assert managed.index(rebuild=rebuild) == before == managed.index(rebuild=True)
    assert some_replay.open(managed.root)["old"].verify().faults == []
    moved.rename(warc)
    managed.index()
    assert managed.cdxj() == sorted(before)
    warc.unlink()
    assert managed.index() == set()
