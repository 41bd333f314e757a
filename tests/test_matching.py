"""Fuzzy matching of linked resources, in direct replay and on cards."""

import gzip

import pytest

from tests.builders import ADA, photo, record, short_link, tweet, url_of, video, web_record
from tests.driving import Archive, serving, words

PBS, FILM = "https://pbs.twimg.com", "https://video.twimg.com/ext_tw_video"

# What is archived, then what must find it. N keeps each case apart from the others.
SAME = [
    (f"{PBS}/media/AbN.jpg", f"{PBS}/media/AbN.jpg:large"),
    (f"{PBS}/media/AbN.jpg", f"{PBS}/media/AbN?format=jpg&name=small"),
    (f"{PBS}/media/AbN.jpg:large", "http://pbs.twimg.com/media/AbN.jpg"),
    (f"{PBS}/media/AbN.jpg%3Aorig", f"{PBS}/media/AbN.jpg"),
    (f"{PBS}/media/AbN?name=orig&format=png", f"{PBS}/media/AbN.png"),
    ("http://pbs.twimg.com/media/A-_N.jpg", f"{PBS}/media/A-_N.jpg?name=thumb"),
    (
        f"{PBS}/ext_tw_video_thumb/N/pu/img/Ab.jpg:large",
        f"{PBS}/ext_tw_video_thumb/N/pu/img/Ab.jpg",
    ),
    *(
        (f"{PBS}/profile_images/N/Me{held}.jpg", f"{PBS}/profile_images/N/Me{asked}.jpg")
        for held, asked in [
            ("", "_normal"),
            ("_normal", ""),
            ("_400x400", "_bigger"),
            ("_bigger", "_mini"),
            ("_mini", "_200x200"),
            ("_200x200", "_400x400"),
        ]
    ),
    (f"{PBS}/profile_banners/N/160/1500x500", f"{PBS}/profile_banners/N/160"),
    (f"{PBS}/profile_banners/N/160", f"{PBS}/profile_banners/N/160/mobile_retina"),
    (f"{FILM}/N/pu/vid/320x180/Lo.mp4?tag=10", f"{FILM}/N/pu/vid/avc1/640x360/Hi.mp4?tag=12"),
    (
        "https://video.twimg.com/tweet_video/GifN.mp4",
        "https://video.twimg.com/tweet_video/GifN.mp4?tag=1",
    ),
    ("https://a.example/N", "https://a.example/N?utm_source=twitter&utm_medium="),
    ("https://a.example/N?id=1", "https://a.example/N?fbclid=IwAR&id=1"),
    ("https://a.example/N?b=2&id=1", "https://a.example/N?id=1&gclid=x&b=2"),
    ("https://a.example/N?utm_campaign=old&z=1", "https://a.example/N?z=1&UTM_Campaign=new"),
    ("https://a.example/N/?igshid=1", "https://www.a.example/N/"),
    ("https://a.example/N.json?page=2&_=111", "https://a.example/N.json?_=222&page=2"),
    ("https://a.example/N.js?v=1", "https://a.example/N.js?v=2"),
    ("https://youtube.com/embed/AbN?feature=oembed", "https://youtube.com/embed/AbN?autoplay=1"),
    ("https://a.example/N.css", "https://a.example/N.css?ver=5"),
    ("https://a.example/N.woff2?a", "https://a.example/N.woff2"),
    (
        "https://twitter.com/i/videos/tweet/N?a=1",
        "https://twitter.com/i/videos/tweet/N?a=2",
    ),  # pywb's
]
DIFFERENT = [
    (f"{PBS}/media/AbCN_1.jpg", f"{PBS}/media/AbCN.jpg"),
    (f"{PBS}/media/AbCN.jpg", f"{PBS}/media/AbCN_1.jpg"),
    (f"{PBS}/media/AbCN.jpg", f"{PBS}/media/abcN.jpg"),
    (f"{PBS}/media/AbCN.jpg:large", f"{PBS}/media/aBcN?format=jpg"),
    (f"{PBS}/profile_images/N/Me_1_normal.jpg", f"{PBS}/profile_images/N/Me_normal.jpg"),
    (f"{PBS}/profile_images/N/Me_normal.jpg", f"{PBS}/profile_images/N/ME_bigger.jpg"),
    (f"{PBS}/profile_images/N1/Me.jpg", f"{PBS}/profile_images/N/Me.jpg"),
    (f"{PBS}/profile_banners/N/1601", f"{PBS}/profile_banners/N/160"),
    (f"{FILM}/N1/pu/vid/320x180/Lo.mp4", f"{FILM}/N/pu/vid/320x180/Lo.mp4"),
    (f"{FILM}/N/pu/pl/List.m3u8", f"{FILM}/N/pu/vid/320x180/Lo.mp4"),
    (f"{FILM}/N/pu/vid/0/0/320x180/Start.mp4", f"{FILM}/N/pu/vid/320x180/Lo.mp4"),
    ("https://t.co/AbCdN", "https://t.co/aBcDN"),
    ("https://a.example/N.html?id=1", "https://a.example/N.html?id=2"),
    ("https://a.example/N.html", "https://a.example/N.html?id=2"),
    ("https://a.example/N?id=1", "https://a.example/N"),
    ("https://a.example/N.jpg?id=1", "https://a.example/N.jpg?id=2"),
    ("https://a.example/N?fbclid=a&id=1", "https://a.example/N?fbclid=a&id=2"),
    ("https://a.example/N?v=AbC", "https://a.example/N?v=abc"),
    ("https://a.example/N?v=AbC", "https://a.example/N?v=abc&utm_source=x"),
    ("https://a.example/N.json?a=1", "https://a.example/N.js?a=1"),
    ("https://youtube.com/embed/AbCN", "https://youtube.com/embed/aBcN"),
    (
        "https://youtube.com/embed/videoseries?list=N",
        "https://youtube.com/embed/videoseries?list=0",
    ),
    ("https://instagram.com/N_fan/", "https://instagram.com/N"),
    ("https://a.example/N.php/node.js?oldid=1", "https://a.example/N.php/node.js?oldid=2"),
    ("https://a.example/N?starts=1600000000000", "https://a.example/N?starts=1700000000000"),
    ("https://facebook.com/N.php?fbid=1&type=3", "https://facebook.com/N.php?fbid=2&type=3"),
]
CASES = [
    (held.replace("N", str(number)), asked.replace("N", str(number)), (held, asked) in SAME)
    for number, (held, asked) in enumerate(SAME + DIFFERENT, 1000)
]


@pytest.fixture(scope="module")
def table(new_archive):
    archive = new_archive()

    def mime(url):
        return "text/html" if "php" in url else "text/plain" if "/i/videos" in url else "image/jpeg"

    archive.add_warc(*(web_record(held, held.encode(), mime(held)) for held, _, _ in CASES))
    pictures = [[{"type": "photo", "media_url_https": asked}] for _, asked, _ in CASES]
    archive.add(*(tweet(id=number, media=media) for number, media in enumerate(pictures, 1)))
    return archive


@pytest.mark.parametrize(("held", "asked", "same"), CASES)
def test_a_variant_is_served_and_a_different_resource_never_is(table, held, asked, same):
    response = table.get(f"2021im_/{asked}", 200 if same else 404)
    image = table.card(f"twitter.com/i/status/{CASES.index((held, asked, same)) + 1}").select_one(
        ".media img"
    )
    if same:
        assert response.content == held.encode()
        assert response.headers["Content-Location"].endswith(f"im_/{held}")
        assert image["src"].endswith(f"im_/{held}")
    else:
        assert image is None


def test_the_match_is_the_capture_nearest_the_time_and_the_frame_says_which(archive):
    dated = {"2019": f"{PBS}/media/A.jpg:large", "2023": f"{PBS}/media/A.jpg:small"}
    archive.add_warc(
        *(
            web_record(url, year.encode(), date=f"{year}-06-01T00:00:00Z")
            for year, url in dated.items()
        )
    )
    for year, url in dated.items():
        assert archive.get(f"{year}im_/{PBS}/media/A.jpg").text == year
        assert (
            words(archive.html(f"{year}/{PBS}/media/A.jpg").select_one(".frame-notice code")) == url
        )
        assert not archive.html(f"{year}/{url}").select_one(".frame-notice")
    assert [row["is_fuzzy"] for row in archive.cdx(f"{PBS}/media/A.jpg")] == ["1", "1"]
    assert archive.cdx(f"{PBS}/media/a.jpg:large") == []


def test_a_card_takes_the_best_size_held(archive):
    post = tweet(media=[photo("A")]), tweet(media=[video("7")])
    avatar = ADA["profile_image_url_https"]
    best = [
        f"{PBS}/media/A?format=jpg&name=large",
        f"{FILM}/7/pu/vid/1280x720/X.mp4",
        avatar.replace("normal", "400x400"),
    ]
    rest = [
        f"{PBS}/media/A.jpg",
        f"{PBS}/media/A.jpg:thumb",
        f"{FILM}/7/pu/vid/640x360/Hi.mp4?tag=12",
        avatar,
    ]
    archive.add(*post)
    archive.add_warc(
        *map(web_record, rest + best), web_record(f"{PBS}/media/A.jpg:orig", status="404 No")
    )
    shown = [tag["src"] for each in post for tag in archive.card(url_of(each)).select("img, video")]
    assert {src.split("im_/")[1] for src in shown} == set(best)


def test_a_failed_capture_gives_way_to_a_variant(archive):
    archive.add_warc(
        web_record(f"{PBS}/media/A.jpg", status="403 No"),
        web_record(f"{PBS}/media/A.jpg:large", b"ok"),
    )
    assert archive.get(f"im_/{PBS}/media/A.jpg").text == "ok"


def test_archived_redirects_are_followed_and_the_page_is_previewed(archive):
    page = "<meta charset=latin1><title> Blå &amp; <grøn>\n</title>".encode("latin1")
    post, looping = (
        tweet("see https://short.example/X?utm_source=t"),
        tweet("https://loop.example/a"),
    )
    archive.add(post, looping)
    assert not archive.card(url_of(post)).select_one(".preview")
    hops = {
        "https://short.example/X": "http://www.news.example/Story?fbclid=1",
        "http://www.news.example/Story": "https://news.example/story",
        "https://loop.example/a": "/b",
        "https://loop.example/b": "/a",
    }
    redirects = [
        web_record(url, status="301 Moved", Location=target) for url, target in hops.items()
    ]
    archive.add_warc(
        *redirects,
        web_record(
            "https://news.example/story", gzip.compress(page), "text/html", Content_Encoding="gzip"
        ),
    )
    preview = archive.card(url_of(post)).select_one(".preview")
    assert words(preview) == "Blå & <grøn> news.example · archived 21 Jan 2021"
    assert "<title>" in archive.get("mp_/" + preview["href"].split("/", 3)[3]).text
    assert not archive.card(url_of(looping)).select_one(".preview")


def test_t_co_links_resolve_from_the_posts_own_entities(archive):
    target, site = "https://news.example/a?b=1", "https://t.co/HomeSite"
    entities = {"url": {"urls": [{"url": site, "expanded_url": "https://ada.example/"}]}}
    post = tweet(f"see {target}", media=[photo("A")], by={**ADA, "url": site, "entities": entities})
    archive.add(post)
    archive.add_warc(web_record(target, b"story"))
    assert archive.get(f"mp_/{short_link(target)}?amp=1").text == "story"
    for link, leads_to in {
        post["text"].split()[-1]: url_of(post),
        site: "https://ada.example/",
    }.items():
        location = archive.get(f"2020/{link}", 302, allow_redirects=False).headers["Location"]
        assert location == f"/{archive.name}/20201231235959/{leads_to}"
    archive.get(f"mp_/{short_link(target).lower()}", 404)


@pytest.fixture(scope="module")
def films(new_archive):
    archive = new_archive()
    head = b"HTTP/1.1 200 OK\r\nContent-Type: video/mp4\r\nTransfer-Encoding: chunked\r\n\r\n"
    headers = {
        "WARC-Type": "response",
        "WARC-Date": "2021-01-01T00:00:00Z",
        "Content-Type": "application/http",
    }
    chunked = record(
        {**headers, "WARC-Target-URI": f"{FILM}/2/pu/vid/32x32/B.mp4"},
        head + b"4\r\n0123\r\n6\r\n456789\r\n0\r\n\r\n",
    )
    archive.add_warc(
        web_record(f"{FILM}/1/pu/vid/32x32/A.mp4", b"0123456789", "video/mp4"), chunked
    )
    return archive


@pytest.mark.parametrize("film", [1, 2])
@pytest.mark.parametrize(
    ("asked", "given"),
    [("0-", "0-9"), ("0-0", "0-0"), ("3-5", "3-5"), ("7-99", "7-9"), ("-2", "8-9")],
)
def test_any_rendition_of_a_video_can_be_sought_in(films, film, asked, given):
    path = f"im_/{FILM}/{film}/pu/vid/64x64/Other.mp4?tag=1"
    response = films.get(path, 206, headers={"Range": f"bytes={asked}"})
    assert response.headers["Content-Range"] == f"bytes {given}/10"
    assert response.text == "0123456789"[int(given[0]) : int(given[2]) + 1]
    assert (
        films.get(path, 416, headers={"Range": "bytes=10-"}).headers["Content-Range"]
        == "bytes */10"
    )


def test_a_site_adds_its_own_rules(tmp_path):
    (tmp_path / "config.yaml").write_text("some_replay: {fuzzy_rules: more.yaml}")
    (tmp_path / "more.yaml").write_text(
        "default_filters: {url_normalize: [{match: '[?&]from=.*', replace: ''}]}\n"
        "rules:\n"
        "- url_prefix: 'example,cdn)/'\n"
        "  fuzzy_lookup: {re_type: sub, match: '-w\\d+', replace: ''}\n"
        "- {url_prefix: 'example,shop)/item', fuzzy_lookup: [sku]}\n"
    )
    pairs = {
        "https://a.example/p": "https://a.example/p?from=feed",
        "https://cdn.example/cat-w200": "https://cdn.example/cat-w900",
        "https://shop.example/item?sku=1&s=a": "https://shop.example/item?sku=1&s=b",
        f"{PBS}/media/A.jpg": f"{PBS}/media/A.jpg:large",
    }
    with serving(tmp_path) as server:
        archive = Archive(tmp_path, "c", server)
        archive.add_warc(*(web_record(held, held.encode()) for held in pairs))
        assert [archive.get(f"im_/{asked}").text for asked in pairs.values()] == list(pairs)
        archive.get("im_/https://shop.example/item?sku=2&s=a", 404)
