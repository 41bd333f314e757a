"""What the boxes on the front page, the home page and the search page make of a pasted text."""

from urllib.parse import urljoin

import pytest
from bs4 import BeautifulSoup

from tests.builders import jsonl, tweet, url_of, user, web_record
from tests.driving import add_here, http, words

# The front page looks in every test's collection, so nothing here is in another.
WREN = user(5550001, "box_wren")
POST = tweet("boxthorn", by=WREN, id=5550077, at="2020-03-01")
HIDDEN = tweet("gone", by=user(5550002, "box_lark"), id=1234567890123456781)
TWICE = tweet("in two", by=user(5550003, "boxthorn"), id=5550088)
URL, AT = url_of(POST), "20200301000000"
WIKI, FIRM = "https://box.example/Tide_(sea)", "https://box.example/Ferry_Inc."
BOXES = ("../", "", "_/search?q=earlier")


@pytest.fixture(scope="module")
def boxed(new_archive):
    archive, other = new_archive(), new_archive()
    lines = jsonl(POST, HIDDEN, TWICE, tweet("@box_wren see 5550077", by=WREN))
    pages = web_record(WIKI) + web_record(FIRM)
    add_here(archive, archive.file(lines), archive.file(pages))
    add_here(other, other.file(jsonl(TWICE)))
    archive.run("withhold", "https://twitter.com/box_lark")
    archive.other = other
    archive.forms = {box: archive.html(box) if box != "../" else front(archive) for box in BOXES}
    return archive


def front(archive):
    return BeautifulSoup(http.get(archive.server).text, "html.parser")


def submit(archive, box, text, button="form[role=search] button", **options):
    """Sends a box's form as a browser does."""
    page = archive.forms[box]
    pressed = page.select_one(button)
    action = pressed.get("formaction") or page.select_one("form[role=search]")["action"]
    fields = {"q": text} | ({pressed["name"]: pressed["value"]} if pressed.get("name") else {})
    return http.get(urljoin(archive.server, action), params=fields, **options)


def led_to(archive, box, text):
    response = submit(archive, box, text, allow_redirects=False)
    return response.headers.get("Location", "").removeprefix(f"/{archive.name}/")


@pytest.mark.parametrize("box", BOXES)
def test_every_box_opens_a_url_an_id_or_a_handle_as_it_is_pasted(boxed, box):
    card = led_to(boxed, "", "5550077")
    pinned = f"{AT}/{URL}?sighting=a1-B2&cursor=1_2#reply"
    expected = {
        **{f"{URL}{end}": URL for end in ("", ".", ")", "%22", ").", "%22%3E", "。")},
        **{f"5550077{end}": card for end in ("", ".", ")", "%22")},
        **{f"@BOX_wren{end}": "https://twitter.com/box_wren" for end in ("", ".", ")", "%22")},
        "\u202a@box_wren\u202c": "https://twitter.com/box_wren",
        f"(<{URL}>)": URL,
        "x.com/box_wren/status/5550077).": "x.com/box_wren/status/5550077",
        f"https://web.archive.org/web/20210101000000/{URL}": f"20210101000000/{URL}",
        f"web.archive.org/web/2021id_/{URL}%22": f"2021/{URL}",
        f"http://web.archive.org/web/*/{URL.replace('//', '/')}.": f"*/{URL}",
        "(@box_wren)": "https://twitter.com/box_wren",
        f'"{URL}"': URL,
        f"(urn:pwid:a.example:2020-03-01T00:00:00Z:page:{URL}).": f"{AT}/{URL}",
        "https://web.archive.org/web/2021/x.com/box_wren": "2021/http://x.com/box_wren",
        f"https://other.example/wayback/{AT}mp_/{URL}": f"{AT}/{URL}",
        f"{boxed.url}{pinned}": pinned,
        f"{boxed.url}{pinned}).": pinned,
        f"https://old-name.example/replay/{boxed.name}/{AT}-2/{URL}": f"{AT}-2/{URL}",
        f"/{boxed.name}/*/{URL}": f"*/{URL}",
        f"urn:pwid:box.example:2020-03-01T00:00:00Z:page:{URL}": f"{AT}/{URL}",
        **{f"{page}{end}": page for page in (WIKI, FIRM) for end in ("", ")", ".")},
    }
    assert card.startswith(f"{AT}/{URL}")
    assert {text: led_to(boxed, box, text) for text in expected} == expected


def test_a_permalink_opens_in_its_own_collection(boxed):
    path = f"/{boxed.other.name}/{AT}/{url_of(TWICE)}"
    assert {led_to(boxed, box, boxed.server + path) for box in BOXES} == {path}


def test_the_front_page_lists_the_collections_when_several_or_none_hold_a_post(boxed):
    page = BeautifulSoup(submit(boxed, "../", url_of(TWICE)).text, "html.parser")
    assert {link["href"] for link in page.select(".named a")} == {
        f"/{each.name}/{url_of(TWICE)}" for each in (boxed, boxed.other)
    }
    assert "No collection has anything to show" in submit(boxed, "../", f"{URL}9").text


@pytest.mark.parametrize("box", BOXES)
def test_a_word_a_number_or_a_mention_can_still_be_searched_for(boxed, box):
    assert "<mark>boxthorn</mark>" in submit(boxed, box, "boxthorn").text  # also a handle
    for text, named in (("5550077", URL), ("@box_wren", "@box_wren")):
        found = submit(boxed, box, text, "button[formaction]")
        page = BeautifulSoup(found.text, "html.parser")
        assert "@box_wren see 5550077" in words(page.article)
        assert words(page.select_one(".named a")) == named


@pytest.mark.parametrize("box", BOXES)
def test_a_box_treats_what_is_withheld_as_what_is_missing(boxed, box):
    def as_missing(text):
        return text.replace(HIDDEN["id_str"], "1234567890123456782").replace("lark", "dove")

    for text in (HIDDEN["id_str"], url_of(HIDDEN), "@box_lark", "box_lark"):
        assert as_missing(led_to(boxed, box, text)) == led_to(boxed, box, as_missing(text))
        offered = (submit(boxed, box, t, "button[formaction]") for t in (text, as_missing(text)))
        notices = [BeautifulSoup(each.text, "html.parser").select(".named") for each in offered]
        assert as_missing(str(notices[0])) == str(notices[1])


@pytest.mark.parametrize("box", BOXES)
def test_a_box_never_leads_off_the_server(boxed, box):
    for text in (
        "//away.example/",
        "/\\away.example/a.b",
        "https://away.example/",
        "javascript://away.example/%0Aalert(1)",
        f"/{boxed.name}/2020/https://a.example/../../../../../away.example",
        f"https://away.example/{boxed.name}/2020\\/https://a.example/",
        "https://web.archive.org/web/2020/https%3A%2F%2Fa.example%0D%0ALocation:%20//away.example",
        "urn:pwid:a:2020-99-01T00:00:00Z:page://away.example",
        "http://[away",
    ):
        response = submit(boxed, box, text, allow_redirects=False)
        location = urljoin(boxed.server, response.headers["Location"])
        assert location.startswith((boxed.url, f"{boxed.server}/_/search?")), text
        assert not set(location) & set("\\\r\n")


def test_a_bare_handle_is_searched_for_on_the_tab_where_it_has_hits(boxed):
    answer = boxed.get("_/go?q=boxthorn&type=account&sort=oldest", 302, allow_redirects=False)
    assert answer.headers["Location"].endswith("/_/search?q=boxthorn&type=account&sort=oldest")
