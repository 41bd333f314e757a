"""Answers that show an account which wants no search engines say so, and no others do."""

from types import SimpleNamespace
from urllib.parse import urlencode

import pytest

from tests.builders import html_record
from tests.driving import http
from tests.posts import LOGGED_IN_ONLY, account, boost, profile, skeet, toot

SHY, OPEN = account("shy", noindex=True), account("open", noindex=False, indexable=False)
SHARER = account("sharer")


@pytest.fixture(scope="module")
def site(new_archive):
    archive, question = new_archive(), toot("a question", by=SHARER)
    posts = SimpleNamespace(
        question=question,
        answer=(answer := toot("an answer", by=SHY, parent=question)),
        boost=boost(answer, by=SHARER),
        quote=toot("look", by=SHARER, quote={"quoted_status": answer}),
        from_afar=toot("seen elsewhere", by=account("shy", remote=True)),
        later=toot("a change of mind", by=account("shy", noindex=False)),
        other=toot("unrelated", by=OPEN),
    )
    archive.add(*vars(posts).values(), skeet(by=profile("owl", **LOGGED_IN_ONLY)), skeet())
    archive.add_warc(
        html_record(answer["url"], "A crawl", "an answer", date="2025-09-01T00:00:00Z")
    )
    archive.posts = posts
    return archive


def marks(archive, paths):
    """The header of each answer. It must be the same when asked again, and on a 304."""
    found = {}
    for path in paths:
        first = archive.get(path)
        asking = {"If-None-Match": first.headers.get("ETag", "")}
        again = archive.get(path, 304 if "ETag" in first.headers else 200, headers=asking)
        answers = (first, again, archive.get(path))
        (found[path],) = {each.headers.get("X-Robots-Tag") for each in answers}
    return found


def of_post(status):
    url = status["url"] or status["uri"]
    asked = urlencode({"url": url})
    return [f"mp_/{url}", f"id_/{url}", f"_/api/post?{asked}", f"_/api/thread?{asked}"]


def of_author(status, word):
    author, url = status["account"], status["url"]
    asked = urlencode({"url": author["url"]})
    return [
        *(*of_post(status), url, f"*/{url}", f"_/about?url={url}", f"_/shares?url={url}"),
        *(f"{modifier}{author['url']}" for modifier in ("", "mp_/", "id_/")),
        *(f"_/{page}?{asked}" for page in ("history", "api/history", "api/account")),
        *(f"_/{page}?q={word}" for page in ("search", "api/search")),
        f"_/search?type=account&q={author['username']}",
        f"_/stats?q=from:{author['username']}@home.example",
    ]


def test_whatever_shows_a_noindex_author_is_marked_whichever_sighting_said_so(site):
    posts = site.posts
    paths = [*of_author(posts.later, "mind"), *of_post(posts.from_afar), *of_post(posts.boost)]
    paths += [f"{modifier}/{posts.quote['url']}" for modifier in ("mp_", "id_")]
    paths += [f"mp_/{posts.question['url']}", f"mp_/{SHARER['url']}"]
    paths += [f"20250901000000mp_/{posts.answer['url']}", "", "_/export?format=jsonl"]
    paths += ["mp_/https://bsky.app/profile/owl.skarholm.example"]
    assert marks(site, paths) == dict.fromkeys(paths, "noindex")
    everywhere = http.get(f"{site.server}/_/search?q=%22change+of+mind%22")
    assert everywhere.headers["X-Robots-Tag"] == "noindex"


def test_other_authors_pages_are_not_marked(site):
    paths = [*of_author(site.posts.other, "unrelated"), "_/api/collection"]
    paths += ["mp_/https://bsky.app/profile/wren.skarholm.example"]
    assert marks(site, paths) == dict.fromkeys(paths)
