"""About this capture."""

from warcio.archiveiterator import ArchiveIterator

from tests.builders import ADA, BO, photo, tweet, tweet_record, url_of, warcinfo, web_record
from tests.driving import words


def follow(archive, link):
    return archive.html(link["href"].split("/", 2)[2])


def test_a_card_tells_where_it_came_from(archive):
    post = tweet("https://a.example/", media=[photo("A")], favorite_count=3)
    archive.add_warc(warcinfo("2021-03-01T00:00:00Z"), tweet_record(post), name="h.warc.gz")
    archive.add(tweet(by=BO, retweet_of={**post, "favorite_count": 8}, seen="2021-04-01"))
    archive.add_warc(web_record("https://pbs.twimg.com/media/A.jpg:large"))
    facts = archive.api("about", url=url_of(post))
    with (archive.path / "archive" / facts["filename"]).open("rb") as file:
        file.seek(facts["offset"])
        stored = next(ArchiveIterator(file)).rec_headers.headers
    assert list(map(tuple, facts["record"]["headers"])) == stored
    assert (facts["posted_at"], facts["seen_at"]) == (
        "2021-01-21T12:00:00Z",
        "2021-03-01T00:00:00Z",
    )
    assert [(seen["direct"], seen["counts"]["likes"]) for seen in facts["sightings"]] == [
        (True, 3),
        (False, 8),
    ]
    assert {each["kind"]: bool(each["held_as"]) for each in facts["resources"]} == {
        "avatar": False,
        "photo": True,
        "page": False,
    }
    assert facts["pwid"] == f"urn:pwid:127.0.0.1:2021-01-21T12:00:00Z:page:{url_of(post)}"
    assert (
        facts["permalink"]
        == f"{archive.url}20210121120000/{url_of(post)}?sighting={facts['sighting']}"
    )

    text = words(follow(archive, archive.card(url_of(post)).find("a", string="About this capture")))
    expected = [
        "h.warc.gz",
        "The Test Library",
        "tweets2warc.sh",
        "1 of 3 held",
        "WARC-Type: response",
    ]
    assert all(
        part in text
        for part in [*expected, facts["pwid"], facts["permalink"], facts["record"]["digest"]]
    )


def test_a_profile_names_the_record_that_it_is_derived_from(archive):
    archive.add(tweet(seen="2021-02-02"))
    link = (
        archive.html("mp_/twitter.com/ada")
        .select_one(".profile")
        .find("a", string="About this capture")
    )
    text = words(follow(archive, link))
    assert "Derived from the record" in text and "matches the record's own" in text
    assert f"2021-02-02T00:00:00Z:page:https://twitter.com/{ADA['screen_name']}" in text


def test_a_crawled_page_and_its_card_link_to_each_other(archive):
    post = tweet()
    crawled = url_of(post).replace("twitter.com", "x.com")
    archive.add(post)
    archive.add_warc(
        *(
            web_record(url, b"<p>as crawled", "text/html", date="2023-05-05T00:00:00Z")
            for url in (crawled, "https://twitter.com/ada")
        )
    )
    for url in (url_of(post), "https://twitter.com/ada"):
        link = archive.html(f"2023mp_/{url}").select_one("a.crawl")
        frame = follow(archive, link)
        assert (
            "as crawled" in archive.get(frame.noscript.iframe["src"].removeprefix(archive.url)).text
        )
        assert frame.select_one(".frame-notice a")["href"] == f"/{archive.name}/{url}"
