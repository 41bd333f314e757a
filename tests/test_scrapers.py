"""JSON from Gnip, snscrape, twscrape, embedded tweets and mongoexport."""

import csv
import gzip
import json

import pytest

import some_replay
from some_replay.errors import UnknownShapeError, UnreadableError
from some_replay.model import Link, Mark, Mention, Poll, provisional_id
from some_replay.networks import NETWORKS
from tests.builders import BO, NOON, jsonl, photo, tweet, v2_page, v2_tweet, v2_user, video
from tests.driving import add_here

TWITTER = NETWORKS["twitter"]
ONE, TWO, THREE = (str(1352224404997292033 + step) for step in (0, 1000, 2000))
PICTURE = "https://pbs.twimg.com/media/Pic.jpg"
SHORT, LONG = "https://t.co/link", "https://example.org/page"
STILL = "https://pbs.twimg.com/ext_tw_video_thumb/77/pu/img/Poster.jpg"
SMALL, LARGE = (
    f"https://video.twimg.com/ext_tw_video/77/pu/vid/{size}/A.mp4"
    for size in ("320x180", "1280x720")
)
ACCOUNTS = {"ada": 101, "bo": 1200000000000000003}


def read(document):
    """Returns what a line shows, which must be the same before and after it is stored."""
    line = json.dumps(document).encode()
    contents, items = TWITTER.split(line)
    assert TWITTER.read(line) == contents
    assert [TWITTER.read(item.payload) for item in items] == [contents] * bool(contents.subject)
    return contents


def posts(document):
    return {seen.post.id: seen.post for seen in read(document).posts}


def activity(id, text, by="ada", **fields):
    return {
        "id": f"tag:search.twitter.com,2005:{id}",
        "verb": "post",
        "postedTime": "2021-01-21T12:00:00.000Z",
        "body": text,
        "actor": {"id": f"id:twitter.com:{ACCOUNTS[by]}", "preferredUsername": by},
        "object": {"id": f"object:search.twitter.com,2005:{id}", "summary": text},
        **fields,
    }


def scraped_user(by="ada", **fields):
    counts = {"followersCount": 7, "friendsCount": 8}
    return {"username": by, "id": ACCOUNTS[by], "displayname": by.title(), **counts, **fields}


def scraped(id, text, by="ada", **fields):
    unset = ("media", "place", "quotedTweet", "retweetedTweet", "inReplyToTweetId", "links")
    return {
        "_type": "snscrape.modules.twitter.Tweet",
        "url": f"https://twitter.com/{by}/status/{id}",
        "date": "2021-01-21T12:00:00+00:00",
        "rawContent": text,
        "id": int(id),
        "user": scraped_user(by),
        "likeCount": 3,
        **dict.fromkeys(unset),
        **fields,
    }


def embedded(id, text, by="ada", **fields):
    return {
        "id_str": id,
        "text": text,
        "created_at": "2021-01-21T12:00:00.000Z",
        "user": {"id_str": str(ACCOUNTS[by]), "screen_name": by},
        "entities": {"hashtags": [], "urls": []},
        "favorite_count": 3,
        "conversation_count": 5,
        **fields,
    }


def test_gnip_post_has_its_long_text_parent_links_and_place():
    entities = {"urls": [{"url": SHORT, "expanded_url": "https://bit.example/1"}]}
    long = {"twitter_entities": entities, "twitter_extended_entities": {"media": [photo("Pic")]}}
    contents = read(
        activity(
            ONE,
            "Fish &amp; chi…",
            long_object={"body": f"Fish &amp; chips {SHORT}", **long},
            gnip={"urls": [{"url": SHORT, "expanded_url": LONG}]},
            inReplyTo={"link": f"http://twitter.com/bo/statuses/{TWO}"},
            geo={"type": "Point", "coordinates": [55.5, 12.5]},
            location={"displayName": "Havn", "country_code": "Danmark"},
            generator={"displayName": "Quill"},
            favoritesCount=4,
        )
    )
    ((post, author, counts),) = [(s.post, s.author, s.counts) for s in contents.posts]
    assert (post.text, post.truncated, post.source) == (f"Fish & chips {SHORT}", False, "Quill")
    assert post.links == (Link(SHORT, "https://bit.example/1", None, LONG),)
    assert [each.url for each in post.media] == [PICTURE]
    assert (post.reply_to, post.reply_to_handle) == (TWO, "bo")
    assert (post.place.point, post.place.name, post.place.country) == (
        (12.5, 55.5),
        "Havn",
        "Danmark",
    )
    assert (author.id, author.handle, counts.likes) == ("101", "ada", 4)
    assert (post.transcription.medium, post.transcription.kind) == ("scraper", "Gnip")


def test_gnip_share_of_a_quote_gives_all_three_posts():
    share = activity(THREE, "RT @bo: see", verb="share", object=activity(TWO, "see", "bo"))
    found = posts({**share, "twitter_quoted_status": activity(ONE, "first")})
    assert (found[THREE].repost_of, found[TWO].quote_of, found[ONE].text) == (TWO, ONE, "first")


STATUS, ACTOR = f"tag:search.twitter.com,2005:{ONE}", {"id": "id:twitter.com:101"}
ACCOUNT = {"id": "tag:search.twitter.com,2012:user/101"}


@pytest.mark.parametrize(
    ("fields", "marks"),
    [
        (
            {"verb": "delete", "actor": ACTOR, "object": {"id": STATUS}},
            [Mark("deleted", True, ONE)],
        ),
        (
            {"verb": "scrub_geo", "actor": ACTOR, "target": {"up_to_id": STATUS}},
            [Mark("geo_scrubbed", False, "101", up_to=ONE)],
        ),
        ({"verb": "user_protect", "object": ACCOUNT}, [Mark("protected", False, "101")]),
        (
            {"verb": "user_unsuspend", "object": ACCOUNT},
            [Mark("deleted", False, "101", "suspended", True)],
        ),
        ({"verb": "status_withheld", "actor": ACTOR, "object": {"id": STATUS}}, []),
    ],
)
def test_gnip_compliance_activities_are_notices(fields, marks):
    (notice,) = read({**fields, "timestampMs": "2021-01-21T12:00:00.532+00:00"}).notices
    assert (list(notice.marks), notice.at) == (marks, 1611230400)


def test_snscrape_tweet_has_its_entities_media_poll_and_parent():
    files = [
        {"contentType": "video/mp4", "url": url, "bitrate": rate}
        for url, rate in ((SMALL, 1), (LARGE, 2))
    ]
    (post,) = posts(
        scraped(
            ONE,
            f"@bo A &amp; B #tag {SHORT} https://t.co/media",
            links=[{"text": "example.org/page", "url": LONG, "tcourl": SHORT}],
            hashtags=["tag"],
            mentionedUsers=[scraped_user("bo")],
            media=[
                {"fullUrl": "https://pbs.twimg.com/media/Pic?format=jpg&name=orig", "altText": "A"},
                {"thumbnailUrl": STILL, "variants": files},
            ],
            card={"options": [{"label": "Yes", "count": 1}, {"label": "No", "count": 2}]},
            inReplyToTweetId=int(TWO),
            inReplyToUser=scraped_user("bo"),
        )
    ).values()
    assert post.text == f"@bo A & B #tag {SHORT} https://t.co/media"
    assert (post.links, post.hashtags) == ((Link(SHORT, LONG, "example.org/page"),), ("tag",))
    assert post.mentions == (Mention("bo", "1200000000000000003"),)
    assert [(each.type, each.url, each.text, each.alt) for each in post.media] == [
        ("photo", PICTURE, "https://t.co/media", "A"),
        ("video", LARGE, "https://t.co/media", None),
    ]
    assert (post.poll, post.reply_to, post.reply_to_handle) == (
        Poll(("Yes", "No"), None),
        TWO,
        "bo",
    )
    assert (post.transcription.kind, post.transcription.lacks) == ("snscrape", ())


def test_earliest_snscrape_says_what_it_lacks():
    old = {"url": f"https://twitter.com/ada/status/{ONE}", "date": NOON, "id": int(ONE)}
    links = {"outlinks": [LONG], "tcooutlinks": [SHORT]}
    (seen,) = read({**old, **links, "content": f"@bo #tag {SHORT}", "username": "ada"}).posts
    post = seen.post
    assert (post.links, post.hashtags, post.mentions) == (
        (Link(SHORT, LONG),),
        ("tag",),
        (Mention("bo"),),
    )
    assert seen.author.handle == "ada"
    assert set(post.transcription.lacks) >= {"counts", "media", "quote", "reply", "repost"}


@pytest.mark.parametrize("kind", ["TweetRef", "Tombstone"])
def test_snscrape_placeholder_is_a_reference_and_no_post(kind):
    gone = {"_type": f"snscrape.modules.twitter.{kind}", "id": int(TWO), "text": "Unavailable"}
    (post,) = posts(scraped(ONE, "see", quotedTweet=gone)).values()
    assert post.quote_of == TWO
    alone = read(gone)
    assert (alone.posts, [notice.marks for notice in alone.notices]) == ([], [()])


@pytest.mark.parametrize("rounded", [float, lambda id: round(int(id), -2)])
def test_ids_that_were_rounded_are_taken_from_the_url_or_dropped(rounded):
    line = scraped(ONE, "hi", "bo", inReplyToTweetId=rounded(TWO)) | {"id": rounded(ONE)}
    line["user"]["id"] = rounded(ACCOUNTS["bo"])
    (post,) = posts(line).values()
    assert (post.id, post.reply_to, post.author_id) == (ONE, None, provisional_id("bo"))
    assert post.transcription.lacks == ("reply",)


def test_corner_of_a_place_is_not_taken_for_where_the_author_was():
    where = {"coordinates": {"longitude": 12.5, "latitude": 55.5}, "place": {"fullName": "Havn"}}
    assert posts(scraped(ONE, "hi", **where))[ONE].place.point is None
    assert posts(scraped(ONE, "hi", id_str=ONE, **where))[ONE].place.point == (12.5, 55.5)


def test_twscrape_retweet_has_the_originals_media():
    gif = {"thumbnailUrl": "https://pbs.twimg.com/tweet_video_thumb/G.jpg", "videoUrl": SMALL}
    media = {"photos": [{"url": PICTURE}], "videos": [], "animated": [gif]}
    original = scraped(ONE, "look", "bo", id_str=ONE, media=media, date="2021-01-21 11:00:00+00:00")
    found = posts(scraped(TWO, "RT @bo: look", id_str=TWO, retweetedTweet=original))
    assert (found[TWO].repost_of, found[ONE].created_at) == (ONE, 1611226800)
    assert [(m.type, m.url) for m in found[ONE].media] == [("photo", PICTURE), ("gif", SMALL)]
    assert found[ONE].transcription.kind == "twscrape"


SITE = {"url": LONG, "tcourl": SHORT}


@pytest.mark.parametrize(
    "site", [{"link": SITE}, {"linkUrl": LONG, "linkTcourl": SHORT}, {"descriptionLinks": [SITE]}]
)
def test_scraped_user_is_a_profile(site):
    (seen,) = read(scraped_user(rawDescription="Writes", protected=True, **site)).accounts
    account = seen.account
    assert (account.id, account.description, account.protected, seen.direct) == (
        "101",
        "Writes",
        True,
        True,
    )
    assert (account.website, seen.counts.followers) == (Link(SHORT, LONG), 7)


def test_snscrapes_other_networks_are_not_tweets():
    with pytest.raises(UnknownShapeError):
        read({"url": "https://t.me/s/ada/1", "date": NOON, "content": "hi", "outlinks": []})


def test_embedded_tweet_gives_its_media_quote_and_parent():
    answer = embedded(
        THREE,
        "answer",
        isEdited=False,
        mediaDetails=[video()],
        in_reply_to_status_id_str=TWO,
        parent=embedded(TWO, "question", "bo"),
        quoted_tweet=embedded(ONE, "A long post's beginning", note_tweet={"id": "Tm90ZQ=="}),
    )
    found = {seen.post.id: seen for seen in read(answer).posts}
    assert {id: seen.direct for id, seen in found.items()} == {ONE: False, TWO: False, THREE: True}
    post, counts = found[THREE].post, found[THREE].counts
    assert (post.reply_to, post.quote_of, post.media[0].type) == (TWO, ONE, "video")
    assert (counts.likes, counts.replies, counts.reposts) == (3, 5, None)
    assert (found[ONE].post.truncated, found[TWO].post.transcription.medium) == (True, "scraper")


def test_older_embedded_tweet_gives_its_largest_video_and_no_count_of_replies():
    files = [{"type": "video/mp4", "src": url} for url in (SMALL, LARGE)]
    for order in (files, files[::-1]):
        media = {"photos": [{"url": PICTURE}], "video": {"poster": STILL, "variants": order}}
        (seen,) = read(embedded(ONE, "look", **media)).posts
        assert ([each.url for each in seen.post.media], seen.counts.replies) == (
            [PICTURE, LARGE],
            None,
        )


def canonical(value):
    if isinstance(value, dict):
        dated = {"created_at": {"$date": {"$numberLong": "1611230400000"}}}
        return {key: dated.get(key) or canonical(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(canonical, value))
    kind = {int: "$numberLong", float: "$numberDouble"}.get(type(value))
    return {kind: str(value)} if kind else value


@pytest.mark.parametrize(
    "document",
    [
        {
            **tweet(id=int(ONE), favorite_count=3, coordinates={"coordinates": [12.5, 55.5]}),
            "id_str": None,
            "user": {**BO, "created_at": NOON},
        },
        v2_page([v2_tweet(ONE, public_metrics={"like_count": 3})], users=[v2_user()]),
    ],
    ids=["v1.1", "v2"],
)
def test_mongoexport_is_the_apis_own_data(document):
    line = json.dumps({"_id": {"$oid": "0" * 24}, **canonical(document)}).encode()
    contents, (item,) = TWITTER.split(line)
    assert contents == TWITTER.read(line) == TWITTER.read(json.dumps(document).encode())
    assert (contents.posts[0].post.id, contents.posts[0].counts.likes) == (ONE, 3)
    assert b"$" not in item.payload and "transcript" not in item.signal


def test_id_that_mongodb_held_as_a_double_is_refused():
    with pytest.raises(UnreadableError, match="no usable id"):
        read({**tweet(), "id_str": None, "id": {"$numberDouble": ONE}})


def test_withheld_post_is_cut_from_exports_and_the_lines_are_kept(archive, tmp_path):
    ids = [str(int(TWO) + step) for step in range(3)]
    lines = [
        activity(ids[0], "open", twitter_quoted_status=activity(ONE, "secret", "bo")),
        scraped(ids[1], "open", quotedTweet=scraped(ONE, "secret", "bo")),
        embedded(ids[2], "open", parent=embedded(ONE, "secret", "bo")),
    ]
    add_here(archive, archive.file(jsonl(*lines)))
    assert jsonl(*lines) in archive.every_byte()
    with some_replay.open(archive.root) as opened:
        collection = opened[archive.name]
        assert collection.count("secret") == 1
        collection.withhold(f"https://twitter.com/bo/status/{ONE}")
        collection.export("jsonl", tmp_path / "out.jsonl")
        collection.export("warc", tmp_path / "out.warc.gz")
    exported = (tmp_path / "out.jsonl").read_bytes()
    assert sorted(json.loads(line)["id_str"] for line in exported.splitlines()) == ids
    for each in (exported, gzip.decompress((tmp_path / "out.warc.gz").read_bytes())):
        assert each.count(b'"open"') >= 3 and b"secret" not in each


def test_real_gnip_file_gives_its_posts(corpus):
    with (corpus / "SAMPLES.tsv").open() as file:
        (row,) = (r for r in csv.DictReader(file, delimiter="\t") if r["file"] == "other/gnip.json")
    lines = (corpus / row["file"]).read_bytes().splitlines()
    found = {seen.post.id: seen for seen in (TWITTER.read(line).subject for line in lines)}
    sample = found[row["post_id"]]
    assert (len(found), sample.author.handle) == (int(row["posts"]), row["handle"])
    assert row["text_fragment"] in sample.post.text
