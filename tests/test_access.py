"""pywb's access rules hold for what we add to pywb."""

import itertools
import subprocess

import pytest

from some_replay import times
from some_replay.config import load_config
from some_replay.search.documents import TYPES
from some_replay.views.library import Library
from tests.builders import (
    ADA,
    BO,
    html_record,
    jsonl,
    photo,
    short_link,
    tweet,
    tweet_record,
    url_of,
    user,
    web_record,
)
from tests.driving import PROGRAMS, Archive, add_here, add_rule, run, serving


def test_a_blocked_account_is_in_no_card_search_or_payload(archive):
    secret = tweet("marker #marker", by=BO)
    retweet, quote = tweet(retweet_of=secret), tweet("see", quote_of=secret)
    archive.add(retweet, quote)
    assert "marker" in archive.get(f"mp_/{url_of(quote)}").text
    add_rule(archive, "https://twitter.com/bo_b", "block")
    elsewhere = f"x.com/i/web/status/{secret['id']}"
    for path in (elsewhere, f"mp_/{url_of(retweet)}", f"id_/{url_of(quote)}", "mp_/x.com/bo_b"):
        archive.get(path, 451)
    archive.api("post", 451, url=elsewhere)
    for path in ("", "_/search", "_/api/search", "mp_/twitter.com/ada", f"mp_/{url_of(quote)}"):
        assert "marker" not in archive.get(path).text
    assert "quoted post is withheld" in archive.get(f"mp_/{url_of(quote)}").text
    assert archive.run("search", "", "--count").stdout == "1\n"


def test_an_excluded_post_is_not_even_listed(archive):
    post = tweet()
    archive.add(post)
    add_rule(archive, url_of(post), "exclude")
    archive.get(f"mp_/x.com/i/status/{post['id']}", 404)
    assert archive.cdx(url_of(post), nosource="true") == archive.ids() == []


def test_metadata_records_are_neither_listed_nor_served(archive):
    archive.add(tweet(), b"Bearer secret", status=1)
    (line,) = (line for line in archive.cdxj() if "output=unreadable" in line)
    url = line.split('"url": "')[1].split('"')[0]
    assert archive.cdx(url) == archive.cdx("metadata://some-replay/*") == []
    archive.get(f"id_/{url}", 404)


def test_an_embargo_on_a_declared_collection_covers_its_cards(tmp_path):
    (tmp_path / "config.yaml").write_text(
        "collections:\n  news:\n    index_paths: ./collections/news/indexes/\n"
        "    archive_paths: ./collections/news/archive/\n    embargo: {before: '2021'}\n"
    )
    early, late = tweet(at="2020-01-01"), tweet(at="2022-06-01")
    Archive(tmp_path, "news", None).add(early, late)
    assert run(tmp_path, "search", "news", "", "--count").stdout == "1\n"
    with serving(tmp_path) as server:
        archive = Archive(tmp_path, "news", server)
        archive.get(f"mp_/{url_of(early)}", 404)
        assert archive.card(url_of(late))


@pytest.mark.parametrize(
    ("settings", "rules"),
    [
        ("embargo: {after: '20210601'}", []),
        (
            "embargo: {before: '20210601'}",
            ['com,twitter)/bo_b - {"access": "allow_ignore_embargo"}'],
        ),
        ("default_access: block", ['com,twitter)/ada - {"access": "allow"}']),
        ("embargo: {after: '202109'}", ['*, - {"access": "block", "before": "202103"}']),
        ("{}", ['com,twitter)/ - {"access": "exclude", "after": "202108"}']),
        ("embargo: {before: '202105'}", ['com,twitter)/i - {"access": "allow_ignore_embargo"}']),
    ],
)
def test_totals_under_rules_for_everything_are_those_of_judging_each(tmp_path, settings, rules):
    posts = []
    for number in range(900):
        at = times.iso(times.parse_iso("2021-01-01") + number * 35_000)
        author = (ADA, BO, user(1000 + number, f"u{number}"))[min(number % 300, 2)]
        original = {"retweet_of": posts[number // 3]} if number % 310 == 309 else {}
        posts.append(tweet(by=author, at=at, seen=at, **original))
    add_here(archive := Archive(tmp_path, "c", None), archive.file(jsonl(*posts)))
    (tmp_path / "config.yaml").write_text(settings)
    (archive.path / "acl/rules.aclj").write_text("\n".join(rules))
    reader = Library(load_config(tmp_path)).reader("c")
    shown = {str(view.key) for view in reader.posts.visible(post["id"] for post in posts)}
    assert 0 < len(shown) == reader.searcher.count("") < len(posts)
    assert {hit.post.id for hit in reader.searcher.every("")} == shown
    accounts = map(reader.accounts.shown, {post["user"]["id"] for post in posts})
    assert reader.searcher.count("", "account") == len(list(filter(None, accounts)))


@pytest.mark.parametrize("access", ["block", "exclude"])
def test_no_spelling_lets_pywb_serve_a_record_that_embeds_a_hidden_post(archive, access):
    secret = tweet("marker", by=BO, id=1, at="2020-01-01")
    archive.add(
        tweet(id=2, retweet_of=secret), tweet(id=3, quote_of=secret), tweet(id=4, reply_to=secret)
    )
    add_rule(archive, "https://twitter.com/bo_b", access)
    for host, number, way in itertools.product(
        ("twitter.com", "www2.twitter.com", "u@twitter.com"),
        (2, 3, 4),
        ("mp_/", "id_/", "_/about?url=", "_/api/about?url=", "_/api/thread?url="),
    ):
        assert "marker" not in archive.get(f"{way}https://{host}/ada/status/{number}", None).text


def test_a_rule_covers_what_would_be_served_in_the_place_of_its_url(archive):
    picture, link = "https://pbs.twimg.com/media/A", "https://news.example/a"
    post = tweet(link, media=[photo("A")])
    secret = tweet(by=BO, seen="2021-02-01")
    archive.add(post, secret, tweet(by={**BO, "screen_name": "renamed"}, seen="2022-01-01"))
    crawl = url_of(secret).replace("twitter.com", "x.com")
    archive.add_warc(*map(web_record, (f"{picture}?format=jpg", link, crawl)))
    for url in (f"{picture}.jpg", short_link(link), "https://twitter.com/bo_b"):
        add_rule(archive, url, "block")
    assert not archive.card(url_of(post)).select(".media img")
    for path in (f"im_/{picture}.jpg", short_link(link), f"20210121120000mp_/{crawl}"):
        archive.get(path, 451)
    archive.api("account", 451, url="twitter.com/bo_b")


def test_no_tab_suggestion_or_trend_shows_what_is_blocked(archive):
    def found():
        totals = [archive.api("search", type=type_)["total"] for type_ in TYPES]
        offered = [len(archive.api("suggest", q=q)["suggestions"]) for q in ("#mar", "@bo")]
        return [*totals, *offered, archive.api("trends", q="#marker")["series"][0]["total"]]

    archive.add(tweet("#marker", by=BO, media=[photo("A")]))
    archive.add_warc(html_record("https://news.example/a", "Title", "Text"))
    assert found() == [1] * 7
    add_rule(archive, "https://twitter.com/bo_b", "block")
    add_rule(archive, "https://news.example/", "exclude")
    assert found() == [0] * 7


def test_a_post_archived_under_an_unusual_url_is_left_out_of_totals(archive):
    places = ("x.com/ada", "mobile.twitter.com/ada", "twitter.com/before")
    posts = [tweet("hush") for _ in places]
    archive.add(tweet("hush, in public"), tweet(by=BO, retweet_of=posts[0]))
    for place, post in zip(places, posts, strict=True):
        archive.add_warc(tweet_record(post, url=f"https://{place}/status/{post['id_str']}"))
        add_rule(archive, f"https://{place}", "exclude")
    answer = archive.api("search", q="hush")
    assert answer["total"] == len(answer["hits"]) == 1


def test_a_hidden_handle_does_not_lead_to_the_accounts_new_one(archive):
    archive.add(tweet(by=BO), tweet(by={**BO, "screen_name": "later"}, at="2022-01-01"))
    add_rule(archive, "https://twitter.com/bo_b", "exclude")
    assert [len(archive.ids(f"from:{handle}")) for handle in ("bo_b", "later")] == [0, 1]


@pytest.mark.parametrize("locked", ["acl", "acl/more", "acl/more/rules.aclj"])
def test_rules_that_cannot_be_read_close_the_collection(archive, bound, locked):
    archive.add(tweet("hidden words"))
    (archive.path / "acl/more").mkdir(parents=True)
    (archive.path / "acl/more/rules.aclj").write_text('com,twitter)/ - {"access": "block"}\n')
    (archive.path / "acl/.#rules.aclj").symlink_to("an editor's lock")
    assert archive.ids() == []
    (archive.path / locked).chmod(0)
    command = [*bound, PROGRAMS / "some-replay", "--root", archive.root, "search", archive.name, ""]
    done = subprocess.run(command, capture_output=True, text=True)
    (archive.path / locked).chmod(0o700)
    assert (done.returncode, done.stdout) == (2, "")
    assert "access rules cannot be read" in done.stderr and locked in done.stderr
