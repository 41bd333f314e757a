"""One date for each capture, and no history from times that are not known."""

import re
import shutil

import pytest

from some_replay import times
from some_replay.views.accounts import MOST_CAPTURES
from tests.builders import ADA, jsonl, tweet, tweet_record, url_of, user
from tests.dates import dated, listed, seconds
from tests.driving import add_here, add_rule, run, words


def add(archive, *files):
    add_here(archive, *(archive.file(jsonl(*lines)) for lines in files))


def test_a_profile_has_one_date_wherever_it_is_shown(archive):
    days = ["2022-03-13T08:00:00", "2022-05-10T12:00:00", "2022-05-10T12:00:09"]
    add(archive, [tweet(by={**ADA, "followers_count": n}, seen=day) for n, day in enumerate(days)])
    moments = list(map(times.parse_iso, days))
    assert listed(archive, "twitter.com/ada") == moments
    assert [dated(archive, "twitter.com/ada", each - 1) for each in moments] == moments


def test_an_account_that_is_seen_very_often_has_a_capture_for_each_day_and_change(archive):
    start, step = times.parse_iso("2022-05-01"), 200
    moments = range(start, start + (MOST_CAPTURES + 1) * step, step)
    change = moments[500]
    add(
        archive,
        [
            tweet(by={**ADA, "name": "New" if at >= change else "Old"}, seen=times.iso(at))
            for at in moments
        ],
    )
    days = [start + times.DAY - step, start + 2 * times.DAY - step, moments[-1]]
    assert listed(archive, "twitter.com/ada") == sorted([start, change, *days])
    asked = {start + 999: start, days[0] + 999: days[0], change + 999: change, None: moments[-1]}
    asked[moments[9]] = moments[9]  # as in a permalink without a pin
    assert {at: dated(archive, "twitter.com/ada", at) for at in asked} == asked


def test_a_post_is_listed_at_its_posting_whatever_its_record_says(archive):
    post = tweet()
    add_here(archive, archive.file(tweet_record(post, date="2021-06-06T00:00:00Z")))
    memento = archive.get(f"mp_/{url_of(post)}").headers["Memento-Datetime"]
    assert listed(archive, url_of(post)) == [seconds(memento)] == [times.parse_iso("2021-01-21T12")]


@pytest.fixture(scope="module")
def renamed(new_archive):
    """@old becomes @new. Two files that were collected later do not say so."""
    archive = new_archive()
    old = user(7, "old", statuses_count=100)
    new = {**old, "screen_name": "new", "statuses_count": 200}
    add(
        archive,
        [{**new, "name": "Only a profile"}, user(8, "lone")],
        [tweet(by={**new, "name": "In an old tweet", "statuses_count": 300}, at="2015-01-01")],
        [tweet(by=old, seen="2021-06-01"), tweet(by=new, seen="2023-08-01")],
    )
    return archive


def test_sightings_of_unknown_time_invent_no_rename(renamed):
    history = renamed.api("history", url="twitter.com/new")
    assert [(each["handle"], each["seen_at"][:4]) for each in history["changes"]] == [
        ("old", "2021"),
        ("new", "2023"),
    ]
    assert [each["name"] for each in history["undated"]] == ["Only a profile", "In an old tweet"]
    links = renamed.html("_/history?url=twitter.com/new").select("#undated h3 a")
    for link, name in zip(links, ("In an old tweet", "Only a profile"), strict=True):
        page = renamed.html("mp_/".join(link["href"].split("/", 3)[2:]))
        assert words(page.h1) == name and "(estimated)" in words(page.footer)


def test_an_estimate_comes_before_a_known_time_only_if_the_counts_say_so(archive):
    for n, (before, after) in enumerate([(5, 5), (None, None), (4, 5)], 1):
        early = tweet(by=user(n, f"a{n}", statuses_count=before), at="2012-01-01")
        add(archive, [early], [tweet(by=user(n, f"b{n}", statuses_count=after), seen="2021-06-01")])
    found = (archive.api("history", url=f"twitter.com/b{n}") for n in (1, 2, 3))
    sizes = [(len(each["changes"]), len(each["undated"])) for each in found]
    assert sizes == [(1, 1), (1, 1), (2, 0)]


def test_a_link_to_an_undated_profile_at_its_exact_time_still_opens_it(renamed):
    seen = renamed.api("history", url="twitter.com/new")["undated"][0]
    stamp = times.timestamp(times.parse_iso(seen["seen_at"]))
    assert words(renamed.html(f"{stamp}mp_/twitter.com/new").h1) == "Only a profile"


def test_a_profile_whose_last_sighting_is_excluded_opens_at_a_listed_time(archive):
    moved = {**ADA, "screen_name": "elsewhere"}
    add(archive, [tweet(seen="2021-02-01"), tweet(by=moved, seen="2023-02-01")])
    add_rule(archive, "https://twitter.com/elsewhere", "exclude")
    assert listed(archive, "twitter.com/ada") == [dated(archive, "twitter.com/ada", None)]
    assert "elsewhere" not in archive.get("mp_/twitter.com/ada").text


def test_a_file_of_profiles_gives_no_capture_at_the_accounts_creation(renamed):
    years = [times.iso(each)[:4] for each in listed(renamed, "twitter.com/new")]
    assert years == ["2015", "2021", "2023"]
    rows = [row for row in renamed.cdx("twitter.com/new*") if "/status/" not in row["url"]]
    assert [row["timestamp"][:4] for row in rows] == ["2015", "2023"]
    assert renamed.api("account", url="twitter.com/new", at="2007")["name"] == "In an old tweet"


def test_a_profile_with_no_dated_sighting_opens_and_is_cited_as_estimated(renamed):
    assert listed(renamed, "twitter.com/lone") == [dated(renamed, "twitter.com/lone", None)]
    citation = renamed.api("about", url="twitter.com/lone")["citation"]
    assert re.search(r"collected at an unknown time, not before .* \(estimated\)", citation)
    assert "First seen" not in words(renamed.html("_/history?url=twitter.com/lone"))


def test_profiles_that_share_a_time_each_have_a_link(archive):
    bios = ["one", "two", "three"]
    add(
        archive,
        [
            tweet(by={**ADA, "description": b, "statuses_count": len(b) + n})
            for n, b in enumerate(bios)
        ],
    )
    for path, rows in (("history", ".history h2 a"), ("about", "#sightings tbody a")):
        links = archive.html(f"_/{path}?url=twitter.com/ada").select(rows)
        pages = (archive.html("mp_/".join(link["href"].split("/", 3)[2:])) for link in links)
        assert sorted(words(page.select_one(".profile .text")) for page in pages) == sorted(bios)


@pytest.fixture(scope="module")
def companion(new_archive):
    """A WARC, and the companion that another collection wrote for it."""
    archive = new_archive()
    warc = archive.file(tweet_record(tweet(id=5)), "h.warc.gz")
    archive.run("add", warc, "--collected-at", "2021-05-05")
    return warc, archive.path / "archive/h.warc.gz.metadata-collected.warc.gz"


def collected(archive):
    post = archive.api("post", url="x.com/ada/status/5")
    return post["seen_at"][:10], post["seen_at_estimated"]


def test_a_companion_counts_from_when_it_is_copied_in_until_it_is_taken_away(archive, companion):
    add_here(archive, companion[0])
    copy = shutil.copy(companion[1], archive.path / "archive")
    archive.run("index")
    assert collected(archive) == ("2021-05-05", False)
    run(archive.root, "verify", archive.name)
    shutil.move(copy, archive.inbox)
    archive.run("index")
    assert collected(archive) == ("2021-01-21", True)


def test_a_companion_may_be_added_before_its_warc(archive, companion):
    for path in companion[::-1]:
        add_here(archive, path)
    assert collected(archive) == ("2021-05-05", False)


def test_a_companion_follows_a_warc_that_is_given_another_name(archive, companion):
    add_here(archive, archive.file(tweet_record(tweet(id=6)), "h.warc.gz"))
    add_here(archive, *companion)
    assert collected(archive) == ("2021-05-05", False)
    assert archive.api("post", url="x.com/ada/status/6")["seen_at_estimated"]
