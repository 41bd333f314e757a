"""Invented tweets and WARC records, kept short."""

import gzip
import io
import itertools
import json
import uuid
import zipfile

from some_replay import times
from some_replay.demo import tweets
from some_replay.demo.tweets import photo, short_link, user

__all__ = ["photo", "short_link", "user"]

ADA = user(101, "ada", name="Ada Quill")
BO = user(102, "Bo_b", name="Bo Berg")
NOON = "2021-01-21T12:00:00Z"

_sequence = itertools.count(1)


def tweet(text="hello", *, by=ADA, at=NOON, seen=None, id=None, **fields):
    moment = times.parse_iso(at)
    if seen:
        fields["timestamp_ms"] = str(times.parse_iso(seen) * 1000)
    return tweets.tweet(id or tweets.snowflake(moment, next(_sequence)), moment, by, text, **fields)


def seen_again(post, seen, **fields):
    return {**post, "timestamp_ms": str(times.parse_iso(seen) * 1000), **fields}


def url_of(post):
    return f"https://twitter.com/{post['user']['screen_name']}/status/{post['id_str']}"


def video(number="77", kind="video"):
    folder = f"https://video.twimg.com/ext_tw_video/{number}/pu"
    variants = [
        {"content_type": "application/x-mpegURL", "url": f"{folder}/pl/List.m3u8?tag=12"},
        {"content_type": "video/mp4", "bitrate": 2, "url": f"{folder}/vid/320x180/Lo.mp4?tag=12"},
        {"content_type": "video/mp4", "bitrate": 9, "url": f"{folder}/vid/640x360/Hi.mp4?tag=12"},
    ]
    poster = f"https://pbs.twimg.com/ext_tw_video_thumb/{number}/pu/img/Poster.jpg"
    return {"type": kind, "media_url_https": poster, "video_info": {"variants": variants}}


def v2_tweet(number, text="hello", author="101", **fields):
    return {"id": str(number), "text": text, "author_id": author, "created_at": NOON, **fields}


def v2_user(number="101", handle="ada", **fields):
    return {"id": number, "username": handle, "name": handle.title(), **fields}


def v2_page(data, retrieved_at="2021-02-01T00:00:00+00:00", **includes):
    twarc = {"url": "https://api.example/2/tweets", "retrieved_at": retrieved_at}
    return {"data": data, "includes": includes, "__twarc": twarc}


def jsonl(*lines):
    encoded = (line if isinstance(line, bytes) else json.dumps(line).encode() for line in lines)
    return b"".join(line + b"\n" for line in encoded)


def zipped(members, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as file:
        for name, content in members.items():
            file.writestr(name, content)
    return packed.getvalue()


def record(headers, block, *, compress=True):
    headers = {
        "WARC-Record-ID": f"<urn:uuid:{uuid.uuid4()}>",
        "Content-Length": len(block),
        **headers,
    }
    head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    data = f"WARC/1.0\r\n{head}\r\n".encode() + block + b"\r\n\r\n"
    return gzip.compress(data, 1) if compress else data


def warcinfo(date="2021-03-01T00:00:00Z"):
    """As so-me writes it."""
    headers = {
        "WARC-Type": "warcinfo",
        "WARC-date": date,
        "Content-Type": "application/warc-fields",
    }
    return record(headers, b"# \r\noperator: The Test Library\r\nsoftware: tweets2warc.sh\r\n")


def tweet_record(post, *, url=None, date=NOON, markers="warc http signal", compress=True):
    """As so-me writes it, with an HTTP length that counts characters and omits the newline."""
    text = post if isinstance(post, str) else json.dumps(post, ensure_ascii=False)
    marked = {name: "; format=twitter_tweet" * (name in markers) for name in ("warc", "http")}
    head = f"HTTP/1.1 200 OK\r\nContent-Type: application/json{marked['http']}\r\n"
    head += f"Content-Length: {len(text)}\r\n"
    head += "X-WARC-signal: twitter_tweet\r\n" * ("signal" in markers)
    headers = {
        "WARC-Type": "response",
        "WARC-Target-URI": url or url_of(post),
        "WARC-Date": date,
        "Content-Type": f"application/http; msgtype=response{marked['warc']}",
    }
    return record(headers, f"{head}\r\n{text}\n".encode(), compress=compress)


def web_record(url, body=b"x", mime="image/jpeg", *, date=NOON, status="200 OK", **http):
    head = f"HTTP/1.1 {status}\r\nContent-Type: {mime}\r\nContent-Length: {len(body)}\r\n"
    head += "".join(f"{name.replace('_', '-')}: {value}\r\n" for name, value in http.items())
    headers = {
        "WARC-Type": "response",
        "WARC-Target-URI": url,
        "WARC-Date": date,
        "Content-Type": "application/http; msgtype=response",
    }
    return record(headers, f"{head}\r\n".encode() + body)


def posted(url, form, answer, *, date=NOON):
    """A form's POST request, and the response to it."""
    shared, name = {"WARC-Target-URI": url, "WARC-Date": date}, f"<urn:uuid:{uuid.uuid4()}>"
    request = "POST / HTTP/1.1\r\nContent-Type: application/x-www-form-urlencoded\r\n"
    request += f"Content-Length: {len(form)}\r\n\r\n{form}"
    response = f"HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\n\r\n{answer}"
    return record(
        {**shared, "WARC-Type": "request", "WARC-Record-ID": name}, request.encode()
    ) + record({**shared, "WARC-Type": "response", "WARC-Concurrent-To": name}, response.encode())


def html_record(url, title, body, **options):
    page = f"<title>{title}</title><nav>Menu</nav><main><p>{body}</p></main>"
    return web_record(url, page.encode(), "text/html; charset=utf-8", **options)


def costly_page():
    """Parses to 20 million elements, as each paragraph repeats all that were left open."""
    return b"<p>" + b"".join(b"<b a=%d>" % n for n in range(2000)) + b"<p>x" * 10_000


def pdf(text):
    content = f"BT /F1 12 Tf 20 20 Td ({text}) Tj ET"
    font = "<</F1 <</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 99]/Contents 4 0 R/Resources<</Font{font}>>>>",
        f"<</Length {len(content)}>>stream\n{content}\nendstream",
    ]
    body, table = "%PDF-1.4\n", "xref\n0 5\n0000000000 65535 f \n"
    for number, each in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{each}\nendobj\n"
    return f"{body}{table}trailer<</Root 1 0 R/Size 5>>\nstartxref\n{len(body)}\n%%EOF".encode()
