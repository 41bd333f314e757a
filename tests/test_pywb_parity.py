"""Stock pywb and we answer the same requests on one folder, and differ only as the manual says."""

import gzip
import json
import re
from typing import NamedTuple

import pytest
import requests
from requests.adapters import HTTPAdapter, Retry

from tests.builders import BO, html_record, jsonl, posted, record, tweet, url_of, web_record
from tests.driving import PROGRAMS, PROJECT, Archive, add_here, free_port, http, running, serving

SITE = "http://a.example"
PAGE, FORM = f"{SITE}/page", f"{SITE}/form"
INNER = tweet("inner", id=42, by=BO, at="2020-05-05T05:05:05Z")
RETWEET = tweet(id=41, retweet_of=INNER)
TWEET = url_of(RETWEET)
ALL = "c/cdx?url=a.example/*&filter=!method:POST"
IN_2019 = ("Accept-Datetime", "Sun, 01 Dec 2019 00:00:00 GMT")


class Ask(NamedTuple):
    path: str
    header: tuple = ()
    form: tuple = ()
    method: str = "GET"


# Every parameter, output and modifier in the CDX, Memento and rewriter chapters of pywb's manual.
ALIKE = [
    *(f"c/cdx?url={url}" for url in (PAGE, "A.example/PAGE", "none.example", "*.b.example", TWEET)),
    *(f"c/cdx?url=b.example/x&matchType={kind}" for kind in ("exact", "prefix", "host", "domain")),
    *(f"{ALL}&{span}" for span in ("from=2020", "to=2019", "from=202001&to=20210101000000")),
    *(f"{ALL}&{more}" for more in ("limit=2", "sort=reverse", "sort=reverse&limit=2", "page=0")),
    *(f"c/cdx?url={PAGE}&sort=closest&closest=2021{more}" for more in ("", "&limit=1")),
    *(f"{ALL}&output={output}" for output in ("cdxj", "json", "link", "text", "unknown")),
    *(f"{ALL}&filter={no}{text}" for no in ("", "!") for text in ("mime:html", "=mime:text/html")),
    *(f"{ALL}&filter={text}" for text in ("~url:.*\\.css$", "!~mime:.*/html", "png", "!png")),
    f"{ALL}&filter==mime:text/html&filter=!=status:200",
    *(f"{ALL}&{name}=urlkey,timestamp,url&output=json" for name in ("fields", "fl")),
    *(f"{ALL}&{more}" for more in ("collapseTime=4", "pageSize=1")),
    f"{ALL}&resolveRevisits=true&filter=mime:text/html&fl=url,mime,orig.offset&output=json",
    "c/cdx?url=twitter.com/*&filter=!derived:true",
    f"{ALL}&showPagedIndex=true",
    f"c/cdx?url={SITE}/*&page=1&filter=mime:text/html&limit=10",
    "c/cdx",
    *(f"zip/cdx?url=z.example/*&{more}" for more in ("", "page=9", "pageSize=1&page=1")),
    *(f"zip/cdx?url=z.example/*&showNumPages=true{more}" for more in ("", "&pageSize=1")),
    *(f"c/timemap/{kind}/{url}" for kind in ("link", "cdxj", "json") for url in (PAGE, TWEET)),
    *(f"c/timemap/link/http://{url}" for url in ("none.example/", "b.example/xy", "b.example/*")),
    "collinfo.json",
    *(f"c/{at}{mod}/{PAGE}" for at in ("", "2019", "20210101000000") for mod in ("mp_", "id_")),
    *(f"c/2019{mod}/{PAGE}" for mod in ("if_", "fr_", "oe_")),
    *(f"c/2020{end}" for end in (f"js_/{SITE}/a.js", f"cs_/{SITE}/a.css", f"im_/{SITE}/a.png")),
    *(f"c/2020mp_/{SITE}/{name}" for name in ("moved", "gone", "a.js?_=123", "login")),
    f"c/2020id_/{SITE}/login",
    f"c/mp_/{FORM}",
    Ask(f"c/mp_/{PAGE}", IN_2019),
    Ask(f"c/2020id_/{SITE}/a.js", ("Range", "bytes=2-5")),
    Ask(f"c/2019mp_/{PAGE}", method="HEAD"),
    *(Ask(f"c/2020mp_/{FORM}", form=("q", word), method="POST") for word in ("one", "two")),
]

# By its name in the manual: each request that a difference is seen in, with both statuses.
UNLIKE = {
    "Derived rows": {
        "c/cdx?url=twitter.com/*": (200, 200),
        f"c/timemap/link/{url_of(INNER)}": (404, 200),
    },
    "POST rows": {f"c/cdx?url={FORM}*": (200, 200), f"c/cdx?url={FORM}": (200, 200)},
    "Order of fields": {f"{ALL}&resolveRevisits=true": (200, 200)},
    "Paging": {f"{ALL}&page=1": (200, 400), f"{ALL}&showNumPages=true": (200, 200)},
    "ZipNum summary": {"zip/cdx?url=z.example/*&showPagedIndex=true&output=json": (200, 200)},
    "Bad parameters": {f"{ALL}&limit=x": (500, 400), f"{ALL}&filter=~url:(": (500, 400)},
    "Cards": {f"c/mp_/{TWEET}": (200, 200), f"c/mp_/{url_of(INNER)}": (404, 200)},
    "Tweets' JSON": {f"c/id_/{TWEET}": (200, 200)},
    "Pages": {
        f"c/2019/{PAGE}": (200, 200),
        f"c/*/{PAGE}": (200, 200),
        "c/": (200, 200),
        "c/mp_/http://none.example/": (404, 404),
        "c/mp_/http://b.example/xy": (451, 451),
        "c/mp_/http://b.example/z": (404, 404),
    },
    "TimeGate": {Ask(f"c/{PAGE}", IN_2019): (200, 302)},
    "Matching": {
        f"c/im_/{SITE}/a.png?other=1": (200, 404),
        f"c/mp_/{SITE}/PAGE": (200, 404),
    },
    "Redirects": {f"c/id_/{SITE}/moved": (301, 301)},
    "Private records": {"c/id_/https://x.com/i/api/1.1/dm/inbox.json": (200, 404)},
}

# Where both servers answer 200, the bodies agree once these parts are taken out.
PARTS = {
    "Derived rows": rb'.*"derived": "true".*\n',
    "POST rows": rb'q=(one|two)|__wb_record=\w+|, "access": "allow"',
    "Order of fields": rb', "access": "allow"',
    "Tweets' JSON": rb"\n",
}

# The headers that may differ in any answer.
HEADERS = {
    "Caching": "cache-control",
    "Security headers": "content-security-policy|x-content-type-options|x-dns-prefetch-control",
    "Cookies": "(x-archive-orig-)?set-cookie",
    "Archived headers": "(x-archive-orig-)?refresh",
}
TRANSPORT = ("date", "server", "connection", "content-length", "transfer-encoding")


def fill(root):
    old, new = ({"date": f"{year}-01-01T00:00:00Z"} for year in (2019, 2021))
    dates = {"WARC-Date": "2023-01-01T00:00:00Z", "WARC-Refers-To-Date": new["date"]}
    revisit = {"WARC-Type": "revisit", "WARC-Target-URI": PAGE, "WARC-Refers-To-Target-URI": PAGE}
    crawl = [
        html_record(PAGE, "Old", '<a href="/moved">a link</a>', **old),
        html_record(PAGE, "New", '<img src="http://b.example/x">', **new),
        html_record(f"{SITE}/gone", "Gone", "", status="404 Not Found"),
        html_record(f"{SITE}/login", "Hello", "", Set_Cookie="id=1", Refresh="9; url=/page"),
        web_record(f"{SITE}/moved", status="301 Moved Permanently", Location=PAGE),
        web_record(f"{SITE}/a.js", b"location = '/page';", "text/javascript"),
        web_record(f"{SITE}/a.css", b"p { background: url(/a.png) }", "text/css"),
        web_record(f"{SITE}/a.png", mime="image/png"),
        *(
            web_record(f"http://{each}")
            for each in ("b.example/x", "b.example/xy", "b.example/z", "c.b.example/")
        ),
        *(posted(FORM, f"q={word}", word) for word in ("one", "two")),
        web_record("https://x.com/i/api/1.1/dm/inbox.json", b"{}", "application/json"),
    ]
    archive = Archive(root, "c", None)
    add_here(archive, archive.file(b"".join(crawl)), archive.file(jsonl(RETWEET)))
    (line,) = (each for each in archive.cdxj() if each.startswith("example,a)/page 2021"))
    revisit["WARC-Payload-Digest"] = f"sha1:{json.loads(line.split(' ', 2)[2])['digest']}"
    head = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n"
    add_here(archive, archive.file(record(revisit | dates, head)))

    rules = {"z": "exclude", "xy": "block"}  # pywb wants them in reverse order
    (archive.path / "acl/rules.aclj").write_text(
        "".join(f'example,b)/{end} - {{"access": "{rule}"}}\n' for end, rule in rules.items())
    )

    zipped = Archive(root, "zip", None)
    add_here(zipped, zipped.file(web_record(PAGE)))
    blocks, summary = b"", ""
    for n in range(3):
        key = f"example,z)/{n} 20200101000000"
        block = gzip.compress(
            f'{key} {{"url": "http://z.example/{n}", "offset": "{n}"}}\n'.encode()
        )
        summary += f"{key}\tpart\t{len(blocks)}\t{len(block)}\t{n + 1}\n"
        blocks += block
    indexes = zipped.path / "indexes"
    (indexes / "part.gz").write_bytes(blocks)
    (indexes / "all.idx").write_text(summary)
    (indexes / "all.loc").write_text(f"part\t{indexes}/part.gz\n")


def answer(server, ask):
    """The status, body and headers of an answer. Both servers are told that they are one host."""
    path, header, form, method = Ask(ask) if isinstance(ask, str) else ask
    headers = dict(filter(None, [("Host", "archive.example"), header]))
    request = http.prepare_request(requests.Request(method, server, headers, data=form and [form]))
    request.url = f"{server}/{path}"
    response = http.send(request, timeout=30, allow_redirects=False)
    kept = {name.lower(): value for name, value in response.headers.items()}
    kept = {name: value for name, value in kept.items() if name not in TRANSPORT}
    return {"status": response.status_code, "body": response.content, **kept}


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    """Returns stock pywb's answer to a request, and ours."""
    root, port = tmp_path_factory.mktemp("pywb"), free_port()
    fill(root)
    stock = f"http://127.0.0.1:{port}"
    command = [PROGRAMS / "wayback", "-d", root, "-b", "127.0.0.1", "-p", port]
    with running(command, root / "stock.log", r"(Starting) Gevent Server"), serving(root) as ours:
        http.mount(stock, HTTPAdapter(max_retries=Retry(8, backoff_factor=0.1)))
        yield lambda ask: (answer(stock, ask), answer(ours, ask))


def differences(theirs, ours):
    """The parts of two answers that differ, under the name in HEADERS or else under None."""
    found = {}
    for part in theirs.keys() | ours.keys():
        if theirs.get(part) != ours.get(part):
            name = next((n for n, headers in HEADERS.items() if re.fullmatch(headers, part)), None)
            found.setdefault(name, {})[part] = theirs.get(part), ours.get(part)
    return found


def test_answers_agree_but_for_the_listed_headers(both):
    found = {str(ask): differences(*both(ask)) for ask in ALIKE}
    assert {ask: each[None] for ask, each in found.items() if None in each} == {}
    assert {name for each in found.values() for name in each} == set(HEADERS)


@pytest.mark.parametrize("name", UNLIKE)
def test_each_listed_difference_is_real(both, name):
    for ask, statuses in UNLIKE[name].items():
        theirs, ours = both(ask)
        assert (theirs["status"], ours["status"]) == statuses, ask
        assert None in differences(theirs, ours), ask
        if name in PARTS and statuses == (200, 200):
            assert re.sub(PARTS[name], b"", theirs["body"]) == re.sub(
                PARTS[name], b"", ours["body"]
            )


def test_the_manual_lists_these_differences_and_no_others():
    page = (PROJECT / "docs/coming-from-pywb.md").read_text()
    table = page.partition("\n## Answers\n")[2].partition("\n## ")[0]
    assert sorted(re.findall(r"^\| (.+?) \|", table, re.MULTILINE)[1:]) == sorted(UNLIKE | HEADERS)
