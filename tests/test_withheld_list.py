"""withheld.txt and `--file`, as people and spreadsheets save them."""

import pytest

from tests.builders import html_record, tweet

ONE, TWO, STAYS = (f"https://twitter.com/ada/status/{number}" for number in (1, 2, 3))
PAGE, WITH_COMMA = "https://news.example/a", "https://news.example/b,c"
HEADING = "# Withheld from public view. URL, time, reason and the URL as given"
LISTS = {
    "commas": f'"{HEADING}",,\n{ONE},2021-03-01T10:00Z,Case 1,{ONE}\n{TWO},,,\n{PAGE},,,\n,,,\n',
    "semicolons": f"{ONE};01.03.2021 10:00;by {STAYS}\r\n{TWO};Case 2\r\n{PAGE};Case 3\r\n",
    "quoted": f'"url","reason"\n"{ONE}","Case 1"\n"{TWO}","a, b"\n"{PAGE}","Case 3"\n',
    "spaces": f"{ONE} {TWO} {PAGE}\n",
    "tabs": f"{ONE}\t{TWO}\n{PAGE}\t\tas {STAYS} asked\n",
    "in a row": f"{ONE}?s=20,{TWO}; {PAGE}\n",
    "pasted": f"sep=;\n URL ; reason\n{ONE}\u200b，{TWO}{PAGE}\n",
    "remarks": f"{ONE} # as {STAYS} asked\n<{TWO}> see letter.pdf\n{PAGE},spam\n",
}


@pytest.fixture(scope="module")
def filled(new_archive):
    archive = new_archive()
    archive.add(*(tweet(id=number) for number in (1, 2, 3)))
    archive.add_warc(
        *(html_record(url, "Title", "Text") for url in (PAGE, WITH_COMMA, WITH_COMMA[:-2]))
    )
    return archive


@pytest.fixture
def archive(filled):
    (filled.path / "withheld.txt").write_text("")
    return filled


def shown(archive):
    pages = {hit["url"] for hit in archive.api("search", type="page")["hits"]}
    return sorted(archive.ids()), pages


@pytest.mark.parametrize("form", LISTS)
def test_every_url_of_a_saved_list_counts_and_none_in_a_reason(archive, form):
    (archive.path / "withheld.txt").write_text(LISTS[form])
    assert shown(archive) == (["3"], {WITH_COMMA, WITH_COMMA[:-2]})


@pytest.mark.parametrize("form", ["commas", "semicolons", "in a row"])
def test_a_file_of_requests_is_read_as_the_list_is(archive, form):
    archive.run("withhold", "--file", archive.file(LISTS[form].encode()))
    assert shown(archive) == (["3"], {WITH_COMMA, WITH_COMMA[:-2]})


def test_a_comma_is_part_of_a_url_where_that_is_certain_and_else_both_readings_hide(archive):
    archive.run("withhold", WITH_COMMA, f"{ONE},{TWO}")
    assert shown(archive) == (["3"], {PAGE, WITH_COMMA[:-2]})
    archive.run("release", WITH_COMMA)
    archive.run("withhold", "--file", archive.file(f'"{WITH_COMMA}"\n'.encode()))
    assert shown(archive)[1] == {PAGE, WITH_COMMA[:-2]}
    for line in (f'"{WITH_COMMA}",Case 1', f'"{WITH_COMMA}";"Case 1"'):
        (archive.path / "withheld.txt").write_text(line)
        assert shown(archive)[1] == {PAGE, WITH_COMMA[:-2]}
    (archive.path / "withheld.txt").write_text(WITH_COMMA)
    assert shown(archive)[1] == {PAGE}


@pytest.mark.parametrize("path", ["x,,y", "x;2021-01-01;y", "x|y", "x,"])
def test_an_odd_url_is_withheld_as_it_is_given(archive, path):
    archive.run("withhold", url := f"https://odd.example/{path}")
    archive.get(f"id_/{url}", 451)
    archive.get("id_/https://odd.example/x", 404)


@pytest.mark.parametrize("between", [" and ", ",,", "\t\t\t", ";2024-01-02;"])
def test_a_url_that_may_or_may_not_be_meant_is_refused_by_its_line(archive, between):
    lines = f"# by hand\n{ONE}{between}{TWO}\n"
    said = archive.run("withhold", "--file", archive.file(lines.encode()), status=2).stderr
    assert "Line 2 of" in said and f"has {TWO} after other text" in said
    for each in (lines, f"link,{ONE}"):
        (archive.path / "withheld.txt").write_text(each)
        archive.api("search", 503)


def test_a_reason_may_be_just_a_url(archive):
    archive.run("withhold", ONE, "--reason", STAYS)
    assert shown(archive)[0] == ["2", "3"]


def test_releasing_one_url_of_a_line_keeps_the_others(archive):
    (archive.path / "withheld.txt").write_text(f"{ONE}, {TWO}, Case 9\n")
    archive.run("release", ONE)
    assert shown(archive)[0] == ["1", "3"]
    assert "Case 9" in (archive.path / "withheld.txt").read_text()


def test_a_lost_list_closes_the_collection(archive):
    archive.run("withhold", ONE)
    (archive.path / "withheld.txt").unlink()
    archive.api("search", 503)
    assert "put an empty file there" in archive.run("withhold", TWO, status=2).stderr
