"""The CDX API, TimeMaps and Memento headers."""

import brotlicffi
import pytest

from tests.builders import BO, tweet, url_of, web_record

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
