"""CSV and TSV tables of tweets, as tools write them and as people save them again."""

import csv
import gzip
import json
import os
import subprocess
import sys
import zipfile
from decimal import Decimal
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pytest
from dateutil.parser import parse
from warcio import ArchiveIterator

import some_replay
from some_replay import times
from some_replay.config import Settings
from some_replay.errors import UserError
from some_replay.ingest import converter, tables
from some_replay.ingest.importer import convert_files
from some_replay.networks import NETWORKS
from some_replay.networks.twitter.tables.mapping import FIELDS, PARTS
from tests import tables as made
from tests.driving import PROJECT, Messages, run
from tests.tables import ANN, BOB, FIRST, KINDS, OLD, QUOTE, REPLY, RETWEET, STORY, rows_of, saved

TEXT = FIRST.text.replace("&amp;", "&")


@pytest.fixture
def read(tmp_path):
    """Converts a file's content, and gives its direct `posts`, all it has `seen`, and messages."""
    numbers = count()

    def read(content, mapping=None, encoding=None, processes=1):
        folder = tmp_path / str(next(numbers))
        folder.mkdir()
        (folder / "t").write_bytes(content if isinstance(content, bytes) else saved(content))
        (folder / "map.yaml").write_text(mapping or "")
        report, columns = Messages(), folder / "map.yaml" if mapping else None
        settings = Settings(processes=processes)
        convert_files([folder / "t"], folder, settings, report, None, columns, encoding)
        with (folder / "t.warc.gz").open("rb") as warc:
            records = (each for each in ArchiveIterator(warc) if each.rec_type == "response")
            found = [NETWORKS["twitter"].read(each.content_stream().read()) for each in records]
        seen = [sighting for each in found for sighting in each.posts]
        posts = {each.post.id: each.post for each in seen if each.direct}
        return SimpleNamespace(seen=seen, posts=posts, said=report.text, skipped=report.skipped)

    return read


def refusal(read, *arguments):
    with pytest.raises(UserError) as raised:
        read(*arguments)
    return str(raised.value)


def changed(rows, number, **cells):
    return [{**row, **cells} if each == number else row for each, row in enumerate(rows)]


def without(rows, *columns):
    return [{name: row[name] for name in row if name not in columns} for row in rows]


# Kinds


@pytest.mark.parametrize("tool", KINDS, ids=lambda tool: tool.__name__)
def test_each_tools_table_gives_all_that_it_holds_and_says_what_it_lacks(read, tool):
    name, lacks = KINDS[tool][0], KINDS[tool][1].split()
    found = read(rows_of(tool))
    assert not found.said
    assert {post.id: post.created_at for post in found.posts.values()} == {
        each.id: each.at.timestamp() for each in STORY
    }
    first, author, counts = found.seen[0].post, found.seen[0].author, found.seen[0].counts
    assert (first.transcription.kind, list(first.transcription.lacks)) == (name, lacks)
    assert (first.text, first.hashtags, found.posts[OLD.id].text) == (TEXT, ("højvande",), "NA")
    assert [each.handle for each in first.mentions] == ["Bob_B"]
    assert (author and author.handle) == (None if tool is made.account_export else "ann")
    told = {
        "counts": counts.likes == made.LIKES,
        "links": [(each.text, each.url) for each in first.links]
        == [("https://t.co/Link1", made.LINK)],
        "media": [(each.text, each.url) for each in first.media]
        == [("https://t.co/Pic1", made.PHOTO)],
        "place": first.place and first.place.point == (10.5, 55.25),
        "quote": found.posts[QUOTE.id].quote_of == FIRST.id,
        "reply": found.posts[REPLY.id].reply_to == FIRST.id,
        "repost": found.posts[RETWEET.id].repost_of == FIRST.id,
    }
    assert [part for part in told if not told[part]] == [each for each in lacks if each in told]
    # No tool's way with retweets may give the original's words or likes to the retweeter.
    assert {each.post.id for each in found.seen if each.post.text == TEXT} == {FIRST.id}
    assert all(each.post.author_id != BOB.id for each in found.seen if each.post.id == FIRST.id)


RESAVED = [
    ("%d.%m.%Y %H:%M", {"delimiter": ";", "encoding": "cp1252", "line_end": "\r\n"}),
    ("%m/%d/%y %I:%M:%S %p", {"delimiter": "\t", "encoding": "utf-16", "line_end": "\r\n"}),
    ("%d/%m/%Y %H.%M", {"encoding": "utf-8-sig", "above": "Tides, 2020\n,,\n", "line_end": "\r"}),
    ("%B %d, %Y %H:%M", {"delimiter": ";", "above": "sep=;\n", "quoting": csv.QUOTE_ALL}),
]


@pytest.mark.parametrize("tool", KINDS, ids=lambda tool: tool.__name__)
def test_a_table_that_is_saved_in_another_way_gives_the_same_posts(read, tool):
    expected = read(rows_of(tool)).seen
    for number, (spelling, options) in enumerate(RESAVED):
        rows = rows_of(tool, spelling)
        likes = ("1.234", "1,234", "1234.0", "1\xa0234")[number]
        rows = [{k: likes if v == made.LIKES else v for k, v in row.items()} for row in rows]
        if number % 2:
            rows = [{k.upper(): row[k] for k in reversed(row)} for row in rows]
        else:
            rows = [{"": index, **row} for index, row in enumerate(rows)]
        found = read(saved(rows, **options), encoding="cp1252")
        assert (found.seen, found.skipped) == (expected, 0), spelling


def test_scrapers_and_the_apis_objects_are_read_through_pandas(read):
    film = "https://video.twimg.com/ext_tw_video/1/a.mp4"
    videos = [{"thumbnailUrl": made.PHOTO, "variants": [{"url": film}]}]
    media = {"photos": [{"url": made.PHOTO}], "videos": videos}
    row = rows_of(made.snscrape)[0] | {"conversationIdStr": FIRST.id, "media": media}
    normalized = {f"retweetedTweet.quotedTweet.card.key{number}": "" for number in range(1000)}
    quoted = {"id": int(OLD.id), "date": OLD.at, "rawContent": "a", "media": media}
    found = read([row | normalized | {"quotedTweet": repr(quoted)}])
    assert found.posts[FIRST.id].transcription.kind == "twscrape"
    assert [[one.url for one in each.post.media] for each in found.seen] == [[made.PHOTO, film]] * 2
    row = {"id_str": FIRST.id, "text": "Cut…", "truncated": True, "user.screen_name": "ann"}
    (seen,) = read([row]).seen
    assert (seen.post.truncated, seen.author.handle) == (True, "ann")


def test_a_link_after_the_pictures_keeps_its_place(read):
    urls = json.dumps([f"{FIRST.url}/photo/1", made.LINK])
    cells = {"text": "https://t.co/Pic1 https://t.co/Link1", "entities.urls": urls}
    post = read(changed(rows_of(made.twarc_csv), 0, **cells)).posts[FIRST.id]
    assert [(each.text, each.url) for each in (*post.media, *post.links)] == [
        ("https://t.co/Pic1", made.PHOTO),
        ("https://t.co/Link1", made.LINK),
    ]


def test_a_retweet_from_twints_first_years_is_told_from_its_original(read):
    (row,) = rows_of(made.twint, story=[FIRST])
    found = read([{**row, "retweet_id": RETWEET.id, "user_rt": "Bob_B", "user_rt_id": BOB.id}])
    assert [(each.post.id, each.author.handle, each.post.repost_of) for each in found.seen] == [
        (RETWEET.id, "Bob_B", FIRST.id),
        (FIRST.id, "ann", None),
    ]


def test_a_retweet_whose_original_is_not_named_does_not_get_its_words_as_its_own(read):
    retweet = read(without(rows_of(made.rtweet), "retweet_status_id")).posts[RETWEET.id]
    assert (retweet.text, retweet.repeats) == (f"RT @ann: {TEXT}", "ann")
    rows = without(rows_of(made.twarc_csv), "referenced_tweets.retweeted.id", "retweeted_user_id")
    assert "`extends: twarc-csv` and `retweets: own`" in refusal(read, rows)
    assert len(read(rows[:3], "{extends: twarc-csv, retweets: own}").posts) == 3


def test_zeros_in_place_of_empty_cells_make_no_retweets(read):
    rows = rows_of(made.rtweet, story=[REPLY])
    rows = [{name: "0" if cell == "NA" else cell for name, cell in row.items()} for row in rows]
    assert read(rows).posts[REPLY.id].text == REPLY.text


@pytest.mark.parametrize(
    "written",
    ["<U+0001F600>", "<U+D83D><U+DE00>", "<ed><U+00A0><U+00BD><ed><U+00B8><U+0080>"],
)
def test_what_r_could_not_encode_is_restored(read, written):
    rows = changed(rows_of(made.rtweet), 0, text=f"a {written} &lt;U+0041&gt;")
    assert read(rows).posts[FIRST.id].text == "a 😀 <U+0041>"


def test_links_and_media_that_the_text_belies_are_left_out(read):
    wrong = {"urls_expanded_url": made.LINK, "urls_t.co": "https://t.co/Other"}
    wrong |= {"ext_media_url": made.PHOTO, "ext_media_t.co": "https://t.co/Other"}
    wrong |= {"mentions_screen_name": "ann an", "mentions_user_id": "x1 x2"}
    (post,) = read([rows_of(made.rtweet)[1] | wrong]).posts.values()
    assert (post.links, post.media) == ((), ())
    assert [(each.handle, each.account_id) for each in post.mentions] == [("ann", "1")]


def test_4cats_links_are_not_matched_to_the_text_by_their_order(read):
    rows = changed(
        rows_of(made.four_cat), 0, urls="https://b.example/,https://a.example/", images=""
    )
    assert all(each.text == each.url for each in read(rows).posts[FIRST.id].links)


def test_the_first_exports_have_a_cell_for_each_link(read):
    head = "tweet_id,timestamp,text,expanded_urls\n"
    two = f"{FIRST.id},,https://t.co/a https://t.co/b,http://a.example/,http://b.example/\n"
    posts = read(f"{head}{two}{REPLY.id},,None\n".encode()).posts
    assert [each.url for each in posts[FIRST.id].links] == [
        "http://a.example/",
        "http://b.example/",
    ]
    assert posts[REPLY.id].text == "None"


# Ids


def spreadsheet(number):
    return number[:15] + "0" * len(number[15:])


ROUNDINGS = {
    "zeros": spreadsheet,
    "exponent": lambda number: f"{Decimal(number):.5E}".replace(".", ","),
    "pandas": lambda number: repr(float(number)),
    "float": lambda number: f"{float(number):.1f}",
}


def rounded(rows, how):
    def cell(value):
        return how(value) if str(value).isdigit() and len(str(value)) > 15 else value

    return [{name: cell(value) for name, value in row.items()} for row in rows]


@pytest.mark.parametrize("how", ROUNDINGS)
def test_rounded_ids_are_mended_from_urls_or_named(read, how):
    rows = rounded(rows_of(made.twarc), ROUNDINGS[how])
    found = read(rows)
    assert list(found.posts) == [each.id for each in STORY]
    assert (found.posts[QUOTE.id].quote_of, found.posts[REPLY.id].reply_to) == (FIRST.id, None)
    assert "reply" in found.posts[REPLY.id].transcription.lacks
    assert (found.posts[RETWEET.id].repost_of, found.posts[RETWEET.id].repeats) == (None, "ann")
    assert (found.seen[0].author.is_by_handle, found.seen[1].author.id) == (True, BOB.id)
    assert 'in line 4, column "in_reply_to_status_id" has an id that a spreadsheet' in found.said
    assert 'in line 2, column "user_id" has an id that a spreadsheet has rounded' in found.said
    found = read(without(rows, "tweet_url"))
    assert list(found.posts) == [OLD.id]
    assert 'line 4 is skipped: column "id" has an id that a spreadsheet has rounded' in found.said
    assert "no URL of the post mends it" in refusal(read, without(rows[:2], "tweet_url"))


def many(numbers):
    return [{"id": each, "from_user_name": "ann", "text": "Tide"} for each in numbers]


def test_a_true_id_that_ends_in_zeros_is_kept(read):
    first = str(int(FIRST.id) // 2_560_000 * 2_560_000)  # of its millisecond
    assert first.endswith("0000") and list(read(many([first])).posts) == [first]
    assert not read(many([first, REPLY.id, QUOTE.id])).said
    busy = [str(int(first) + 10_000), str(int(REPLY.id) + 1000)]  # as the numbers run since 2023
    assert list(read(many(busy)).posts) == busy


def test_one_rounded_id_among_true_ones_is_told_by_its_last_bits(read):
    found = read(many([spreadsheet(FIRST.id), REPLY.id, QUOTE.id]))
    assert list(found.posts) == [REPLY.id, QUOTE.id] and "line 2 is skipped" in found.said


def test_ids_are_judged_by_their_column(read):
    ids = [str(int(FIRST.id) + 12_345_344 * each + 2000) for each in range(100)]
    found = read(many([*ids[:80], *map(spreadsheet, ids[80:])]))
    assert (list(found.posts), found.skipped) == (ids[:80], 20)
    as_r_writes = [int(float(int(FIRST.id) + 2**22 * each)) for each in range(40)]
    assert "has rounded" in refusal(read, many(as_r_writes))


@pytest.mark.parametrize("form", ["'{}", '="{}"', " {} ", "{}.0", "{:,}"])
def test_an_id_that_was_shielded_from_a_spreadsheet_is_read(read, form):
    assert list(read(many([form.format(int(FIRST.id))])).posts) == [FIRST.id]


# Times


def test_an_old_tweets_time_is_settled_by_the_mapping_if_the_rest_of_the_file_does_not(read):
    def time(mapping):
        return times.iso(read(rows, mapping).posts[OLD.id].created_at)

    rows = rows_of(made.tcat, "%d/%m/%Y %H:%M", [OLD])
    assert "line 2 is skipped" in (said := refusal(read, rows)) and "`day_first`" in said
    assert time("{extends: dmi-tcat, day_first: true}") == "2009-02-03T04:05:00Z"
    rows = rows_of(made.twint, story=[OLD])
    assert "`timezone`" in refusal(read, rows)
    assert time("{extends: twint, timezone: America/New_York}") == "2009-02-03T04:05:00Z"


@pytest.mark.parametrize(
    "spelled",
    [
        *("1233633900", "1233633900000", "39847,170138889", "2009-02-03 04:05:00 UTC"),
        *("Tue Feb 03 2009 05:05:00 GMT+0100 (CET)", "2009-02-03T09:35+05:30", "3-Feb-09 4:05 AM"),
    ],
)
def test_other_spellings_of_a_time(read, spelled):
    rows = changed(rows_of(made.tcat, story=[OLD]), 0, created_at=spelled)
    assert read(rows).posts[OLD.id].created_at == OLD.at.timestamp()


def test_an_old_time_is_not_guessed_where_the_files_offset_varies(read):
    rows = changed(rows_of(made.tcat), 0, created_at="2020-03-04 22:19:43")
    found = read(rows)
    assert found.posts[FIRST.id].created_at == FIRST.at.timestamp() and OLD.id not in found.posts
    assert "line 7 is skipped" in found.said and "local time of an unknown zone" in found.said


# Files


def test_bad_rows_are_named_by_line_and_cost_no_others(read):
    head = b"id,from_user_name,text,favorite_count\n"
    lines = [
        *(b"a,b", b"ann,Tide, high,1", b'ann,"a"b,1', b"ann,#NAME?,1", b"ann,,1"),
        *(b"ann,Tide,1.2K", "ann,Højvande – så høj,1".encode(), b"ann,Tide,12K"),
    ]
    rows = [b"%d,%s\n" % (int(FIRST.id) + number, each) for number, each in enumerate(lines)]
    found = read(b"".join([head, *rows, b"\n,,,\n", head, b"Total,,,9\n"]))
    assert [each.counts.likes for each in found.seen] == [None, 1, None]
    assert [line.partition(": ")[2] for line in found.said.splitlines()] == [
        "line 2 is skipped: it has 3 cell(s), and the header has 4.",
        "line 3 is skipped: it has 5 cell(s), and the header has 4.",
        "line 4 is skipped: a quote is not closed, or one inside a cell is not doubled.",
        "line 5 is skipped: a spreadsheet has made #NAME? of its text.",
        "line 6 is skipped: it has no text.",
        "line 13 is skipped: column \"id\" has what is not an id ('Total').",
        'in line 7 and 1 more up to line 9, column "favorite_count" has what is not an exact '
        "number ('1.2K'); that cell is left out.",
    ]


def test_odd_literals_and_a_cut_file_cost_only_what_they_touch(read):
    rows = changed(rows_of(made.twint), 0, urls=f"[0x{'f' * 5000}, b'']", photos="['cut")
    found = read(gzip.compress(saved(rows), 0)[:-60])
    assert list(found.posts) == [each.id for each in STORY[:4]] and not found.posts[FIRST.id].media
    assert 'column "photos" has a list or object that is broken' in found.said
    assert "line 8 is skipped" in found.said and "cut short" in found.said


def test_a_second_table_with_its_columns_in_another_order_is_not_misread(read):
    second = [dict(reversed(row.items())) for row in many([REPLY.id])]
    found = read(saved(many([FIRST.id])) + saved(second))
    assert list(found.posts) == [FIRST.id] and "another table begins at line 3" in found.said


def test_tabs_without_quoting_and_the_ways_of_rs_write_table(read):
    tabs = f'id_str\tfrom_user\ttext\n{FIRST.id}\tann\t"Tide"\n{REPLY.id}\tann\tA "low" one\n'
    assert [each.text for each in read(tabs.encode()).posts.values()] == ['"Tide"', 'A "low" one']
    numbered = f'"status_id","screen_name","text","is_retweet"\n"1","{FIRST.id}","ann",'
    numbered += r'"A \"low\" one \o/",NA'
    assert read(numbered.encode()).posts[FIRST.id].text == r'A "low" one \o/'


def test_a_table_that_is_not_unicode_is_refused_however_late_that_shows(read, tmp_path):
    rows = [{**row, "notes": "plain " * 10_000} for row in many(each.id for each in STORY[:4] * 2)]
    content = saved(changed(rows, 7, text="Højvande på Ærø"), "cp1252")
    said = refusal(read, content)
    assert all(each in said for each in ("line 9 is not UTF-8", "--encoding NAME", '"CSV UTF-8"'))
    assert not list(tmp_path.glob("*/*.warc*"))
    assert read(content, encoding="Windows-1252").seen[-1].post.text == "Højvande på Ærø"
    assert 'The encoding "rot13" is not known' in refusal(read, content, None, "rot13")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "cp1251"])
def test_a_stated_encoding_is_for_the_header_too_but_not_for_unicode(read, encoding):
    content = saved([{"id": FIRST.id, "Текст": "Прилив"}], encoding)
    mapping = "columns: {id: id, text: Текст}"
    assert read(content, mapping, "cp1251").posts[FIRST.id].text == "Прилив"
    assert encoding != "cp1251" or "line 1 is not UTF-8" in refusal(read, content, mapping)


@pytest.mark.parametrize("encoding", [None, "cp1252"])
def test_a_stray_byte_costs_only_its_row(read, encoding):
    content = saved([row | {"text": "Højvande"} for row in many([FIRST.id, QUOTE.id])])
    found = read(content + f"{REPLY.id},ann,Café\n".encode("cp1252"), encoding=encoding)
    assert [each.text for each in found.posts.values()] == ["Højvande"] * 2
    assert "line 4 is skipped: it has bytes that are not of the table's encoding" in found.said


def test_a_table_is_read_again_once_its_encoding_is_corrected(tmp_path):
    (table := tmp_path / "t.csv").write_bytes(
        saved(changed(many([FIRST.id]), 0, text="Å"), "cp850")
    )
    for encoding in ("cp437", "cp850", "IBM850"):
        convert_files([table], tmp_path, Settings(processes=1), Messages(), None, None, encoding)
    assert len(list(tmp_path.glob("t.csv*.metadata-1.warc.gz"))) == 2


def test_a_large_table_goes_through_the_workers_in_batches(read, monkeypatch):
    rows = rows_of(made.twint, "%d/%m/%Y %H:%M")
    expected = read(rows).seen
    monkeypatch.setattr(converter, "LARGE_FILE", 0)
    monkeypatch.setattr(tables, "_BATCH_ROWS", 2)
    assert read(gzip.compress(saved(rows)), processes=2).seen == expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Nr;Tweet ID;Message\n1;20;High tide today\n", "no known kind (Nr, Tweet ID, Message)"),
        ("tweet_id,label\n20,1\n21,0\n", "`recover COLL --from ARCHIVE --ids FILE`"),
        ("id\n20\n21\n", "`recover COLL --from ARCHIVE --ids FILE`"),
        ("id,thread_id,body,author,subreddit\n20,20,High tide today,ann,sea\n", "`--columns FILE`"),
        ("Read this text, please\nIt is short.\n", "unknown kind of file"),
        ("id,from_user_name,text\n", "the table has no rows"),
    ],
)
def test_a_table_that_gives_no_posts_is_refused_with_the_next_step(read, content, cause):
    assert cause in refusal(read, content.encode())


# Users' mappings

OWN = [{"Link": FIRST.url, "Message": "a &amp; b", "Hearts": "3", "Meta": '{"tongue": "da"}'}]
MAPPING = "columns:\n  url: Link\n  text: Message\n"


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ("  likes: [a\n", "line 5 is not valid YAML"),
        ("  liks: Hearts\n", '`columns`: `liks` is not known. Did you mean "likes"?'),
        ("  likes: Haerts\n", '`likes`: there is no column "Haerts". Did you mean "Hearts"?'),
        ("  likes: 3\n", "`columns`: `likes` must be a column's name"),
        ("timezon: UTC\n", '`timezon` is not known. Did you mean "timezone"?'),
        ("timezone: Europe/Olso\n", 'Did you mean "Europe/Oslo"?'),
        ("extends: twnt\n", '`extends`: `twnt` is not known. Did you mean "twint"?'),
        ("escapes: [latex]\n", "`escapes[0]`"),
        ("when: {row: yes}\n", "`when`: `row` must be"),
    ],
)
def test_a_bad_mapping_names_its_line_or_key(read, more, cause):
    said = refusal(read, OWN, MAPPING + more)
    assert "map.yaml" in said and cause in said


def test_a_users_mapping_is_applied_and_again_once_it_is_mended(tmp_path):
    table, mapping = tmp_path / "own.csv", tmp_path / "own.yaml"
    table.write_bytes(saved([OWN[0] | {"Nøte": ""}], "cp1252"))
    mapping.write_text(f"{MAPPING}escapes: []\n")
    assert (
        "1 post" in run(tmp_path, "add", "c", table, "--columns", mapping, "--encoding=l1").stderr
    )
    more = "  likes: Hearts\n  lang: Meta.tongue\nconstants: {author.name: Ann}\nescapes: []\n"
    mapping.write_text(MAPPING + more)
    with some_replay.open(tmp_path) as archive:
        archive.add("c", table, columns=mapping, encoding="cp1252")
        post = archive["c"].post(FIRST.url)
    assert (post.text, post.lang, post.metrics.likes) == ("a &amp; b", "da", 3)
    assert (post.author.handle, post.author.name) == ("ann", "Ann")


def test_a_mapping_that_adjusts_one_kind_leaves_the_others(read):
    found = read(rows_of(made.twarc), "{extends: dmi-tcat, day_first: true}")
    assert found.posts[FIRST.id].transcription.kind == "twarc"


def test_a_mapping_that_only_unsets_a_field_is_applied(read):
    found = read(rows_of(made.twarc), "{extends: twarc, columns: {place.lon_lat: []}}")
    assert found.posts[FIRST.id].place is None


def test_the_manual_names_every_field():
    manual = (PROJECT / "docs/tables.md").read_text()
    own = [name for name in FIELDS if not name.startswith(PARTS[1:])]
    assert [name for name in own if f"`{name}`" not in manual] == []


# Collections


def test_a_table_is_kept_whole_but_never_served_and_its_protected_posts_are_withheld(archive):
    rows = changed(rows_of(made.twarc_csv), 0, text="=1+1; -2 &amp;amp;")
    rows[3]["text"] = rows[0]["text"]
    cara = {"author_id": "77", "author.username": "cara", "author.protected": "WAHR"}
    content = saved(changed(rows, 4, **cara), "utf-16")
    with zipfile.ZipFile(archive.inbox / "study.zip", "w") as packed:
        packed.writestr("data/tweets.csv", content)
        packed.writestr("codes.csv", "id,meaning\n1,The text is ironic\n")
        packed.writestr("quiet-hour.csv", "id,from_user_name,text\n")
    said = archive.run("add", archive.inbox).stderr
    assert "1 post from protected accounts withheld" in said and "2 files ignored" in said
    assert archive.ids() == [each.id for each in (RETWEET, QUOTE, REPLY, FIRST)]
    assert "=1+1; -2 &amp;" in archive.card(FIRST.url).select_one(".text").text
    with (archive.path / "archive/tweets.csv.metadata-1.warc.gz").open("rb") as warc:
        kept = {
            each.rec_headers["WARC-Target-URI"]: each.content_stream().read()
            for each in ArchiveIterator(warc, check_digests="raise")
        }
    (url,) = (url for url in kept if kept[url] == content)
    assert archive.get(f"id_/{url}", status=None).status_code in (404, 451)

    exported = archive.inbox / "exported.csv"
    archive.run("export", "--format", "csv", "-o", exported)
    with some_replay.open(archive.root) as opened:
        opened.add(f"{archive.name}-again", exported)
        before, after = (
            [
                (each.id, each.text, each.author.id, each.reply_to, each.repost_of, each.quote_of)
                for each in opened[name].search("")
            ]
            for name in (archive.name, f"{archive.name}-again")
        )
    assert after == before and before[-1][2] == ANN.id


def test_a_deleted_post_in_our_own_export_is_kept_as_deleted(tmp_path):
    row = {"id": FIRST.id, "network": "twitter", "text": "a", "repost_of": "", "deleted": "false"}
    rows = [{**row, "id": REPLY.id, "deleted": "TRUE"}, row, {**row, "network": "mastodon"}]
    (tmp_path / "t.csv").write_bytes(saved([*rows, {**row, "id": QUOTE.id, "deleted": "?"}]))
    with some_replay.open(tmp_path) as archive:
        assert archive.add("c", tmp_path / "t.csv").skipped == 2
        found = {each.id: each.deleted for each in archive["c"].search("")}
    assert found == {FIRST.id: False, REPLY.id: True}


# Real files


def test_real_tables_give_their_samples(corpus, read):
    with (corpus / "SAMPLES.tsv").open() as listed:
        samples = [row for row in csv.DictReader(listed, delimiter="\t") if ".csv" in row["file"]]
    for sample in samples:
        found = read((corpus / sample["file"]).read_bytes())
        seen = next(each for each in found.seen if each.post.id == sample["post_id"])
        assert (len(found.posts), found.said) == (int(sample["posts"]), "")
        assert seen.author.handle == sample["handle"] and sample["text_fragment"] in seen.post.text
        assert seen.post.created_at == parse(sample["date"]).timestamp()
    assert len(samples) == 3


TWARC_CSV = """
import json, sys
from dataframe_converter import DataFrameConverter

for number, (path, options) in enumerate(json.loads(sys.argv[1])):
    pages = [json.loads(line) for line in open(path)]
    DataFrameConverter(**options).process(pages).to_csv(f"{number}.csv", index=False)
"""


def test_twarc_csvs_own_tables_give_what_their_json_gives(corpus, read, tmp_path):
    if not (pandas := PROJECT / ".pandas2").is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("run `make pandas2` first")
    names = ("brexit", "edited", "geo_tweets", "media_tweet", "quoted_edit")
    unusual = {"merge_retweets": False, "process_entities": False, "json_encode_text": True}
    cases = [(str(corpus / f"v2/{name}.jsonl"), {}) for name in names]
    cases.append((cases[0][0], unusual))
    command = [sys.executable, "-Wignore", "-c", TWARC_CSV, json.dumps(cases)]
    subprocess.run(command, cwd=tmp_path, env={"PYTHONPATH": pandas}, check=True, timeout=120)

    def facts(found, texts):
        return {
            post.id: (
                *(post.created_at, post.author_id, each.author and each.author.handle),
                *(post.reply_to, post.repost_of, post.quote_of, post.conversation_id),
                texts.get(post.repost_of or post.id),
            )
            for each in found.seen
            if each.direct and (post := each.post)
        }

    for number, (path, options) in enumerate(cases):
        both = read(Path(path).read_bytes()), read((tmp_path / f"{number}.csv").read_bytes())
        texts = [{each.post.id: each.post.text for each in found.seen} for found in both]
        if options:  # which leave a retweet its own cut text
            texts = [{key: text for key, text in each.items() if key in texts[1]} for each in texts]
        assert facts(both[1], texts[1]) == facts(both[0], texts[0]) != {} and not both[1].said, path
