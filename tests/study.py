"""A small collection with one of everything that exports treat specially."""

import io
from types import SimpleNamespace

from PIL import Image

from some_replay.config import Config
from some_replay.exports.export import Export
from some_replay.views.library import Library
from tests import forms
from tests.builders import (
    ADA,
    BO,
    html_record,
    jsonl,
    photo,
    seen_again,
    tweet,
    user,
    v2_page,
    v2_tweet,
    v2_user,
    web_record,
)
from tests.driving import Messages, add_here

PAGE, MISSING = "https://news.example/story", "https://gone.example/x"
FORMULA = '=HYPERLINK("x")\r\n\tπ 😀; =1 <&> \x00\x0b'
CY = user(103, "cy", description="#Birds with @ada at https://cy.example", lang="da")


def fill(archive):
    first = tweet(
        f"#Ferry #FERRY #night @Bo_b {PAGE} {MISSING}",
        media=[photo("Boat", "A boat")],
        seen="2021-02-01",
    )
    first["entities"]["user_mentions"][0]["id_str"] = "102"
    aside = tweet("#unseen", by=CY, at="2020-01-01")
    posts = SimpleNamespace(
        first=first,
        aside=aside,
        retweet=tweet(by=BO, retweet_of=first),
        reply=tweet("#night", by=BO, reply_to=first),
        own_reply=tweet("and more", reply_to=first),
        quote=tweet(FORMULA, by=BO, quote_of=aside),
        in_graphql=tweet("from a browser", by=CY),
    )
    poll = {"id": "9", "options": [{"label": "Yes", "votes": 3}, {"label": "No", "votes": 1}]}
    in_v2 = v2_tweet(
        1400000000000000001,
        "Oslo?",
        attachments={"poll_ids": ["9"]},
        geo={"place_id": "p"},
        reply_settings="following",
        public_metrics={"like_count": 2, "impression_count": 40},
        entities={
            "annotations": [{"type": "Place", "normalized_text": "Oslo", "probability": 0.5}]
        },
        context_annotations=[
            {"domain": {"id": "1", "name": "Cities"}, "entity": {"id": "2", "name": "Oslo"}}
        ],
    )
    page = v2_page(
        [in_v2],
        "2021-01-25T00:00:00Z",
        users=[v2_user()],
        polls=[poll],
        places=[{"id": "p", "full_name": "Oslo"}],
    )
    page["errors"] = [{"title": "Not Found Error", "resource_type": "tweet", "resource_id": "55"}]
    lists = [
        {
            "data": [v2_user("102", "Bo_b")],
            "__twarc": {
                "url": f"https://api.x.com/2/{path}",
                "retrieved_at": "2021-01-01T00:00:00Z",
            },
        }
        for path in ("users/101/followers", f"tweets/{first['id']}/liking_users")
    ]
    later = seen_again(first, "2021-03-01", favorite_count=7, user={**ADA, "followers_count": 9000})
    deletion = {
        "delete": {"status": {"id_str": posts.reply["id_str"]}, "timestamp_ms": "1700000000000"}
    }
    picture = io.BytesIO()
    Image.new("RGB", (320, 200), "teal").save(picture, "JPEG")
    web = (
        web_record(first["extended_entities"]["media"][0]["media_url_https"], picture.getvalue()),
        web_record(PAGE, status="301 Moved", Location=f"{PAGE}/2021"),
        html_record(
            f"{PAGE}/2021", "Story", "The ferry sails. <img src=/logo.png>", Set_Cookie="secret=1"
        ),
        web_record("https://news.example/logo.png"),
        web_record("https://unrelated.example/"),
        forms.answer_record(forms.GRAPHQL, forms.timeline(forms.node(posts.in_graphql))),
    )
    posts.files = [
        archive.file(jsonl(posts.retweet, posts.reply, posts.own_reply, posts.quote), "one.jsonl"),
        archive.file(jsonl(first, later, deletion), "two.jsonl"),
        archive.file(jsonl(page, *lists), "v2.jsonl"),
        archive.file(b"".join(web), "web.warc.gz"),
    ]
    add_here(archive, *posts.files)
    return posts


def exported(archive, format_, query="", **options):
    """In this process, which is quicker than the command."""
    report = Messages()
    reader = Library(Config(archive.root)).reader(archive.name)
    content = b"".join(Export(reader, format_, query, report, **options).chunks())
    assert report.text == ""
    return content
