"""The same text, link or picture from several accounts."""

import io
import json
import random
import sqlite3
from contextlib import closing

import pytest
from PIL import Image, ImageDraw

import some_replay
from some_replay import times
from some_replay.analysis import rare_words, variants
from some_replay.folder import CollectionFolder
from tests.builders import NOON, jsonl, photo, record, tweet, url_of, user, web_record
from tests.driving import add_here, words
from tests.plain import copies as plain

CLAIM = "The harbour tunnel will never be finished, and everyone on the council knows it"


def post(number, minute, text="hello", **fields):
    at = times.iso(times.parse_iso(NOON) + round(60 * minute))
    return tweet(text, by=user(900 + number, f"user{number}"), at=at, **fields)


def ids(posts):
    return {each["id_str"] if isinstance(each, dict) else each.id for each in posts}


def groups(collection, query="", **options):
    """Each group's kinds, and what its query finds."""
    found = collection.copies(query, **options).groups
    assert [collection.count(group.query) for group in found] == [group.posts for group in found]
    return [(group.of, ids(collection.search(group.query))) for group in found]


@pytest.fixture
def add(archive):
    """Adds posts or WARC records, and returns the collection."""
    with some_replay.open(archive.root) as root:

        def add(*items):
            content = b"".join(items) if isinstance(items[0], bytes) else jsonl(*items)
            add_here(archive, archive.file(content))
            return root[archive.name]

        yield add


def test_a_planted_group_is_found_and_retweets_are_not(add, archive):
    planted = [
        post(1, 0, f"{CLAIM} https://a.example/1"),
        post(2, 3, f"@mayor {CLAIM.upper()}!!! 🔥 #tunnel https://b.example/2"),
        post(3, 5, CLAIM.replace("never", "not").replace("council", "board")),
        post(4, 9, f"Honestly, <b>{CLAIM}"),
        post(4, 19, CLAIM),
    ]
    popular = post(5, 0, "A post so good that all of us retweet it https://c.example/")
    others = [
        *(post(10 + n, n, retweet_of=popular) for n in range(4)),
        *(post(20 + n, n, f"RT @user1: {CLAIM}") for n in range(3)),
        *(post(30 + n, n, f"Yes RT @user1 {CLAIM}") for n in range(3)),
        *(post(40 + n, n, "Thank you so much") for n in range(3)),
        *(post(50 + n, n, quote_of=popular) for n in range(3)),
        *(post(60, n, "One account that says the same thing again") for n in range(3)),
        post(61, 1, "The harbour tunnel will be finished in May, says the council"),
        post(62, 600, CLAIM),
    ]
    collection = add(*planted, *others)
    assert groups(collection) == [(["text"], ids(planted))]
    assert groups(collection, "-from:user2") == [(["text"], ids(planted) - ids(planted[1:2]))]
    plain_posts = [*planted, *(post(70 + n, n, "https://d.example/") for n in range(2))]
    plain.check(add(*plain_posts), list(collection.search()))

    (group,) = archive.api("copies")["groups"]
    assert (group["accounts"], group["posts"], group["sample"]["url"]) == (4, 5, url_of(planted[0]))
    assert json.loads(archive.run("copies", "--json").stdout) == archive.api("copies")
    assert archive.run("copies").stdout.startswith(f"4\t5\t{NOON}\t2021-01-21T12:19:00Z\ttext\t")
    row = archive.html("_/copies").select_one(".copies tbody tr")
    assert "In 19 minutes" in words(row)
    found = archive.html(row.select(".figure a")[0]["href"].split("/", 2)[2])
    assert {card["data-id"] for card in found.select("article.card")} == ids(planted)
    (top,) = collection.stats("copies")
    assert top.count == collection.count(top.query) == 5

    collection.withhold(url_of(planted[0]), reason="test")
    assert groups(collection) == [(["text"], ids(planted[1:]))]
    assert collection.count(f"same_text:{planted[0]['id_str']}") == 0
    collection.withhold("https://twitter.com/user2", reason="test")
    assert "No text, link or picture" in words(archive.html("_/copies").select_one(".nothing"))


def test_the_window_slides_and_a_lull_ends_a_group(add):
    minutes = (0, 55, 59, 65, 68, 200, 300, 305, 310, 320.02)
    posts = [post(n, at, f"https://news.example/a?utm_source={n}") for n, at in enumerate(minutes)]
    collection = add(*posts)
    assert groups(collection, minutes=10) == [
        (["link"], ids(posts[1:5])),
        (["link"], ids(posts[6:9])),
    ]
    assert groups(collection, minutes=10, accounts=4) == groups(collection, of="text") == []
    assert groups(collection, minutes=1000) == [(["link"], ids(posts))]
    assert collection.copies(minutes=10, top=1).more
    collection.withhold("https://news.example/a", reason="test")
    assert groups(collection) == []


def test_texts_without_spaces_are_compared_by_their_parts(add):
    said = "港のトンネルは決して完成しないと議会の全員が知っている"
    posts = [post(1, 0, said), post(2, 1, f"{said}！"), post(3, 2, said.replace("港", "山"))]
    greetings = [post(n, 0, "おはようございます") for n in range(4, 7)]
    assert groups(add(*posts, *greetings)) == [(["text"], ids(posts))]


def test_no_near_text_is_missed_at_any_length(add, monkeypatch):
    chance, posts = random.Random(1), []
    for length in range(4, 16):
        own = [f"w{length}x{n}" for n in range(length)]
        for _ in range(12):  # each word that is put in is rarer than the shared ones
            kept = chance.sample(own, length - chance.randrange(4))
            added = [f"r{chance.random()}".replace(".", "") for _ in range(chance.randrange(4))]
            posts.append(post(len(posts), len(posts) / 10, " ".join(kept + added + kept[:1])))
    collection = add(*posts, post(200, 0, ""), post(201, 0, "🔥"))
    monkeypatch.setattr(rare_words, "_SORTED_AT_ONCE", 50)
    held = sorted(collection.search(), key=lambda each: each.created_at)
    expected = {(len(some), min(ids(some))) for some in plain.with_same_text(held) if some[1:]}
    found = collection.copies(accounts=2, top=1000).groups
    assert len(expected) > 12
    assert {(group.posts, group.sample.id) for group in found} == expected
    assert collection.copies("from:user200").posts == 1


def test_a_large_group_has_a_short_query_and_is_listed_once(add, monkeypatch):
    posts = [post(n, n / 10, f"{CLAIM} code{n} https://a.example/") for n in range(300)]
    collection = add(*posts)
    monkeypatch.setattr(variants, "MOST_COMPARISONS", len(posts))
    assert groups(collection) == [(["text", "link"], ids(posts))]
    monkeypatch.setattr(variants, "MOST_COMPARISONS", len(posts) - 1)
    with pytest.raises(some_replay.UserError, match="Narrow the query"):
        collection.copies()


@pytest.mark.parametrize("asked", ["of=all'", "accounts=1", "minutes=0", "top=x", "q=("])
def test_bad_settings_are_explained(demo, asked):
    assert demo.get(f"_/api/copies?{asked}", 400).json()["error"]
    assert demo.html(f"_/copies?{asked}", 400).select_one(".problem")


def drawing(seed):
    chance, image = random.Random(seed), Image.new("RGB", (600, 400), "white")
    for _ in range(12):
        x, y = chance.randrange(500), chance.randrange(300)
        colour = tuple(chance.choices(range(256), k=3))
        ImageDraw.Draw(image).ellipse((x, y, x + 160, y + 110), colour)
    return image


def url(name):
    return photo(name)["media_url_https"]


def captured(name, image, format="JPEG", size="", **options):
    image.save(file := io.BytesIO(), format, **options)
    return web_record(url(name) + size, file.getvalue(), f"image/{format.lower()}")


def test_copies_of_a_picture_match_whichever_comes_first(add, archive):
    names = ["Full", "Small", "Png", "Moved", "Revisit", "Other", "Flat", "Blank", "Cut", "Huge"]
    posts = {name: post(n, n, media=[photo(name)]) for n, name in enumerate(names)}
    posts["Late"] = post(20, 9000, media=[photo("Other"), photo("Small")])
    revisit = {"WARC-Type": "revisit", "WARC-Target-URI": url("Revisit"), "WARC-Date": NOON}
    picture = drawing(1)
    add(posts["Full"], posts["Small"], posts["Moved"])
    add(
        captured("Full", picture.crop((0, 0, 150, 150)), size=":thumb"),
        captured("Png", picture, "PNG"),
        web_record(url("Moved"), b"", "text/html", status="302 Found", Location=url("Target")),
        record({**revisit, "WARC-Refers-To-Target-URI": url("Png")}, b""),
        captured("Other", drawing(2)),
        captured("Flat", Image.new("RGB", (300, 200), "red")),
        captured("Blank", Image.new("RGBA", (300, 200)), "PNG"),
        web_record(url("Cut"), b"\xff\xd8\xff\xe0 no more"),
        captured("Huge", Image.new("1", (9000, 9000)), "PNG"),
    )
    add(*posts.values(), post(21, 1, retweet_of=posts["Full"]))
    collection = add(
        captured("Full", picture, size=":large"),
        captured("Small", picture.resize((240, 160)), quality=40),
        captured("Target", picture, "WEBP"),
    )
    same = [posts[name] for name in names[:5]]
    assert groups(collection, accounts=2) == [(["picture"], ids(same))]
    assert not collection.picture_elsewhere(url("Flat")).comparable

    link = archive.card(url_of(posts["Full"])).select_one(".elsewhere a")
    assert words(link) == "This picture elsewhere"
    page = archive.html(link["href"].split("/", 2)[2])
    listed = [card["data-id"] for card in page.select("article.card")]
    assert listed == [each["id_str"] for each in (*same[1:], posts["Late"])]
    printed = json.loads(archive.run("copies", "--picture", url("Full"), "--json").stdout)
    assert printed == archive.api("elsewhere", picture=url("Full"))
    assert archive.api("elsewhere", 404, picture=url("Unknown"))["error"]

    def hashes():
        with closing(
            sqlite3.connect(CollectionFolder(archive.path).generation() / "catalog.db")
        ) as db:
            return dict(db.execute("SELECT urlkey, hash FROM images WHERE hash NOT NULL"))

    before = hashes()
    collection.index(rebuild=True)
    assert hashes().items() < before.items()  # the thumbnail is no longer needed

    collection.withhold(url("Small"), reason="test")
    collection.withhold(url_of(posts["Full"]), reason="test")
    assert groups(collection) == [(["picture"], ids(same[2:]))]
    assert ids(collection.picture_elsewhere(url("Png")).posts) == ids(same[2:])
    (archive.path / "acl").mkdir(exist_ok=True)
    rule = f'com,twitter)/user2/status/{posts["Png"]["id_str"]} - {{"access": "exclude"}}\n'
    (archive.path / "acl/rules.aclj").write_text(rule)  # which leaves the post's picture in view
    with some_replay.open(archive.root) as root:
        found = root[archive.name].picture_elsewhere(url("Png"))
    assert (found.comparable, found.total) == (False, 0)
    for name in ("Small", "Full"):
        assert archive.api("elsewhere", 451, picture=url(name))["error"]
        assert collection.count(f'same_picture:"{url(name)}"') == 0


def test_a_picture_leaves_its_group_with_its_warc(add, archive):
    posts = [post(n, n, media=[photo(name)]) for n, name in enumerate("ABC")]
    add(captured("A", drawing(1)), captured("B", drawing(1)), captured("C", drawing(2)))
    add(*posts)
    before = set(archive.path.glob("archive/*.warc.gz"))
    collection = add(captured("C", drawing(1), size=":orig"))
    assert groups(collection) == [(["picture"], ids(posts))]
    (last,) = set(archive.path.glob("archive/*.warc.gz")) - before
    last.unlink()
    collection.index()
    assert groups(collection, accounts=2) == [(["picture"], ids(posts[:2]))]
