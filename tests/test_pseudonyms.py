"""With a key, tables and networks name no account or post, and can still be joined."""

import hmac
import json
import re

import networkx
import pytest

import some_replay
from some_replay.exports import FORMATS
from some_replay.exports.export import PSEUDONYMISABLE
from some_replay.exports.pseudonyms import Pseudonyms
from tests.builders import jsonl, photo, tweet, url_of, user
from tests.driving import Archive

KEY = "correct horse battery staple"
QUILL = user(7001001, "quillwort", name="Zenobia Marsh")
YARROW = user(7002002, "Yarrow_b", name="Xerxes Fen")
NEWS, BLOG = "https://news.example/story", "https://blog.example/?via=%40x&by=Yarrow_b"

FIRST = tweet(f"@yarrow_Bさん ＠stranger9 {NEWS} {BLOG}", by=QUILL, media=[photo("Boatpic")])
RETWEET = tweet(by=YARROW, retweet_of=FIRST)
REPLY = tweet("@quillwort yes", by=YARROW, reply_to=FIRST, source="The Yarrow_B bot")
QUOTE = tweet("see twitter.com/quillwort", by=YARROW, quote_of=FIRST)
LINKS = tweet(
    f"{url_of(FIRST)} https://x.com/Yarrow_b https://nitter.example/stranger9/status/5 {BLOG}",
    by=user(7003003, "tansy"),
)
POSTS = (FIRST, RETWEET, REPLY, QUOTE, LINKS)
NAMES = re.compile(
    "|".join(["quillwort|yarrow|tansy|stranger9|zenobia|xerxes|boatpic|700.00.|t\\.co/", KEY])
    + "".join(f"|{post['id']}" for post in POSTS),
    re.IGNORECASE,
)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    path = tmp_path_factory.mktemp("pseudonyms")
    (path / "quillwort.jsonl").write_bytes(jsonl(*POSTS))
    with some_replay.open(path) as opened:
        opened.add("c", [path / "quillwort.jsonl"])
    return path


@pytest.fixture
def collection(root):
    with some_replay.open(root) as opened:
        yield opened["c"]


def test_the_columns_still_join_and_another_key_gives_other_pseudonyms(collection):
    first, retweet, reply, quote, links = collection.to_arrow(pseudonym_key=KEY).to_pylist()
    quill, yarrow = first["author_id"], reply["author_id"]
    assert (
        quill == "a_" + hmac.digest(KEY.encode(), b"account twitter 7001001", "sha256").hex()[:20]
    )
    assert first["id"] == retweet["repost_of"] == reply["reply_to"] == quote["quote_of"]
    assert {quill} == {
        *(first["author_handle"], reply["reply_to_author_id"], *reply["mentions"]),
        *(retweet["repost_of_author_id"], retweet["repost_of_author_handle"]),
    }
    assert first["text"].startswith(f"@{yarrow}さん @a_") and reply["text"] == f"@{quill} yes"
    assert first["links"][0] == NEWS and first["media"] == retweet["media"] != []
    assert links["links"][:2] == [first["id"], yarrow] and links["links"][3] == first["links"][1]
    other = collection.to_arrow(columns="author_id", pseudonym_key=KEY.upper())
    assert other.column_names == ["author_id"] and quill not in other["author_id"].to_pylist()
    assert collection.to_arrow("absent", pseudonym_key=KEY).num_rows == 0


@pytest.mark.parametrize("format_", ["csv", "gexf", "graph"])
def test_neither_a_file_nor_its_note_names_anyone(collection, tmp_path, format_):
    query = "from:quillwort OR from:yarrow_b OR from:tansy"
    assert collection.export(format_, tmp_path / "out", query, pseudonym_key=KEY).posts == 5
    written = "".join(path.read_text() for path in tmp_path.iterdir())
    assert NAMES.findall(written) == [] and "pseudonymised" in written
    assert collection.prepare_export("ids").provenance["ids_sha256"] not in written


def test_a_network_has_the_tables_pseudonyms(collection, tmp_path):
    collection.export("gexf", tmp_path / "out", pseudonym_key=KEY)
    authors = collection.to_arrow(pseudonym_key=KEY)["author_id"].to_pylist()
    assert set(authors) <= set(networkx.read_gexf(tmp_path / "out"))


def test_other_formats_and_weak_keys_are_refused(collection):
    for format_ in FORMATS.keys() - PSEUDONYMISABLE:
        with pytest.raises(some_replay.UserError, match="can be pseudonymised"):
            collection.prepare_export(format_, pseudonym_key=KEY)
    for key in ("", "swordfish", " " * 40, 10**30):
        with pytest.raises(some_replay.UserError, match="pseudonym key must"):
            collection.to_arrow(pseudonym_key=key)


def test_a_key_is_the_same_however_its_file_was_saved():
    key = f"{KEY}\nof two lines, blå"
    saved = key.replace("\n", " \r\n") + "\r\n"
    forms = [key, f"\ufeff{saved}", *(saved.encode(each) for each in ("utf-8-sig", "utf-16"))]
    assert len({Pseudonyms(each).post("twitter", "20") for each in forms}) == 1
    raw = [bytes(range(n, n + 32)) for n in (128, 129)]
    assert len({Pseudonyms(each).post("twitter", "20") for each in raw}) == 2


def test_the_command_reads_the_key_from_a_file(root, collection, tmp_path):
    (tmp_path / "key").write_text(f"{KEY}\n")
    options = "-f", "csv", "--columns", "id", "--pseudonym-key-file", tmp_path / "key"
    Archive(root, "c", None).run("export", *options, "-o", tmp_path / "out")
    ids = collection.to_arrow(pseudonym_key=KEY)["id"].to_pylist()
    assert (tmp_path / "out").read_text().split() == ["id", *ids]
    assert json.loads((tmp_path / "out.about.json").read_text())["pseudonymised"] is True
