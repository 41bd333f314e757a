"""Losing a file publishes nothing, and neither does moving WARCs to another collection."""

import json
import shutil

import pytest

import some_replay
from tests.builders import BO, jsonl, photo, tweet, url_of, v2_page, v2_tweet, web_record, zipped
from tests.driving import Archive, add_here, add_rule
from tests.forms import event

PICTURE = photo("A")["media_url_https"]


def lose(archive, stem, way):
    for path in (archive.path / "archive").glob(f"{stem}.*"):
        path.unlink()
        if way == "out of reach":
            path.symlink_to("/unmounted/disk")
    if way == "with the indexes":
        shutil.rmtree(archive.path / "derived")
    archive.run("index", *["--rebuild"] * (way in ("rebuild", "out of reach")), status=None)


@pytest.mark.parametrize("way", ["removed", "rebuild", "out of reach", "with the indexes"])
def test_what_a_lost_file_said_must_be_hidden_stays_hidden(archive, tmp_path, way):
    def by_id(number, author):
        return v2_page([v2_tweet(number, author=author)])

    def account(number, **more):
        return {**BO, "id": number, "id_str": str(number), "screen_name": f"u{number}", **more}

    stays = [
        tweet(id=1, by=account(1)),
        tweet(id=2),
        tweet(id=3, place={"full_name": "Hidden Cove"}),
        by_id(4, "4"),
        tweet("RT @Bo_b: hush now", id=5),
        v2_page([v2_tweet(6)]),
        tweet("RT @u8: anything", id=7),
        by_id(9, "9"),
    ]
    goes = [
        event("user_protect", user={"id": "1"}),
        event("delete", tweet={"id": "2"}),
        {"scrub_geo": {"user_id_str": "101", "up_to_status_id_str": "3"}},
        account(4, protected=True),
        tweet("hush now", by=BO, id=50, media=[photo("A")]),
        v2_page([v2_tweet(60, edit_history_tweet_ids=["6", "60"])]),
        account(8),
        tweet(id=9, by=account(9)),
    ]
    files = archive.file(jsonl(*stays)), archive.file(web_record(PICTURE))
    add_here(archive, *files, archive.file(jsonl(*goes), "lost"))
    (archive.path / "acl/rules.aclj").write_text('com,twitter)/u9 - {"access": "block"}\n')
    takedowns = ["x.com/i/status/50", "x.com/i/status/60", "x.com/u8"]
    archive.run("withhold", *takedowns)
    lose(archive, "lost", way)
    assert sorted(archive.ids()) == ["2", "3"] and archive.ids("has:geo") == []
    archive.get(f"im_/{PICTURE}", 451)
    strict = archive.with_settings(tmp_path, withhold_deleted=True)
    assert strict.run("export", "-f", "ids", "-o", "-").stdout == "3\n"
    archive.run("release", *takedowns[:2], "x.com/i/user/8")
    (archive.path / "acl/rules.aclj").unlink()
    assert sorted(archive.ids()) == ["2", "3", "5", "6", "7", "9"]


@pytest.mark.parametrize("cause", ["account", "user_protect", "user_delete", "rule", "embargo"])
def test_what_went_with_a_lost_post_stays_hidden_whatever_hid_it(tmp_path, cause):
    config = {"some_replay": {"withhold_deleted": True}}
    config |= {"embargo": {"before": "2020"}} if cause == "embargo" else {}
    (tmp_path / "config.yaml").write_text(json.dumps(config))
    archive, crawl = Archive(tmp_path, "c", None), "https://twitter.com/i/web/status/1"
    post = tweet("hush now", by=BO, id=1, at="2019-01-01", media=[photo("A")])
    stays = [tweet("RT @Bo_b: hush now"), tweet(id=3)]
    stays += [event(cause, user={"id": "102"})] if cause.startswith("user") else []
    files = [archive.file(jsonl(post), "lost"), archive.file(jsonl(*stays))]
    add_here(archive, *files, archive.file(web_record(PICTURE) + web_record(crawl)))
    if cause == "rule":
        rule = 'com,twitter)/bo_b/status/1 - {"access": "block"}'
        (archive.path / "acl/rules.aclj").write_text(rule)
    if cause == "account":
        archive.run("withhold", "x.com/bo_b")
    lose(archive, "lost", "removed")
    collection = some_replay.open(tmp_path)["c"]
    assert [post.id for post in collection.search()] == ["3"]
    hidden = [crawl] if cause in ("rule", "embargo") else [crawl, PICTURE]
    assert not any(map(collection.reader().resources.exact, hidden))


def test_a_later_notice_lifts_one_whose_file_is_lost(archive):
    archive.add(tweet(id=1))
    add_here(archive, archive.file(jsonl(event("user_protect", user={"id": "101"})), "lost"))
    lose(archive, "lost", "rebuild")
    assert archive.ids() == []
    archive.add(event("user_unprotect", "2022-02-01T00:00:00Z", user={"id": "101"}))
    assert archive.ids() == ["1"]
    assert "differs" not in archive.run("verify", status=1).stdout


def test_rules_that_are_out_of_reach_close_the_collection(archive):
    archive.add(tweet())
    (archive.path / "acl").rmdir()
    (archive.path / "acl").symlink_to("/unmounted/disk")
    archive.api("search", 503)
    (archive.path / "acl").unlink()


@pytest.fixture(scope="module")
def old(new_archive):
    archive = new_archive()
    posts = [tweet(id=1), tweet(id=2), tweet(id=3, by=BO), tweet(id=4)]
    notice = {"id": "4", "action": "delete", "reason": "protected"}
    add_here(archive, archive.file(jsonl(*posts), "posts"), archive.file(jsonl(notice), "lost"))
    lose(archive, "lost", "removed")
    archive.run("withhold", url_of(posts[1]), "--reason", "Case 2")
    add_rule(archive, "https://twitter.com/bo_b", "block")
    return archive


@pytest.mark.parametrize("given", [".", "archive", "archive/posts.warc.gz", "zip"])
def test_warcs_from_another_collection_bring_what_it_hides(old, archive, given):
    source = old.path / given
    if given == "zip":
        files = [path for path in old.path.rglob("*") if path.is_file()]
        kept = [path for path in files if not {"derived", "indexes"} & set(path.parts)]
        source = archive.file(
            zipped({f"old/{p.relative_to(old.path)}": p.read_bytes() for p in kept})
        )
    archive.add(tweet(id=5))
    assert "1 takedown(s) came" in archive.run("add", source).stderr
    assert sorted(archive.ids()) == ["1", "5"]
    archive.run("add", source)
    assert (archive.path / "withheld.txt").read_text().count("Case 2") == 1


def test_warcs_are_not_taken_from_under_an_embargo_or_a_broken_list(tmp_path):
    old, new = Archive(tmp_path, "old", None), Archive(tmp_path, "new", None)
    add_here(old, old.file(jsonl(tweet())))
    (old.path / "withheld.txt").write_text("that post of Ada's\n")
    assert "Line 1 of" in new.run("add", old.path, status=2).stderr
    (old.path / "withheld.txt").write_text("")
    (tmp_path / "config.yaml").write_text("collections: {old: {embargo: {after: '2020'}}}")
    assert 'Declare "new" with its own `embargo`' in new.run("add", old.path, status=2).stderr
    elsewhere = Archive(tmp_path / "other", "new", None)
    assert "by `embargo`" in elsewhere.run("add", old.path, status=2).stderr
    assert not new.path.exists() and not elsewhere.path.exists()


def test_one_warc_brings_what_only_its_collections_catalog_and_renamed_rules_say(tmp_path):
    (tmp_path / "config.yaml").write_text("acl_paths: rules")
    old, new = Archive(tmp_path, "old", None), Archive(tmp_path, "new", None)
    others = jsonl(tweet("RT @ada: hush now"), tweet(by=BO), tweet(id=3))
    add_here(old, old.file(jsonl(tweet("hush now", id=1))), old.file(others, "others"))
    (old.path / "withheld.txt").write_text("x.com/i/status/1")
    (old.path / "rules").mkdir()
    (old.path / "rules/a.aclj").write_text('com,twitter)/bo_b - {"access": "block"}')
    new.run("add", old.path / "archive/others.warc.gz")
    assert new.run("export", "-f", "ids", "-o", "-").stdout == "3\n"
