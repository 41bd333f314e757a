"""A site's templates, logo and metadata that were written for pywb."""

import json

import pytest
from bs4 import BeautifulSoup

from tests.builders import jsonl, tweet, url_of
from tests.driving import Archive, add_here, http, serving, words

POST = tweet()
PAGE = '{%% extends "base.html" %%}{%% block body %%}<main>%s</main>{%% endblock %%}'
PATHS = ("index_paths", "indexes"), ("archive_paths", "archive")
FILES = {
    "config.yaml": json.dumps(
        {
            "some_replay": {"public_metadata": ["curator", "subjects"]},
            "ui": {"logo": "crest.svg", "logo_home_url": "/welcome"},
            "collections": {"second": {key: f"collections/plain/{to}/" for key, to in PATHS}},
        }
    ),
    "static/crest.svg": "<svg/>",
    "templates/index.html": PAGE
    % "{% for r in routes %}{{ r }}={{ all_metadata[r].title }} {% endfor %}",
    "templates/footer.html": '<p id="ours" style="color: red">{{ _("The Library") }}</p>',
    "templates/head.html": '<script src="https://counter.example/a.js"></script>',
    "templates/frame_insert.html": "unused",
    "collections/plain/metadata.yaml": "title: Plain\ncurator: <b>Kim</b>\nsubjects: [a, b]\n"
    "note: Hush",
    "collections/plain/templates/not_found.html": "{{ broken.template }}",
    "collections/styled/metadata.yaml": "title: Styled\ndonor: Unnamed",
    "collections/styled/templates/search.html": PAGE % "{{ metadata.title }} at {{ wb_prefix }}",
    "collections/styled/templates/not_found.html": PAGE % "No {{ url }}",
    "collections/styled/templates/error.html": PAGE % "Sorry {{ err_status }}",
}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root = tmp_path_factory.mktemp("styled")
    for name, text in FILES.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    for archive in (Archive(root, name, None) for name in ("plain", "styled")):
        add_here(archive, archive.file(jsonl(POST)))
    with serving(root) as server:
        yield Archive(root, "plain", server), Archive(root, "styled", server)


def test_their_pages_are_served_with_pywbs_variables(site):
    plain, styled = site
    front = BeautifulSoup(http.get(plain.server).text, "html.parser")
    assert words(front.main) == "plain=Plain second=Plain styled=Styled"
    assert words(styled.html("").main) == "Styled at /styled/"
    assert "Unnamed" not in styled.get("").text
    missing = styled.html("mp_/http://a.example/?a&lt", 404)
    assert words(missing.main) == "No http://a.example/?a&lt"
    assert words(styled.html("_/about", 400).main) == "Sorry 400"
    assert styled.card(url_of(POST)) and styled.ids() == [POST["id_str"]]


def test_our_page_stands_in_for_one_of_theirs_that_fails(site):
    assert site[0].html("mp_/http://a.example/", 404).h1.text == "Not in this archive"
    assert "not_found.html is not used" in (site[0].root / "server.log").read_text()


def test_our_pages_have_their_logo_footer_and_fields_under_our_policy(site):
    home = site[0].html("")
    brand = home.select_one(".brand")
    assert (brand["href"], brand.img["src"]) == ("/welcome", "/static/crest.svg")
    assert home.select_one("#ours").text == "The Library"
    fields = [each.text for each in home.select("#metadata dt, #metadata dd")]
    assert fields == ["curator", "<b>Kim</b>", "subjects", "a, b"]
    assert "unsafe" not in site[0].get("").headers["Content-Security-Policy"]


def test_a_field_that_is_not_listed_stays_private(site):
    for path in ("", "_/search", "*/http://a.example/", f"2021/{url_of(POST)}"):
        assert "Hush" not in site[0].get(path, None).text


def test_fields_are_not_shown_under_a_name_where_pywb_shows_none(site):
    home = Archive(site[0].root, "second", site[0].server).html("")
    assert home.h1.text == "Plain" and "Kim" not in home.text


def test_what_cannot_be_honoured_is_named_once_at_start(site):
    said = (site[0].root / "server.log").read_text().partition("Serving")[0]
    for notice in (
        "templates/frame_insert.html is not used",
        "templates/footer.html has inline",
        "templates/head.html loads files from another host",
        "collections/styled/templates/search.html takes the place",
        '`curator` of "plain" is shown as text',
        'not shown: note. To publish them, put `public_metadata: ["curator", "subjects", "note"]`',
    ):
        assert said.count(notice) == 1
    assert "index.html" not in said and "ui.logo" not in said
