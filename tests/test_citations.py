"""Permalinks pin the sighting that was cited."""

import json

import pytest

import some_replay
from tests.builders import ADA, BO, jsonl, seen_again, tweet, tweet_record, url_of, user
from tests.driving import add_here, add_rule, words
from tests.posts import toot

FIRST, LATER = "2021-02-01", "2022-03-01"
PLACE = {"full_name": "Skarholm"}


def add(archive, *lines):
    add_here(archive, archive.file(jsonl(*lines)))


def inner(archive, link, modifier="mp_"):
    """The path of what is in the frame that a link opens."""
    stamp, url = link.partition(f"/{archive.name}/")[2].split("/", 1)
    return f"{stamp}{modifier}/{url}"


def opened(archive, link):
    return archive.html(inner(archive, link))


def permalink(archive, url, **more):
    return archive.api("about", url=url, **more)["permalink"]


def test_permalinks_show_what_was_cited_after_later_files_and_a_rebuild(archive):
    quoted = tweet("the quoted words", by=BO)
    post = tweet("cited", quote_of=quoted, favorite_count=3, seen=FIRST)
    retweet = tweet(by=user(103, "cy"), retweet_of=post, seen=FIRST)
    status = toot("the ferry is late")
    add(archive, post, retweet)
    add(archive, status)
    urls = [url_of(post), url_of(retweet), status["url"], "twitter.com/ada"]
    links = [permalink(archive, url) for url in urls]

    def shown():
        pages = [opened(archive, link) for link in links]
        cards = [words(page.select_one("article.full, .profile")) for page in pages]
        raw = [archive.get(inner(archive, link, "id_")).content for link in links]
        return cards, raw, [words(page.select_one("#cited")) for page in pages]

    cards, raw, notices = shown()
    assert "Ada Quill" in cards[0] and "3 likes" in cards[0] and "Bo Berg" in cards[0]
    assert not any("later" in notice for notice in notices)

    renamed = {**ADA, "name": "Ada Newname", "screen_name": "newada", "followers_count": 999}
    requoted = {**quoted, "user": {**BO, "name": "Bo Newname"}}
    again = seen_again(post, LATER, user=renamed, favorite_count=80, quoted_status=requoted)
    add(archive, again, seen_again(retweet, LATER, retweeted_status=again))
    add(archive, {**status, "content": "<p>cancelled</p>", "edited_at": "2026-01-01T00:00:00Z"})
    assert "80 likes" in words(archive.card(urls[0]))
    assert "cancelled" in words(archive.card(urls[2]))
    for _ in range(2):
        assert shown()[:2] == (cards, raw)
        assert all("There is a later sighting" in notice for notice in shown()[2])
        archive.run("index", "--rebuild")

    pinned = [link.partition(archive.url)[2].split("/", 1)[1] for link in links]
    assert [permalink(archive, url) for url in pinned] == links
    assert archive.api("about", url=pinned[0])["later"]["counts"]["likes"] == 80
    assert archive.api("post", url=pinned[0])["metrics"]["likes"] == 3
    with some_replay.open(archive.root) as opened_archive:
        assert opened_archive[archive.name].account(pinned[3]).name == "Ada Quill"
    memento = archive.get(inner(archive, links[0])).headers["Content-Location"]
    assert memento.endswith(pinned[0])


@pytest.fixture(scope="module")
def often(new_archive):
    """A post that is seen four times: twice with one payload, and twice in one second."""
    archive = new_archive()
    archive.post = post = tweet("often", id=77, favorite_count=1)
    for day in (FIRST, "2021-02-02"):
        record = tweet_record(post) + tweet_record(tweet(day, by=BO))
        archive.run("add", archive.file(record), "--collected-at", day)
    add(
        archive,
        seen_again(post, LATER, favorite_count=5),
        tweet(by=BO, retweet_of={**post, "favorite_count": 6}, seen=LATER),
    )
    return archive


def test_every_row_under_sightings_opens_that_sighting(often):
    rows = often.html(f"_/about?url={url_of(often.post)}").select("#sightings tbody tr")
    counts = [words(opened(often, row.a["href"]).select_one(".full .counts")) for row in rows]
    expected = [("1 like", "1 Feb 2021"), ("1 like", "2 Feb 2021")]
    expected += [("5 likes", "1 Mar 2022"), ("6 likes", "1 Mar 2022")]
    assert len(counts) == 4
    assert all(n in text and day in text for text, (n, day) in zip(counts, expected, strict=True))


def test_the_citation_gives_the_collected_time_and_the_digest(often):
    facts = often.api("about", url=url_of(often.post))
    assert facts["citation"] == (
        "Ada Quill (@ada). Post of 21 Jan 2021, 12:00 UTC, collected 1 Mar 2022, 00:00 UTC. "
        f"Archived in “{often.name}”. {facts['permalink']} ({facts['pwid']}). "
        f"Payload digest {facts['record']['digest']}"
    )
    assert facts["citation"] in words(often.html(f"_/about?url={url_of(often.post)}"))


def test_permalinks_without_a_pin_keep_opening(often):
    assert "6 likes" in words(often.html(f"20210121120000mp_/{url_of(often.post)}"))
    assert "1 Feb 2021" in words(often.html("20210201000000mp_/twitter.com/ada").footer)


def test_a_link_to_a_sighting_that_is_not_held_says_so(often):
    for url in (url_of(often.post), "twitter.com/ada"):
        lost = f"{url}?sighting=20210201000000-aaaaaaaaaaaa-aaaa"
        assert "is not in this archive" in words(often.html(f"mp_/{lost}").select_one("#cited"))
        often.get(f"id_/{lost}", 404)
        often.api("about", 404, url=lost)
        assert "Copy the whole link" in often.get(f"mp_/{lost[:-9]}", 400).text


def test_pins_are_made_as_they_always_were(archive):
    """Users have published them. A parser that reads a profile otherwise must keep its pin."""
    author = {"id_str": "5", "screen_name": "eli", "description": "A &amp; B", "followers_count": 2}
    post = {"id_str": "9", "created_at": "Thu Jan 21 12:00:00 +0000 2021", "text": "x"}
    record = tweet_record(json.dumps({**post, "user": author}), url="https://x.com/eli/status/9")
    add_here(archive, archive.file(record, "eli.warc.gz"))
    assert [
        archive.api("about", url=f"x.com/eli{path}")["sighting"] for path in ("/status/9", "")
    ] == [
        "20210121120000-hbo5arx7losx-gdbc",
        "20210121120000-5356er6b0003-popp",
    ]


def test_a_pin_outlives_a_renamed_file_and_a_corrected_time(archive, new_archive):
    post = tweet(favorite_count=2)
    source = archive.file(tweet_record(post), "harvest.warc.gz")
    add_here(archive, source)
    links = [permalink(archive, url) for url in (url_of(post), "twitter.com/ada")]
    assert "(estimated)" in archive.api("about", url=url_of(post))["citation"]
    renamed, corrected = new_archive(), new_archive()
    add_here(renamed, renamed.file(source.read_bytes(), "new.warc.gz"))
    corrected.run("add", source, "--collected-at", FIRST)
    for other, time in ((renamed, "about 21 Jan 2021"), (corrected, "1 Feb 2021")):
        for link in links:
            notice = words(other.html(inner(archive, link)).select_one("#cited"))
            assert notice.startswith(f"This is the cited sighting, as seen {time}")


def test_a_record_with_another_kind_of_digest_can_be_cited(archive):
    post = tweet(favorite_count=2)
    plain = tweet_record(post, compress=False)
    stated = plain.replace(b"WARC-Type", b"WARC-Payload-Digest: sha256:ab/+Cd==\r\nWARC-Type")
    add_here(archive, archive.file(stated))
    page = opened(archive, permalink(archive, url_of(post)))
    assert words(page.select_one("#cited")).startswith("This is the cited sighting")


def test_a_like_profile_at_another_time_does_not_stand_in_for_a_lost_one(archive):
    add_here(archive, archive.file(tweet_record(tweet(seen=FIRST)), "first.warc.gz"))
    link = permalink(archive, "twitter.com/ada")
    add(archive, tweet(seen=LATER))
    (archive.path / "archive/first.warc.gz").unlink()
    archive.run("index")
    assert "is not in this archive" in words(opened(archive, link).select_one("#cited"))


def test_a_permalink_keeps_the_counts_that_the_card_had_from_a_retweet(archive):
    post = tweet(favorite_count=0, seen=FIRST)
    retweets = [
        tweet(by=BO, retweet_of={**post, "favorite_count": likes}, seen=day)
        for likes, day in ((10, "2021-02-02"), (5000, "2021-02-03"), (9000, LATER))
    ]
    add(archive, post, *retweets[:2])
    links = [permalink(archive, url_of(each)) for each in (post, retweets[0])]
    assert "later" not in words(opened(archive, links[0]).select_one("#cited"))
    add(archive, retweets[2])
    assert all("5,000 likes" in words(opened(archive, link).select_one(".full")) for link in links)
    assert "later" in words(opened(archive, links[0]).select_one("#cited"))


def test_a_sighting_does_not_show_a_handle_that_a_rule_hides(archive):
    post = tweet(by=user(7, "pubname"), seen=LATER)
    earlier = {**post, "user": user(7, "deadname")}
    retweet = tweet(by=BO, retweet_of=earlier, seen=FIRST)
    add(archive, post, retweet)
    add_rule(archive, "https://twitter.com/deadname", "block")
    for url in (url_of(post), url_of(retweet)):
        assert "deadname" not in archive.get(f"_/about?url={url}").text.lower()
        for seen in archive.api("about", url=url)["sightings"]:
            assert "deadname" not in str(opened(archive, seen["permalink"])).lower()


def test_a_cut_sighting_is_not_cited_in_place_of_a_whole_one(archive):
    whole = tweet("tide " * 40 + "samphire", seen=FIRST)
    cut = {key: value for key, value in whole.items() if key not in ("extended_tweet", "full_text")}
    add(
        archive,
        whole,
        seen_again(cut, LATER, text="tide " * 27 + "…", truncated=True, lang="da", place=PLACE),
    )
    link = permalink(archive, url_of(whole))
    assert "samphire" in words(opened(archive, link).select_one("article.full"))


def test_a_pin_opens_nothing_that_is_withheld(archive):
    quoted = tweet("hushhush", by=BO)
    post = tweet("open", quote_of=quoted, coordinates={"coordinates": [12.5, 55.5]})
    add(archive, post)
    links = [permalink(archive, url) for url in (url_of(post), url_of(quoted), "x.com/Bo_b")]
    assert "hushhush" in words(opened(archive, links[0])) and "55.5" in words(
        opened(archive, links[0])
    )
    scrub = {"user_id_str": ADA["id_str"], "up_to_status_id_str": post["id_str"]}
    add(archive, {"scrub_geo": scrub})
    archive.run("withhold", "https://twitter.com/Bo_b")
    page = str(opened(archive, links[0]))
    assert not any(secret in page for secret in ("hushhush", "Bo Berg", "55.5"))
    archive.get(inner(archive, links[0], "id_"), 451)
    for link in links[1:]:
        archive.get(inner(archive, link), 451)
