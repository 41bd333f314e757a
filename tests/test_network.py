"""The network of accounts or hashtags: in Python, on its page, and as an export."""

import io
import json
import re
from contextlib import contextmanager
from itertools import combinations

import networkx
import pytest
from playwright.sync_api import expect

import some_replay
from tests import study
from tests.builders import ADA, BO, jsonl, tweet, user, v2_page, v2_tweet, v2_user
from tests.driving import add_here, words
from tests.plain import network as plain

KEY = "a key that is long enough"
BIRDS = [user(200 + n, f"bird{n}") for n in range(4)]
BOATS = [user(300 + n, f"boat{n}") for n in range(4)]
ODD_TAG = '<b>&"x'


def naming(text, ids, **fields):
    post = tweet(text, **fields)
    for mention, id_ in zip(post["entities"]["user_mentions"], ids, strict=True):
        mention.update(id=id_, id_str=id_ and str(id_))
    return post


def fill(archive):
    """Two circles with one tie between them, and every way to name an account."""
    circles = [
        tweet(by=one, reply_to=tweet(by=other))
        for circle in (BIRDS, BOATS) * 2
        for one, other in combinations(circle, 2)
    ]
    first = tweet("#Ferry #night", by=BIRDS[0], at="2021-01-01T08:00:00Z")
    odd = tweet("#Straße #STRASSE #ferry #odd", by=BIRDS[0])
    odd["entities"]["hashtags"][3]["text"] = ODD_TAG
    by_handle = {"mentions": [{"username": "BIRD0"}, {"username": "stranger"}, {"username": "x"}]}
    lines = (
        *circles,
        first,
        odd,
        tweet(by=BOATS[0], retweet_of=first, at="2021-01-02T09:30:00Z"),
        naming("@bird0", [200], by=BOATS[0], quote_of=first, at="2021-01-03T10:00:05Z"),
        naming("@stranger", [900], by=BIRDS[1], in_reply_to_screen_name="stranger"),
        tweet(by=BIRDS[2], reply_to=tweet(by=BIRDS[2])),
        v2_page([v2_tweet(5, author="201", entities=by_handle)], users=[v2_user("201", "bird1")]),
    )
    add_here(archive, archive.file(jsonl(*lines)))


@contextmanager
def opened(archive):
    with some_replay.open(archive.root) as root:
        yield root[archive.name]


def gexf(archive, **options):
    return networkx.read_gexf(io.BytesIO(study.exported(archive, "gexf", **options)))


@pytest.fixture(scope="module")
def circles(new_archive):
    fill(archive := new_archive())
    return archive


def test_both_networks_equal_a_plain_count_and_each_row_finds_its_posts(circles):
    with opened(circles) as collection:
        plain.check(collection, list(collection.search()))


def test_two_circles_are_two_communities_and_their_bridge_is_the_strongest_tie(circles):
    found = circles.api("network")
    assert [node["label"] for node in found["nodes"][:1]] == ["@bird1"]
    assert [{"300", "301", "302", "303"}] == [
        set(each["members"]) for each in found["communities"] if "300" in each["members"]
    ]
    (tie, *_) = found["ties"]
    assert (tie["source_label"], tie["target_label"], tie["count"]) == ("@boat0", "@bird0", 2)
    assert tie["kinds"] == {"retweet": 1, "quote": 1, "mention": 1}
    assert json.loads(circles.run("network", "--json").stdout) == found  # in another process


def test_an_account_without_a_profile_is_one_node_whether_or_not_its_id_is_given(circles):
    nodes = [(node["id"], node["label"]) for node in circles.api("network")["nodes"]]
    assert {id_ for id_, label in nodes if label in ("@stranger", "@x")} == {"900", "@x"}


def test_the_command_prints_the_ties_of_the_posts_that_match(circles):
    done = circles.run("network", "--of", "hashtags", "--list", "ties", "-q", "#night")
    assert done.stdout == "2\t#ferry\t#night\n" and "Counted 2 posts" in done.stderr


def test_the_page_says_what_is_left_out_and_links_each_figure_to_its_posts(circles):
    page = circles.html("_/network?top=3")
    assert "the 3 most central of 10 accounts" in words(page.select_one("#network figcaption"))
    assert len(page.select("#network .node")) == 3 and page.select("a[href*='format=gexf']")
    for table in ("#central", "#communities", "#ties"):
        link = page.select_one(f"{table} td a")
        search = link["href"].partition("/_/")[2]
        assert circles.get(f"_/api/{search}").json()["total"] == int(link.text)
    tags = circles.html("_/network?of=hashtags")
    assert f"#{ODD_TAG}" in [node["data-label"] for node in tags.select(".node")]


def test_a_query_without_ties_or_a_wrong_parameter_is_explained(circles):
    assert "no network to draw" in words(circles.html("_/network?q=is:original+%23night"))
    assert "No posts match" in words(circles.html("_/network?q=absent"))
    assert "accounts, hashtags" in words(circles.html("_/network?of=links", 400))
    with opened(circles) as collection, pytest.raises(some_replay.UserError, match="at most 1000"):
        collection.network(top=1001)


def test_a_hidden_account_is_no_node_however_it_is_named(archive):
    hidden = {"gone": 1, "ruled": 2, "unseen": 3, "barred": 4, "shy": 5, "by_id": 6}
    add_here(
        archive,
        archive.file(
            jsonl(
                *(tweet(by=user(hidden[name], name)) for name in ("gone", "ruled")),
                naming("@Bo_b", [102], by=user(5, "shy")),
                naming("@Bo_b", [102], by=ADA),
                naming(" ".join(f"@{name}" for name in hidden), hidden.values(), by=BO),
                naming("@GONE @Ruled @Unseen @messages @By_Id", [None] * 5, by=BO),
            )
        ),
    )
    (archive.path / "acl/rules.aclj").write_text(
        "".join(
            f'com,twitter)/{key} - {{"access": "exclude"}}\n'
            for key in ("barred", "shy###", "ruled")
        )
    )
    with opened(archive) as collection:
        for name in ("gone", "unseen", "i/user/6"):
            collection.withhold(f"https://twitter.com/{name}")
        found = collection.network()
    assert [node.label for node in found.nodes] == ["@ada", "@Bo_b"]
    assert (found.total_nodes, len(found.ties)) == (2, 1)
    assert set(gexf(archive).edges) == {("101", "102")}  # though the post by shy is public


def test_a_node_in_gexf_lasts_from_its_first_post_to_its_last(circles):
    graph = gexf(circles)
    assert graph.graph["mode"] == "dynamic"
    ends = [graph.nodes["300"][end] for end in ("start", "end")]
    assert ends == ["2021-01-02T09:30:00Z", "2021-01-21T12:00:00Z"]


def test_pseudonymised_networks_keep_their_shape_and_name_nobody(held):
    graph, plain_graph = gexf(held, pseudonym_key=KEY), gexf(held)
    same_weight = networkx.isomorphism.numerical_edge_match("weight", 0)
    assert networkx.is_isomorphic(graph, plain_graph, edge_match=same_weight)
    assert all(
        re.fullmatch("a_[0-9a-f]{20}", n) and n == label for n, label in graph.nodes("label")
    )
    rows = list(map(json.loads, study.exported(held, "graph", pseudonym_key=KEY).splitlines()))
    assert len(rows) == len(study.exported(held, "graph").splitlines())
    values = {value for row in rows for name, value in row.items() if name != "type"}
    assert all(re.fullmatch("[ap]_[0-9a-f]{20}", value) for value in values)
    assert {row["id"] for row in rows if "id" in row} == set(graph)


def test_the_drawing_shows_neighbours_zooms_and_leads_to_posts(page, circles):
    page.goto(f"{circles.url}_/network")
    boxes = [label.bounding_box() for label in page.locator(".labels text").all()]
    assert len(boxes) == 10
    for a, b in combinations(boxes, 2):
        assert any(
            one[axis] + one[size] <= other[axis] + 1
            for one, other in ((a, b), (b, a))
            for axis, size in (("x", "width"), ("y", "height"))
        )
    node = page.locator(".node[data-label='@boat3']")
    node.hover()
    assert set(page.locator(".labels text").all_text_contents()) == {f"@boat{n}" for n in range(4)}
    width = node.bounding_box()["width"]
    page.get_by_label("Zoom in").click()
    assert node.bounding_box()["width"] > width
    page.locator(".node").first.focus()
    page.keyboard.press("ArrowRight")
    expect(page.locator(".node.current")).to_have_attribute("data-label", "@bird0")
    page.keyboard.press("Escape")
    page.get_by_label("Show all of it").click()
    node.click()
    expect(page.locator("article.card")).to_have_count(6)
