"""`stats` and `export` as commands and as pages."""

import json
import re

import pytest
from playwright.sync_api import expect

from some_replay.analysis.statistics import KINDS, PAGE_KINDS
from some_replay.errors import UserError
from some_replay.exports import FORMATS
from some_replay.views.post_table import COLUMNS
from tests import study
from tests.builders import ADA, tweet, url_of, user
from tests.driving import PROJECT, Archive, add_rule, run, serving
from tests.study import MISSING, PAGE


def test_each_list_counts_distinct_direct_posts_with_what_they_retweet(held):
    answer = held.api("stats")
    lists = {
        kind: {e["value"]: e["count"] for e in found} for kind, found in answer["lists"].items()
    }
    assert answer["total"] == 7 and tuple(lists) == PAGE_KINDS
    assert lists["tags"] == {"night": 3, "ferry": 2}  # and not the quoted post's
    assert lists["mentions"] == {"bo_b": 2} and lists["links"] == {
        PAGE: 2,
        MISSING: 2,
        url_of(held.posts.aside): 1,
    }
    assert lists["domains"] == {"news.example": 2, "gone.example": 2, "twitter.com": 1}
    assert lists["languages"] == {"en": 6}
    assert lists["authors_by_tweets"] == {"ada": 3, "Bo_b": 3, "cy": 1}
    assert lists["authors_by_replies"] == lists["authors_by_retweets"] == {"ada": 1}
    assert lists["authors_by_followers"]["ada"] == 9000
    assert lists["authors_by_profile_likes"]["ada"] == ADA["favourites_count"]
    assert lists["authors_by_profile_tweets"]["ada"] == ADA["statuses_count"]


def test_names_come_from_posts_where_no_profile_is_held_unless_they_are_hidden(archive):
    parents = [tweet(by=user(900 + n, name)) for n, name in enumerate(("Open", "gone", "ruled"))]
    archive.add(
        *(
            tweet(text, reply_to=to)
            for text, to in zip(("#Straße", "#straße", "#STRASSE"), parents, strict=True)
        )
    )
    archive.run("withhold", "x.com/gone")
    add_rule(archive, "https://twitter.com/ruled", "exclude")
    lists = archive.api("stats")["lists"]
    assert lists["authors_by_replies"] == [
        {"value": "Open", "count": 1, "query": "is:direct to:Open -is:self_reply"}
    ]
    assert lists["tags"] == [{"value": "straße", "count": 3, "query": "is:direct #straße"}]
    assert re.findall(rb'label="(\w+)"', study.exported(archive, "gexf")) == [b"ada", b"Open"]


def test_under_an_embargo_an_author_counts_as_last_seen_before_it(archive, tmp_path):
    early, late = ({**ADA, "followers_count": count} for count in (5, 6))
    archive.add(
        tweet(by=early, at="2019-01-01", seen="2019-01-02"), tweet(by=late, seen="2021-02-01")
    )
    (tmp_path / "config.yaml").write_text(
        f"collections_root: {archive.path.parent}\nembargo: {{after: '2020'}}"
    )
    assert run(tmp_path, "stats", archive.name, "authors_by_followers").stdout == "5\tada\n"


def test_the_command_prints_a_list_or_json_and_names_the_kinds(held):
    assert held.run("stats", "tags", "--top", 1).stdout == "3\tnight\n"
    printed = held.run("stats", "tags", "-q", "is:reply", "--json").stdout
    assert json.loads(printed) == [
        {"value": "night", "count": 1, "query": "is:reply is:direct #night"}
    ]
    assert ", ".join(KINDS) in held.run("stats", "colours", status=2).stderr


def test_a_bar_leads_to_the_posts_it_counts_and_they_download_from_the_menu(page, held):
    page.goto(held.url)
    page.get_by_role("link", name="Statistics").click()
    page.locator("#tags").get_by_text("#night").click()
    expect(page.locator(".total")).to_have_text("3 posts")
    page.get_by_text("Download", exact=True).click()
    with page.expect_download() as started:
        page.get_by_role("link", name="ids", exact=True).click()
    assert re.fullmatch(rf"{held.name}-\d{{14}}\.txt", started.value.suggested_filename)
    assert started.value.path().read_text().split() == held.ids("#night", sort="oldest")
    assert held.api("export", q="#night")["count"] == 3


def test_a_download_is_refused_past_the_limit_or_with_bad_input(held, tmp_path):
    assert "There are: csv" in held.get("_/export?format=doc", 400).text
    held.get("_/export?format=csv&q=%22", 400)
    with serving(held.with_settings(tmp_path, download_limit=3).root) as server:
        limited = Archive(tmp_path, held.name, server)
        assert "up to 3 posts" in limited.get("_/export?format=ids", 400).text
        assert not limited.html("_/search").select("#downloads")
        for _ in range(4):  # one that has ended makes room for the next
            assert len(limited.get("_/export?format=ids&q=%23night").text.split()) == 3


def test_an_export_is_traced_and_replaces_nothing_without_force(held, tmp_path):
    arguments = ("export", "-f", "ids", "-q", "#night", "-o", tmp_path / "out")
    held.run(*arguments)
    about = json.loads((tmp_path / "out.about.json").read_text())
    assert (about["collection"], about["query"], about["count"]) == (held.name, "#night", 3)
    (tmp_path / "out").write_text("mine")
    assert "--force" in held.run(*arguments, status=2).stderr
    assert (tmp_path / "out").read_text() == "mine"
    held.run(*arguments, "--force")
    assert (tmp_path / "out").read_text() == held.run(*arguments[:-1], "-").stdout
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out", "out.about.json"]


def test_refusals_say_what_would_do(held, monkeypatch):
    with pytest.raises(UserError, match=", ".join(FORMATS)):
        study.exported(held, "doc")
    with pytest.raises(UserError, match=", ".join(COLUMNS)):
        study.exported(held, "csv", columns="id,colour")
    monkeypatch.setattr("some_replay.exports.export.SHEET_ROWS", 8)  # a heading needs a row too
    with pytest.raises(UserError, match="8 posts are more than the 7 that a sheet holds"):
        study.exported(held, "xlsx")


def test_the_manual_names_every_kind_format_and_column():
    manual = "".join(
        (PROJECT / f"docs/{page}.md").read_text() for page in ("exports", "statistics")
    )
    assert [name for name in (*KINDS, *FORMATS, *COLUMNS) if f"`{name}`" not in manual] == []
