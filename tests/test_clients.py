"""Other people's clients, against the running server."""

from datetime import datetime

import cdx_toolkit
import pytest
from memento_client import MementoClient

from tests.driving import http


@pytest.fixture(autouse=True)
def _direct_and_unhurried(monkeypatch):
    monkeypatch.setattr("cdx_toolkit.myrequests.time.sleep", lambda _: None)  # its politeness
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def test_cdx_toolkit_lists_and_fetches_captures(demo):
    client = cdx_toolkit.CDXFetcher(source=f"{demo.url}cdx", wb=demo.url.rstrip("/"))
    captures = list(client.iter("twitter.com/ingrid_at_sea/*"))
    assert sorted(capture["url"].rpartition("/")[2] for capture in captures) == sorted(
        demo.ids("from:ingrid_at_sea")
    )
    assert len(list(client.iter("twitter.com/ingrid_at_sea/*", limit=1000))) == len(captures)
    assert client.get_size_estimate("twitter.com/*", as_pages=True) == 1
    (capture,) = client.get(captures[0]["url"], limit=1)
    assert capture["url"].rpartition("/")[2].encode() in capture.content


@pytest.mark.parametrize(
    ("url", "asked", "expected"),
    [
        ("https://twitter.com/TerneMuseum", "2030-01-01", "2022-05-17"),
        ("https://twitter.com/TerneMuseum", "2020-01-01", "2022-03-13"),
        ("https://gazette.skarholm.example/2022/last-ferry", "2020-01-01", "2022-05-17"),
    ],
)
def test_a_memento_client_finds_the_nearest_memento(demo, url, asked, expected):
    client = MementoClient(timegate_uri=demo.url, check_native_timegate=False, session=http)
    # Left to itself, the client would first ask the live web whether the URL is a memento.
    not_a_memento = http.head(demo.url)
    info = client.get_memento_info(
        url, datetime.fromisoformat(asked), req_uri_response=not_a_memento
    )
    closest = info["mementos"]["closest"]
    assert closest["datetime"].date().isoformat() == expected
    assert "Memento-Datetime" in http.get(closest["uri"][0]).headers
