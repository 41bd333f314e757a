"""A collection's home page, its one box, misses and templates."""

from urllib.parse import quote

import pytest

from tests.builders import BO, photo, tweet, url_of, web_record
from tests.driving import http, words

POST = tweet("#Tide node.js https://gone.example/a", id=77, media=[photo("A")], at="2020-03-01")


@pytest.fixture(scope="module")
def town(new_archive):
    archive = new_archive()
    orphan = tweet("an answer", by=BO, in_reply_to_status_id_str="55")
    archive.add(POST, tweet("#tide ada"), orphan, {"delete": {"status": {"id_str": "55"}}})
    pages = [
        web_record(f"https://news.example/{path}", b"<title>T", "text/html")
        for path in ("2020/Story", "zebra")
    ]
    archive.add_warc(*pages, web_record("https://pbs.twimg.com/media/A.jpg"))
    return archive


def test_the_home_page_describes_the_collection(town):
    (town.path / "metadata.yaml").write_text(
        "title: Tides <1>\ndescription: About water.\nstarting_pages:\n"
        "- {title: The story, url: 'https://news.example/2020/Story'}\n- '@ada'\n"
    )
    page = town.html("")
    assert words(page.select_one(".intro")).startswith(
        "Tides <1> About water. 3 posts, 1 Mar 2020 to 21 Jan 2021"
    )
    assert [words(a) for a in page.select(".starts a")] == ["The story", "@ada"]
    assert http.get(town.server + page.select_one(".starts a")["href"]).url.endswith("/2020/Story")
    assert all(
        part in words(page) for part in ("Top accounts @ada 2 @Bo_b 1", "Top hashtags #tide 2")
    )
    assert words(page.select_one("#coverage")).endswith(
        "25% Avatars 0 of 2 Photos 1 of 1 Pages 0 of 1"
    )
    bars = [
        town.html(bar["href"].split("/", 2)[2]).select_one(".total")
        for bar in page.select(".bars a")
    ]
    assert list(map(words, bars)) == ["1 post", "2 posts"]
    assert town.api("collection")["resources"]["photo"] == {"held": 1, "linked": 1}
    assert "About water." in http.get(town.server).text


def test_a_broken_metadata_file_takes_no_page_down(archive):
    archive.add(tweet())
    (archive.path / "metadata.yaml").write_text("title: [")
    assert words(archive.html("").h1) == archive.name


@pytest.mark.parametrize(
    ("typed", "destination"),
    [
        ("https://x.com/a/status/77?s=20", "https://x.com/a/status/77?s=20"),
        ("twitter.com/#!/ada", "twitter.com/ada"),
        ("news.example/zebra", "http://news.example/zebra"),
        (" 77 ", f"20200301000000/{url_of(POST)}"),
        ("78", "_/search?q=78"),
        ("@ADA", "https://twitter.com/ada"),
        ("bo_b", "https://twitter.com/Bo_b"),
        ("ada", "_/search?q=ada"),
        ("@nobody", "_/search?q=%40nobody"),
        ("node.js", "_/search?q=node.js"),
        ("#tide\r\nX: y", "_/search?q=%23tide%0D%0AX%3A+y"),
    ],
)
def test_one_box_takes_a_url_an_id_a_handle_or_a_query(town, typed, destination):
    response = town.get(f"_/go?q={quote(typed)}", 302, allow_redirects=False)
    assert response.headers["Location"] == f"/{town.name}/{destination}"


@pytest.mark.parametrize(
    ("url", "offers"),
    [
        (
            "https://news.example/2020/story",
            ["nearest URLs that are held https://news.example/2020/Story T"],
        ),
        ("https://gone.example/a", ["1 post linking to it"]),
        (
            "https://twitter.com/ada/status/55",
            ["was deleted", "Its author A Ada Quill", "an answer"],
        ),
        ("https://twitter.com/adaa", ["similar handle A Ada Quill"]),
    ],
)
def test_a_miss_says_what_was_asked_for_and_offers_the_nearest_thing(town, url, offers):
    for prefix in ("", "2020mp_/"):
        text = words(town.html(prefix + url, 404))
        assert [part for part in (url, *offers) if part not in text] == []


def test_a_url_prefix_lists_its_captures(town):
    assert len(town.html("*/news.example/*").select(".captures li")) == 2
    assert "Not in this archive" in town.get("*/news.example/absent", 404).text
    town.get("mp_/http://[bad", 400)


def test_a_collection_overrides_any_template_and_can_extend_ours(archive):
    archive.add(POST)
    (archive.path / "templates").mkdir()
    layout = '{% extends "default/layout.html" %}{% block footer %}Our library{% endblock %}'
    (archive.path / "templates/layout.html").write_text(layout)
    (archive.path / "templates/icons.html").write_text(
        "{% macro icon(name) %}[{{ name }}]{% endmacro %}"
    )
    text = words(archive.html(f"mp_/{url_of(POST)}"))
    assert text.endswith("Our library") and "[archive] Archived copy" in text
