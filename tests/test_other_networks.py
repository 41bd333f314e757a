"""Bluesky and Mastodon, from their JSON to cards, threads, search and exports."""

import copy
import json
import re
from urllib.parse import urlencode

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mastodon.return_types import Status
from mastodon.types_base import try_cast_recurse

from some_replay import networks, times
from some_replay.errors import UnreadableError
from some_replay.networks.decoding import every_object
from tests.builders import html_record, jsonl, tweet
from tests.driving import words
from tests.harvesting import records
from tests.posts import (
    GULL,
    TERN,
    WREN,
    account,
    boost,
    event,
    facet,
    image,
    profile,
    skeet,
    skeet_url,
    toot,
)


def links(card):
    return [(words(a), a["href"].split("/", 3)[-1]) for a in card.select(".text a")]


def test_the_corpus_is_read_whole_and_every_post_has_a_card(archive, corpus):
    archive.run("add", corpus / "bluesky", corpus / "mastodon")
    entries = json.loads((corpus / "bluesky/bluesky-posts.json").read_text())
    views = [each for each in every_object(entries) if "author" in each and "uri" in each]
    shy = {v["author"]["did"] for v in views if "!no-unauth" in str(v["author"].get("labels"))}
    public = {view["uri"] for view in views if view["author"]["did"] not in shy}
    assert set(archive.ids("network:bluesky -is:retweet")) == public
    assert len(archive.ids("network:mastodon")) == 2  # of five, two are private and two the same
    for hit in archive.api("search", limit=1000)["hits"]:
        assert archive.card(hit["url"])["data-id"] == hit["id"]
        author = re.sub(r"(/post|/repost)?/[^/]+$", "", hit["url"])
        assert archive.api("account", url=author)["id"] == hit["author"]["id"]
    archive.run("verify")


def test_records_follow_the_convention_and_a_file_may_mix_networks(archive):
    lines = [old := tweet(), view := skeet(), WREN, status := toot(), TERN]
    archive.add(*lines)
    (warc,) = (path for path in archive.path.glob("archive/*") if "metadata" not in path.name)
    found = [
        (each.http_headers["X-WARC-signal"], each.rec_headers["WARC-Target-URI"], json.loads(body))
        for each, body in records(warc)[1:]
    ]
    assert found == [
        ("twitter_tweet", f"https://twitter.com/ada/status/{old['id']}", old),
        ("bluesky_post", skeet_url(view), view),
        ("bluesky_profile", "https://bsky.app/profile/wren.skarholm.example", WREN),
        ("mastodon_post", status["url"], status),
        ("mastodon_profile", TERN["url"], TERN),
    ]
    assert archive.get(f"id_/{status['url']}").json() == status
    assert [row["url"] for row in archive.cdx(status["uri"])] == [status["url"]]
    assert archive.ids("network:bluesky") == [view["uri"]]


def test_results_from_several_networks_can_be_narrowed_to_one(archive):
    def choices(query):
        page = archive.html(f"_/search?{urlencode({'q': query})}")
        return {words(a): a["href"].partition("/_/")[2] for a in page.select("#facet-network a")}

    archive.add(tweet("ferry"), skeet("ferry"), toot("ferry"), toot("ferry and bus"))
    assert list(offered := choices("ferry")) == ["mastodon 2", "bluesky 1", "twitter 1"]
    assert words(archive.html(f"_/{offered['mastodon 2']}").select_one(".total")) == "2 posts"
    assert choices("ferry network:bluesky") == {"bluesky 1": "search?q=ferry"}
    assert choices("bus") == {}
    assert "Networks mastodon 2" in words(archive.html(""))


def test_facets_count_bytes_and_keep_the_authors_words(archive):
    text = "Færgen 🚢 <b>sejler</b> @gull.example: read this #havn"
    facets = [
        facet(text, "@gull.example", "mention", did="did:plc:gull"),
        facet(text, "read this", "link", uri="https://news.example/a"),
        facet(text, "#havn", "tag", tag="havn"),
        facet(text, "sejler", "link", uri="javascript:alert(1)"),
        {**facet(text, "F", "link", uri="https://lost.example/"), "index": {"byteStart": 900}},
    ]
    archive.add(view := skeet(text, facets=facets))
    card = archive.card(skeet_url(view))
    assert words(card.select_one(".text")) == f"{text} lost.example/"
    assert links(card) == [
        ("@gull.example", "https://bsky.app/profile/did:plc:gull"),
        ("read this", "https://news.example/a"),
        ("#havn", "search?q=%23havn"),
        ("lost.example/", "https://lost.example/"),
    ]
    for query in ("@gull.example", "#havn", f"from:{WREN['handle']}", f"from:{WREN['did']}"):
        assert archive.ids(query) == [view["uri"]]
    archive.get("mp_/read this", 404)


def test_mastodons_html_becomes_text_and_web_links(archive):
    html = (
        '<script>alert(1)</script><img src=x onerror="alert(2)">a &lt;b&gt; <style>p{}</style>'
        '<a href="javascript:alert(3)">click</a><br><a href="https://news.example/&quot;x">news</a></p>'
        f'<p><a class="u-url mention" href="{GULL["url"]}">@<span>gull</span></a> #Ferry'
    )
    status = toot(html, spoiler_text="<i>Storm</i>", mentions=[GULL], by=account(note=html))
    archive.add(status)
    post = archive.api("post", url=status["url"])
    assert post["text"] == "<i>Storm</i>\n\na <b> click\nnews\n\n@gull #Ferry"
    assert (post["mentions"], post["hashtags"]) == (["gull@far.example"], ["ferry"])
    card = archive.card(status["url"])
    assert words(card.select_one(".warning")) == "<i>Storm</i>"
    assert links(card)[:2] == [("news", "https://news.example/%22x"), ("@gull", GULL["url"])]
    assert "alert(" not in archive.get(f"mp_/{TERN['url']}").text
    assert archive.ids("@gull@far.example from:tern@home.example storm") == [status["url"]]


def test_a_bluesky_post_is_found_under_any_handle_and_not_under_anothers(archive):
    view, renamed = skeet(), {**WREN, "handle": "New.example"}
    twin = skeet("twin", by=profile("gull"))
    twin["uri"] = view["uri"].replace(WREN["did"], twin["author"]["did"])
    archive.add(view, twin, renamed)
    for url in (view["uri"], *(skeet_url(view, who) for who in (None, "new.example", WREN["did"]))):
        assert archive.api("post", url=url)["id"] == view["uri"]
    assert archive.api("post", url=skeet_url(twin))["text"] == "twin"
    archive.api("post", 404, url=skeet_url(view, "stranger.example"))


def test_bluesky_threads_reposts_and_deletions(archive):
    first = skeet("first")
    reply = skeet("reply", parent=first, by=(gull := profile("gull")))
    shared = {"post": reply, "reply": {"parent": first, "root": first}, "reason": {"by": WREN}}
    archive.add(
        {"feed": [shared]}, event(last := skeet("last", parent=reply)), event(last, "delete")
    )
    thread = archive.api("thread", url=skeet_url(reply))
    assert [post["text"] for post in (*thread["ancestors"], *thread["replies"])] == [
        "first",
        "last",
    ]
    assert archive.ids("is:deleted") == [last["uri"]]
    assert len(archive.ids(f"conversation_id:{first['uri']}")) == 3
    assert archive.ids(f"to:{gull['handle']}") == [last["uri"]]
    assert "Wren reposted" in words(archive.html(f"mp_/bsky.app/profile/{WREN['handle']}"))


def test_a_mastodon_post_counts_once_whichever_server_gave_it_and_its_last_edit_shows(archive):
    seen = toot("a long first wording", by=GULL)
    at_home = {
        **seen,
        "id": seen["url"].rpartition("/")[2],
        "account": account("gull", "far.example"),
    }
    archive.add({**at_home, "content": "short", "edited_at": "2026-01-01T00:00:00Z"}, seen)
    archive.run(
        "add", archive.file(jsonl({**seen, "favourites_count": 9})), "--collected-at", "2026-02-01"
    )
    assert archive.ids() == [seen["url"]]
    assert archive.get(f"id_/{seen['url']}").json()["content"] == "short"
    for url in (
        seen["uri"],
        f"{seen['url'].upper()}/",
        f"home.example/@gull@far.example/{seen['id']}",
    ):
        assert archive.api("post", url=url)["text"] == "short"


def test_replies_and_deletions_reach_a_remote_post_by_its_local_number_in_any_order(archive):
    parent = toot("parent", by=GULL)
    reply = toot("reply", parent=parent)
    deletion = {"event": "delete", "payload": parent["id"]}
    archive.add(reply, toot("last", parent=reply), deletion)
    assert "not in this archive" in words(archive.html(f"mp_/{reply['url']}"))
    archive.run("add", archive.file(jsonl(parent), "parent.jsonl"))
    thread = archive.api("thread", url=parent["url"])
    assert [(post["text"], post["reply_to"]) for post in thread["replies"]] == [
        ("reply", parent["url"]),
        ("last", reply["url"]),
    ]
    assert archive.ids("is:deleted") == [parent["url"]]
    archive.run("verify")
    for path in archive.path.glob("archive/parent.*"):
        path.unlink()
    (archive.path / "added.jsonl").unlink()
    archive.run("index")
    archive.run("verify")


def test_counts_that_have_been_through_a_table_are_read(archive):
    archive.add(toot(favourites_count=3.0, reblogs_count="4", replies_count="many"))
    (hit,) = archive.api("search")["hits"]
    assert hit["metrics"] == {"likes": 3, "reposts": 4, "replies": None, "quotes": None}


def test_a_server_cannot_claim_anothers_url(archive):
    real = toot("real")
    claims = (real["url"], "https://twitter.com/ada/status/20")
    archive.add(real, *(toot("a longer forgery", by=GULL, url=url) for url in claims))
    assert archive.api("post", url=real["url"])["text"] == "real"
    archive.api("post", 404, url=claims[1])
    assert len(archive.ids("forgery from:gull@far.example")) == 2


def test_a_blog_keeps_its_pages_and_its_comments_count_apart(archive):
    blog = account("blog", "blog.example", remote=True, url="https://blog.example")
    article = toot("article", by=blog, url="https://www.blog.example/ferry/")
    comments = [toot(by=blog, url=f"{article['url']}#comment-{number}") for number in (1, 2)]
    archive.add(article, *comments)
    archive.add_warc(
        *(html_record(url, "Blog", "crawled") for url in (blog["url"], article["url"]))
    )
    assert len(archive.ids()) == 3
    assert all("crawled" in archive.get(f"mp_/{each['url']}").text for each in (blog, article))
    stamp = re.sub(r"\D", "", article["created_at"])[:14]
    assert archive.html(f"{stamp}mp_/{article['url']}").select_one("article.full")


@pytest.mark.parametrize("order", [1, -1])
def test_a_rewritten_bluesky_post_is_shown_and_exported_in_its_last_version(archive, order):
    first = skeet("a long first thought", picture="bafkfirst")
    second, last = ({**skeet(text), "uri": first["uri"]} for text in ("second thought", "last"))
    update = {**event(second, "update"), "time_us": times.parse_iso(second["indexedAt"]) * 10**6}
    for line in [first, update, skeet("look", quoting=last)][::order]:
        archive.add(line)
    card = archive.card(skeet_url(first))
    assert words(card.select_one(".text")) == "last" and not card.select(".media")
    assert (archive.ids("last"), archive.ids("thought")) == ([first["uri"]], [])
    assert "thought" not in archive.get("_/export?format=jsonl").text


def test_an_account_without_a_profile_is_counted_under_its_id(archive):
    archive.add(skeet(parent=skeet(by=(absent := profile("absent")))))
    assert absent["did"] in archive.run("stats", "authors_by_replies").stdout


def test_the_counts_of_a_posts_own_server_beat_those_of_another(archive):
    afar = toot(by=GULL, favourites_count=1)
    at_home = {**afar, "account": account("gull", "far.example"), "favourites_count": 500}
    archive.run("add", archive.file(jsonl(afar)), "--collected-at", "2026-01-02")
    assert archive.api("post", url=afar["url"])["metrics"]["likes"] == 1
    archive.run("add", archive.file(jsonl(at_home)), "--collected-at", "2026-01-01")
    assert archive.api("post", url=afar["url"])["metrics"]["likes"] == 500
    assert archive.ids("min_faves:500") == [afar["url"]]


def test_what_client_libraries_save_reads_as_the_apis_own_json():
    def as_atproto_dumps(value):
        text = json.dumps({**value, "$type": "app.bsky.feed.defs#postView"})
        text = re.sub(r'[A-Z](?=\w*":)', lambda capital: f"_{capital[0].lower()}", text)
        return text.replace('"$type"', '"py_type"')

    def read(name, document):
        return networks.NETWORKS[name].split(document.encode())[0]

    view, status = skeet("#ferry", picture="bafkboat"), toot("#ferry")
    assert "like_count" in (dumped := as_atproto_dumps(view))
    assert read("bluesky", dumped) == read("bluesky", json.dumps(view))
    saved = try_cast_recurse(Status, status).to_json()
    assert (
        read("mastodon", saved).posts[0].post == read("mastodon", json.dumps(status)).posts[0].post
    )


def test_every_form_of_a_bluesky_thread_gives_all_its_posts():
    views = [first := skeet(), second := skeet(parent=first), skeet(parent=second)]
    tree = {"post": second, "parent": {"post": first}, "replies": [{"post": views[2]}]}
    flat = [{"uri": view["uri"], "value": {"post": view}} for view in views]
    for document in (tree, {"thread": tree}, {"thread": flat}):
        _, items = networks.NETWORKS["bluesky"].split(json.dumps(document).encode())
        assert {item.url for item in items} == set(map(skeet_url, views))


def test_a_profile_event_leaves_the_handle_as_it_was(archive):
    record = {"displayName": "Wren anew", "avatar": {"ref": {"$link": "bafknew"}}}
    commit = {"collection": "app.bsky.actor.profile", "rkey": "self", "record": record}
    archive.add(skeet())
    archive.add({**event(skeet()), "commit": commit, "time_us": 1_760_000_000 * 10**6})
    found = archive.api("account", url=f"https://bsky.app/profile/{WREN['did']}")
    assert (found["handle"], found["name"]) == (WREN["handle"], "Wren anew")
    assert "bafknew" in json.dumps(found)
    archive.run(
        "add",
        archive.file(jsonl({**WREN, "handle": "handle.invalid"})),
        "--collected-at=2026-01-01",
    )
    assert archive.api("account", url=found["url"])["handle"] == WREN["did"]


def test_an_edit_within_a_second_still_replaces_the_text(archive):
    lines = []
    for _ in range(8):
        created = event(first := skeet("before"))
        edited = event({**skeet("after"), "uri": first["uri"]}, "update")
        lines += [created, {**edited, "time_us": created["time_us"]}]
    archive.add(*lines)
    assert (len(archive.ids("after")), archive.ids("before")) == (8, [])


@pytest.mark.parametrize("form", ["jsonl", "warc"])
def test_an_export_can_be_added_again(new_archive, form):
    one, other = new_archive(), new_archive()
    one.add(tweet(), boost(toot("a", by=GULL)), skeet("b", quoting=skeet("c")))
    one.run("export", "-f", form, "-o", path := one.inbox / f"out.{form}")
    other.run("add", path)
    found = [[(h["id"], h["text"]) for h in each.api("search")["hits"]] for each in (one, other)]
    assert found[0] == found[1] and len(found[0]) == 5


def _samples():
    poll = {"options": [{"title": "a", "votes_count": 1}]}
    rich = toot("#a", by=GULL, parent=toot(), poll=poll, **image("https://a.example/b"))
    view = skeet("#a", parent=skeet(), quoting=skeet(picture="bafk"))
    entry = {"post": view, "reply": {"parent": skeet()}, "reason": {"by": WREN}}
    return [boost(rich), {"feed": [entry]}, event(skeet("#a", picture="bafk"))]


@given(st.sampled_from(_samples()), st.data())
def test_an_odd_value_anywhere_is_read_or_refused_and_never_crashes(sample, data):
    odd = [
        None,
        True,
        -1,
        2**70,
        1.5,
        "",
        "\ud83d",
        "a b\n",
        "http://[",
        [],
        [1],
        [{}],
        {},
        {"a": 1},
    ]
    sample = copy.deepcopy(sample)
    for _ in range(3):
        thing = data.draw(st.sampled_from([each for each in every_object(sample) if each]))
        thing[data.draw(st.sampled_from(sorted(thing)))] = copy.deepcopy(
            data.draw(st.sampled_from(odd))
        )
    for network in networks.every():
        try:
            contents, items = network.split(json.dumps(sample).encode())
        except UnreadableError:
            continue
        assert all(network.url_key(item.url) and item.url.isascii() for item in items)
        assert all(seen.post.id and seen.post.created_at for seen in contents.posts)
