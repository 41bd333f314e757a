"""Records that stand for, repeat or describe something that is withheld."""

import json
from urllib.parse import urljoin

from tests import forms
from tests.builders import BO, NOON, html_record, record, tweet, url_of, video, web_record
from tests.driving import add_rule


def resource(url, body=b"words", kind="resource"):
    headers = {"WARC-Type": kind, "WARC-Target-URI": url, "WARC-Date": NOON}
    return record({**headers, "Content-Type": "text/plain"}, body)


def original_and_revisit(url, again, body):
    head = b"HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\n\r\n"
    common = {
        "Content-Type": "application/http; msgtype=response",
        "WARC-Payload-Digest": f"sha1:{len(url):032}",
        "WARC-Date": NOON,
    }
    refers = {"WARC-Refers-To-Target-URI": url, "WARC-Refers-To-Date": NOON}
    return record(
        {"WARC-Type": "response", "WARC-Target-URI": url, **common}, head + body
    ) + record({"WARC-Type": "revisit", "WARC-Target-URI": again, **common, **refers}, head)


def test_a_revisit_is_served_only_while_its_original_may_be(archive):
    post = tweet("hush")
    archive.add(post)
    archive.add_warc(
        original_and_revisit("https://a.example/page", "https://b.example/1", b"page"),
        original_and_revisit("https://x.com/i/api/1.1/dm/inbox.json", "https://b.example/2", b"dm"),
        original_and_revisit("https://x.com/feed", "https://b.example/3", post["id_str"].encode()),
    )
    assert archive.get("id_/https://b.example/1").text == "page"
    assert archive.get("id_/https://b.example/3").text == post["id_str"]
    archive.run("withhold", "a.example/page", url_of(post))
    for number in "123":
        archive.get(f"id_/https://b.example/{number}", 451)


def test_a_pages_text_and_screenshot_go_with_it_and_those_of_twitter_are_never_served(archive):
    pages = [
        "https://a.example/stays",
        "https://a.example/goes",
        "https://c.example/",
        "https://x.com/home",
    ]
    archive.add_warc(*(resource(f"urn:text:{url}") for url in pages))
    archive.run("withhold", pages[1])
    add_rule(archive, pages[2], "exclude")
    for url, status in zip(pages, (200, 451, 404, 404), strict=True):
        archive.get(f"id_/urn:text:{url}", status)
    assert [row["url"] for row in archive.cdx("urn:", matchType="prefix")] == [
        f"urn:text:{pages[0]}"
    ]


def test_a_crawlers_notes_logs_inbox_and_request_headers_are_not_served(archive):
    archive.add_warc(
        resource("https://a.example/notes", kind="metadata"),
        resource("urn:X-wpull:log"),
        html_record("https://twitter.com/messages/1-2", "Inbox", "hush"),
    )
    for url in ("https://a.example/notes", "urn:X-wpull:log", "https://twitter.com/messages/1-2"):
        archive.get(f"id_/{url}", 404)
        assert archive.cdx(url) == []
    fields = {"url": "http://k.example/", "req.http:cookie": "auth_token=1"}
    (archive.path / "indexes/own.cdxj").write_text(
        f"example,k)/ 20210101000000 {json.dumps(fields)}\n"
    )
    listed = archive.get("cdx?url=k.example").text
    assert "k.example" in listed and "auth_token" not in listed


def test_an_answer_is_refused_for_a_withheld_post_in_a_shape_that_is_not_read(archive):
    secret, public = tweet("hush", by=BO), tweet()
    preview = {"__typename": "Preview", "tweet": {"rest_id": secret["id_str"], "text": "hush"}}
    url = "https://x.com/i/api/graphql/Ab/TweetDetail"
    archive.add(secret)
    archive.add_warc(forms.answer_record(url, forms.timeline(forms.node(public), preview)))
    assert "hush" in archive.get(f"id_/{url}").text
    archive.run("withhold", f"{url_of(secret)}.")  # as it is copied from a letter
    archive.get(f"id_/{url}", 451)
    archive.get(f"id_/{url_of(public)}", 451)


def test_a_protected_account_hides_its_crawled_pages_but_not_a_video_that_it_borrowed(archive):
    first = tweet(media=[video()])
    borrowed = {**video(), "expanded_url": f"{url_of(first)}/video/1"}
    archive.add(first, tweet(by={**BO, "protected": True}, media=[borrowed]))
    file = video()["video_info"]["variants"][-1]["url"]
    archive.add_warc(
        web_record(file, mime="video/mp4"),
        html_record("https://twitter.com/Bo_b/likes", "Bo", "hush"),
        html_record("https://twitter.com/Bo_b", "Bo", "hush"),
    )
    archive.get(f"id_/{file}")
    archive.get("id_/https://twitter.com/Bo_b/likes", 451)
    assert "hush" not in archive.get("20210121120000mp_/https://twitter.com/Bo_b").text
    archive.run("withhold", url_of(first))
    archive.get(f"id_/{file}", 451)


def test_a_takedown_that_reaches_nothing_says_so(archive):
    archive.add_warc(html_record("https://a.example/", "A", "text"))
    said = archive.run(
        "withhold", "https://a.example/", "https://fxtwitter.com/ada/status/3"
    ).stderr
    assert said.count("No post is withheld by it") == 1 and "fxtwitter" in said


def test_a_redirect_leads_into_the_archive_however_it_spells_another_host(archive):
    spellings = ["\\\\b.example/", "/\\b.example/", "//b.example/", "https://b.example/"]
    archive.add_warc(
        *(
            web_record(f"https://a.example/{n}", status="302 Found", Location=to)
            for n, to in enumerate(spellings)
        )
    )
    for number in range(len(spellings)):
        for modifier in ("id_", "mp_"):
            answer = archive.get(
                f"2021{modifier}/https://a.example/{number}", 302, allow_redirects=False
            )
            assert urljoin(archive.url, answer.headers["Location"].replace("\\", "/")).startswith(
                archive.url
            )
