"""The search pages, in Chromium and as HTML."""

import re
from urllib.parse import parse_qs, urlencode, urlsplit

import pytest
from playwright.sync_api import expect

from tests.builders import tweet
from tests.driving import http, words


@pytest.mark.parametrize("scripts", [True, False])
def test_search_then_a_facet_a_bar_and_a_hit(chromium, demo, scripts):
    def expect_the_total_of(pattern):
        expect(box).to_have_value(re.compile(pattern))
        total = demo.api("search", q=box.input_value())["total"]
        expect(page.locator(".total")).to_have_text(re.compile(f"^{total} posts?$"))
        return total

    with chromium.new_context(java_script_enabled=scripts) as context:
        page = context.new_page()
        page.goto(demo.url)
        box = page.locator("input[name=q]")
        box.fill("ferry")
        box.press("Enter")
        totals = [expect_the_total_of("^ferry$")]
        page.locator("#facet-author a").first.click()
        totals.append(expect_the_total_of(r"^ferry from:\w+$"))
        page.locator("svg.bars a").first.click()
        totals.append(expect_the_total_of(r"^ferry from:\w+ since:\S+ until:\S+$"))
        assert totals[0] > totals[1] > totals[2] > 0

        page.locator("#facet-author a[aria-current]").click()
        expect_the_total_of(r"^ferry since:\S+ until:\S+$")
        expect(page.locator("article mark").first).to_have_text(re.compile("ferry", re.I))
        page.locator("article .when").first.click()
        expect(page.locator("iframe").first.content_frame.locator("article.full")).to_contain_text(
            re.compile("ferry", re.I)
        )


def test_handles_are_suggested_while_typing(page, demo):
    page.goto(f"{demo.url}_/search")
    page.locator("input[name=q]").press_sequentially("sea from:ingr")
    expect(page.locator("datalist option").first).to_have_attribute(
        "value", "sea from:ingrid_at_sea"
    )


def test_the_advanced_form_writes_the_query(demo):
    fields = {"all": "OR is:odd", "any": "a b", "none": "c", "from": "@ada", "since": "2021-01-01"}
    answer = demo.get(f"_/advanced?{urlencode(fields)}", None, allow_redirects=False)
    query = parse_qs(urlsplit(answer.headers["Location"]).query)["q"]
    assert query == ['"OR" "is:odd" (a OR b) -c from:ada since:2021-01-01']


def test_matches_are_highlighted_as_they_are_matched_and_stay_text(archive):
    archive.add(tweet("Le CAFÉ <b> 東京タワー cafés"))
    text = archive.html(f"_/search?{urlencode({'q': 'cafe 東京 -zzz'})}").select_one(".text")
    assert [mark.text for mark in text.select("mark")] == ["CAFÉ", "東京"]
    assert words(text) == "Le CAFÉ <b> 東京タワー cafés"


def test_the_front_page_searches_every_collection(new_archive):
    one, two = new_archive(), new_archive()
    one.add(tweet("quillwort"))
    two.add(tweet("quillwort"), tweet("quillwort again"))
    found = http.get(f"{one.server}/_/api/search?q=quillwort").json()["collections"]
    assert [(each["name"], each["total"]) for each in found[:2]] == [(two.name, 2), (one.name, 1)]
    assert http.get(f"{one.server}/_/search?q=quillwort").text.count("<mark>quillwort") == 3


def test_more_than_five_trends_are_refused(demo):
    assert "Up to 5" in demo.api("trends", 400, q=list("abcdef"))["error"]
