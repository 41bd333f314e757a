"""The CDX API, TimeMaps and Memento headers."""

import json
from urllib.parse import urljoin

import brotlicffi
import pytest
from pywb.apps.wbrequestresponse import WbResponse

from some_replay.web.pywb.cdx import cut_timemap
from tests.builders import BO, posted, tweet, url_of, web_record
from tests.driving import Archive, add_here, http, serving

ORIGINAL = tweet("inner", id=42, by=BO, at="2020-05-05T05:05:05Z")
RETWEET = tweet(id=41, retweet_of=ORIGINAL, seen="2021-01-21T12:00:01Z")
PAGE = "https://news.example/story"


@pytest.fixture(scope="module")
def held(new_archive):
    archive = new_archive()
    archive.add(RETWEET)
    dates = ("2019-01-01T00:00:00Z", "2023-01-01T00:00:00Z")
    archive.add_warc(*(web_record(PAGE, f"<p>{d}".encode(), "text/html", date=d) for d in dates))
    return archive


def test_a_prefix_query_lists_records_and_derived_captures_in_order(held):
    rows = held.cdx("twitter.com/*")
    assert [(row["url"], row["timestamp"], row.get("derived")) for row in rows] == [
        ("https://twitter.com/ada", "20210121120001", "true"),
        (url_of(RETWEET), "20210121120000", None),
        ("https://twitter.com/Bo_b", "20210121120001", "true"),
        (url_of(ORIGINAL), "20200505050505", "true"),
    ]
    assert len({(row["filename"], row["offset"], row["length"]) for row in rows}) == 1


def test_pywbs_parameters_keep_their_meaning(held):
    assert held.cdx(PAGE, closest="2022", limit=1, fl="timestamp") == [
        {"timestamp": "20230101000000"}
    ]
    assert len(held.cdx("twitter.com", matchType="domain", filter="!derived:true")) == 1
    assert [row["url"] for row in held.cdx("twitter.com/*", to="2020")] == [url_of(ORIGINAL)]
    assert held.get(f"cdx?url={PAGE}").text.startswith("example,news)/story 20190101000000 {")
    assert "url" in held.get("cdx", 400).json()["message"]


def test_a_post_stops_being_derived_once_it_has_its_own_record(archive):
    archive.add(RETWEET)
    archive.add(ORIGINAL)
    for query in (url_of(ORIGINAL), "twitter.com/bo_b/*"):
        assert [row.get("derived") for row in archive.cdx(query)] == [None]


@pytest.mark.parametrize(
    ("url", "date"),
    [
        (url_of(ORIGINAL), "Tue, 05 May 2020 05:05:05 GMT"),
        ("https://twitter.com/ada", "Thu, 21 Jan 2021 12:00:01 GMT"),
    ],
)
def test_cards_are_mementos_and_are_in_the_timemap(held, url, date):
    for path in (f"mp_/{url}", f"2018/{url}", f"id_/{url}"):
        response = held.get(path)
        assert response.headers["Memento-Datetime"] == date
        assert response.links["original"]["url"] == url
    memento = response.links["memento"]["url"]
    timemap = held.get(response.links["timemap"]["url"].removeprefix(held.url))
    assert f'<{memento}>; rel="memento"; datetime="{date}"' in timemap.text


def test_web_pages_replay_as_in_pywb(held):
    assert "2019-01-01" in held.get(f"202001mp_/{PAGE}").text
    asked = {"Accept-Datetime": "Sun, 01 Dec 2019 00:00:00 GMT"}
    assert "20190101000000mp_" in held.get(PAGE, headers=asked).links["memento"]["url"]


def test_a_brotli_page_replays(archive):
    body = brotlicffi.compress(b"<html><body>" + b"readable " * 20)
    archive.add_warc(web_record(PAGE, body, "text/html", Content_Encoding="br"))
    assert "readable readable" in archive.get(f"mp_/{PAGE}").text


def test_the_example_in_pywbs_manual_gives_the_first_rows(held):
    example = {"filter": "mime:text/html", "limit": 10}
    rows = held.cdx("news.example/*", page=1, **example)
    assert len(rows) == 2 and rows == held.cdx("news.example/*", **example)
    for past_the_end in ("page=1", "page=2&limit=10"):
        held.get(f"cdx?url=news.example/*&{past_the_end}", 400)


def test_posts_to_one_url_are_told_apart_by_nothing_that_their_bodies_give(archive):
    url, forms = "https://a.example/login?v=1", ["pw=hunter1", "pw=hunter2", "pw=hunter2"]
    add_here(archive, archive.file(b"".join(posted(url, form, form[-1]) for form in forms)))
    rows = archive.cdx("a.example/*")
    assert "hunter" not in str(rows) and {row["method"] for row in rows} == {"POST"}
    # Equal bodies get unequal names, so no guess at a body can be checked against one.
    assert len({row["urlkey"] for row in rows}) == len({row["requestBody"] for row in rows}) == 3
    assert archive.cdx("a.example/*", filter="requestBody:hunter") == []
    for form in forms:
        answer = http.post(f"{archive.url}id_/{url}", dict([form.split("=")]))
        assert answer.text == form[-1]


def test_other_indexers_post_rows_are_listed_without_their_bodies(archive):
    add_here(archive, archive.file(web_record(PAGE)))
    rows = {
        "": ', "requestBody": "hunter"',
        "?__wb_method=options": "",
        "?__wb_post_data=hunter": "",
    }
    (archive.path / "indexes/theirs.cdxj").write_text(
        "".join(
            f'example,a)/{query} 2020 {{"url": "http://a.example/"{more}}}\n'
            for query, more in rows.items()
        )
    )
    listed = archive.cdx("a.example/*")
    assert len(listed) == 3 and "hunter" not in str(listed)
    assert [row["urlkey"] for row in listed[:2]] == [
        "example,a)/",
        "example,a)/?__wb_method=options",
    ]


def test_a_post_with_a_large_response_is_keyed_by_its_body(archive, monkeypatch):
    monkeypatch.setattr("some_replay.warc.reader.MAX_KEPT", 1000)
    answers = {f"n={n}": str(n) * 2**21 for n in (1, 2)}
    add_here(archive, archive.file(b"".join(posted(PAGE, *each) for each in answers.items())))
    for form, answer in answers.items():
        assert http.post(f"{archive.url}id_/{PAGE}", dict([form.split("=")])).text == answer


def test_a_filter_on_type_or_status_gives_the_rows_that_it_would_pick_from_all(archive):
    hidden = "https://twitter.com/hidden.html"
    pages = [web_record(url, mime="text/html") for url in (hidden, "https://twitter.com/tos.html")]
    gone = web_record("https://twitter.com/text/html", status="404 Not Found")
    add_here(
        archive, archive.file(json.dumps(RETWEET).encode()), archive.file(b"".join(pages) + gone)
    )
    archive.run("withhold", hidden)
    (archive.path / "indexes/theirs.cdxj").write_text(
        'com,twitter)/z.html 2020 {"url": "https://twitter.com/z.html", "mime": "text\\/html"}\n'
    )
    every = archive.cdx("twitter.com/*")
    assert len(every) == 7 and hidden not in str(every)
    for field, text in [("mime", "text/html"), ("mime", "application/json"), ("status", "200")]:
        for sign in ("", "=", "!", "!="):
            expected = [row for row in every if (row.get(field) == text) != ("!" in sign)]
            assert archive.cdx("twitter.com/*", filter=f"{sign}{field}:{text}") == expected


@pytest.mark.parametrize(("rows", "status"), [(100_000, "200"), (100_001, "206")])
def test_a_timemap_that_is_cut_says_so(rows, status):
    """Without a server, which would take ten seconds to list so many."""
    links = ",\n".join(["<self>", "<timegate>", "<original>", *["<memento>"] * rows]) + "\n"
    answer = cut_timemap(WbResponse.text_response(links, content_type="application/link-format"))
    body, headers = b"".join(answer.body), answer.status_headers
    assert headers.get_statuscode() == status and headers["Content-Length"] == str(len(body))
    assert body.count(b"<memento>") == 100_000 and body.endswith(b">\n")


@pytest.fixture(scope="module")
def configured(tmp_path_factory):
    """Has five pages and a retweet, on a server with `query_limit` and without derived rows."""
    root = tmp_path_factory.mktemp("configured")
    (root / "config.yaml").write_text("query_limit: 2\nsome_replay: {cdx_derived: false}")
    archive = Archive(root, "c", None)
    pages = b"".join(web_record(f"{PAGE}{n}") for n in range(5))
    add_here(archive, archive.file(json.dumps(RETWEET).encode()), archive.file(pages))
    with serving(root) as server:
        yield Archive(root, "c", server)


def test_an_answer_that_is_cut_says_so_and_leads_to_the_rest(configured):
    query = f"cdx?url={PAGE}*&output=text&fl=url"
    cut = configured.get(f"{query}&limit=3", 206)
    assert cut.headers["X-Truncated-Rows"] == "2"
    rest = http.get(urljoin(cut.url, cut.links["next"]["url"])).text
    rows = cut.text + rest + configured.get(f"{query}&page=2").text
    assert rows.split() == [f"{PAGE}{n}" for n in range(5)]
    assert configured.get(f"cdx?url={PAGE}*&output=link", 206).text.endswith('"\n')
    for whole in (f"{query}&limit=2", f"{query}&filter=~url:.*[34]"):
        assert len(configured.get(whole, 200).text.split()) == 2


def test_one_setting_leaves_derived_rows_out_for_clients_only(configured):
    assert [row["url"] for row in configured.cdx("twitter.com/*")] == [url_of(RETWEET)]
    assert configured.cdx(url_of(ORIGINAL)) == []
    configured.get(f"timemap/link/{url_of(ORIGINAL)}", 404)
    assert "20200505050505" in configured.get(f"*/{url_of(ORIGINAL)}").text
    assert "inner" in configured.card(url_of(ORIGINAL)).text
