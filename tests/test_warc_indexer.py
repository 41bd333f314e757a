"""The real warc-indexer, with our configuration, in the Solr collection that holds our posts."""

import io
import json
import re
import shutil
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pytest
from PIL import ExifTags, Image

from some_replay import networks
from some_replay.access.private import is_private
from some_replay.warc.reader import read_record
from tests.builders import html_record, jsonl, pdf, photo, record, tweet, user, web_record
from tests.conftest import need
from tests.driving import PROJECT, Archive, run, serving
from tests.local_site import answer, local_site, redirect
from tests.posts import skeet, toot
from tests.solr import INDEXER, Node, configure, run_warc_indexer

NAME, SECRET = "mixed", "zzsecret"
SESSION = "0123456789abcdef0123456789ABCDEF"
AWKWARD = [
    f"https://{rest}"
    for rest in (
        "a.example",
        "WWW.A.example/Upper/Case/",
        "www2.a.example/K%C3%B8benhavn",
        "ww2.a.example/%C3%86r%C3%B8/Ærø",
        "ww.a.example/a%2Cb%2fc%2F",
        "wwwa.example/a%20b?c=d%20e+f%2B",
        "www.www3.a.example/twice",
        "a.example/%E2%82%AC/€/%F0%9F%98%80",
        "a.example/latin%E6%F8/%C3",
        "a.example/100%/%25/%zz/%2520/%4",
        "a.example/%23tag/%5C/%3Fq%20r",
        "a.example/page#Part",
        "a.example:443/port",
        "a.example:8080",
        "name:word@www.a.example/login",
        "a.example/empty?",
        "a.example/first?&a=1",
        "a.example/last?b=2&a=1&",
        "a.example/slashes//x/../y//",
        "a.example?bare=1",
        "a.example/to?url=https://www.b.example:81/",
        f"a.example/php?PHPSESSID={SESSION}&a=1",
        f"a.example/java;jsessionid={SESSION}?a=1",
        f"a.example/sid?a=1&sid={SESSION}",
        f"a.example/asp?ASPSESSIONIDABCDEFGH={'A' * 24}",
        f"a.example/(S({SESSION[:24]}))/page.aspx",
        "a.example/cf?CFID=12&CFTOKEN=34&a=1",
        "a.example/picture.jpg%20720w",
        "xn--blbr-roah.example/puny",
        "blåbær.example/raw",
        f"a.example/{'long' * 600}",
        "a.example/about/twitter.com/?u=https://x.com/home",
        "box.com/notes/shopping",
        "blog.example/@writer/an-article",
    )
]
NEVER_SERVED = [
    "https://api.twitter.com/1.1/dm/inbox_initial_state.json",
    "https://API.Twitter.com:443/1.1/account/settings.json",
    "https://api.x.com/graphql/abc/DmInbox",
    "https://x.com/i/api/graphql/abc/Bookmarks",
    "https://m.twitter.com/messages",
    "https://www2.twitter.com./settings/account?\u2028",
    "https:/twitter.com/messages/1",
    "https://bsky.app/messages",
    "https://bsky.social/xrpc/com.atproto.server.createSession",
    "https://a.host.bsky.network/xrpc/chat.bsky.convo.getLog",
    "https://home.example/api/v1/accounts/verify_credentials",
    "https://home.example/social/api/v1/accounts/verify_credentials",
    "metadata://crawler.example/crawl.log",
    "urn:X-wpull:log",
    "urn:text:https://x.com/home",
]
SERVED_ONLY_IF_INSPECTED = [
    "https://api.x.com/graphql/abc/HomeTimeline",
    "https://cdn.syndication.twimg.com/tweet-result?id=1",
    "https://public.api.bsky.app/xrpc/app.bsky.feed.getTimeline",
    "https://home.example/api/v1/timelines/home",
    "https://home.example/api/v1/conversations?limit=9",
    "https://home.example/users/tern/outbox",
]
OTHER_SOFTWARE = [
    "https://old.example/@tern/12345",
    "https://gts.example/@tern/statuses/01HXAMPLE0123456789ABCDEFG",
    "https://pleroma.example/objects/0a1b2c3d-0000-4000-8000-0a1b2c3d4e5f",
    "https://misskey.example/notes/9abcdefgh1",
]


def located_picture():
    exif = Image.Exif()
    exif[ExifTags.Base.DateTime] = "2020:05:06 07:08:09"
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.ExifVersion: b"0230"}
    exif[ExifTags.IFD.GPSInfo] = {1: "N", 2: (56.0, 9.0, 0.0), 3: "E", 4: (10.0, 12.0, 0.0)}
    Image.new("RGB", (40, 30)).save(file := io.BytesIO(), "JPEG", exif=exif)
    return file.getvalue()


def crawl():
    yield from (html_record(url, "Awkward", "An odd address") for url in AWKWARD)
    yield html_record("https://a.example/split", "Awkward", "", date="2021-01-21T12:00:00.123456Z")
    yield web_record("https://a.example/plan.pdf", pdf("Dredging plan"), "application/pdf")
    yield from (html_record(url, SECRET, SECRET) for url in NEVER_SERVED + SERVED_ONLY_IF_INSPECTED)
    yield web_record("https://a.example/feed", b'[{"text": "%b"}]' % SECRET.encode(), "text/plain")
    for kind in ("request", "metadata"):
        headers = {"WARC-Type": kind, "WARC-Target-URI": "https://a.example/log"}
        headers |= {"WARC-Date": "2021-01-21T12:00:00Z", "Content-Type": "text/plain"}
        yield record(headers, f"GET /log HTTP/1.1\r\nCookie: {SECRET}\r\n\r\n".encode())


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    node = Node(tmp_path_factory.mktemp("solr"))
    try:
        node.wait()
        yield node
    finally:
        node.stop()


@pytest.fixture(scope="module")
def held(tmp_path_factory, corpus):
    """A root with posts, what they link to, and crawls; and a WARC that is not in it."""
    need(str(INDEXER))
    root = tmp_path_factory.mktemp("root")
    archive = Archive(root, NAME, None)
    with local_site() as site:
        site.routes = {
            "/quay.jpg": answer(located_picture()),
            "/short": redirect("/story"),
            "/story": answer(b"<title>Story</title><p>A ferry <img src=quay.jpg>", "text/html"),
        }
        picture = {**photo("P"), "media_url_https": f"{site.url}/quay.jpg"}
        faceless = user(5, "faceless", profile_image_url_https=None)
        archive.add(tweet(f"@Bo_B {site.url}/short", by=faceless, media=[picture]))
        settings = {"fetch": {"allow_addresses": ["127.0.0.1"], "delay_seconds": 0}}
        (root / "config.yaml").write_text(json.dumps({"some_replay": settings}))
        archive.run("fetch-resources")
    others = [toot(url=url, uri=url) for url in OTHER_SOFTWARE]
    posts = archive.file(jsonl(tweet(), skeet(), toot(), *others))
    archive.run("add", posts, archive.file(b"".join(crawl()), "crawl.warc.gz"), corpus / "web")
    page = html_record("https://www.library.example/K%C3%B8ge/harbour", "Theirs", "A breakwater")
    return SimpleNamespace(root=root, apart=archive.file(page, "apart.warc.gz"))


@pytest.fixture(scope="module")
def cores(held, node):
    """Fills one core in each order. Returns the documents that the first of the two wrote."""
    warcs = [*(held.root / "collections" / NAME / "archive").glob("*arc*"), held.apart]
    first = {}
    for core, order in (("ours", ("us", "them")), ("theirs", ("them", "us"))):
        configure(held.root, f"{node.url}/{core}")
        run(held.root, "solr", "init")
        for who in order:
            if who == "us":
                run(held.root, "index")
                shutil.copytree(held.root, held.root.with_name(f"root-{core}"), symlinks=True)
            else:
                run_warc_indexer(f"{node.url}/{core}", NAME, *warcs)
            first.setdefault(core, documents(node, core))
    return first


@pytest.fixture(scope="module", params=["ours", "theirs"], ids=["we first", "it first"])
def both(request, cores, held, node):
    root = held.root.with_name(f"root-{request.param}")
    with serving(root) as server:
        yield Archive(root, NAME, server), documents(node, request.param)


def documents(node, core, query="*:*", **parameters):
    return node.request(f"{core}/select", q=query, rows=5000, **parameters)["response"]["docs"]


def pages(found):
    return [
        each
        for each in found
        if each.get("content_type_norm") in ("html", "pdf") and each["status_code"] == 200
    ]


def test_the_configuration_excludes_the_urls_that_the_networks_reserve():
    conf = (PROJECT / "indexers/warc-indexer.conf").read_text()
    listed = re.findall(r'"""(.*)"""', re.search(r"(?s)url_exclude = \[(.*?)\n  \]", conf)[1])
    reserved = [url.pattern for network in networks.every() for url in network.reserved_urls]
    # It puts `.*` on both sides, and Java's dot would stop at U+2028.
    assert sorted(listed) == sorted(f"(?s)^(?:{pattern})" for pattern in reserved)


def test_nothing_private_reaches_solr(both):
    assert all(map(is_private, NEVER_SERVED))
    assert all(map(networks.serving, SERVED_ONLY_IF_INSPECTED))
    assert [each.get("url") for each in both[1] if SECRET in json.dumps(each)] == []
    urls = {each.get("url") for each in both[1]}
    assert [url for url in urls if url and is_private(url)] == []
    assert urls.isdisjoint(SERVED_ONLY_IF_INSPECTED)


def test_each_post_is_there_once_and_is_ours(both, cores):
    archive, found = both
    posts = {each["url"] for each in cores["ours"] if each.get("sr_type_s") == "post"}
    assert len(posts) == len(archive.ids()) == 4 + len(OTHER_SOFTWARE)
    assert Counter(each["url"] for each in found if each.get("url") in posts) == Counter(posts)
    assert [each["url"] for each in cores["theirs"] if "format=" in str(each)] == []


def test_its_pages_are_in_the_pages_tab_once_and_replay(both, cores):
    archive, _ = both
    hits = archive.api("search", type="page", limit=1000)["hits"]
    theirs = [each for each in pages(cores["theirs"]) if each["record_type"] != "revisit"]
    assert len(theirs) > len(AWKWARD) + 15
    shown = Counter(hit["url"][:2000] for hit in hits)
    assert Counter(each["url"] for each in theirs) == shown
    for each in theirs:
        if each["source_file"] not in ("apart.warc.gz", "crawl.warc.gz"):
            archive.get(f"{each['wayback_date']}mp_/{each['url']}")


def test_a_page_that_only_it_has_is_found_by_its_words_and_its_url(both):
    for query in ("breakwater", "url:køge/harbour", "domain:library.example"):
        hits = both[0].api("search", q=query, type="page")["hits"]
        assert [hit["title"] for hit in hits] == ["Theirs"]


def test_it_reads_a_pdfs_text(cores, node):
    assert [each["resourcename"] for each in documents(node, "theirs", "dredging")] == ["plan.pdf"]


def test_our_documents_of_pages_agree_with_its(cores):
    fields = ("id", "url_norm", "content_length", "content_type_served")
    fields += ("source_file", "source_file_path", "source_file_offset")
    ours, theirs = (
        {each["id"]: {name: each.get(name) for name in fields} for each in pages(cores[core])}
        for core in ("ours", "theirs")
    )
    assert len(ours) > len(AWKWARD)
    differing = [(page, theirs.get(key)) for key, page in ours.items() if page != theirs.get(key)]
    assert not differing, differing


def test_a_tweet_has_its_length_its_type_and_mentions_in_lower_case(cores, node):
    (found,) = documents(node, "ours", "tw_user_mentions:bo_b")
    assert found["content_type_served"].startswith("application/json")
    payload = read_record(Path(found["source_file_path"]), found["source_file_offset"]).payload()
    assert found["content_length"] == len(payload)


def test_the_configset_declares_all_that_it_writes(cores, node):
    schema = node.request("theirs/schema")["schema"]
    written = {name for each in cores["theirs"] for name in each if not name.startswith("ssdeep_")}
    assert written - {field["name"] for field in schema["fields"]} == set()


def test_solrwaybacks_queries_find_pictures_redirects_and_snippets(cores, node):
    near = {"fq": "{!geofilt sfield=exif_location}", "pt": "56.15,10.2", "d": 1}
    (picture,) = documents(node, "theirs", "content_type_norm:image", **near)
    assert (picture["image_size"], picture["resourcename"]) == (1200, "quay.jpg")
    assert picture["content_type_full"].startswith("image/jpeg")
    assert picture["exif_location"].startswith("56.1")
    assert isinstance(picture["last_modified"], str)

    (moved,) = documents(node, "theirs", 'url_norm:"http://127.0.0.1/short"')
    (story,) = documents(node, "theirs", f'url_norm:"{moved["redirect_to_norm"]}"')
    assert story["links_images"] == [picture["url_norm"]]

    # A bracket that is not closed is an error to any parser but edismax.
    snippets = node.request("theirs/select", q="breakwater (", hl="on")["highlighting"]
    assert ["<em>breakwater</em>" in each["content"][0] for each in snippets.values()] == [True]


def test_a_collection_with_the_released_schema_is_upgraded_under_a_new_name(tmp_path, node):
    conf = shutil.copytree(PROJECT / "indexers/solr", node.home / "configsets/some-replay") / "conf"
    schema = re.sub(r"some-replay-\d+", "some-replay", (conf / "schema.xml").read_text())
    (conf / "schema.xml").write_text(re.sub(r'<field name="content_type_served".*', "", schema))
    node.request("admin/cores", action="CREATE", name="old", configSet="some-replay")
    configure(tmp_path, f"{node.url}/old")
    Archive(tmp_path, NAME, None).add(tweet())
    assert "give solr_url a new name" in run(tmp_path, "solr", "init").stderr

    configure(tmp_path, f"{node.url}/new")
    run(tmp_path, "solr", "init")
    run(tmp_path, "index")
    assert len(documents(node, "new", "content_type_served:application*")) == 1


def test_nothing_withheld_can_be_found_by_a_raw_query(held, cores, node):
    """It changes one of the cores, so it comes last."""
    archive = Archive(held.root.with_name("root-ours"), NAME, None)
    (story,) = documents(node, "ours", "resourcename:story")
    long = next(url for url in AWKWARD if len(url) > 2000)
    words = ("faceless", "quay.jpg", "a ferry", "dredging", "longlong", "breakwater")

    def findable():
        everything = json.dumps(documents(node, "ours")).lower()
        return [word for word in words if word in everything]

    assert findable() == list(words)
    theirs = "https://library.example/Køge/harbour"
    urls = ("x.com/faceless", story["url"], "https://a.example/plan.pdf", long, theirs)
    archive.run("withhold", *urls)
    assert findable() == []

    warcs = (archive.path / "archive").glob("*arc*")
    again = [path for path in warcs if path.name in ("crawl.warc.gz", story["source_file"])]
    run_warc_indexer(f"{node.url}/ours", NAME, *again)
    assert "dredging" in findable()
    archive.run("index")
    assert (
        findable() == [] and documents(node, "ours", "text:dredging OR sr_words_ws:*dredg*") == []
    )
    assert len(documents(node, "ours", "title:awkward")) == len(AWKWARD)
