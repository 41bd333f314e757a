"""The costliest posts that are within the limits, on every kind of page."""

import pytest

from tests.builders import jsonl, tweet, url_of
from tests.driving import Archive
from tests.limits import run_capped, serving_capped

COUNT = 55
LINKS = [f"https://t.co/{number:04}" for number in range(1500)]
TAGS = [f"t{number}" for number in range(4000)]
TEXT = " ".join([*(f"#{tag} ebb" for tag in TAGS), *LINKS, "ebb tide " * 6000, "quillwort"])


def longest(**fields):
    entities = {"urls": [{"url": url} for url in LINKS], "hashtags": [{"text": t} for t in TAGS]}
    return {**tweet(), "text": TEXT, "entities": entities, **fields}


@pytest.fixture(scope="module")
def heavy(tmp_path_factory):
    root, first = tmp_path_factory.mktemp("longest"), longest()
    reply = {"in_reply_to_status_id_str": first["id_str"]}
    # These weigh as much as the longest, and are quicker to index.
    replies = [tweet("ebb", source="a" * 400_000, **reply) for _ in range(COUNT - 4)]
    replies += (longest(**reply) for _ in range(3))
    (root / "posts").write_bytes(jsonl(first, *replies))
    run_capped(root, "add", "c", root / "posts", seconds=20)
    with serving_capped(root, seconds=20) as server:
        archive = Archive(root, "c", server)
        archive.first = url_of(first)
        yield archive


def test_a_card_is_whole_and_its_replies_lead_to_their_own(heavy):
    page = heavy.get(f"mp_/{heavy.first}").text
    assert page.count("quillwort</p>") == 1 and page.count('title="https://t.co/1499"') == 1
    assert page.count("Show the whole post") >= 20 and len(page) < 2**21


def test_a_page_of_hits_marks_what_it_shows(heavy):
    page = heavy.get("_/search?q=ebb").text
    assert "<mark>ebb</mark>" in page and "Show the whole post" in page and len(page) < 2**21


@pytest.mark.parametrize(
    ("endpoint", "key", "total"), [("search", "hits", COUNT), ("thread", "replies", COUNT - 1)]
)
def test_json_ends_a_page_early_and_loses_nothing(heavy, endpoint, key, total):
    pages = [heavy.api(endpoint, url=heavy.first, limit=1000)]
    while cursor := pages[-1]["next"]:
        pages.append(heavy.api(endpoint, url=heavy.first, limit=1000, cursor=cursor))
    posts = [post for page in pages for post in page[key]]
    assert len(pages) > 1 and len({post["id"] for post in posts}) == len(posts) == total
    assert {post["text"] for post in posts} == {TEXT, "ebb"}


def test_a_link_that_the_text_repeats_counts_each_time(archive):
    link = {"url": "a", "expanded_url": f"https://a.example/{'a' * 5000}"}
    said = archive.add({**tweet(), "text": "a " * 5000, "entities": {"urls": [link]}}, status=1)
    assert "bytes of repeated links" in said.stderr
