"""`verify` finds each kind of harm, and nothing in a sound collection."""

import gzip
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.builders import NOON, html_record, jsonl, photo, record, tweet, tweet_record
from tests.driving import add_here

WRONG = {"WARC-Payload-Digest": "sha1:" + "A" * 32}


@pytest.fixture
def sound(archive):
    posts = jsonl(tweet("first", media=[photo("A")]), tweet("second"))
    page = html_record("http://a.example/", "A page", "Words")
    add_here(archive, archive.file(posts, "posts"), archive.file(page, "web"))
    return archive


def test_a_sound_collection_has_no_fault(sound):
    summary = "3 files (3 with a checksum), 6 records (5 with a digest), 0 faults."
    assert sound.run("verify").stdout == f"{sound.name}: {summary}\n"


def edit(pattern, change):
    def harm(path):
        file = next(path.glob(pattern))
        file.write_bytes(change(file.read_bytes()))

    return harm


def flip(data):
    return data[:-30] + bytes([data[-30] ^ 1]) + data[-29:]


def in_catalog(statement):
    def harm(path):
        with closing(sqlite3.connect(next(path.glob("derived/*/catalog.db")))) as db, db:
            db.execute(statement)

    return harm


HARMS = {
    "has corrupt gzip data": edit("archive/posts.warc.gz", flip),
    "its SHA-256 differs": edit(
        "archive/web.warc.gz", lambda data: gzip.compress(gzip.decompress(data), 9)
    ),
    "line 1 is corrupt": edit("added.jsonl", lambda data: b"?" + data[1:]),
    "is gone from archive/": lambda path: (path / "archive/web.warc.gz").unlink(),
    "x.warc.gz is not indexed": lambda path: (path / "archive/x.warc.gz").write_bytes(
        tweet_record(tweet())
    ),
    "lines: 1 missing, 0 that": edit("indexes/index.cdxj", lambda data: data.split(b"\n", 1)[1]),
    "lines: 4 missing, 4 that": edit(
        "indexes/index.cdxj", lambda data: data.replace(b'"offset": "', b'"offset": "1')
    ),
    "is not sorted": edit("indexes/index.cdxj", lambda data: b"z\n" + data),
    "sightings: 2 missing, 2 that": in_catalog("UPDATE sightings SET likes = 1000"),
    "pages: 1 missing": in_catalog("DELETE FROM pages"),
    "The catalog cannot be read": edit("derived/*/catalog.db", lambda data: bytes(99) + data[99:]),
    "search index has 1 corrupt": edit("derived/*/search/*.idx", lambda data: b"?" + data[1:]),
    "no indexes of this version": lambda path: shutil.rmtree(path / "derived"),
}


@pytest.mark.parametrize("fault", HARMS)
def test_harm_is_named(sound, fault):
    HARMS[fault](sound.path)
    assert fault in sound.run("verify", status=1).stdout


@pytest.mark.parametrize("name", ["posts", "web"])
def test_adding_the_original_again_mends_a_warc_and_adding_the_warc_itself_hides_nothing(
    sound, name
):
    edit(f"archive/{name}.warc.gz", flip)(sound.path)
    assert "has been altered" in add_here(sound, sound.path).text
    found = sound.run("verify", status=1).stdout
    assert "SHA-256 differs" in found and "--rebuild" not in found
    assert "mends it" in add_here(sound, sound.inbox / name).text
    assert "3 files (3 with a checksum)" in sound.run("verify").stdout


def test_a_search_index_from_an_older_backup_is_noticed(sound, tmp_path):
    folder = next(sound.path.glob("derived/*/search"))
    shutil.copytree(folder, tmp_path / "backup")
    sound.add(tweet("third"))
    shutil.rmtree(folder)
    shutil.copytree(tmp_path / "backup", folder)
    assert "in its posts: 1 missing" in sound.run("verify", status=1).stdout
    sound.run("index", "--rebuild")
    sound.run("verify")


@pytest.mark.parametrize(
    ("software", "url", "status"),
    [
        ("tweets2warc.sh", "metadata://a.example/log", 0),
        ("tweets2warc.sh", "http://a.example/log", 1),
        ("some-replay 1", "metadata://a.example/log", 1),
    ],
)
def test_only_the_conventions_metadata_digests_may_be_wrong(archive, software, url, status):
    fields = f"software: {software}\r\ntweets-warc: a.warc.gz\r\n".encode()
    info = record({"WARC-Type": "warcinfo", "WARC-Date": NOON}, fields)
    headers = {"WARC-Type": "resource", "WARC-Target-URI": url, "WARC-Date": NOON, **WRONG}
    add_here(
        archive, archive.file(info + record({**headers, "Content-Type": "text/plain"}, b"log"))
    )
    expected = f"record at byte {len(info)} does not match" if status else "not corruption"
    assert expected in archive.run("verify", status=status).stdout
