"""Tweet and profile cards."""

import csv
import json

import pytest

from tests.builders import (
    ADA,
    BO,
    photo,
    seen_again,
    tweet,
    tweet_record,
    url_of,
    user,
    v2_page,
    v2_tweet,
    v2_user,
    video,
    web_record,
)
from tests.driving import words


def hrefs(archive, element):
    return {a.get_text(): a["href"].removeprefix(f"/{archive.name}/") for a in element.select("a")}


def test_a_card_shows_author_text_counts_and_links_into_the_archive(archive):
    text = "Fish & <chips> 🐟 #Blåbær @Bo_b https://news.example/a?b=1&c=2"
    author = {**ADA, "verified": True}
    post = tweet(text, by=author, favorite_count=1200, retweet_count=1, seen="2021-02-03T04:05:06Z")
    archive.add(post)
    card = archive.card(url_of(post))
    assert words(card.select_one(".who")) == "Ada QuillVerified account @ada"
    assert (
        words(card.select_one(".text")) == "Fish & <chips> 🐟 #Blåbær @Bo_b news.example/a?b=1&c=2"
    )
    assert hrefs(archive, card.select_one(".text")) == {
        "#Blåbær": "_/search?q=%23Bl%C3%A5b%C3%A6r",
        "@Bo_b": "20210121120000/https://twitter.com/Bo_b",
        "news.example/a?b=1&c=2": "20210121120000/https://news.example/a?b=1&c=2",
    }
    counts = "1 retweet 1,200 likes Counts as seen 3 Feb 2021, 04:05 UTC"
    assert words(card.select_one(".counts")) == counts
    assert archive.get(hrefs(archive, card)["Raw JSON"]).json() == post


def test_retweet_card_shows_the_originals_full_text(archive):
    original = tweet("cut…", by=BO, truncated=True)
    whole = tweet("word " * 50 + "#end")
    original["extended_tweet"] = {"full_text": whole["text"], "entities": whole["entities"]}
    retweet = tweet(retweet_of=original)
    archive.add(retweet)
    card = archive.card(url_of(retweet))
    assert words(card.select_one(".reposted")).startswith("Ada Quill retweeted")
    assert words(card.select_one(".who")) == "Bo Berg @Bo_b"
    assert words(card.select_one(".text")) == whole["text"]
    assert archive.api("post", url=url_of(retweet))["hashtags"] == ["end"]


def test_quotes_nest_and_replies_say_to_whom(archive):
    quoted, parent = tweet("the quoted words", by=BO), tweet(by=BO)
    post = tweet("look", quote_of=quoted, reply_to=parent)
    orphan = tweet("look", quoted_status_id_str="99")
    archive.add(post, orphan)
    card = archive.card(url_of(post))
    assert words(card.select_one(".text")) == "look"
    assert words(card.select_one(".quote .text")) == "the quoted words"
    assert hrefs(archive, card.select_one(".replying")) == {"@Bo_b": url_of(parent)}
    assert "quoted post is not in this archive" in words(archive.card(url_of(orphan)))


def test_an_old_tweet_without_entities_gets_its_links(archive):
    post = tweet(id=20, created_at="2006-12-02 00:00:00 +0000")
    del post["entities"], post["id_str"]
    post["text"] = "@bo see http://a.example/x_(y), mail me@home #1 #fun."
    archive.add(post)
    text = archive.card("twitter.com/ada/status/20").select_one(".text")
    assert list(hrefs(archive, text)) == ["@bo", "a.example/x_(y)", "#fun"]
    assert archive.ids("#fun @bo until:2007-01-01") == ["20"]


def test_wrong_offsets_and_right_to_left_text_do_no_harm(archive):
    post = tweet("👩‍👩‍👧 مرحبا #سلام & 東京 #東京", lang="ar")
    post["entities"]["hashtags"][0]["indices"] = [0, 3]
    archive.add(post)
    text = archive.card(url_of(post)).select_one(".text")
    assert text.get_text() == "👩‍👩‍👧 مرحبا #سلام & 東京 #東京"
    assert (text["dir"], text["lang"], list(hrefs(archive, text))) == (
        "auto",
        "ar",
        ["#سلام", "#東京"],
    )


def test_media_is_shown_if_archived_and_labelled_if_not(archive):
    pictures = tweet("two", media=[photo("Held", "A gull"), photo("Lost", "A crab")])
    clip, gif = tweet(media=[video("1")]), tweet(media=[video("2", "animated_gif")])
    archive.add(pictures, clip, gif)
    assert words(archive.card(url_of(clip)).select_one(".media")) == "Video not archived"
    low = [
        v["extended_entities"]["media"][0]["video_info"]["variants"][1]["url"] for v in (clip, gif)
    ]
    archive.add_warc(
        web_record("https://pbs.twimg.com/media/Held.jpg", b"gull"),
        web_record("https://pbs.twimg.com/media/Lost.jpg", status="404 Not Found"),
        *(web_record(url, b"film", "video/mp4") for url in low),
    )
    card = archive.card(url_of(pictures))
    image = card.select_one(".media img")
    assert image["alt"] == "A gull" and words(card.select_one(".text")) == "two"
    assert archive.get(image["src"].split("/", 2)[2]).content == b"gull"
    assert words(card.select_one(".missing")) == "Photo not archived A crab"
    assert [m["archived"] for m in archive.api("post", url=url_of(pictures))["media"]] == [
        True,
        False,
    ]
    players = [archive.card(url_of(post)).select_one("video") for post in (clip, gif)]
    assert [player["src"].split("im_/")[1] for player in players] == low
    assert [player.has_attr("loop") for player in players] == [False, True]


def test_a_v2_post_shows_its_long_text_poll_and_place(archive):
    post = v2_tweet(
        1,
        "cut",
        note_tweet={"text": "all of it"},
        attachments={"poll_ids": ["p"]},
        geo={"place_id": "g"},
    )
    options = [{"label": "Yes", "votes": 3}, {"label": "No", "votes": 1}]
    places = [{"id": "g", "full_name": "Skarholm"}]
    archive.add(
        v2_page([post], users=[v2_user()], polls=[{"id": "p", "options": options}], places=places)
    )
    card = archive.card("twitter.com/ada/status/1")
    assert words(card.select_one(".text")) == "all of it"
    assert words(card.select_one(".poll")) == "Yes 75.0% No 25.0% Poll · 4 votes"
    assert words(card.select_one(".place")) == "Skarholm"
    assert set(archive.api("post", url="x.com/ada/status/1")["metrics"].values()) == {None}


def test_a_post_without_its_author_borrows_the_profile_or_says_so(archive):
    archive.add(tweet(), v2_page([v2_tweet(1), v2_tweet(2, author="555")]))
    assert "@ada" in words(archive.card("twitter.com/i/web/status/1"))
    assert "Unknown account id 555" in words(archive.card("twitter.com/i/web/status/2"))


@pytest.fixture(scope="module")
def nested(new_archive):
    archive = new_archive()
    archive.add(tweet("outer", id=41, quote_of=tweet("inner", id=42, by=BO)))
    return archive


@pytest.mark.parametrize(
    "form",
    [
        "https://twitter.com/ada/status/ID",
        "twitter.com/ADA/status/ID/",
        "https://x.com/ada/status/ID?s=20&t=abc",
        "http://mobile.twitter.com/ada/statuses/ID",
        "https://www.twitter.com/someone_else/status/ID/photo/1",
        "https://twitter.com/i/web/status/ID",
        "https://twitter.com/i/status/ID",
        "https://twitter.com/statuses/ID",
        "https://twitter.com/%23!/ada/status/ID",
    ],
)
def test_a_post_opens_from_any_form_of_its_url(nested, form):
    for post_id, text in (("41", "outer"), ("42", "inner")):
        url = form.replace("ID", post_id)
        assert words(nested.card(url).select_one(".text")) == text
        assert nested.html(f"2015/{url}").select_one("#replay_iframe")
        assert nested.api("post", url=url.replace("%23", "#"))["id"] == post_id
        assert [row["url"][-2:] for row in nested.cdx(url)] == [post_id]


@pytest.mark.parametrize(
    "url",
    ["twitter.com/ada/status/4", "twitter.com/ada/status/411", "nottwitter.com/ada/status/41"],
)
def test_a_similar_url_is_not_the_post(nested, url):
    assert "not in this archive" in nested.get(f"mp_/https://{url}", 404).text


def test_the_raw_form_of_an_embedded_post_is_the_record_that_holds_it(nested):
    assert nested.get("id_/twitter.com/bo_b/status/42").json()["id"] == 41
    assert "Seen only inside another record" in words(nested.card("twitter.com/bo_b/status/42"))


def test_raw_json_is_whole_although_its_http_length_is_short(archive):
    post = tweet("æøå 🐟" * 30)
    archive.add_warc(tweet_record(post))
    stored = json.dumps(post, ensure_ascii=False).encode() + b"\n"
    assert archive.get(f"20210121120000id_/{url_of(post)}").content == stored


def test_a_post_seen_twice_shows_its_latest_counts(archive):
    post = tweet(favorite_count=1, seen="2021-01-22")
    archive.add(seen_again(post, "2021-05-01", favorite_count=7), post)
    assert "7 likes" in words(archive.card(url_of(post)))
    assert archive.api("search")["total"] == 1


def test_a_profile_pages_through_the_accounts_posts(archive):
    author = user(7, "Cy", description="Maps & #boats", followers_count=1234, location="Skarholm")
    posts = [tweet(by=author) for _ in range(45)]
    archive.add(*posts, tweet(by=BO))
    path, shown = "mp_/twitter.com/cy", []
    assert all(
        part in words(archive.html(path).select_one(".profile"))
        for part in ("@Cy", "Maps & #boats", "1,234 followers", "Skarholm")
    )
    while path:
        profile = archive.html(path)
        shown.append([card["data-id"] for card in profile.select("article")])
        older = profile.select_one("a[rel=next]")
        path = older and "mp_/" + older["href"].split("/", 2)[2]
    assert list(map(len, shown)) == [20, 20, 5]
    assert [post_id for ids in shown for post_id in ids] == [p["id_str"] for p in reversed(posts)]


def test_a_retweet_has_no_counts_and_no_words_of_its_own(archive):
    original = tweet("the tide turns", favorite_count=40, retweet_count=2)
    retweets = [tweet(by=by, retweet_of=original, retweet_count=2) for by in (BO, user(103, "cy"))]
    archive.add(original, *retweets)
    page = archive.html(f"mp_/{url_of(retweets[0])}")
    assert page.title.text == "Bo Berg retweeted Ada Quill: “the tide turns”"
    assert "40 likes The original’s counts" in words(page.select_one(".full .counts"))
    assert set(archive.api("post", url=url_of(retweets[0]))["metrics"].values()) == {None}
    assert archive.ids("min_faves:40") == archive.ids("min_retweets:2") == [original["id_str"]]
    rows = csv.DictReader(
        archive.get("_/export?format=csv").content.decode("utf-8-sig").split("\n")
    )
    assert [row["reposts"] for row in rows] == ["2", "", ""]


def test_one_of_anything_on_a_profile_is_singular(archive):
    ones = dict.fromkeys(("followers_count", "statuses_count", "favourites_count"), 1)
    archive.add(tweet(by=user(103, "cy", friends_count=1, **ones)))
    profile = words(archive.html("mp_/twitter.com/cy").select_one(".profile"))
    assert "1 follower 1 following 1 post 1 like " in profile
