"""What cannot be done gets one clear line, and status 2."""

import socket

import pytest

from some_replay.config import load_config
from tests.builders import jsonl, tweet
from tests.driving import http, run


def refusal(root, *arguments):
    done = run(root, *arguments, status=2)
    assert done.stdout == "" and done.stderr.count("\n") == 1, done.stderr
    return done.stderr


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "unknown kind of file"),
        (b"id,text\n1,hello\n", "`--columns FILE`"),
        (b"1352289409228550144\r\n1352289409228550145\r\n", "a list of tweet ids"),
        (b"https://x.com/a/status/20?s=1\nhttps://x.com/b/status/21", "a list of tweet ids"),
        ("tweet_id\n20\n21".encode("utf-16"), "a list of tweet ids"),
        (b'{"text": "cut', "in line 1, the JSON is cut short"),
        (b"\x28\xb5\x2f\xfd....", "packed with zstd"),
        (b'{"name": "a package", "version": 1}\n', "unknown kind of file"),
        (b"\n", "the file is empty"),
        (b"\x1f\x8b\x08 broken", "the gzip data from byte 0 is corrupt"),
    ],
    ids=range(10),
)
def test_a_file_that_cannot_be_used_stops_the_command_before_it_starts(tmp_path, content, cause):
    (tmp_path / "good").write_bytes(jsonl(tweet()))
    (tmp_path / "bad").write_bytes(content)
    message = refusal(tmp_path, "add", "c", tmp_path / "good", tmp_path / "bad")
    assert f"{tmp_path / 'bad'}: " in message and cause in message
    assert not (tmp_path / "collections").exists()


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("a: [1\nb: 2", "line 2 is not valid YAML"),
        ("- a list", "key: value"),
        ("some_replay: {page_size: many}", "page_size"),
        ("some_replay: {pagesize: 3}", "unknown field `pagesize`"),
        ("some_replay:\nwithhold_deleted: true", "line 2: `withhold_deleted` would be ignored"),
        ("some_replay:\n  page_size: 5\ndownload-limit: 0", "line 3: `download-limit`"),
        ("some-replay:\n  download_limit: 0", "under `some_replay:`, spelled so"),
        ("ui:\n  some_replay:\n    page_size: 5", "not indented"),
        ("some_replay.withhold_deleted: true", "would be ignored"),
        ("some_replay: {harvest: {mastodon: {withhold_deleted: true}}}", "directly under"),
        ("collections: {a: {index: $live, withhold_deleted: true}}", "holds for all collections"),
        ("some_replay: {download_limit: 0}\nsome_replay: {page_size: 5}", "on line 1 too"),
        ("embargo: {before: '2020'}\nembargo:", "line 2: `embargo` is on line 1 too"),
        ("collections:\n  embargo: {before: '2020'}", "under a collection's name"),
        ("collections: [a]", "collections"),
        ("proxy: {}\nrecorder: {source: 1}", "pywb cannot start"),
        ("collections: {a: {no_index: 1}}", 'collection "a"'),
    ],
)
def test_a_broken_config_is_named(tmp_path, config, cause):
    (tmp_path / "config.yaml").write_text(config)
    message = refusal(tmp_path, "serve", "--port", 0)
    assert "config.yaml" in message and cause in message


def test_settings_may_be_merged_from_an_anchor(tmp_path):
    (tmp_path / "config.yaml").write_text("usual: &u {download_limit: 5}\nsome_replay: {<<: *u}")
    assert load_config(tmp_path).settings.download_limit == 5


def test_a_config_that_would_not_be_read_is_named(tmp_path):
    (tmp_path / "config.yml").write_text("some_replay: {withhold_deleted: true}")
    assert "Rename it to config.yaml" in refusal(tmp_path, "search", "c", "")
    (tmp_path / "config.yaml").symlink_to("unmounted/config.yaml")
    assert "out of reach" in refusal(tmp_path, "search", "c", "")


def test_a_busy_port_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        assert f"Port {port} is already in use" in refusal(tmp_path, "serve", "--port", port)


def test_an_unknown_collection_gets_a_suggestion(demo):
    expected = 'No collection "dmeo". Did you mean "demo"?'
    assert (
        refusal(demo.root, "search", "dmeo", "x")
        == refusal(demo.root, "index", "dmeo")
        == f"{expected}\n"
    )
    for path in ("", "_/search", "cdx?url=a.example", "mp_/https://twitter.com/a", "_/api/search"):
        response = http.get(f"{demo.server}/dmeo/{path}")
        assert response.status_code == 404 and "Did you mean" in response.text


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["add", "../up", __file__], "cannot name a collection"),
        (["add", "c", "absent.jsonl"], "absent.jsonl: no such file"),
        (["add", "c", __file__, "--collected-at", "soon"], "not a past time"),
        (["add", "c"], "Missing argument"),
        (["index"], "No collections"),
    ],
)
def test_a_wrong_command_is_explained(tmp_path, arguments, cause):
    assert cause in refusal(tmp_path, *arguments)
