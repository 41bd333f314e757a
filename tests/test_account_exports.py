"""An account's own export: all that was public, and nothing else."""

import gzip
import json

import pytest

from tests import forms
from tests.builders import ADA, BO, jsonl, photo, tweet, url_of, video, zipped
from tests.driving import add_here, http, words

SECRET = "hushhush"
PICTURED, FILMED = tweet("a photo", media=[photo("Pic")]), tweet("a film", media=[video()])
LONG = tweet("@Bo_b It all & more beg… https://t.co/abc", at="2023-03-01T00:00:00Z")


def files(data="data/", tweets="tweets"):
    private = {"text": SECRET, "id_str": "5", "created_at": "2021-01-01"}
    made = {"archiveInfo": {"generationDate": "2023-06-01T00:00:00.000Z"}}
    inside = {
        **{f"{name}.js": forms.script(name, entry) for name, entry in forms.DETAILS.items()},
        "manifest.js": f"window.__THAR_CONFIG = {json.dumps(made)}".encode(),
        f"{tweets}.js": forms.script(tweets, *map(forms.exported, (PICTURED, LONG))),
        f"{tweets}-part1.js": forms.script(tweets, forms.exported(FILMED), part=1),
        "note-tweet.js": forms.script(
            "note_tweet", forms.note(LONG, SECRET), forms.note(LONG, "It all & more begins #Late")
        ),
        f"{tweets}_media/{PICTURED['id_str']}-Pic.jpg": b"the photo",
        f"{tweets}_media/{FILMED['id_str']}-Lo.mp4": b"the film",
        f"{tweets}_media/5-Gone.jpg": SECRET.encode(),
        "profile_media/101-Me.png": b"the avatar",
        "profile_media/101-1600.jpg": b"the banner",
        "direct_messages_media/5-shared.json": jsonl(tweet(SECRET, by=BO)),
        **{
            f"{name}.js": forms.script(name, {"tweet": private}, private)
            for name in ("direct_messages", "deleted_tweets", "ip_audit", "phone_number", "like")
        },
    }
    return {"assets/js/app.js": b"x", **{data + name: each for name, each in inside.items()}}


def as_folder(archive, members):
    for name, content in members.items():
        (archive.inbox / name).parent.mkdir(parents=True, exist_ok=True)
        archive.file(content, name)
    return [archive.inbox]


def in_parts(archive, members):
    halves = (dict(list(members.items())[start::2]) for start in (0, 1))
    return [archive.file(zipped(half), f"me-part{n}.zip") for n, half in enumerate(halves, 1)]


@pytest.mark.parametrize(
    "save",
    [
        lambda archive: [archive.file(zipped(files()))],
        lambda archive: as_folder(archive, files()),
        lambda archive: as_folder(archive, files("", "tweet")),
        lambda archive: in_parts(archive, files()),
        lambda archive: as_folder(
            archive, {n: gzip.compress(c) if n.endswith(".js") else c for n, c in files().items()}
        ),
    ],
    ids=["zip", "folder", "2019", "two zips", "gzipped"],
)
def test_an_export_gives_its_tweets_long_posts_profile_and_media_and_no_more(archive, save):
    done = archive.run("add", *save(archive))
    assert "3 posts (3 new, 0 embedded), 1 profile, 4 web captures" in done.stderr
    (hit,) = archive.api("search", q="#late @bo_b from:ada")["hits"]
    assert (hit["text"], hit["seen_at"]) == ("It all & more begins #Late", "2023-06-01T00:00:00Z")
    profile = archive.html("mp_/twitter.com/ada")
    assert "Keeps bees" in words(profile.select_one(".profile"))
    shown = [
        archive.card(url_of(PICTURED)).select_one(".media img"),
        archive.card(url_of(FILMED)).select_one("video"),
        *profile.select(".profile img"),
    ]
    contents = [http.get(archive.server + each["src"]).text for each in shown]
    assert contents == ["the photo", "the film", "the banner", "the avatar"]
    stored = archive.every_byte()
    assert SECRET.encode() not in stored and forms.EMAIL.encode() not in stored


def test_the_zip_and_its_folder_are_the_same_export(archive):
    add_here(archive, *as_folder(archive, files()))
    assert "is already there" in add_here(archive, archive.file(zipped(files()))).text


def test_a_damaged_account_file_is_reported_but_not_kept(archive):
    members = files()
    members["data/account.js"] = members["data/account.js"][:-30]
    members["data/tweets.js"] = members["data/tweets.js"][:-30]
    report = add_here(archive, archive.file(zipped(members), "me.zip"))
    assert "me.zip/data/account.js: line 2 is skipped" in report.text and report.skipped == 2
    assert len(archive.ids()) == 2 and forms.EMAIL.encode() not in archive.every_byte()


DELETED = json.dumps([forms.exported(tweet(SECRET))]).encode()
PARTS = {"dataTypes": {"tweets": {"files": [{"globalName": "YTD.tweets.part2"}]}}}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("deleted-tweets.json", DELETED, "may be a private one"),
        ("tweets.js", b"v" + files()["data/tweets.js"][1:], "does not begin as an export's"),
        (
            "tweets.js",
            files()["data/tweets.js"] + b"\nwindow.YTD.deleted_tweets.part0 = " + DELETED,
            "another file is joined on",
        ),
        ("manifest.js", f"window.__THAR_CONFIG = {json.dumps(PARTS)}".encode(), "in part 2, not"),
    ],
    ids=range(4),
)
def test_a_tampered_export_is_reported_and_leaks_nothing(archive, name, content, message):
    report = add_here(archive, archive.file(zipped({**files(), f"data/{name}": content})))
    assert message in report.text and report.skipped == 1
    assert SECRET.encode() not in archive.every_byte()


def test_other_tweets_beside_an_export_are_read_but_anothers_export_is_not_joined_to_it(archive):
    add_here(archive, archive.file(zipped({**files(), "assets/more": jsonl(tweet())})))
    assert len(archive.ids()) == 4
    theirs = {"data/tweets.js": forms.script("tweets", forms.exported(tweet()))}
    parts = [
        archive.file(zipped(each), f"x_part{n}.zip") for n, each in enumerate((files(), theirs))
    ]
    assert "several accounts are mixed" in archive.run("add", *parts, status=2).stderr


def test_a_private_file_is_refused_even_if_named(archive):
    file = archive.file(files()["data/direct_messages.js"])
    assert "its private files never" in archive.run("add", file, status=2).stderr


def test_the_grailbird_layout_is_read(archive):
    thin = {key: ADA[key] for key in ("id_str", "screen_name", "name")}
    months = [[tweet(by=thin), tweet(by=thin, retweet_of=tweet(by=BO))], [tweet(by=thin)]]
    details = {"id": "101", "screen_name": "ada", "bio": "Keeps bees", "email": forms.EMAIL}
    members = {
        f"data/js/tweets/2013_0{n}.js": f"Grailbird.data.tweets_2013_0{n} = \n{json.dumps(month)}"
        for n, month in enumerate(months, 1)
    }
    members |= {"data/js/user_details.js": f"var user_details =  {json.dumps(details)}"}
    members |= {"tweets.csv": "tweet_id,text\n1,a", "js/application.js": "x"}
    done = archive.run("add", archive.file(zipped(members)))
    assert done.stderr.endswith("4 posts (4 new, 1 embedded), 1 profile, 0 notices, 0 skipped.\n")
    assert archive.api("account", url="twitter.com/ada")["description"] == "Keeps bees"
    assert forms.EMAIL.encode() not in archive.every_byte()
