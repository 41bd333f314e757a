"""Recorded bodies in each encoding, also where the headers say what the crawler has undone."""

import gzip
import json
import zlib

import brotlicffi
import pytest
from backports import zstd

import some_replay
from some_replay.access.inspector import inspectable
from some_replay.errors import WithheldError
from some_replay.util.compression import Break
from some_replay.warc import http_bodies
from tests import forms
from tests.builders import NOON, record, tweet, url_of, web_record
from tests.driving import add_here

TEXT = json.dumps({"data": [{"number": number**5} for number in range(200)]}).encode()
ENCODERS = {
    "gzip": gzip.compress,
    "X-GZIP": gzip.compress,
    "zstd": zstd.compress,
    "br": brotlicffi.compress,
    "deflate": zlib.compress,
    "gzip, zstd": lambda data: zstd.compress(gzip.compress(data)),
}


def chunked(data):
    parts = (data[start : start + 70] for start in range(0, len(data), 70))
    return b"".join(b"%x\r\n%s\r\n" % (len(part), part) for part in (*parts, b""))


def decoded(sent, transfer, content, size=2**16):
    blocks = [sent[start : start + size] for start in range(0, len(sent), size)]
    return list(http_bodies.decoded(blocks, transfer, content, is_endless=False))


@pytest.mark.parametrize("encoding", ENCODERS)
def test_a_body_is_decoded_whichever_of_its_encodings_the_crawler_undid(encoding):
    for text in (TEXT, b"[]", b"\n" + TEXT):
        packed = ENCODERS[encoding](text)
        for sent in (chunked(packed), packed, chunked(text), text):
            for size in (40, 2**16):
                assert b"".join(decoded(sent, "chunked", encoding, size)) == text


def test_compression_that_the_transfer_header_names_is_undone():
    assert b"".join(decoded(chunked(gzip.compress(TEXT)), "gzip, chunked", "")) == TEXT


@pytest.mark.parametrize("encoding", ENCODERS)
def test_a_body_that_is_cut_says_so(encoding):
    parts = decoded(ENCODERS[encoding](TEXT)[:-50], "", encoding)
    assert "is cut short" in next(part.cause for part in parts if isinstance(part, Break))


def test_a_chunked_body_that_cannot_be_decoded_does_not_pass_inspection():
    with pytest.raises(WithheldError):
        inspectable(chunked(b"\xffDCB" + bytes(200)), "chunked", "dcb")


def test_a_body_with_too_much_in_its_layers_is_neither_passed_nor_replayed_in_part(archive):
    sent = gzip.compress(gzip.compress(b"<p>" * 2**20, 0))
    with pytest.raises(WithheldError):
        inspectable(sent, "", "gzip, gzip")
    record = web_record("http://b.example/", sent, "text/css", Content_Encoding="gzip, gzip")
    add_here(archive, archive.file(record))
    archive.get("cs_/http://b.example/", 422)


def test_encoded_answers_give_their_posts_and_are_refused_once_one_is_withheld(archive):
    posts = {f"{forms.GRAPHQL}&n={n}": tweet(f"number {n}") for n in range(3)}
    packings = [("zstd", bytes), ("zstd", chunked), ("gzip", bytes)]
    records = []
    for (url, post), (encoding, send) in zip(posts.items(), packings, strict=True):
        head = f"HTTP/1.1 200 OK\r\nContent-Encoding: {encoding}\r\nTransfer-Encoding: chunked"
        body = send(ENCODERS[encoding](json.dumps(forms.timeline(forms.node(post))).encode()))
        headers = {"WARC-Type": "response", "WARC-Target-URI": url, "WARC-Date": NOON}
        records.append(record(headers, f"{head}\r\n\r\n".encode() + body))
    page = zstd.compress(b"<title>Bees</title><main><p>All about clover</p></main>")
    records += [web_record("https://bees.example/", page, "text/html", Content_Encoding="zstd")]
    assert not add_here(archive, archive.file(b"".join(records))).skipped
    assert len(archive.api("search", q="clover", type="page")["hits"]) == 1
    assert "All about clover" in archive.get("mp_/https://bees.example/").text
    for url, post in posts.items():
        assert post["text"] in archive.get(f"id_/{url_of(post)}").text
        assert archive.get(f"id_/{url}").headers["X-Archive-Orig-Transfer-Encoding"] == "chunked"
    with some_replay.open(archive.root) as root:
        root[archive.name].withhold(map(url_of, posts.values()))
    for url in posts:
        archive.get(f"id_/{url}", 451)
