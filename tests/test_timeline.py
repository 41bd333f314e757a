"""Posts through time: in Python, as a command, and on the Time, search and home pages."""

import json
from urllib.parse import parse_qs, urlencode, urlsplit

import pytest
from playwright.sync_api import expect

import some_replay
from tests.builders import ADA, BO, jsonl, tweet, user
from tests.driving import add_here, words

# Copenhagen's clocks went back from 03:00 to 02:00 at 01:00 UTC on this day.
NIGHT = [f"2021-10-31T{at}Z" for at in ("00:10", "00:10:59", "00:59:59", "01:00", "03:30")]
ODD = {
    "samoa": ["2011-12-30T09:59Z", "2011-12-30T10:00Z"],  # it skipped the 30th
    "brazil": ["2018-11-04T02:59Z", "2018-11-04T03:00Z"],  # that day began at 01:00
    "howe": ["2021-10-02T15:29Z", "2021-10-02T15:30Z", "2021-10-02T16:00Z"],  # by half an hour
    "sunday": ["2021-01-03T23:30Z", "2021-01-18T00:00Z"],
}


@pytest.fixture(scope="module")
def site(new_archive):
    archive = new_archive()
    lines = [tweet("night", at=at, by=BO if n == 2 else ADA) for n, at in enumerate(NIGHT)]
    lines += [tweet("other", at=NIGHT[0]), tweet("night", at=NIGHT[0], by=user(103, "gone"))]
    lines += [tweet(word, at=at) for word, moments in ODD.items() for at in moments]
    add_here(archive, archive.file(jsonl(*lines)))
    with some_replay.open(archive.root) as opened:
        archive.posts = opened[archive.name]
        archive.posts.withhold("https://twitter.com/gone")
        yield archive


def asked(link):
    return {name: values[0] for name, values in parse_qs(urlsplit(link["href"]).query).items()}


@pytest.mark.parametrize(
    ("query", "by", "tz", "expected"),
    [
        ("night", "auto", "UTC", "T00:00:00Z=3 T01:00:00Z=1 T02:00:00Z=0 T03:00:00Z=1"),
        ("night", "hour", "europe/copenhagen", "02:00:00+02:00=3 02:00:00+01:00=1 =0 =1"),
        ("night", "hour", "Asia/Kolkata", "05:00:00+05:30=2 06:00:00+05:30=2 =0 =0 =1"),
        ("night", "day", "America/St_Johns", "2021-10-30=4 2021-10-31=1"),
        ("samoa", "day", "Pacific/Apia", "2011-12-29=1 2011-12-31=1"),
        ("brazil", "day", "America/Sao_Paulo", "2018-11-03=1 2018-11-04=1"),
        (
            "howe",
            "hour",
            "Australia/Lord_Howe",
            "01:00:00+10:30=1 02:30:00+11:00=1 03:00:00+11:00=1",
        ),
        ("sunday", "week", "UTC", "2020-12-28=1 2021-01-04=0 2021-01-11=0 2021-01-18=1"),
        ("sunday", "week", "Europe/Paris", "2021-01-04=1 2021-01-11=0 2021-01-18=1"),
        ("night", "month", "Asia/Tokyo", "2021-10-01=5"),
        ("brazil", "auto", "UTC", "2018-11-04T02:59:00Z=1 2018-11-04T03:00:00Z=1"),
        ("absent", "auto", "UTC", ""),
    ],
)
def test_periods_follow_the_zones_clocks_and_find_just_their_posts(site, query, by, tz, expected):
    periods = site.posts.timeline(query, by=by, tz=tz).periods
    for period, end in zip(periods, expected.split(), strict=True):
        assert f"{period.date}={period.count}".endswith(end)
        assert site.posts.count(period.query) == period.count


def test_a_day_is_as_long_as_the_zone_made_it(site):
    (day,) = site.posts.timeline("night", by="day", tz="Europe/Copenhagen").periods
    assert (day.until - day.since).total_seconds() == 25 * 3600


def test_accounts_and_shares_leave_out_what_is_withheld(site):
    def measured(measure):
        periods = site.posts.timeline("night", measure=measure).periods
        return [getattr(period, measure) for period in periods]

    assert measured("accounts") == [2, 1, 0, 1]
    assert measured("share") == [0.75, 1, 0, 1]


def test_the_command_prints_lines_or_json(site):
    assert site.run("timeline", "-q", "night", "--share").stdout.startswith(
        "2021-10-31T00:00:00Z\t3\t0.75\n"
    )
    (day,) = json.loads(site.run("timeline", "-q", "night", "--by", "day", "--json").stdout)
    assert (day["date"], day["count"]) == ("2021-10-31", 5)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"by": "minute"}, "more than 10,080 minutes"),
        ({"by": "fortnight"}, "must be one of auto, minute"),
        ({"measure": "likes"}, "must be one of posts"),
        ({"tz": "Copenhagen"}, "Did you mean Europe/Copenhagen?"),
        ({"tz": "../<b>"}, '"../<b>" is not the name of a time zone'),
    ],
)
def test_a_scale_that_cannot_be_drawn_is_refused_and_can_be_changed(site, parameters, message):
    for endpoint in ("timeline", "trends", "search"):
        assert message in site.api(endpoint, 400, **parameters)["error"]
    for name in ("trends", "search"):
        page = site.html(f"_/{name}?{urlencode(parameters)}", 400)
        assert message in words(page.select_one("[role=alert]")) and page.select("[name=by]")


def test_the_json_of_search_and_trends_has_days_unless_a_scale_is_given(site):
    days = [{"date": "2021-10-31", "count": 5}]
    assert site.api("search", q="night")["timeline"] == days
    assert site.api("trends", q="night")["series"][0]["timeline"] == days
    assert site.api("trends") == {"series": []}
    hours = site.api("timeline", q="night")["periods"]
    assert site.api("search", q="night", by="auto")["timeline"] == hours
    series = site.api("trends", q=["night", "other"], by="auto")["series"]
    assert series[0]["timeline"] == hours
    assert [period["count"] for period in series[1]["timeline"]] == [1, 0, 0, 0]


def test_a_bar_zooms_in_to_its_posts_and_keeps_the_zone(site):
    link, seen = {"q": "night", "by": "day", "tz": "Asia/Kolkata"}, []
    for _ in range(3):
        page = site.html(f"_/search?{urlencode(link)}")
        seen.append((words(page.select_one(".total")), words(page.select_one("figcaption span"))))
        link = asked(page.select_one(".bars a"))
    assert seen == [
        ("5 posts", "Posts per day in Asia/Kolkata"),
        ("5 posts", "Posts per hour in Asia/Kolkata"),
        ("2 posts", "Posts per minute in Asia/Kolkata"),
    ]


def test_a_harvest_of_one_day_has_hours_on_its_home_page_and_under_time(archive):
    add_here(archive, archive.file(jsonl(*(tweet(at=at) for at in NIGHT))))
    for path in ("", "_/search", "_/trends"):
        bars = archive.html(path).select(".bars a")
        assert [archive.api("search", **asked(bar))["total"] for bar in bars] == [3, 1, 1]


def test_the_scale_is_chosen_without_javascript(chromium, site):
    with chromium.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(f"{site.url}_/search?q=night")
        page.get_by_text("Change the unit").click()
        page.get_by_label("Time zone").fill("Asia/Tokyo")
        page.get_by_label("Time zone").press("Enter")
        expect(page.locator("figcaption")).to_contain_text("most: 3 (09:00 JST, 31 Oct 2021)")
        page.get_by_role("link", name="Time", exact=True).click()
        page.get_by_label("Measure").select_option("share")
        page.get_by_label("Compare with query 2").fill("other")
        page.get_by_role("button", name="Draw").click()
        expect(page.locator("tbody tr").first).to_contain_text("75%, from 3 posts25%, from 1 post")
