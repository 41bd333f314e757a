"""The tidy database."""

import re
import sqlite3
import subprocess

from some_replay import __version__
from tests.driving import PROGRAMS, PROJECT, add_here
from tests.study import FORMULA, exported

MANUAL = (PROJECT / "docs/database.md").read_text()


def database(archive, query=""):
    db = sqlite3.connect(":memory:")
    db.deserialize(exported(archive, "sqlite", query))
    assert db.execute("PRAGMA foreign_key_check").fetchall() == []
    return db


def tables(db):
    names = db.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").fetchall()
    return {name: set(db.execute(f"SELECT * FROM {name}")) for (name,) in names}


def test_what_changes_is_apart_from_what_does_not(held):
    db, first = database(held), held.posts.first["id_str"]
    rows, v2 = tables(db), "1400000000000000001"
    sql = """SELECT collected_at, like_count FROM tweet_observation
        WHERE tweet_id = ? AND NOT estimated"""
    assert db.execute(sql, [first]).fetchall() == [
        ("2021-02-01T00:00:00Z", 0),
        ("2021-03-01T00:00:00Z", 7),
    ]
    assert (v2, "2021-01-25T00:00:00Z", 0, 2, None, None, None, 40, "following") in rows[
        "tweet_observation"
    ]
    assert db.execute(
        "SELECT followers_count FROM user_latest WHERE user_id = '101'"
    ).fetchall() == [(9000,)]
    (text,) = db.execute(
        "SELECT text FROM tweet WHERE id = ?", [held.posts.quote["id_str"]]
    ).fetchone()
    assert text.startswith(FORMULA)
    assert {(held.posts.retweet["id_str"], "Ferry", "ferry"), (first, "FERRY", "ferry")} < rows[
        "tweet_hashtag"
    ]
    assert rows["user_hashtag"] == {("103", "Birds", "birds")} and rows["user_mention"] == {
        ("103", "ada")
    }
    assert rows["annotation"] == {(v2, 1, "Place", "Oslo", 0.5)}
    assert rows["context_annotation"] == {(v2, "1", "Cities", "2", "Oslo")}
    assert {row[3] for row in rows["poll_observation"]} == {3, 1}
    assert rows["api_error"] == {("v2.jsonl", "Not Found Error", None, "tweet", "55", None)}
    assert (rows["follows"], rows["liked_tweet"]) == ({("102", "101")}, {("102", first)})
    assert dict(rows["metadata"])["software"] == f"some-replay {__version__}"


def test_sources_and_all_else_are_the_same_in_any_load_order(held, new_archive):
    other = new_archive()
    for file in reversed(held.posts.files):
        add_here(other, file)
    ours, theirs = ({**tables(database(each)), "metadata": None} for each in (held, other))
    assert ours == theirs
    sources = {row[2:] for row in ours["tweet_source"] if row[0] == held.posts.first["id_str"]}
    assert sources == {("one.jsonl", 0), ("two.jsonl", 1)}


def test_a_query_narrows_every_table_and_a_withheld_account_is_in_none(held, archive):
    rows = tables(database(held, "browser"))
    assert [row[0] for row in rows["user"]] == ["103"] and len(rows["tweet"]) == 1
    assert not (rows["follows"] or rows["api_error"])
    add_here(archive, *held.posts.files)
    archive.run("withhold", "x.com/bo_b", "x.com/i/status/55")
    rows = tables(database(archive))
    assert not any("102" in row for table in rows.values() for row in table)
    assert not rows["api_error"] and rows["tweet_mention"]


def test_the_manual_has_every_column_and_link_and_its_queries_find_something(held):
    db = database(held)
    documented = {
        name: re.findall(r"`(\w+)`", columns)
        for name, columns in re.findall(r"^\| `(\w+)` \|([^|]*)\|", MANUAL, re.MULTILINE)
    }
    assert documented == {
        name: [column[1] for column in db.execute(f"PRAGMA table_info({name})")]
        for name in tables(db)
    }
    keys = {
        (key[2], name)
        for name in tables(db)
        for key in db.execute(f"PRAGMA foreign_key_list({name})")
    }
    assert set(re.findall(r"(\w+) \|\|--o[{|] (\w+)", MANUAL)) == keys
    queries = re.findall(r"```sql\n(.*?)```", MANUAL, re.DOTALL)
    assert len(queries) == 5 and all(db.execute(each).fetchall() for each in queries)


def test_it_holds_everything_that_tidy_tweet_finds(corpus, archive, tmp_path):
    file = corpus / "v2/ObservatoryTeam.jsonl"
    subprocess.run([PROGRAMS / "tidy_tweet", tmp_path / "theirs.db", file], check=True)
    add_here(archive, file)
    ours, theirs = database(archive), sqlite3.connect(tmp_path / "theirs.db")
    pairs = [("SELECT id FROM tweet",) * 2, ("SELECT id FROM user",) * 2]
    for table, their_column, our_column in (
        ("hashtag", "tag", "hashtag"),
        ("mention", "lower(username)", "lower(username)"),
        ("url", "url, expanded_url", "url, expanded_url"),
    ):
        pairs += [
            (
                f"SELECT source_id, {their_column} FROM {table} WHERE source_type = '{owner}'",
                f"SELECT {owner}_id, {our_column} FROM {owner}_{table}",
            )
            for owner in ("tweet", "user")
        ]
    for their_query, our_query in pairs:
        expected = {tuple(map(str, row)) for row in theirs.execute(their_query)}
        assert expected and expected - set(ours.execute(our_query)) == set(), their_query
