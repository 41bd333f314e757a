"""ETags follow all that a page is made from, and static files are kept for long."""

import pytest

from tests.builders import BO, tweet, url_of
from tests.driving import Archive, add_rule, http, serving

POST = tweet("first")
PATHS = [f"mp_/{url_of(POST)}", f"id_/{url_of(POST)}", "", "_/search?q=first", "_/api/search"]


def tags(archive):
    return [archive.get(path).headers["ETag"] for path in PATHS]


def statuses(archive, held):
    asked = zip(PATHS, held, strict=True)
    return {archive.get(p, None, headers={"If-None-Match": tag}).status_code for p, tag in asked}


def write(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)


def test_a_page_is_not_sent_again_until_anything_behind_it_changes(archive):
    other = tweet(by=BO, reply_to=POST)
    archive.add(POST)
    changes = [
        lambda: archive.add(other),
        lambda: archive.run("withhold", url_of(other)),
        lambda: add_rule(archive, "https://a.example/", "block"),
        lambda: write(archive.path / "metadata.yaml", "title: New"),
        lambda: write(archive.path / "templates/masthead.html", "<header>Ours</header>"),
    ]
    for change in changes:
        held = tags(archive)
        assert len(set(held)) == len(PATHS) and statuses(archive, held) == {304}
        change()
        assert statuses(archive, held) == {200}
    held = tags(archive)
    archive.run("withhold", url_of(POST))
    assert statuses(archive, held) == {200, 451}


def test_a_tag_holds_in_another_process_and_a_304_brings_no_other_policy(archive, tmp_path):
    archive.add(POST)
    archive.with_settings(tmp_path)
    host = {"Host": "archive.example"}
    with serving(tmp_path) as server:
        tag = Archive(tmp_path, archive.name, server).get(PATHS[0], headers=host).headers["ETag"]
    with serving(tmp_path) as server:
        again = Archive(tmp_path, archive.name, server)
        answer = again.get(PATHS[0], 304, headers={**host, "If-None-Match": f'"a", W/{tag}'})
    assert "Content-Security-Policy" not in answer.headers and not answer.content


@pytest.mark.parametrize("selector", ["link[href*=some-replay]", "script[src*=vueui]"])
def test_a_static_file_is_kept_for_a_year_under_a_url_that_changes_with_it(demo, selector):
    def linked():
        element = demo.html("2022/https://twitter.com/SkarholmFerry").select_one(selector)
        url = element.get("href") or element["src"]
        return demo.server + url.removeprefix(demo.server)

    url = linked()
    assert "max-age=31536000" in http.get(url).headers["Cache-Control"]
    (override := demo.root / "static/some-replay/unused.css").parent.mkdir(
        parents=True, exist_ok=True
    )
    override.write_text(selector)
    assert linked() != url and "31536000" not in http.get(url).headers["Cache-Control"]
