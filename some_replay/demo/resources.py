"""The demo's resources WARC: avatars, banners, photos, and a linked page."""

from collections.abc import Iterator

from some_replay.demo import cast, crowd, pictures
from some_replay.demo.story import END, PHOTOS
from some_replay.warc import writer

_ARTICLE = """<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<title>Last ferry sails on 14 May | Skarholm Gazette</title>
<link rel="stylesheet" href="/gazette.css"></head>
<body><header>Skarholm Gazette</header><main>
<h1>Last ferry sails on 14 May</h1>
<img src="/terne.jpg" alt="The Terne in the sound">
<p>After sixty years the Terne will make her final crossing on the evening of 14 May. The bridge
opens to traffic at six the next morning, the council confirmed last night.</p>
<p>What becomes of the ship is undecided. Captain Ingrid Vester, who has been at the wheel since
1991, said that she would settle for anything but scrap.</p>
</main></body></html>
"""
_STYLE = """body { max-width: 38rem; margin: 2rem auto; padding: 0 1rem; font: 1.1rem/1.6 Georgia,
serif; background: #fffdf7; color: #222 } img { width: 100% }
header { border-bottom: 4px double; font-size: 2rem; font-variant: small-caps; text-align: center }
"""


def records() -> Iterator[bytes]:
    yield writer.warcinfo_record("stream.resources.warc.gz", writer.record_id("demo"), {})
    for url, mime, body in _files():
        headers = {"Content-Type": mime, "Content-Length": str(len(body))}
        yield writer.response_record(url, writer.record_id("demo", url), END, headers, body)


def _files() -> Iterator[tuple[str, str, bytes]]:
    banners = [pictures.seascape(palette, (1500, 500)) for palette in range(len(pictures.PALETTES))]
    for number, account in enumerate(cast.EVERYONE):
        yield account["profile_image_url_https"], "image/jpeg", pictures.avatar(number + 3)
        yield account["profile_banner_url"], "image/jpeg", banners[number % len(banners)]
    for number, account in enumerate(crowd.ONLOOKERS):
        yield account["profile_image_url_https"], "image/jpeg", pictures.avatar(number + 20)
    borrowed = pictures.seascape(list(PHOTOS).index("DemoDusk"), (800, 450))
    for number in range(1, crowd.CAMPAIGN_SIZE, 2):
        yield f"https://pbs.twimg.com/media/{crowd.BORROWED}{number}.jpg", "image/jpeg", borrowed
    for palette, name in enumerate(PHOTOS):
        picture = pictures.seascape(palette, (1200, 675))
        yield f"https://pbs.twimg.com/media/{name}.jpg", "image/jpeg", picture
    site = cast.ARTICLE.rsplit("/", 2)[0]
    yield cast.ARTICLE, "text/html; charset=utf-8", _ARTICLE.encode()
    yield f"{site}/gazette.css", "text/css", _STYLE.encode()
    yield f"{site}/terne.jpg", "image/jpeg", banners[1]
