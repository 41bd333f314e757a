"""Sets freeze posts, and `set:NAME` finds those of them that may be shown."""

import hashlib
import json

import pytest

import some_replay
from some_replay import NotArchivedError, UnavailableError, UserError
from tests.builders import jsonl, tweet, url_of
from tests.driving import http, run

POSTS = [tweet(f"post {'odd' if n % 2 else 'even'}", id=2**60 + 2 * n + 1) for n in range(12)]
IDS = [post["id_str"] for post in POSTS]
LATE = tweet("late odd", id=2**60 + 101)


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    with some_replay.open(root := tmp_path_factory.mktemp("sets")) as archive:
        add(archive, root, *POSTS)
        yield archive, root


@pytest.fixture
def posts(opened):
    yield opened[0]["c"]
    for path in opened[1].glob("collections/c/sets/*.json"):
        path.unlink()


def add(archive, folder, *lines):
    (path := folder / f"{len(lines)}.jsonl").write_bytes(jsonl(*lines))
    archive.add("c", [path])
    return archive["c"]


def found(collection, query):
    return sorted(post.id for post in collection.search(query))


def test_a_set_outlasts_new_posts_a_rebuild_and_a_takedown(tmp_path):
    with some_replay.open(tmp_path) as archive:
        posts = add(archive, tmp_path, *POSTS)
        posts.create_set("Ulige-år", "odd")
        posts.withhold(url_of(POSTS[1]))
        listed = posts.create_set("listed", ids=[POSTS[0]["id"], url_of(POSTS[1]), LATE["id_str"]])
        assert (listed.size, listed.posts, listed.missing) == (3, 1, [IDS[1], LATE["id_str"]])
        assert posts.create_set("after", "odd").size == 5
        add(archive, tmp_path, LATE).index(rebuild=True)
        assert found(posts, "set:ulige-ÅR") == IDS[3::2]
        assert posts.to_arrow("set:Ulige-år", "id")["id"].to_pylist() == IDS[3::2]
        posts.release(url_of(POSTS[1]))
        assert found(posts, "set:Ulige-år") == IDS[1::2]
        assert found(posts, "set:listed -set:Ulige-år") == [IDS[0], LATE["id_str"]]


def test_a_held_id_that_looks_rounded_is_taken(tmp_path):
    with some_replay.open(tmp_path) as archive:
        posts = add(archive, tmp_path, tweet(id=1376526555018750000))
        made = posts.create_set("round", ids=["1376526555018750000", "1391776725596010000"])
        assert (made.size, made.posts) == (1, 1)


def drawn(seed, ids, size):
    """As the manual gives the method."""
    order = sorted(ids, key=lambda each: hashlib.sha256(f"{seed} twitter {each}".encode()).digest())
    return sorted(order[:size])


def test_a_sample_follows_from_its_seed_and_the_ids(posts):
    made = posts.create_set("any", sample=4)
    assert found(posts, "set:any") == drawn(made.seed, IDS, 4) and made.population == 12
    made = posts.create_set("both", "odd", ids=[*IDS[:8], 77], sample=2, seed=0)
    assert found(posts, "set:both") == drawn(0, IDS[1:8:2], 2)
    assert (made.population, made.missing) == (4, ["77"])
    assert posts.create_set("few", "odd", sample=100).posts == 6


@pytest.mark.parametrize(
    ("name", "options", "said"),
    [
        *((name, {"query": ""}, "cannot name") for name in ("../x", "a/b", ".x", "", "a\n", 5)),
        ("x", {}, "Give a query"),
        ("x", {"query": "absent"}, "No post matches"),
        ("x", {"ids": [77]}, "None of the 1"),
        ("x", {"ids": []}, "no tweet id"),
        ("x", {"ids": [float(IDS[0])]}, "rounded"),
        ("x", {"ids": 5}, "must be a list"),
        ("x", {"sample": 0.5}, "whole number"),
        ("x", {"query": "odd", "seed": 1}, "only for a sample"),
    ],
)
def test_what_would_make_no_sound_set_is_refused(posts, name, options, said):
    with pytest.raises(UserError, match=said):
        posts.create_set(name, **options)
    assert posts.sets() == []


def test_a_set_is_never_overwritten(posts):
    posts.create_set("odd", "odd")
    with pytest.raises(UserError, match='has a set "odd" already'):
        posts.create_set("ODD", "even")
    with pytest.raises(NotArchivedError, match='Did you mean "odd"'):
        posts.remove_set("./odd")
    assert found(posts, "set:odd") == IDS[1::2]


def test_too_many_ids_are_refused_in_a_set_and_in_a_query(posts, monkeypatch):
    for module in ("search.operators", "analysis.sets"):
        monkeypatch.setattr(f"some_replay.{module}.MOST_IN_SETS", 10)
    with pytest.raises(UserError, match="may have 10 ids, and these are 12"):
        posts.create_set("all", "")
    posts.create_set("six", sample=6)
    with pytest.raises(UserError, match="within 10 ids"):
        posts.count("set:six OR set:six")


def test_a_damaged_set_is_an_error_and_can_be_removed(posts, opened):
    posts.create_set("odd", "odd")
    path = opened[1] / "collections/c/sets/odd.json"
    whole = path.read_bytes()
    assert json.loads(whole)["ids"] == {"twitter": IDS[1::2]} and posts.count("-set:odd") == 6
    for content in (b"", whole[:-40], whole.replace(IDS[1].encode(), IDS[0].encode())):
        path.write_bytes(content)
        with pytest.raises(UnavailableError, match='"odd" is damaged'):
            posts.count("-set:odd")
    posts.create_set("sound", "even")
    done = run(opened[1], "set", "list", "c", status=1)
    assert done.stdout.startswith("sound\t6") and "odd.json" in done.stderr
    posts.remove_set("odd")
    with pytest.raises(NotArchivedError, match='no set "odd"'):
        posts.count("-set:odd")


def test_the_commands_read_a_spreadsheets_list_and_name_what_is_lacking(posts, opened):
    root, lines = opened[1], ["\ufeffnote;Tweet ID", f'a;"{IDS[0]}"', "b;1,15292E+18", "c;77"]
    (root / "list.csv").write_text("\r\n".join(lines))
    done = run(root, "set", "create", "c", "coded", "--ids", root / "list.csv", status=1)
    assert done.stdout == "77\n" and "line 3 has an id that a spreadsheet" in done.stderr
    name, shown, size, _, origin = run(root, "set", "list", "c").stdout.split("\t")
    assert (name, shown, size, origin) == ("coded", "1", "2", "a list of 2 ids in list.csv\n")
    run(root, "set", "remove", "c", "coded")
    assert posts.sets() == []


def test_a_running_server_follows_a_set_that_is_made_anew(demo):
    with some_replay.open(demo.root) as archive:
        posts, tag = archive["demo"], ""
        assert "no set" in demo.api("search", 404, q="set:drawn")["error"]
        for size in (3, 5):
            posts.create_set("drawn", sample=size)
            answer = demo.get("_/api/search?q=SET%3Adrawn", headers={"If-None-Match": tag})
            assert answer.json()["total"] == size
            tag = answer.headers["ETag"]
            everywhere = http.get(f"{demo.server}/_/search?q=set:drawn", timeout=30)
            assert everywhere.status_code == 200 and everywhere.text.count("<article") >= 3
            posts.remove_set("drawn")
        demo.get("_/api/search?q=SET%3Adrawn", 404, headers={"If-None-Match": tag})
