"""Each format, read back by a program that its users have."""

import csv
import gzip
import io
import json
import re
import subprocess
import zipfile

import networkx
import openpyxl
import pyarrow.parquet
import pytest
from twarc import expansions, json2csv
from warcio.archiveiterator import ArchiveIterator

import some_replay
from some_replay.columns.database import database
from some_replay.exports.csv_lines import MACROS, csv_line
from tests.builders import (
    ADA,
    BO,
    NOON,
    jsonl,
    seen_again,
    tweet,
    url_of,
    v2_page,
    v2_tweet,
    v2_user,
)
from tests.conftest import need
from tests.driving import PROGRAMS, PROJECT, add_here
from tests.study import FORMULA, MISSING, PAGE, exported


def lines(archive, format_, query=""):
    return list(map(json.loads, exported(archive, format_, query).splitlines()))


def test_ids_are_those_of_the_search_oldest_first(held):
    for query in ("", "#night", "nothing-matches"):
        assert exported(held, "ids", query).decode().split() == held.ids(query, sort="oldest")


def test_csv_has_the_chosen_columns_and_no_formula(held):
    text = exported(held, "csv", "from:bo_b", columns="id, hashtags,text").decode()
    retweet, _, quote = csv.DictReader(io.StringIO(text, newline=""))
    assert list(retweet) == ["id", "hashtags", "text"]
    assert (retweet["id"], retweet["hashtags"]) == (held.posts.retweet["id_str"], "ferry night")
    assert quote["text"].startswith("'=HYPERLINK") and ";' =1" in quote["text"]


@pytest.mark.parametrize("delimiter", ",;\t")
def test_no_cell_is_a_formula_whatever_a_spreadsheet_splits_csv_at(archive, delimiter):
    texts = ("hi\n=1+1\nx", "a;+1;b", "a\t-1", "a;@SUM(1)", 'x;"=1";y', " =1")
    add_here(archive, archive.file(jsonl(*map(tweet, texts))))
    rows = csv.reader(
        io.StringIO(exported(archive, "csv").decode(), newline=""), delimiter=delimiter
    )
    cells = [cell.lstrip(' "') for row in rows for cell in row]
    assert len(cells) > 6 and not any(cell.startswith(tuple("=+-@")) for cell in cells)


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        ("plain; text", "plain; text"),
        ('a "b", c', '"a ""b"", c"'),
        ("\u3000＝1", "'\u3000＝1"),
        ("\xa0\n=1\0", '"\xa0\n\'=1\ufffd"'),
        ("", '""'),
    ],
)
def test_csv_quotes_and_guards_a_cell_only_where_it_must(text, cell):
    with database() as db:
        db.run(MACROS)
        line = db.value(f"SELECT {csv_line({'a': 'text'})} FROM (SELECT ? AS a)", [text])
    assert line == f"{cell}\r\n"


def test_tables_have_the_retweeted_handle_the_country_and_the_author_as_then(tmp_path):
    young = {**BO, "created_at": "Mon Jan 11 11:00:00 +0000 2021", "followers_count": 3}
    first = tweet(by=young, place={"full_name": "Oslo", "country_code": "NO"}, seen=NOON)
    later = seen_again(first, "2021-03-01", user={**young, "followers_count": 900})
    (tmp_path / "a.jsonl").write_bytes(
        jsonl(first, later, tweet(retweet_of=later, seen="2022-01-01"))
    )
    with some_replay.open(tmp_path) as root:
        root.add("c", [tmp_path / "a.jsonl"])
        original, retweet = (list(row.items())[-4:] for row in root["c"].to_arrow().to_pylist())
    assert retweet[0] == ("repost_of_author_handle", "Bo_b")
    assert original[1:] == [("country", "NO"), ("author_followers", 3), ("author_age_days", 10)]


def test_posts_that_are_stored_out_of_order_come_oldest_first(tmp_path, monkeypatch):
    monkeypatch.setattr("some_replay.exports.rows._BATCH", 2)
    posts = (
        tweet(id=number, at=f"2007-01-0{day}") for number, day in enumerate((1, 2, 3, 6, 4, 5), 1)
    )
    (tmp_path / "a.jsonl").write_bytes(jsonl(*posts))
    with some_replay.open(tmp_path) as root:
        root.add("c", [tmp_path / "a.jsonl"])
        assert root["c"].to_arrow()["id"].to_pylist() == list("123564")


def test_xlsx_has_ids_and_formulas_as_text(held):
    book = openpyxl.load_workbook(io.BytesIO(exported(held, "xlsx", "is:quote")))
    row = {name.value: cell for name, cell in zip(*book["Posts"].rows, strict=True)}
    assert (row["id"].value, row["id"].data_type) == (held.posts.quote["id_str"], "s")
    assert row["text"].value.startswith("=HYPERLINK") and row["text"].data_type == "s"
    assert row["created_at"].value.isoformat() == "2021-01-21T12:00:00"
    assert dict(book["About"].values)["query"] == "is:quote"


def test_parquet_is_typed_and_keeps_text_exactly(held):
    file = pyarrow.parquet.ParquetFile(io.BytesIO(exported(held, "parquet")))
    rows = {row["id"]: row for row in file.read().to_pylist()}
    first = rows[held.posts.first["id_str"]]
    assert rows[held.posts.quote["id_str"]]["text"].startswith(FORMULA)
    assert (first["likes"], first["links"], first["direct"]) == (7, [PAGE, MISSING], True)
    assert json.loads(file.metadata.metadata[b"some-replay"])["count"] == len(rows) == 8


def test_twarc_reads_the_payloads_of_every_form(held):
    # Its functions, because its commands check their keys with Twitter.
    rows = [json2csv.get_row(each) for each in lines(held, "jsonl", "-oslo")]
    assert [row[0] for row in rows] == held.ids("-oslo", sort="oldest")
    assert any(row[4:6] == ["cy", "from a browser"] for row in rows)
    (flat,) = expansions.ensure_flattened(*lines(held, "jsonl", "oslo"))
    assert flat["author"]["username"] == "ada" and flat["geo"]["full_name"] == "Oslo"
    assert held.posts.quote in lines(held, "jsonl") and held.posts.aside in lines(held, "jsonl")


def test_a_payload_is_given_without_the_withheld_post_that_it_quotes(archive, new_archive):
    secret = tweet("hush", by=BO, id=5)
    in_v2 = v2_tweet(6, referenced_tweets=[{"type": "quoted", "id": "5"}])
    page = v2_page([in_v2], tweets=[v2_tweet(5, "hush", "102")], users=[v2_user()])
    placed = tweet(place={"full_name": "Hushville"})
    scrub = {"scrub_geo": {"user_id": 101, "up_to_status_id": placed["id"]}}
    archive.add(tweet(by={**ADA, "status": secret}), tweet(quote_of=secret), page, placed, scrub)
    archive.run("withhold", url_of(secret))
    payloads = exported(archive, "jsonl").lower()
    assert b"hush" not in payloads and payloads.count(b'"__redacted":true') == 4
    copy = new_archive()
    add_here(copy, copy.file(exported(archive, "warc")))
    assert copy.ids() == archive.ids()


def test_a_pinned_tweet_is_given_with_its_author(archive):
    archive.add(v2_page([{**v2_user(), "pinned_tweet_id": "7"}], tweets=[v2_tweet(7)]))
    (pinned,) = expansions.ensure_flattened(*lines(archive, "jsonl"))
    assert (pinned["id"], pinned["author"]["username"]) == ("7", "ada")


def test_the_account_network_is_weighted_by_kind_and_hashtags_pair_up(held):
    accounts = networkx.read_gexf(io.BytesIO(exported(held, "gexf")))
    to_ada = accounts["102"]["101"]
    assert (to_ada["weight"], to_ada["retweet"], to_ada["reply"], to_ada["mention"]) == (2, 1, 1, 0)
    assert accounts["102"]["103"]["quote"] == accounts["101"]["102"]["mention"] == 1
    assert (accounts.nodes["101"]["label"], accounts.nodes["101"]["followers"]) == ("ada", 9000)
    tags = networkx.read_gexf(io.BytesIO(exported(held, "gexf", network="hashtags")))
    assert list(tags.edges(data="weight")) == [("ferry", "night", 2)]


def test_the_graph_has_every_type_of_edge_and_its_users(held):
    found, first = lines(held, "graph"), held.posts.first["id_str"]
    edges = {(each["from"], each["type"], each["to"]) for each in found if "id" not in each}
    assert edges >= {
        ("101", "author", first),
        (first, "mention", "102"),
        (held.posts.retweet["id_str"], "retweet", first),
        (held.posts.reply["id_str"], "reply", first),
        (held.posts.quote["id_str"], "quote", held.posts.aside["id_str"]),
        ("102", "follows", "101"),
        ("102", "like", first),
    }
    users = {each["id"]: each for each in found if "id" in each}
    assert users.keys() == {"101", "102", "103"} and users["103"]["lang"] == "da"


def test_search_documents_end_with_the_pages_and_who_linked_to_them(held):
    *posts, page = lines(held, "esdoc", "#ferry")
    assert [each["_id"] for each in posts] == held.ids("#ferry", sort="oldest")
    assert list(page) == list(posts[0]) == ["_index", "_type", "_id", "_timestamp", "_source"]
    assert (page["_type"], page["_id"]) == ("webpage", f"{PAGE}/2021")
    source = page["_source"]
    assert source["requested_by"] == [{"twitter": ["Bo_b", "ada"]}]
    assert "ferry sails" in source["content"] and source["domain"] == "news.example"


def test_the_manuals_recipe_turns_search_documents_into_a_bulk_request(held):
    manual = (PROJECT / "docs/exports.md").read_text()
    (program,) = re.findall(r"jq -c '(.*?)' election.jsonl", manual, re.DOTALL)
    documents = lines(held, "esdoc", "#ferry")
    documents.append({**documents[-1], "_id": f"{PAGE}/{'x' * 512}"})
    bulk = subprocess.check_output([need("jq"), "-c", program], input=jsonl(*documents))
    sent = [json.loads(line) for line in bulk.splitlines()]
    actions = [{"_index": f"{held.name}-{d['_type']}", "_id": d["_id"]} for d in documents]
    del actions[-1]["_id"]
    assert sent[::2] == [{"index": action} for action in actions]
    for document, source in zip(documents, sent[1::2], strict=True):
        assert source.items() >= {"id": document["_id"], **document["_source"]}.items()
        assert not any(name.startswith("_") for name in source)


def test_requests_are_for_what_is_not_held_and_fetch_resources_takes_them(held):
    wanted = lines(held, "urlrequest", "#ferry from:ada")
    assert {"url": MISSING, "what": "twitter", "who": "ada"} in wanted
    assert not any("Boat" in each["url"] or each["url"] == PAGE for each in wanted)
    file = held.file(f"\ufeff{json.dumps({'url': MISSING})}\r\n\r\n".encode())
    assert held.run("fetch-resources", "--dry-run", "--requests", file).stdout.split() == [MISSING]
    refused = held.run(
        "fetch-resources", "--requests", held.file(b'{"url": "file:///x"}'), status=2
    )
    assert "Line 1" in refused.stderr


def test_a_warc_has_what_its_posts_need_and_no_cookie(held):
    content = exported(held, "warc", "is:retweet")
    records = [
        (record.rec_headers["WARC-Target-URI"], record.content_stream().read())
        for record in ArchiveIterator(io.BytesIO(content), check_digests="raise")
    ]
    assert b"export-query: is:retweet" in records[0][1]
    assert {url for url, _ in records[1:]} == {
        *map(url_of, (held.posts.retweet, held.posts.first)),
        *(PAGE, f"{PAGE}/2021", "https://news.example/logo.png"),
        "https://pbs.twimg.com/media/Boat.jpg",
    }
    assert b"secret" not in gzip.decompress(content)


@pytest.mark.parametrize("format_", ["warc", "wacz"])
def test_an_archive_export_gives_the_same_posts_in_an_empty_collection(held, new_archive, format_):
    copy = new_archive()
    copy.run("add", copy.file(exported(held, format_)))
    assert copy.api("search", limit=100) == held.api("search", limit=100)
    assert exported(copy, "csv") == exported(held, "csv")
    assert copy.api("search", type="page")["total"] == 1  # and no card of ours


def test_a_wacz_is_valid_and_lists_its_pages_with_text(held, tmp_path):
    (held.path / "metadata.yaml").write_text("title: Ferries\ndescription: At night")
    (tmp_path / "a.wacz").write_bytes(exported(held, "wacz"))
    said = subprocess.check_output(
        [PROGRAMS / "wacz", "validate", "-f", tmp_path / "a.wacz"], text=True
    )
    assert "the passed WACZ is valid" in said
    with zipfile.ZipFile(tmp_path / "a.wacz") as package:
        _, *pages = map(json.loads, package.read("pages/pages.jsonl").splitlines())
        described = json.loads(package.read("datapackage.json"))
    assert [page["id"] for page in pages] == held.ids(sort="oldest") and pages[0][
        "text"
    ] == "#unseen"
    assert (described["title"], described["description"]) == ("Ferries", "At night")
