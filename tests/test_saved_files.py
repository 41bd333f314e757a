"""Files as people save them, damaged files, and files past the limits."""

import bz2
import gzip
import io
import json
import lzma
import random
import resource
import tarfile
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from some_replay.warc import json_splitter
from tests.builders import BO, jsonl, tweet, tweet_record, url_of, warcinfo, zipped
from tests.driving import add_here

POSTS = [tweet('æ\u2028b {["\\'), tweet("二 🫐", quote_of=tweet(by=BO)), tweet("third")]
LINES = jsonl(*(json.dumps(post, ensure_ascii=False).encode() for post in POSTS))
WARC = b"".join(tweet_record(post, compress=False) for post in POSTS)
MANY = [tweet(f"number {random.Random(n).random()}", quote_of=POSTS[0]) for n in range(300)]


def dumped(value, **options):
    return json.dumps(value, ensure_ascii=False, **options).encode()


def tarred(content):
    packed, info = io.BytesIO(), tarfile.TarInfo("../day/one")
    info.size = len(content)
    with tarfile.open(fileobj=packed, mode="w") as tar:
        tar.addfile(info, io.BytesIO(content))
    return packed.getvalue()


SAVED = {
    "crlf": LINES.replace(b"\n", b"\r\n"),
    "blank lines": b"\n" + LINES.replace(b"\n", b"\n\r\n"),
    "no final newline": LINES.rstrip(),
    "no newlines": LINES.replace(b"\n", b""),
    "boms": b"".join(b"\xef\xbb\xbf" + line + b"\n" for line in LINES.split(b"\n")[:-1]),
    "utf-16": LINES.decode().encode("utf-16"),
    "array": dumped(POSTS),
    "arrays in lines": jsonl(POSTS[:2], [], POSTS[2:]),
    "indented array": dumped(POSTS, indent=2).decode().replace("\n", "\r\n").encode("utf-16"),
    "indented objects": b"\n".join(dumped(post, indent="\t") for post in POSTS),
    "statuses": dumped({"statuses": POSTS, "search_metadata": {}}, indent=1),
    "results": jsonl({"results": POSTS[:1], "next": "x"}, {"results": POSTS[1:]}),
    "encoded twice": jsonl(*(json.dumps(post) for post in POSTS)),
    "gzip members": b"".join(gzip.compress(LINES[n : n + 999]) for n in range(0, len(LINES), 999)),
    "bzip2": bz2.compress(LINES),
    "xz": lzma.compress(dumped(POSTS)),
    "zip": zipped({"a/b.gz": gzip.compress(LINES), "__MACOSX/._b": b"\0"}),
    "zip with bzip2": zipped({"b": LINES}, zipfile.ZIP_BZIP2),
    "zip in tar.gz": gzip.compress(tarred(zipped({"b": LINES}))),
    "warc gzipped whole": gzip.compress(WARC),
    "warc in xz": lzma.compress(WARC),
    "warc gzipped twice": gzip.compress(b"".join(map(tweet_record, POSTS)), 0),
    "warc in tar": tarred(WARC),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_gives_the_same_posts(archive, form):
    file = archive.file(SAVED[form], "saved.bin")
    assert add_here(archive, file).skipped == 0
    assert archive.ids("is:direct", sort="oldest") == [post["id_str"] for post in POSTS]
    assert [archive.get(f"id_/{url_of(post)}").json() for post in POSTS] == POSTS
    assert file.read_bytes() == SAVED[form] and "already there" in add_here(archive, file).text


@given(st.integers(1, 400), st.sampled_from(["boms", "utf-16", "array", "indented array"]))
def test_where_a_read_ends_changes_nothing(size, form):
    content = SAVED[form]
    chunks = [content[:4], *(content[at : at + size] for at in range(4, len(content), size))]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_splitter, "_BLOCK", 1)
        patch.setattr(json_splitter, "_AHEAD", 20)
        assert [json.loads(found[2]) for found in json_splitter.documents(chunks)] == POSTS


def test_a_zip_members_name_writes_nothing_outside_the_collection(archive, tmp_path):
    names = ["../../../up.warc.gz", str(tmp_path / "absolute.jsonl"), "..\\..\\back.json", ".."]
    file = archive.file(zipped({name: tweet_record(tweet()) for name in names}))
    before = set(archive.root.glob("*")), set(archive.path.parent.glob("*"))
    add_here(archive, file)
    assert len(archive.ids()) == len(list((archive.path / "archive").iterdir())) == 4
    assert not list(tmp_path.iterdir()) and set(archive.root.glob("*")) == before[0]
    assert set(archive.path.parent.glob("*")) - before[1] == {archive.path}


def spoil(content, at, new):
    at = content.index(at.encode()) if isinstance(at, str) else at
    return content[:at] + new + content[at + len(new) :]


def members(*parts):
    return [gzip.compress(jsonl(*MANY[start:end])) for start, end in parts]


def cut_inside(content, post):
    return content[: content.index(post["id_str"].encode())]


FIRST, SECOND, THIRD = members((0, 100), (100, 200), (200, 300))
PLAIN = [tweet_record(post, compress=False) for post in MANY]
ZIP = zipped({"a": jsonl(*MANY[:100]), "b": jsonl(*MANY[100:])})
MIDDLE = f'"{MANY[150]["id_str"]}"'
DAMAGED = {  # the file, the least and the most tweets that it still gives, and the message
    "cut gzip": (FIRST + SECOND[: len(SECOND) // 2], 130, 170, f"from byte {len(FIRST):,} is cut"),
    "cut member": (FIRST + SECOND[:2000] + THIRD, 210, 290, f"from byte {len(FIRST):,}"),
    "bad member": (FIRST + spoil(SECOND, 12, b"\xff" * 9) + THIRD, 200, 200, "is corrupt"),
    "bad crc": (FIRST + spoil(SECOND, -8, b"1234") + THIRD, 300, 300, "fails its checksum"),
    "rubbish after": (FIRST + b"rubbish", 100, 100, f"at byte {len(FIRST):,} is not gzip"),
    "cut xz": (lzma.compress(jsonl(*MANY))[:-40], 280, 300, "xz data from byte 0 is cut"),
    "cut array": (cut_inside(dumped(MANY), MANY[150]), 150, 150, "the JSON is cut short (at byte"),
    "unclosed array": (dumped(MANY)[:-1], 300, 300, "the JSON array is cut short at byte"),
    "cut answer": (cut_inside(dumped({"statuses": MANY}), MANY[9]), 9, 9, "cut short"),
    "hole in array": (spoil(dumped(MANY), MIDDLE, bytes(9)), 299, 299, "line 1 is skipped"),
    "hole in indented": (spoil(dumped(MANY, indent=2), MIDDLE, bytes(9)), 299, 299, "are skipped"),
    "restart": (jsonl(*MANY[:9])[:-500] + jsonl(*MANY[9:]), 299, 299, "line 9 is skipped"),
    "zeros": (jsonl(*MANY[:9]) + bytes(4096) + jsonl(*MANY[9:]), 300, 300, "line 10 is skipped"),
    "log first": (b"nohup: started\n" + jsonl(*MANY), 300, 300, "line 1 is skipped"),
    "cut zip": (ZIP[: len(ZIP) * 3 // 4], 180, 280, "list of members is missing"),
    "zip crc": (ZIP[:-60].replace(ZIP[14:18], b"1234") + ZIP[-60:], 300, 300, "fails its checksum"),
    "zip's list": (spoil(ZIP, ZIP.index(b"PK\1\2") + 33, b"\1"), 300, 300, "list of members"),
    "warc's crc": (spoil(gzip.compress(b"".join(PLAIN)), -8, b"1234"), 300, 300, "its checksum"),
    "cut tar": (cut_inside(tarred(jsonl(*MANY)), MANY[150]), 150, 150, "tar file is cut short"),
    "cut whole warc": (gzip.compress(b"".join(PLAIN))[:-999], 250, 299, "is cut short"),
    "warc's start": (bytes(99) + b"".join(PLAIN)[99:], 299, 299, "record at byte 0 is not"),
    **{
        f"length {more}": (
            b"".join([*PLAIN[:9], PLAIN[9].replace(b"Length: ", more, 1), *PLAIN[10:]]),
            299,
            299,
            f"record at byte {sum(map(len, PLAIN[:9])):,} ",
        )
        for more in (b"Length: 1", b"Length: 9999", b"Length: 77\r\nX: ", b"Length: x")
    },
}


@pytest.mark.parametrize("damage", DAMAGED)
def test_damage_costs_only_what_it_touches_and_is_always_reported(archive, damage):
    content, least, most, message = DAMAGED[damage]
    file = archive.file(content, "hurt")
    report = add_here(archive, file)
    assert "hurt" in report.text and message in report.text and report.skipped
    direct = archive.ids("is:direct")
    assert least <= len(direct) <= most and set(direct) <= {post["id_str"] for post in MANY}
    assert add_here(archive, file).skipped


def in_one_gigabyte():
    resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))


@pytest.mark.parametrize(
    ("middle", "cause", "kept"),
    [
        (lambda: [b'{"text": "', *[b"x" * 2**20] * 40, b'"}\n'], "more than 32 MiB", 2),
        (lambda: [jsonl(tweet())[:-2], b',"a":', b"[" * 201, b"]" * 201, b"}\n"], "200 deep", 2),
        (lambda: [b'{"a":' * 10**5, b"\n"], "200 deep", 2),
        (lambda: [b"\n" * 2**20] * 3000, "unpacks to more than 200 times its size", 1),
        (
            lambda: [b"{}\n" * 2 * json_splitter.BATCH_DOCUMENTS],
            "objects in a row cannot be read",
            1,
        ),
    ],
    ids=["line", "depth", "endless depth", "bomb", "rubbish"],
)
def test_what_is_past_a_limit_is_refused_in_bounded_memory(archive, middle, cause, kept):
    parts = [jsonl(tweet()), *middle(), jsonl(tweet())]
    packed = {part: bz2.compress(part) for part in set(parts)}
    file = archive.file(b"".join(packed[part] for part in parts))
    assert cause in archive.run("add", file, status=1, preexec_fn=in_one_gigabyte).stderr
    assert len(archive.ids()) == kept


def test_a_zip_that_would_unpack_to_too_much_is_refused_unopened(archive):
    content = zipped({"a": jsonl(tweet())})
    size_at = content.rindex(b"PK\1\2") + 24
    file = archive.file(spoil(content, size_at, b"\xf0" * 4))
    assert "unpacks to more than" in archive.run("add", file, status=2).stderr


def test_a_warc_gzipped_whole_is_recompressed_with_every_byte(archive):
    content = gzip.decompress(warcinfo()) + WARC
    archive.run("add", "--in-place", archive.file(gzip.compress(content), "whole.warc.gz"))
    assert gzip.decompress((archive.path / "archive/whole.warc.gz").read_bytes()) == content
    assert len(archive.cdxj()) == 3 and archive.run("verify")
