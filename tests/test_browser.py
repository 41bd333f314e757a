"""In Chromium. The `page` fixture fails any test in which a request leaves the server."""

import re

from playwright.sync_api import expect

from tests.builders import web_record


def test_from_the_home_page_to_search_card_profile_and_calendar(page, demo):
    page.goto(demo.server)
    page.get_by_role("link", name="Skarholm: the last ferry").click()
    page.locator("input[name=q]").fill('"the last time" from:ingrid_at_sea')
    page.keyboard.press("Enter")
    expect(page.locator(".total")).to_have_text("1 post")

    page.locator("article .when").click()
    frame = page.frame_locator("#replay_iframe")
    expect(frame.locator(".full .text")).to_contain_text("Tonight I take the Terne across")
    expect(frame.locator(".full .media img")).to_have_js_property("naturalWidth", 1200)
    expect(page.locator("#caption")).to_contain_text(re.compile("Ingrid Vester.*2022", re.S))

    frame.locator(".full .who").first.click()
    expect(frame.locator("h1")).to_have_text("Ingrid Vester")
    expect(page.locator("#caption")).to_contain_text("@ingrid_at_sea")

    frame.get_by_role("link", name="All captures").click()
    expect(page).to_have_url(f"{demo.url}*/https://twitter.com/ingrid_at_sea")
    page.locator(".calendar-month .day:not(.empty) .day-id").first.click()
    page.locator(".timeline-linear .link").first.click()
    expect(frame.locator("h1")).to_have_text("Ingrid Vester")


def test_a_hashbang_url_opens_its_post(page, demo):
    (post_id,) = demo.ids('"fog lifts" -is:retweet')
    page.goto(f"{demo.url}https://twitter.com/#!/anyone/status/{post_id}")
    expect(page.frame_locator("#replay_iframe").locator(".full .text")).to_contain_text("Fog lifts")


def test_a_card_shows_in_its_frame_without_javascript(chromium, demo):
    (post_id,) = demo.ids('"the last time" -is:retweet')
    with chromium.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(f"{demo.url}https://twitter.com/i/status/{post_id}")
        expect(page.frame_locator("noscript iframe").locator(".full .text")).to_be_in_viewport()


def test_the_frame_says_when_a_click_in_an_archived_page_leads_to_another_url(page, archive):
    pages = {"a": b'<a href="/b">b</a>', "b?utm_source=1": b'<a href="/c">c</a>', "c": b"<h1>end"}
    archive.add_warc(
        *(
            web_record(f"https://a.example/{path}", b"<html><body>" + body, "text/html")
            for path, body in pages.items()
        )
    )
    page.goto(f"{archive.url}2021/https://a.example/a", wait_until="networkidle")
    frame = page.frame_locator("#replay_iframe")
    expect(page.locator("#caption")).to_contain_text("2021")
    frame.get_by_role("link", name="b").click()
    expect(page.locator(".frame-notice code")).to_have_text("https://a.example/b?utm_source=1")
    frame.get_by_role("link", name="c").click()
    expect(page.locator(".frame-notice")).to_have_count(0)


def test_from_a_search_to_the_map_and_the_network_and_back_to_posts(page, demo):
    def total():
        return int(page.locator(".position .total").inner_text().split()[0])

    def open_tab(name):
        page.locator(".workbench").get_by_role("link", name=name).click()

    page.goto(f"{demo.url}_/search?q=%23SkarholmBridge")
    everywhere = total()
    open_tab("Map")
    page.wait_for_selector("#map[data-zoom]:not([aria-busy])")
    cluster = page.locator("#map .cluster").first
    in_cluster = int(cluster.get_attribute("data-count"))
    cluster.click()
    page.locator(".cluster-posts").click()
    page.wait_for_url("**/_/search?*bounding_box*")
    assert 0 < total() == in_cluster < everywhere
    open_tab("Network")
    expect(page.locator("main input[name=q]").first).to_have_value(re.compile("Bridge.*bounding"))
    node = page.locator("#network a.node").first
    handle = node.get_attribute("data-label")
    node.locator("circle").first.click()
    page.wait_for_url("**/_/search?*")
    assert 0 < total() <= in_cluster
    assert all(handle in card for card in page.locator("#results > article").all_inner_texts())
