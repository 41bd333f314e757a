"""Twitter's pages as files and folders, as browsers and downloaders leave them."""

import gzip
import json
from email.message import EmailMessage

import pytest

from some_replay.errors import UserError
from tests.builders import tweet, zipped
from tests.driving import add_here, run
from tests.pages import login_wall, page_tweet, profile_page, scrolled, status_page, web_page

ID = 1100000000000000001
STATUS = f"https://twitter.com/ada/status/{ID}"


def folder(archive, files):
    for name, content in files.items():
        path = archive.inbox / "saved" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return archive.inbox / "saved"


def captures(archive):
    rows = archive.cdx("twitter.com/*")
    return sorted((row["url"], row["timestamp"]) for row in rows if "derived" not in row)


def warcs(archive):
    return sorted(path.name for path in (archive.path / "archive").iterdir())


def test_a_saved_page_is_stored_unchanged_under_its_own_url_at_an_estimated_time(archive):
    page = status_page(ID, "Ebb and flød")
    add_here(archive, archive.file(page, "Ada on Twitter.html"))
    about = archive.api("about", url=STATUS)
    assert about["seen_at_estimated"] and about["record"]["source_file"] == "Ada on Twitter.html"
    ((url, stamp),) = captures(archive)
    assert url == STATUS and archive.get(f"{stamp}id_/{url}").content == page
    assert (
        "Ebb and flød" in archive.card(STATUS).text and warcs(archive)[-1] == "saved-pages.warc.gz"
    )


def test_convert_takes_one_too_with_the_time_that_it_is_told(archive, tmp_path):
    file = archive.file(gzip.compress(status_page()), "page.html.gz")
    done = run(tmp_path, "convert", file, "-o", tmp_path / "out", "--collected-at", "2019-06-01")
    assert "1 post " in done.stderr
    add_here(archive, tmp_path / "out")
    about = archive.api("about", url=STATUS)
    assert (about["seen_at"], about["seen_at_estimated"]) == ("2019-06-01T00:00:00Z", False)


def test_a_page_from_the_wayback_machine_or_singlefile_has_its_time(archive):
    toolbar = f'<head><script>__wm.wombat("{STATUS}","20190601120000");</script>'.encode()
    comment = b"""<!--\n Page saved with SingleFile \n url: https://x.com/bo \n saved date: \
Sat Jun 01 2019 16:00:00 GMT+0200 (CEST)\n-->"""
    files = {"a.htm": status_page().replace(b"<head>", toolbar), "b.html": comment + profile_page()}
    add_here(archive, folder(archive, files))
    assert captures(archive) == [(STATUS, "20190601120000")]
    assert [row["timestamp"] for row in archive.cdx("x.com/bo")] == ["20190601140000"]


def test_a_downloaders_folder_becomes_one_warc_and_can_be_added_again_as_it_grows(archive):
    post = tweet("as JSON")
    files = {
        f"twitter.com/20190601120000/ada/status/{ID}/index.html": status_page(),
        f"twitter.com/20220601120000/ada/status/{post['id']}/index.html": json.dumps(post).encode(),
        "20190602120000/twitter.com/ada%3Fpage=2": profile_page([page_tweet(ID + 1)]),
        "twitter.com/20190603120000/cy/index.html": login_wall(),
    }
    add_here(archive, folder(archive, files))
    assert warcs(archive) == ["saved.metadata-1.warc.gz", "saved.warc.gz"]
    more = {"twitter.com/20190604120000/cy/index.html": login_wall()}
    assert "4 saved page(s) are already there" in add_here(archive, folder(archive, more)).text
    add_here(archive, archive.file(zipped(files | more)))
    assert len(warcs(archive)) == 4 and len(archive.ids()) == 3
    assert captures(archive) == [
        (STATUS, "20190601120000"),
        (f"https://twitter.com/ada/status/{post['id']}", "20220601120000"),
        ("https://twitter.com/ada?page=2", "20190602120000"),
        ("https://twitter.com/cy", "20190603120000"),
        ("https://twitter.com/cy", "20190604120000"),
    ]


def test_other_html_and_the_files_beside_a_page_are_ignored(archive):
    files = {
        "Ada.html": status_page(),
        "Ada_files/bundle.js": b'({"id_str": 1, "full_text": 2})',
        "more.json": scrolled([page_tweet(ID + 1), page_tweet(ID + 2)]),
        "blog.html": web_page(page_tweet(ID + 3), "https://example.org/blog"),
        "notes.html": web_page("About twitter"),
        "inbox.html": web_page(page_tweet(ID + 4), "https://twitter.com/messages"),
    }
    report = add_here(archive, folder(archive, files))
    assert (report.ignored, report.skipped) == (4, 0)
    assert sorted(archive.ids()) == [str(ID + number) for number in range(3)]
    with pytest.raises(UserError, match="unknown kind of file"):
        add_here(archive, archive.inbox / "saved/blog.html")


def test_pages_that_came_along_from_other_sites_give_no_posts(archive):
    files = {
        "Article.html": web_page("News"),
        "Article_files/advert.html": status_page(ID + 1),
        "twitter.com/ada.html": profile_page([page_tweet(ID)]),
        "linked.example/index.html": status_page(ID + 2),
        "linked.example/twitter.com/ada/index.html": profile_page([page_tweet(ID + 3)]),
    }
    add_here(archive, folder(archive, files))
    assert archive.ids() == [str(ID)]
    add_here(archive, archive.inbox / "saved/linked.example/index.html")
    assert len(archive.ids()) == 2


def test_a_mirrors_page_is_stored_under_twitters_url_and_names_its_own(archive):
    mirrored = f"https://nitter.example/ada/status/{ID}"
    head = '<meta property="og:site_name" content="Nitter" />'
    add_here(archive, archive.file(web_page(page_tweet(ID), mirrored, head=head)))
    about = archive.api("about", url=STATUS)
    assert (about["page"]["url"], about["record"]["copied_from"]) == (STATUS, mirrored)
    assert mirrored in archive.html(f"_/about?url={STATUS}").select_one("#copied-from").text


def test_mhtml_gives_its_page_and_its_pictures(archive):
    picture, message = "https://pbs.twimg.com/media/Tide.jpg", EmailMessage()
    message["Date"] = "Sat, 1 Jun 2019 12:00:00 -0000"
    link = '<a href="https://t.co/p" data-pre-embedded="true">pic.twitter.com/p</a>'
    page = status_page(html=link, photo=picture).decode()
    message.add_related(page, "html", headers=[f"Content-Location: {STATUS}?s=20"])
    message.add_related(b"pixels", "image", "jpeg", headers=[f"Content-Location: {picture}"])
    add_here(archive, archive.file(bytes(message), "Ada.mhtml"))
    assert captures(archive) == [(f"{STATUS}?s=20", "20190601120000")]
    assert archive.card(STATUS).select_one("img[src$='Tide.jpg']")
    assert archive.get(f"im_/{picture}").content == b"pixels"
