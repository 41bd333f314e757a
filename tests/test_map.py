"""The map: its clusters, its boxes, its page and command, and GeoJSON."""

import json
import random
from urllib.parse import parse_qs, urlencode, urlsplit

import pytest

import some_replay
from some_replay.errors import UserError
from tests.builders import BO, jsonl, tweet, url_of
from tests.driving import words
from tests.plain import maps as plain


def at(longitude, latitude, text="here", name=None, **fields):
    place = {"place": {"full_name": name}} if name else {}
    return tweet(text, coordinates={"coordinates": [longitude, latitude]}, **place, **fields)


def in_place(name, west, south, east, north, text="here"):
    box = {"coordinates": [[[west, south], [east, north]]]}
    return tweet(text, place={"full_name": name, "country_code": "DK", "bounding_box": box})


def query_in(url):
    return parse_qs(urlsplit(url).query)["q"][0]


@pytest.fixture(scope="module")
def world(new_archive):
    archive, chance = new_archive(), random.Random(1)
    archive.add(
        *(at(chance.gauss(0, 0.3), chance.gauss(0, 0.3), "gulf") for _ in range(30)),
        at(10.68, 56.19, "town cats", "Ebeltoft"),
        at(10.69, 56.2, "town dogs", "Ebeltoft"),
        in_place("<b>Aarhus</b>", 10, 56, 10.4, 56.3, "town cats"),
        at(178.4, -18.1, "pacific", "Suva"),
        at(-171.8, -13.8, "pacific", "Apia"),
        *(at(x, y, "odd") for x, y in [(0, 0), (180, 90), (-180, -90), (181, 0), (0, -95)]),
        in_place("United States", -179.2, 13.2, 179.9, 71.4, "odd"),
        tweet("nowhere"),
    )
    return archive


@pytest.fixture(scope="module")
def posts(world):
    with some_replay.open(world.root) as root:
        yield root[world.name]


def test_clusters_equal_a_plain_count(posts):
    plain.check(posts, list(posts.search()))


def test_clusters_split_as_one_zooms_and_a_town_on_a_grid_line_is_one(posts):
    assert [len(posts.map("town", zoom=zoom).clusters) for zoom in (0, 9, 18)] == [1, 2, 3]
    assert [each.count for each in posts.map("gulf", zoom=3).clusters] == [30]


@pytest.mark.parametrize(
    "query",
    [
        "cats OR pacific",
        "gulf bounding_box:[0.1 -90 -0.1 90]",
        "bounding_box:[-1 -1 -0.2 1] OR bounding_box:[0.2 -1 1 1]",
        "-bounding_box:[-0.1 -0.1 0.1 0.1] (gulf OR bounding_box:[10 56 11 57])",
    ],
)
def test_each_cluster_leads_to_just_its_posts(posts, query):
    clusters = posts.map(query, zoom=2).clusters
    assert sum(each.count for each in clusters) == posts.count(query) > 0
    assert [posts.count(each.query) for each in clusters] == [each.count for each in clusters]


def test_within_and_top_say_what_they_leave_out(posts):
    found = posts.map(zoom=5, within=(170, -30, -170, 0), top=1)
    assert [each.places[0].name for each in found.clusters] == ["Apia"]
    assert found.omitted == found.exact + found.approximate - 1
    assert posts.map("pacific").extent == (178.4, -18.1, -171.8, -13.8)


def test_impossible_points_and_places_around_the_globe_have_no_location(world):
    found = world.api("map", q="odd")
    assert (found["exact"], found["approximate"], found["unlocated"]) == (3, 0, 3)
    assert found["extent"] == [-180, -90, 180, 90]


def test_bad_values_are_refused(world, posts):
    for wrong in ({"zoom": 19}, {"zoom": "x"}, {"within": "1,2,3"}, {"within": "nan,0,1,1"}):
        assert next(iter(wrong)) in world.api("map", 400, **wrong)["error"]
    with pytest.raises(UserError, match="within"):
        posts.map(within=5)
    for edges in ("west=1", "west=nan&south=0&east=1&north=1", "west=0&south=2&east=1&north=1"):
        assert "A box needs" in words(world.html(f"_/map?{edges}", 400))


def test_the_page_has_a_table_and_says_how_many_have_no_location(world):
    page = world.html("_/map?q=town+OR+nowhere")
    assert words(page.select_one("#scope")).startswith(
        "3 of 4 matching posts have a location: 2 at an exact point, and 1 at the middle of a "
        "named place. 1 has none. GeoJSON"
    )
    assert "<b>Aarhus</b>" in words(page.select_one("#clusters"))
    links = page.select("#located a, #unlocated a, #clusters .posts a")
    assert [len(world.ids(query_in(link["href"]))) for link in links] == [3, 1, 2, 1]
    assert "has no location" in words(world.html("_/map?q=nowhere").select_one("#scope"))
    empty_box = world.html("_/map?q=town+bounding_box:[1+1+2+2]").select_one("#scope a")
    assert query_in(empty_box["href"]) == "town"


@pytest.mark.parametrize(
    ("query", "edges", "expected"),
    [
        ("a OR b geo_bounding_box:[1 2 3 4] c", "5 6 7.5 8", "a OR b c bounding_box:[5 6 7.5 8]"),
        ("bounding_box:[1 2 3 4] OR bounding_box:[9 2 3 4]", "0 0 1 1", "bounding_box:[0 0 1 1]"),
        ("a OR bounding_box:[1 2 3 4]", "0 0 1 1", "{} bounding_box:[0 0 1 1]"),
        ("-bounding_box:[1 2 3 4]", "0 0 1 1", "{} bounding_box:[0 0 1 1]"),
        ("", "170 -95 190 10", "bounding_box:[170 -90 -170 10]"),
        ("", "170 0 -170 10", "bounding_box:[170 0 -170 10]"),
        ("", "-200 0 200 10", "bounding_box:[-180 0 180 10]"),
    ],
)
def test_a_box_takes_the_place_of_an_earlier_one(world, query, edges, expected):
    form = dict(zip(("west", "south", "east", "north"), edges.split(), strict=True), q=query)
    answer = world.get(f"_/map?{urlencode(form)}", 302, allow_redirects=False)
    assert query_in(answer.headers["Location"]) == expected.format(query)


def test_the_command_prints_a_line_for_each_cluster(world):
    done = world.run("map", "-q", "town", "--zoom", 9, "--top", 1)
    assert done.stdout == "2\t2\t10.685000\t56.195000\tEbeltoft\n"
    assert "1 at the middle of a place" in done.stderr and "leave out 1 located post" in done.stderr


def test_geojson_has_the_located_posts_and_its_note_counts_them(posts, tmp_path):
    posts.export("geojson", tmp_path / "a", "town OR nowhere")
    features = json.loads((tmp_path / "a").read_text())["features"]
    assert [(each["geometry"], each["properties"]["exact"]) for each in features] == [
        ({"type": "Point", "coordinates": [10.68, 56.19]}, True),
        ({"type": "Point", "coordinates": [10.69, 56.2]}, True),
        ({"type": "Point", "coordinates": [10.2, 56.15]}, False),
    ]
    expected = {"created_at": "2021-01-21T12:00:00Z", "text": "town cats", "country": "DK"}
    assert features[2]["properties"].items() >= expected.items()
    note = json.loads((tmp_path / "a.about.json").read_text())
    assert note["count"] == posts.count(note["query"]) == 3
    posts.export("geojson", tmp_path / "b", "nowhere")
    assert json.loads((tmp_path / "b").read_text()) == {"type": "FeatureCollection", "features": []}


def test_hidden_posts_and_scrubbed_geodata_are_in_neither_map_nor_geojson(tmp_path):
    hidden = at(30, 30, name="Secret", by=BO)
    scrub = {"scrub_geo": {"user_id_str": "101", "up_to_status_id_str": "8"}}
    lines = at(20, 20, name="Secret", id=7), at(1, 2, name="Open", id=9), hidden, scrub
    (tmp_path / "in.jsonl").write_bytes(jsonl(*lines))
    with some_replay.open(tmp_path) as root:
        root.add("c", [tmp_path / "in.jsonl"])
        root["c"].withhold(url_of(hidden))
        found = root["c"].map()
        root["c"].export("geojson", tmp_path / "out")
    assert (found.posts, found.unlocated, found.extent) == (2, 1, (1, 2, 1, 2))
    assert [place.name for each in found.clusters for place in each.places] == ["Open"]
    (feature,) = json.loads((tmp_path / "out").read_text())["features"]
    assert feature["properties"]["id"] == "9"


def test_the_map_opens_with_every_cluster_in_view(page, world):
    page.goto(f"{world.url}_/map?q=odd")
    markers = page.locator("#map[data-zoom]:not([aria-busy]) .cluster")
    markers.first.wait_for()
    frame = page.locator("#map").bounding_box()
    tops = [each.bounding_box()["y"] - frame["y"] for each in markers.all()]
    assert len(tops) == 3 and all(0 < top < frame["height"] for top in tops)


def test_a_box_drawn_across_the_antimeridian_leads_to_the_posts_in_it(page, world):
    page.goto(f"{world.url}_/map?q=pacific+OR+town#4/-16/180")
    markers = page.locator("#map[data-zoom='4']:not([aria-busy]) .cluster")
    markers.first.wait_for()
    page.click("#draw-box")
    page.locator("#map").scroll_into_view_if_needed()
    left, right = sorted((each.bounding_box() for each in markers.all()), key=lambda box: box["x"])
    page.mouse.move(right["x"] + 40, right["y"] - 10)
    page.mouse.down()
    page.mouse.move(left["x"] - 10, left["y"] + 40)
    page.mouse.up()
    page.wait_for_selector(".query-box")
    assert query_in(page.url).startswith("pacific OR town bounding_box:[17")
    assert page.inner_text("#located") == "2 matching posts"
    page.locator("#map .cluster", has_text="Suva").press("Enter")
    page.click(".cluster-posts")
    page.wait_for_url("**/_/search?*")
    assert [hit["place"] for hit in world.api("search", q=query_in(page.url))["hits"]] == ["Suva"]
