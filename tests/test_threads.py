"""A post among its ancestors, replies, retweets, quotes and edits."""

from tests.builders import ADA, BO, tweet, url_of, user, v2_page, v2_tweet, v2_user
from tests.driving import words


def ids(posts):
    return [int(post["id"]) for post in posts]


def shape(tree):
    """A list of replies as nested ids."""
    return [
        (int(item.article["data-id"]), shape(item.find("ul", class_="tree", recursive=False)))
        for item in (tree.find_all("li", recursive=False) if tree else ())
    ]


def open_post(archive, number):
    return archive.html(f"mp_/twitter.com/i/status/{number}")


def test_a_card_shows_ancestors_the_continuation_and_replies_as_a_tree(archive):
    posts = {1: tweet(id=1, by=BO)}
    for number, (parent, author) in {
        2: (1, BO),
        3: (2, ADA),
        4: (3, BO),
        5: (3, ADA),
        6: (5, ADA),
        7: (4, ADA),
        8: (5, BO),
        9: (2, BO),
    }.items():
        posts[number] = tweet(id=number, by=author, reply_to=posts[parent])
    archive.add(*list(posts.values())[1:])
    page = open_post(archive, 3)
    above = page.select_one(".cards").find_all(recursive=False)
    assert [each.get("data-id") or words(each) for each in above] == [
        "A post here is not in this archive.",
        "2",
        "3",
    ]
    assert shape(page.select_one("#continuation .tree")) == [(5, [(8, [])]), (6, [])]
    assert shape(page.select_one("#replies .tree")) == [(4, [(7, [])])]
    assert not page.select(".more")
    thread = archive.api("thread", url=url_of(posts[3]))
    assert (ids(thread["ancestors"]), thread["missing"], thread["post"]["id"]) == ([2], ["1"], "3")
    assert ids(thread["replies"]) == [4, 5, 6, 7, 8]


def test_a_conversation_holds_together_across_a_gap(archive):
    parent = [{"type": "replied_to", "id": "2"}]
    archive.add(
        v2_page(
            [v2_tweet(1), v2_tweet(3, conversation_id="1", referenced_tweets=parent)],
            users=[v2_user()],
        )
    )
    above = open_post(archive, 3).select_one(".cards").find_all(recursive=False)
    assert [each.get("data-id", "gap") for each in above] == ["1", "gap", "3"]
    assert shape(open_post(archive, 1).select_one("#adrift .tree")) == [(3, [])]


def test_a_cycle_shows_each_post_once(archive):
    parents = {1: 3, 2: 1, 3: 2, 4: 4}
    archive.add(
        *(
            tweet(id=n, in_reply_to_status_id_str=str(p), quoted_status_id_str=str(n))
            for n, p in parents.items()
        )
    )
    for number, expected in {1: [1, 2, 3], 4: [4]}.items():
        assert (
            sorted(int(card["data-id"]) for card in open_post(archive, number).select("article"))
            == expected
        )
        thread = archive.api("thread", url=f"x.com/i/status/{number}")
        assert sorted(ids([*thread["ancestors"], thread["post"], *thread["replies"]])) == expected


def test_ten_thousand_replies_come_a_page_at_a_time(archive):
    first = tweet(id=1)
    chain = [tweet(id=20_000, by=BO)]
    for number in range(20_001, 23_000):
        chain.append(tweet(id=number, by=BO, reply_to=chain[-1]))
    archive.add(first, *chain, *(tweet(id=n, by=BO, reply_to=first) for n in range(2, 10_002)))
    page = open_post(archive, 1)
    assert [number for number, _ in shape(page.select_one("#replies .tree"))] == list(range(2, 22))
    later = archive.html("mp_/" + page.select_one("#replies a[rel=next]")["href"].split("/", 3)[3])
    assert shape(later.select_one("#replies .tree"))[0][0] == 22
    thread = archive.api("thread", url=url_of(first))
    assert (thread["total_replies"], len(thread["replies"])) == (10_000, 1000)
    assert ids(
        archive.api("thread", url=url_of(first), cursor=thread["next"], limit=1)["replies"]
    ) == [1002]
    middle = open_post(archive, 21_500)
    assert len(middle.select("article")) < 110
    assert [words(more) for more in middle.select(".more")] == [
        "Earlier in this thread",
        "1 more reply",
    ]


def test_a_card_lists_who_retweeted_and_quoted_it_and_charts_its_counts(archive):
    post = tweet(favorite_count=1, seen="2021-01-22")
    fans = [user(200 + n, f"fan{n}") for n in range(25)]
    grown = [{**post, "favorite_count": 10 + n} for n in range(25)]
    retweets = [
        tweet(by=fan, retweet_of=grown[n], seen=f"2021-02-{n + 1:02}") for n, fan in enumerate(fans)
    ]
    archive.add(post)
    assert not open_post(archive, post["id"]).select("#counts, #retweets, #quotes")
    archive.add(*retweets, tweet("so true", by=BO, quote_of=grown[0], seen="2021-02-01"))
    page = open_post(archive, post["id"])
    assert words(page.select_one("#retweets h2")) == "Retweeted by 25 in this archive"
    assert words(page.select_one("#quotes .text")) == "so true"
    likes = page.select_one("#counts figure")
    assert words(likes.figcaption) == "Likes 1 → 34" and len(likes.select("circle")) == 26
    path, names = page.select_one("#retweets p a")["href"], []
    while path:
        listing = archive.html(path.split("/", 2)[2])
        names += [words(handle) for handle in listing.select(".rows .handle")]
        path = (listing.select_one("a[rel=next]") or {}).get("href")
    assert names == [f"@{fan['screen_name']}" for fan in fans]
    assert archive.api("shares", url=url_of(post), kind="quotes")["total"] == 1


def test_edited_posts_link_their_versions_even_from_before_the_edit(archive):
    before = v2_tweet(1, edit_history_tweet_ids=["1"])
    archive.add(
        v2_page([before, v2_tweet(3, edit_history_tweet_ids=["1", "2", "3"])], users=[v2_user()])
    )
    versions = open_post(archive, 1).select_one(".versions")
    assert words(versions).endswith(
        "Version 1 (shown) Version 2 (not in this archive) Version 3 (latest)"
    )
    assert versions.a["href"].endswith("/ada/status/3")
    assert open_post(archive, 3).select_one(".versions a")["href"].endswith("/ada/status/1")


def test_a_deleted_post_says_when_its_deletion_was_seen(archive):
    post = tweet()
    archive.add(post)
    archive.add({"delete": {"status": {"id_str": post["id_str"]}, "timestamp_ms": "1612325106000"}})
    label = archive.card(url_of(post)).select_one(".deleted")
    assert words(label) == "Deleted; the deletion was seen on 3 Feb 2021, 04:05 UTC"
