"""An export's note explains how it differs from a later one, and gives nothing hidden away."""

import gzip
import hashlib
import json
import re
import sqlite3
from contextlib import closing

import openpyxl
import pyarrow.parquet
import pytest

import some_replay
from tests.builders import BO, jsonl, tweet, tweet_record, url_of
from tests.driving import PROJECT

FIRST, SECOND = tweet("ferry\n=1"), tweet("ferry again", at="2021-01-22T00:00:00Z")
SECRET = tweet("hush", by=BO)


def sha256(data):
    return hashlib.sha256(data).hexdigest()


@pytest.fixture
def collection(tmp_path):
    (tmp_path / "ferries.jsonl").write_bytes(jsonl(FIRST, SECOND))
    (tmp_path / "secret.jsonl").write_bytes(jsonl(SECRET))
    with some_replay.open(tmp_path) as root:
        root.add("c", [tmp_path / "ferries.jsonl", tmp_path / "secret.jsonl"])
        yield root["c"]


def note_of(collection, query=""):
    note = collection.prepare_export("ids", query).provenance
    return {name: note[name] for name in note.keys() - {"exported_at", "citation"}}


def test_every_format_has_the_same_hashes_which_the_manuals_recipe_checks(
    collection, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    for name in ("ids", "csv", "parquet", "xlsx", "sqlite", "warc", "gexf"):
        collection.export(name, f"dkpol.{name}", "ferry")
    note = json.loads((tmp_path / "dkpol.csv.about.json").read_text())
    assert note["file_sha256"] == sha256((tmp_path / "dkpol.csv").read_bytes())
    assert note["ids_sha256"] == sha256((tmp_path / "dkpol.ids").read_bytes())
    checksum = sha256((tmp_path / "collections/c/archive/ferries.warc.gz").read_bytes())
    assert note["sources"] == [{"file": "ferries.warc.gz", "sha256": checksum}]
    assert "2 posts matching “ferry”" in note["citation"]

    (recipe,) = re.findall(r"```python\n(.*?)```", (PROJECT / "docs/exports.md").read_text(), re.S)
    exec(recipe)
    assert capsys.readouterr().out.split() == [note["content_sha256"]] * 2
    with closing(sqlite3.connect("dkpol.sqlite")) as db:
        inside = [
            db.execute("SELECT * FROM metadata").fetchall(),
            list(openpyxl.load_workbook("dkpol.xlsx")["About"].values),
            pyarrow.parquet.read_metadata("dkpol.parquet").metadata[b"some-replay"],
            gzip.decompress((tmp_path / "dkpol.warc").read_bytes()),
            (tmp_path / "dkpol.gexf").read_text(),
        ]
    assert all(note["content_sha256"] in str(each) and checksum in str(each) for each in inside)


def test_a_takedown_changes_the_hash_and_is_counted_alike_for_every_query(collection):
    before = note_of(collection)
    assert before == note_of(collection) and before["withheld_in_collection"] == 0
    collection.withhold([url_of(SECRET), "https://twitter.com/x/status/5"])
    after = note_of(collection)
    assert after["content_sha256"] != before["content_sha256"]
    assert [each["file"] for each in after["sources"]] == ["ferries.warc.gz"]
    probes = [note_of(collection, q) | {"query": ""} for q in ("hush", "absent", "from:bo_b")]
    assert probes[0] == probes[1] == probes[2]
    assert after["withheld_in_collection"] == probes[0]["withheld_in_collection"] == 1


def test_a_sets_withheld_posts_are_counted_whatever_else_the_query_says(collection, tmp_path):
    made = collection.create_set("Study", ids=[FIRST["id"], SECRET["id"], 5])
    collection.withhold([url_of(SECRET), url_of(SECOND), "https://twitter.com/x/status/5"])
    expected = [{"name": "Study", "sha256": made.sha256, "withheld": 1}]
    for query in ("set:study hush", "set:STUDY absent OR -set:Study"):
        assert note_of(collection, query)["sets"] == expected
    assert ("withheld_in_set_1", 1) in collection.prepare_export("xlsx", "set:study").note_pairs()
    assert (
        "sets"
        not in collection.prepare_export("csv", "set:study", pseudonym_key="k" * 16).provenance
    )


@pytest.mark.parametrize(("access", "counted"), [("exclude", 0), ("block", 1)])
def test_what_a_rule_excludes_is_not_counted_as_withheld(collection, tmp_path, access, counted):
    collection.create_set("all", "")
    rule = json.dumps({"access": access})
    (tmp_path / "collections/c/acl/access-rules.aclj").write_text(f"com,twitter)/bo_b - {rule}\n")
    note = note_of(collection, "set:all")
    assert note["sets"][0]["withheld"] == counted
    assert (note["count"], len(note["sources"]), note["withheld_in_collection"]) == (2, 1, counted)


def test_a_warc_that_was_not_added_or_has_grown_has_its_size_for_a_checksum(collection, tmp_path):
    grown, dropped = (tmp_path / f"collections/c/archive/{n}.warc.gz" for n in ("secret", "x"))
    grown.write_bytes(grown.read_bytes() + tweet_record(tweet("later")))
    dropped.write_bytes(tweet_record(tweet("later")))
    collection.index()
    assert note_of(collection, "later")["sources"] == [
        {"file": path.name, "sha256": None, "size": path.stat().st_size}
        for path in (grown, dropped)
    ]


def test_the_hashes_of_an_incomplete_export_are_of_what_it_holds(collection, tmp_path):
    whole = note_of(collection, "ferry")
    (tmp_path / "collections/c/archive/secret.warc.gz").unlink()
    collection.export("jsonl", tmp_path / "out", allow_incomplete=True)
    note = json.loads((tmp_path / "out.about.json").read_text())
    assert (note["content_sha256"], note["sources"]) == (whole["content_sha256"], whole["sources"])
