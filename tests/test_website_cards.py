"""The media and links that the website's API gives only in a tweet's card."""

import json

import pytest

import some_replay
from some_replay.networks import NETWORKS
from tests import forms
from tests.builders import BO, photo, short_link, tweet, url_of, user, video
from tests.driving import add_here

ONE, TWO = "https://shop.example/one", "https://shop.example/two"
FILM = "https://video.twimg.com/ext_tw_video/77/pu/vid/640x360/Hi.mp4?tag=12"
PICTURE = "https://pbs.twimg.com/media/Pic.jpg"
STILL = "https://pbs.twimg.com/card_img/5/Still?format=jpg&name=orig"


def with_card(post, name, **values):
    bound = [
        {"key": key, "value": {"string_value": each} if isinstance(each, str) else each}
        for key, each in values.items()
    ]
    return {**forms.node(post), "card": {"legacy": {"name": name, "binding_values": bound}}}


def unified(post, parts, **fields):
    card = {
        "component_objects": {name: {"data": data} for name, data in parts.items()},
        "destination_objects": {
            "to_two": {"data": {"url_data": {"url": TWO}}},
            "to_one": {"data": {"url_data": {"url": ONE, "vanity": "shop.example"}}},
            "to_store": {"type": "app_store", "data": {"app_id": "app_1"}},
        },
        "media_entities": {"3_1": photo("Pic"), "13_2": video()},
        **fields,
    }
    return with_card(post, "unified_card", unified_card=json.dumps(card))


def shown(node):
    (seen,) = NETWORKS["twitter"].read(json.dumps(node).encode()).posts
    return [(m.type, m.url) for m in seen.post.media], [link.url for link in seen.post.links]


FIRST, SECOND = {"id": "13_2", "destination": "to_one"}, {"id": "3_1", "destination": "to_two"}


@pytest.mark.parametrize(
    ("components", "fields"),
    [
        ({"swipe": {"media_list": [FIRST, SECOND]}}, {"components": ["swipe"]}),
        ({"b": SECOND, "a": FIRST}, {"layout": {"data": {"slides": [["a"], ["b"]]}}}),
    ],
)
def test_a_carousel_gives_its_media_and_links_in_the_order_shown(components, fields):
    node = unified(tweet(), components, **fields)
    assert shown(node) == ([("video", FILM), ("photo", PICTURE)], [ONE, TWO])


def test_a_link_in_both_text_and_card_counts_once():
    assert shown(unified(tweet(f"buy {ONE}"), {"a": FIRST}))[1] == [ONE, TWO]


def test_a_long_post_has_its_cards_media_and_links():
    note = {"note_tweet": forms.node(tweet(), note="long")["note_tweet"]}
    media, links = shown(unified(tweet(), {"a": FIRST}) | note)
    assert (media[0], links) == (("video", FILM), [ONE, TWO])


def test_a_card_does_not_repeat_a_link_from_the_end_of_a_long_post():
    short = "https://t.co/Tide"
    note = forms.node(tweet(), note=f"long {short}")["note_tweet"]
    urls = [{"url": short, "expanded_url": ONE}]
    note["note_tweet_results"]["result"]["entity_set"] = {"urls": urls}
    assert shown(with_card(tweet(), "summary", card_url=short) | {"note_tweet": note})[1] == [ONE]


IMAGE = {"image_value": {"url": STILL, "width": 800, "height": 418}}


@pytest.mark.parametrize(
    ("name", "values", "media", "links"),
    [
        ("promo_website", {"promo_image": IMAGE, "website_url": ONE}, [("photo", STILL)], [ONE]),
        ("promo_video_convo", {"player_stream_url": FILM}, [("video", FILM)], []),
        ("amplify", {"amplify_url_vmap": ONE, "player_image": IMAGE}, [("video", STILL)], []),
        ("poll2choice_image", {"image_original": IMAGE}, [("photo", STILL)], []),
        ("poll2choice_text_only", {"card_url": "https://twitter.com"}, [], []),
        ("summary", {"thumbnail_image": IMAGE, "card_url": ONE}, [], [ONE]),
        ("player", {"player_stream_url": FILM, "card_url": ONE}, [], [ONE]),
        ("unified_card", {"unified_card": '{"component_objects": '}, [], []),
        ("unified_card", {"unified_card": '{"component_objects": 1, "components": 2}'}, [], []),
    ],
)
def test_each_kind_of_card_gives_what_is_the_posts_own(name, values, media, links):
    assert shown(with_card(tweet(), name, **values)) == (media, links)


def test_the_preview_of_a_link_in_the_text_adds_no_link():
    assert shown(with_card(tweet(ONE), "summary", card_url=short_link(ONE))) == ([], [ONE])


def test_links_that_are_only_in_a_card_follow_the_text(archive):
    post = tweet("an advert")
    add_here(archive, archive.file(json.dumps(unified(post, {"a": FIRST})).encode()))
    links = archive.card(url_of(post)).select(".text a")
    assert [link["href"].rpartition("/")[2] for link in links] == ["one", "two"]
    assert archive.ids(links[0].text) == [post["id_str"]]


def test_a_withheld_profile_in_a_card_and_a_withheld_quoted_stub_are_not_exported(tmp_path):
    hidden = user(103, "cy", description="hushhush")
    secret = tweet("hushhush", by=BO)
    stub = {"result": {"__typename": "Tweet", "rest_id": secret["id_str"]}}
    nodes = [
        unified(tweet("a list"), {"a": FIRST}, users={"103": hidden}),
        {**forms.node(tweet("a quote")), "quoted_status_result": stub},
        *map(forms.node, (secret, tweet(by=hidden))),
    ]
    (tmp_path / "page.json").write_text(json.dumps(forms.timeline(*nodes)))
    with some_replay.open(tmp_path) as archive:
        archive.add("c", [tmp_path / "page.json"])
        archive["c"].withhold(["https://twitter.com/cy", "https://twitter.com/Bo_b"])
        archive["c"].export("jsonl", tmp_path / "out.jsonl")
        assert archive["c"].count("has:video domain:shop.example") == 1
    exported = (tmp_path / "out.jsonl").read_text()
    assert "hushhush" not in exported and "a list" in exported and "a quote" in exported
