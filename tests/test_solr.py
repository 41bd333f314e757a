"""What is particular to Solr: its fields, other people's documents, credentials and outages."""

import base64
import hashlib
import re
import shutil
import signal
from contextlib import contextmanager
from urllib.parse import quote

import pytest

from tests import language
from tests.builders import html_record, jsonl, photo, tweet, url_of
from tests.driving import PROJECT, Archive, http, run, serving
from tests.posts import skeet, toot
from tests.solr import PASSWORD, USER, configure_guarded, guarded_solr
from tests.test_access import add_rule

CORE = "shared"
PAGE = html_record("https://news.example/tide", "Spring tide", "The quay flooded.")


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    with guarded_solr(tmp_path_factory.mktemp("solr")) as node:
        yield node


@contextmanager
def on_solr(root, node, core=None, **settings):
    configure_guarded(root, node, core or root.name, **settings)
    run(root, "solr", "init")
    with serving(root) as server:
        yield Archive(root, "posts", server)
    assert "Traceback" not in (root / "server.log").read_text()


@pytest.fixture(scope="module")
def site(tmp_path_factory, node):
    with on_solr(tmp_path_factory.mktemp("site"), node, CORE) as site:
        yield site


@pytest.fixture
def archive(site, node, tmp_path):
    """A new collection, which has the core to itself."""
    node.request(f"{CORE}/update", {"delete": {"query": "*:*"}}, commit="true")
    return Archive(site.root, tmp_path.name, site.server)


def documents(node, core, query="*:*"):
    return node.request(f"{core}/select", q=query, rows=1000)["response"]["docs"]


def record_id(stamp, url):
    return f"{stamp}/{base64.b64encode(hashlib.md5(url.encode()).digest()).decode()}"


def their_page(url, title, **more):
    """As warc-indexer sends it."""
    return {
        "id": record_id("20210121120000", url),
        "url": url,
        "host": url.split("/")[2],
        "crawl_date": "2021-01-21T12:00:00Z",
        "content_type_norm": "html",
        "status_code": 200,
        "title": title,
        "content": "The quay flooded.",
        "elements_used": ["title"],
        **more,
    }


def titles(archive, query):
    return sorted(hit["title"] for hit in archive.api("search", q=query, type="page")["hits"])


def test_other_networks_posts_are_searched_and_withheld(archive, node):
    first, status = skeet("ferry #a"), toot("ferry #a")
    archive.add(tweet("ferry"), first, reply := skeet("ferry", parent=first), status)
    assert archive.ids("ferry network:mastodon from:tern@home.example") == [status["url"]]
    assert archive.ids(f"conversation_id:{first['uri']}") == [reply["uri"], first["uri"]]
    archive.run("withhold", status["account"]["url"])
    authors = archive.api("search", q="#a")["facets"]["author"]
    assert authors == [{"value": first["author"]["handle"], "count": 1}]
    assert len(documents(node, CORE, 'type:"Bluesky Post"')) == 2


def test_a_post_has_the_fields_that_solrwayback_reads(archive, node):
    post = tweet("Hi #Tides https://www.News.example/A/", media=[photo("P")])
    archive.add(post)
    (row,) = archive.cdx(url_of(post))
    (document,) = documents(node, CORE, 'type:"Twitter Tweet"')
    assert document == {
        **document,
        "id": record_id("20210121120000", url_of(post)),
        "url_norm": url_of(post).replace("https", "http"),
        "source_file_path": str(archive.path / "archive" / row["filename"]),
        "source_file_offset": int(row["offset"]),
        "crawl_date": "2021-01-21T12:00:00Z",
        "wayback_date": 20210121120000,
        "domain": "twitter.com",
        "author": ["ada"],
        "keywords": ["tides"],
        "links": ["http://news.example/a"],
        "links_images": ["http://pbs.twimg.com/media/p.jpg"],
        "tw_tweet_id": post["id_str"],
    }
    assert documents(node, CORE, "text:hi") == [document]


def test_other_indexers_pages_are_shown_and_never_changed(archive, node):
    theirs = [
        their_page("https://news.example/tide", "Their tide", source_file="ours.warc.gz"),
        their_page("https://news.example/more", "More", collection=archive.name),
        their_page("https://news.example/else", "Elsewhere", collection="another"),
    ]
    node.request(f"{CORE}/update", theirs, commit="true")
    before = documents(node, CORE)
    archive.add(tweet("https://news.example/more"))
    archive.add_warc(PAGE, name="ours.warc.gz")
    assert titles(archive, "flooded") == ["More", "Spring tide"]
    assert "Linked from 1 post" in archive.get("_/search?q=more&type=page").text

    add_rule(archive, "https://news.example/more", "block")
    assert titles(archive, "flooded") == ["Spring tide"]

    for file in (archive.path / "archive").iterdir():
        file.unlink()
    archive.run("index")
    archive.run("index", "--rebuild")
    assert documents(node, CORE) == before


def test_a_page_stays_ours_when_another_indexer_overwrites_its_record(archive, node):
    archive.add_warc(PAGE, name="ours.warc.gz")
    theirs = their_page("https://news.example/tide", "Theirs", source_file="ours.warc.gz")
    (record,) = documents(node, CORE, 'type:"Web Page"')
    assert (record["id"], record["title"]) == (theirs["id"], "Spring tide")
    node.request(f"{CORE}/update", [theirs], commit="true")
    assert (
        titles(archive, "flooded") == titles(archive, "link:news.example/tide") == ["Spring tide"]
    )

    lost = {"delete": {"query": "sr_type_s:page"}}
    node.request(f"{CORE}/update", lost, commit="true")
    archive.run("index")
    assert titles(archive, "flooded") == ["Spring tide"]


def test_a_schema_with_only_the_stock_dynamic_fields_will_do(tmp_path, node):
    """Ours, less what a library's may lack: `*_ws`, the catch-all and the tweet fields."""
    conf = shutil.copytree(PROJECT / "indexers/solr", node.home / "configsets/stock") / "conf"
    schema = (conf / "schema.xml").read_text()
    (conf / "schema.xml").write_text(re.sub(r'<\w+ name="(\*_ws|\*|tw_\w+)".*', "", schema))
    node.request("admin/cores", action="CREATE", name="library", configSet="stock")
    with on_solr(tmp_path, node, "library") as archive:
        archive.add(*language.POSTS)
        found = {query: "".join(sorted(archive.ids(query))) for query in language.EXPECTED}
    assert found == language.EXPECTED


def test_index_fills_solr_with_what_was_indexed_before_it_or_lost_from_it(tmp_path, node):
    (tmp_path / "old.jsonl").write_bytes(jsonl(tweet(), tweet()))
    run(tmp_path, "add", "posts", tmp_path / "old.jsonl")
    with on_solr(tmp_path, node) as archive:
        assert len(archive.ids("hello")) == 2  # serve has indexed
        node.request(f"{tmp_path.name}/update", {"delete": {"query": "*:*"}}, commit="true")
        assert "only 0 of its 2 posts" in archive.api("search", 503)["error"]
        assert http.get(f"{archive.server}/_/health").json()["status"] == "damaged"
        archive.run("index")
        assert http.get(f"{archive.server}/_/health").json()["status"] == "ok"
        assert len(archive.ids("hello")) == 2
    assert len(documents(node, tmp_path.name, "text:hello")) == 2


def test_while_solr_hangs_replay_goes_on_and_the_next_run_sends_what_is_owed(tmp_path, node):
    first, second = tweet("one"), tweet("two")
    with on_solr(tmp_path, node, solr_timeout=2) as archive:
        archive.add(first)
        node.signal(signal.SIGSTOP)
        try:
            assert "took too long" in archive.add(second, status=1).stderr
            assert "two" in archive.card(url_of(second)).text
            assert len(archive.cdx(url_of(second))) == 1
            assert "took too long" in archive.api("search", 503, q="one")["error"]
            assert "Search is unavailable" in archive.get("_/search?q=one", 503).text
            archive.get("")
            archive.get("mp_/https://twitter.com/ada")
            archive.get("mp_/https://news.example/missing", 404)
        finally:
            node.signal(signal.SIGCONT)
        assert archive.api("search", q="two")["behind"]
        archive.run("index")
        answer = archive.api("search", q="two")
        assert (answer["total"], answer["behind"]) == (1, False)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [({"password": f"{PASSWORD}!"}, "refused the credentials"), ({"solr_ca_file": None}, "TLS")],
)
def test_a_refused_connection_is_explained_without_the_credentials(
    tmp_path, node, fault, cause, monkeypatch
):
    monkeypatch.delenv("REQUESTS_CA_BUNDLE", raising=False)
    configure_guarded(tmp_path, node, "posts", **fault)
    said = [run(tmp_path, "solr", "init", status=2).stderr]
    with serving(tmp_path) as server:
        archive = Archive(tmp_path, "posts", server)
        said += [archive.add(tweet(), status=1).stderr, archive.get("_/search", 503).text]
    said.append((tmp_path / "server.log").read_text())
    for text in said:
        assert cause in text
        assert [s for s in (USER, PASSWORD, quote(PASSWORD, safe="")) if s in text] == []


def test_shards_are_refused_on_standalone_solr(tmp_path, node):
    configure_guarded(tmp_path, node, "sharded")
    assert "need SolrCloud" in run(tmp_path, "solr", "init", "--shards", 2, status=2).stderr
