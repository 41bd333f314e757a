"""From logging in to the cards of what was harvested, in Chromium."""

import os

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.driving import serving
from tests.local_site import answer, local_site
from tests.operating import PASSWORD, add_operators, console, no_run_left, stored
from tests.posts import account, image, profile, skeet, toot
from tests.standins.server import until


@pytest.fixture
def page(chromium, tmp_path):
    add_operators(tmp_path, "ada")
    with (
        serving(tmp_path) as replay,
        console(tmp_path, "--replay-url", replay) as url,
        no_run_left(tmp_path),
        chromium.new_context(base_url=url) as context,
    ):
        faults = []
        context.route(lambda each: "//127.0.0.1:" not in each, lambda route: route.abort())
        context.on("weberror", lambda error: faults.append(str(error.error)))
        page = context.new_page()
        page.goto("/")
        check(page, "login")
        page.get_by_label("Name").fill("ada")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Log in").click()
        yield page
        assert faults == []


def check(page, name):
    """Narrow and dark, then wide and light. $SCREENSHOTS names a folder for pictures."""
    for width, scheme in ((360, "dark"), (1100, "light")):
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(color_scheme=scheme)
        found = Axe().run(page, options={"preload": False}).response["violations"]
        assert [v["id"] for v in found if v["impact"] in ("serious", "critical")] == []
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=f"{folder}/{name}-{width}.png", full_page=True)


def test_one_job_on_two_networks_ends_as_cards_with_their_pictures(page, mastodon, bluesky):
    page.get_by_role("link", name="New harvest").click()
    expect(page.get_by_label("Jetstream")).to_be_hidden()
    for name in ("Mastodon", "Bluesky"):
        page.get_by_role("checkbox", name=name).check()
    for name, value in (mastodon.settings | bluesky.settings).items():
        page.locator(f"[name='{name}']").fill(value)
    page.get_by_label("Words", exact=True).fill("#ferry")
    page.get_by_label("Collection").fill("harbour")
    check(page, "form")
    page.get_by_role("button", name="Start the harvest").click()

    until(lambda: mastodon.listeners and bluesky.listeners)
    tern, wren = account(avatar=f"{mastodon.url}/img/avatar.jpg"), profile(cdn=bluesky.url)
    for number in (1, 2):
        picture = image(f"{mastodon.url}/img/{number}.jpg")
        mastodon.post(toot(f"The #ferry leaves at {number}", by=tern, **picture))
        bluesky.post(skeet(f"The #ferry is in at {number}", by=wren, picture=f"bafk{number}"))
        for name in ("mastodon", "bluesky"):
            count = page.locator(f"[data-network={name}] td").first
            expect(count).to_have_text(str(number), timeout=20_000)
    page.get_by_text("Log", exact=True).click()
    expect(page.locator("pre")).to_contain_text("Harvesting into harbour")
    check(page, "running")
    page.get_by_role("button", name="Stop").click()
    expect(page.locator(".state")).to_have_text("Stopped", timeout=40_000)

    page.get_by_role("link", name="See the results").click()
    expect(page.locator("article.card")).to_have_count(4)
    for name in ("Mastodon", "Bluesky"):
        expect(page.locator("article.card").get_by_role("img", name=name)).to_have_count(2)
    pictures = page.locator("article.card img").all()
    assert len(pictures) == 8
    for picture in pictures:
        picture.scroll_into_view_if_needed()
        expect(picture).not_to_have_js_property("naturalWidth", 0)
    check(page, "results")


def test_a_page_on_another_port_can_neither_read_nor_act(page, tmp_path):
    url = page.url
    token = page.locator("[name=csrf_token]").input_value()
    form = f'<form method=post action="{url}logout"><input name=csrf_token value="{token}"></form>'
    with local_site() as site:
        site.routes["/"] = answer(form.encode(), "text/html")
        page.goto(site.url)
        assert page.evaluate("document.cookie") == ""
        reading = "url => fetch(url, {credentials: 'include'}).then(() => 'read', () => 'refused')"
        assert page.evaluate(reading, url) == "refused"
        with page.expect_response(f"{url}logout") as response:
            page.evaluate("document.forms[0].submit()")
    assert response.value.status == 403
    assert len(stored(tmp_path, "SELECT * FROM logins")) == 1
