"""Profiles through time."""

import pytest

from tests.builders import ADA, BO, photo, tweet, user, v2_page, v2_tweet, v2_user, web_record
from tests.driving import words


def seen_in(year, author, **fields):
    return tweet(
        id=fields.pop("id", year), by=author, at=f"{year}-06-01", seen=f"{year}-06-01", **fields
    )


def shown(page):
    return [int(card["data-id"]) for card in page.select("article")]


@pytest.fixture(scope="module")
def years(new_archive):
    """@cy becomes @cyan in 2017, and another account takes @cy in 2020."""
    archive = new_archive()
    young = user(7, "cy", description="Student", followers_count=5)
    grown = {**young, "description": "Teacher", "followers_count": 50}
    renamed = {
        **grown,
        "screen_name": "cyan",
        "profile_image_url_https": "https://a.example/new.jpg",
    }
    archive.add(
        seen_in(2012, young),
        seen_in(2013, {**young, "followers_count": 9}, reply_to=tweet(by=BO)),
        seen_in(2015, grown, media=[photo("A")]),
        seen_in(2017, renamed),
        seen_in(2020, user(8, "CY", name="Newcomer")),
    )
    archive.add_warc(web_record("https://a.example/new.jpg"))
    return archive


def test_a_profile_is_shown_as_seen_nearest_the_time_with_the_posts_up_to_then(years):
    page = years.html("201309mp_/twitter.com/cyan")
    assert all(
        part in words(page.select_one(".profile"))
        for part in ("@cy Student", "9 followers", "1 Jun 2013")
    )
    assert "had the handle @cy when it was seen on 1 Jun 2013" in words(page)
    assert shown(page) == [2012] and "See later posts too" in words(page)
    assert years.api("account", url="x.com/cyan", at="2015")["description"] == "Teacher"
    assert years.api("account", url="x.com/cyan")["seen_at"] == "2017-06-01T00:00:00Z"


@pytest.mark.parametrize(
    ("suffix", "expected"),
    [
        ("", [2017, 2015, 2012]),
        ("?tab=replies", [2013]),
        ("/with_replies", [2013]),
        ("?tab=media", [2015]),
        ("/media", [2015]),
    ],
)
def test_tabs_divide_the_posts(years, suffix, expected):
    assert shown(years.html(f"mp_/twitter.com/cyan{suffix}")) == expected


@pytest.mark.parametrize(
    ("at", "holder"), [("2000", "7"), ("2016", "7"), ("201707", "8"), ("2021", "8"), ("", "8")]
)
def test_a_handle_that_changed_hands_shows_whoever_held_it_then(years, at, holder):
    assert years.api("account", url="twitter.com/cy", at=at)["id"] == holder
    notice = years.html(f"{at}mp_/twitter.com/cy").select_one(".holders")
    other = {"7": "8", "8": "7"}[holder]
    assert f"This is account {holder}." in words(notice) and f"(account {other}," in words(notice)
    assert f"This is account {other}." in words(
        years.html("mp_/".join(notice.a["href"].split("/", 3)[2:]))
    )


def test_a_cards_author_link_leads_to_the_account_and_not_to_the_handle(years):
    assert years.card("x.com/cy/status/2012").select_one(".who")["href"].endswith("/i/user/7")


def test_the_calendar_and_timemap_list_each_time_it_was_seen(years):
    assert [row["timestamp"][:4] for row in years.cdx("twitter.com/cyan")] == [
        "2012",
        "2013",
        "2015",
        "2017",
    ]
    shared = [row["timestamp"][:4] for row in years.cdx("twitter.com/cy")]
    assert shared == ["2012", "2013", "2015", "2020"]
    assert years.get("timemap/link/https://twitter.com/cyan").text.count('rel="memento"') == 4
    assert len(years.html("*/twitter.com/cyan").select(".captures li")) == 4


def test_the_history_shows_renames_bios_and_followers(years):
    page = years.html("_/history?url=twitter.com/cyan")
    edits = [words(edit) for edit in page.select(".history dd")]
    assert edits[0] == "from @cy to @cyan" and edits[-1] == "from Student to Teacher"
    assert page.select_one(".history ins img")["src"].endswith("new.jpg")
    assert words(page.figcaption) == "Followers 5 → 50"
    history = years.api("history", url="twitter.com/i/user/7")
    assert [[edit["field"] for edit in change["changed"]] for change in history["changes"]] == [
        [],
        ["bio"],
        ["handle", "avatar"],
    ]
    assert [point["count"] for point in history["followers"]] == [5, 9, 50, 50]


def test_a_source_that_says_less_changes_and_erases_nothing(archive):
    streamed = {**ADA, "name": "Ada", "description": "see http://a.example", "verified": True}
    links = {
        "description": {"urls": [{"url": "https://t.co/A", "expanded_url": "http://a.example"}]}
    }
    rest = {**streamed, "description": "see https://t.co/A", "entities": links}
    archive.add(
        seen_in(2018, streamed), seen_in(2019, rest), v2_page([v2_tweet(1)], users=[v2_user()])
    )
    assert len(archive.api("history", url="twitter.com/ada")["changes"]) == 1
    account = archive.api("account", url="twitter.com/ada")
    assert (account["description"], account["verified"], account["followers"]) == (
        "see https://t.co/A",
        True,
        None,
    )


@pytest.mark.parametrize(
    ("url", "query"),
    [
        ("https://twitter.com/hashtag/Bl%C3%A5?src=hash", "%23Bl%C3%A5"),
        ("https://x.com/search?q=%23a%20b%26c&f=live", "%23a+b%26c"),
    ],
)
def test_twitters_search_urls_lead_to_ours(years, url, query):
    for prefix in ("", "2020/", "2020mp_/"):
        location = years.get(prefix + url, 302, allow_redirects=False).headers["Location"]
        assert location == f"/{years.name}/_/search?q={query}"


def test_an_account_known_to_have_another_handle_then_is_not_the_holder(archive):
    handles = {2015: (1, "prize"), 2018: (2, "other"), 2019: (1, "moved"), 2020: (2, "prize")}
    archive.add(*(seen_in(year, user(*account)) for year, account in handles.items()))
    account = archive.api("account", url="twitter.com/prize", at="20180601000000")
    assert (account["id"], account["handle"]) == ("1", "prize")
