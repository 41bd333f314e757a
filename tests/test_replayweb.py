"""A WACZ export in ReplayWeb.page, with no server of ours."""

import os
import threading

import pytest
from playwright.sync_api import expect
from werkzeug.exceptions import HTTPException, NotFound
from werkzeug.serving import make_server
from werkzeug.utils import send_file

from tests import study
from tests.builders import url_of
from tests.driving import PROJECT

VIEWER = PROJECT / ".replayweb/package"


@pytest.fixture
def static_site(tmp_path):
    """Serves `tmp_path`, with ranges, and the viewer."""
    if not VIEWER.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("run `make replayweb` first")

    def application(environ, respond):
        name = environ["PATH_INFO"].lstrip("/") or "index.html"
        file = (tmp_path if name.endswith(".wacz") else VIEWER) / name
        try:
            answer = send_file(file, environ) if file.is_file() else NotFound()
        except HTTPException as refusal:  # a range that is longer than the file
            answer = refusal
        return answer(environ, respond)

    server = make_server("127.0.0.1", 0, application, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield f"http://127.0.0.1:{server.port}"
    server.shutdown()


def test_a_card_shows_its_picture_and_leads_to_its_link_and_its_author(
    chromium, archive, static_site, tmp_path
):
    posts = study.fill(archive)
    archive.run("export", "-f", "wacz", "-o", tmp_path / "a.wacz")
    with chromium.new_context() as context:
        context.route(lambda url: not url.startswith(static_site), lambda route: route.abort())
        page = context.new_page()
        page.goto(
            f"{static_site}/?source={static_site}/a.wacz#view=pages&url={url_of(posts.first)}"
        )
        shown = page.frame_locator("iframe")
        expect(shown.locator(".media img")).to_have_js_property("naturalWidth", 320, timeout=30_000)
        expect(shown.locator(".cards")).to_have_css("border-radius", "14px")
        shown.locator("a.who").click()
        expect(shown.locator(".profile")).to_contain_text("9,000 followers")
        shown.locator(f"a[title='{study.PAGE}']").click()
        expect(shown.locator("body")).to_contain_text("The ferry sails")
