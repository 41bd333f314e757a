"""Notices and compliance files mark posts and accounts, whichever comes first."""

import pytest

from tests.builders import ADA, BO, NOON, jsonl, tweet, url_of, user
from tests.driving import add_here, words
from tests.forms import event


def batch(number, reason, created_at=NOON):
    return {"id": str(number), "action": "delete", "created_at": created_at, "reason": reason}


@pytest.mark.parametrize(
    ("notice", "label"),
    [
        (event("delete", tweet={"id": "7"}), "Deleted; the deletion was seen on 1 Jan 2022"),
        (batch(7, "deleted"), "Deleted"),
        (batch(7, "deactivated"), "Deleted (account deactivated)"),
        (event("user_suspend", user={"id": "101"}), "Deleted (account suspended)"),
    ],
)
def test_a_post_is_marked_deleted_by_each_kind_of_notice(archive, notice, label):
    post = tweet(id=7)
    add_here(archive, archive.file(jsonl(post, tweet(by=BO))))
    add_here(archive, archive.file(jsonl(notice), "notice"))
    assert archive.ids("is:deleted") == ["7"]
    assert words(archive.card(url_of(post)).select_one(".deleted")).startswith(label)


def test_an_id_that_both_a_post_and_an_account_have_is_told_apart_by_its_date(archive):
    old = user(7, "old", created_at="Sun Jan 01 00:00:00 +0000 2012")
    by_old = tweet(by=old)
    add_here(archive, archive.file(jsonl(batch(7, "suspended", "2012-01-01T00:00:00.000Z"))))
    add_here(archive, archive.file(jsonl(tweet(id=7), by_old)))
    assert archive.ids("is:deleted") == [by_old["id_str"]]
    assert archive.api("account", url="x.com/old")["deleted"]
    assert "account suspended" in words(archive.html("mp_/x.com/old").select_one(".profile"))


def test_an_account_that_came_back_is_not_marked(archive):
    gone = [event("user_delete", user={"id": each["id_str"]}) for each in (ADA, BO)]
    back = event("user_undelete", "2022-02-01T00:00:00Z", user={"id": "101"})
    before, after = tweet(by=BO), tweet(by=BO, at="2023-01-01T00:00:00Z")
    archive.add(back, *gone, tweet(), before, after)
    assert archive.ids("is:deleted") == [before["id_str"]]


def test_posts_that_are_marked_protected_are_withheld(archive):
    post, other, public = tweet(id=7), tweet(by=BO), tweet()
    archive.add(post, other, public)
    done = archive.add(batch(7, "protected"), event("user_protect", user={"id": "102"}))
    assert "2 posts from protected accounts withheld" in done.stderr
    assert archive.ids() == [public["id_str"]]
    protected = [archive.api("account", url=f"x.com/{h}")["protected"] for h in ("ada", "bo_b")]
    assert protected == [False, True]


def test_scrubbed_geodata_is_not_shown_found_or_served_raw(archive):
    place = {"place": {"full_name": "Hidden Cove"}, "coordinates": {"coordinates": [1, 2]}}
    scrubbed, later = tweet(id=7, **place), tweet(id=9, **place)
    quote = tweet(by=BO, quote_of=scrubbed)
    archive.add(scrubbed, later, quote)
    archive.add({"scrub_geo": {"user_id_str": "101", "up_to_status_id_str": "8"}})
    for query in ("has:geo", "place:cove", "bounding_box:[0 0 5 5]"):
        assert archive.ids(query) == ["9"]
    for post in (scrubbed, quote):
        assert "Cove" not in words(archive.card(url_of(post)))
        archive.get(f"id_/{url_of(post)}", 451)
    assert "Cove" in words(archive.card(url_of(later)))
