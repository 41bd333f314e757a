"""Makes a small invented root with everything that users store.

At a release, run `python -m tests.releases.make tests/releases/N.tar.gz` on its commit.
"""

import sys
import tarfile
import tempfile
from pathlib import Path

from tests.builders import (
    BO,
    html_record,
    jsonl,
    photo,
    tweet,
    url_of,
    user,
    v2_page,
    v2_tweet,
    web_record,
)
from tests.driving import Archive
from tests.operating import Operator, add_operators, console
from tests.posts import skeet, toot
from tests.standins.bluesky import Bluesky

CONFIG = """some_replay:
  operator: Skarholm Library
  withhold_deleted: true
  fetch: {allow_addresses: [127.0.0.1], delay_seconds: 0}
"""


def fill(archive):
    first = tweet("The #ferry sails https://news.example/a", id=1, media=[photo("A", "A buoy")])
    taken = tweet("taken down", id=3, media=[photo("B")])
    posts = [
        *(first, tweet(id=2, by=BO, retweet_of=first), taken),
        tweet("by a withheld account", id=4, by=user(103, "cy")),
        tweet("under a rule", id=5, by=user(104, "dee")),
        tweet("deleted", id=6),
        tweet("from a cove", id=7, by=BO, reply_to=first, place={"full_name": "Hidden Cove"}),
        v2_page([v2_tweet(8, "edited", edit_history_tweet_ids=["8", "9"])]),
        toot("a toot"),
    ]
    notices = [
        {"delete": {"status": {"id_str": "6"}}},
        {"scrub_geo": {"user_id_str": "102", "up_to_status_id_str": "7"}},
    ]
    pictures = (web_record(photo(name)["media_url_https"]) for name in "AB")
    web = b"".join([*pictures, html_record("https://news.example/a", "Tides", "High water")])
    files = {"posts": jsonl(*posts), "notices": jsonl(*notices), "web.warc.gz": web}
    archive.run("add", *(archive.file(content, name) for name, content in files.items()))
    archive.run("withhold", url_of(taken), "x.com/cy", "--reason", "Case 1, by letter")
    (archive.path / "acl/rules.aclj").write_text('com,twitter)/dee - {"access": "block"}\n')
    (archive.path / "metadata.yaml").write_text("title: The last ferry\n")


def make(root):
    add_operators(root, "ada", config=CONFIG)
    fill(Archive(root, "new", None))
    with Bluesky() as bluesky, console(root) as url:
        bluesky.posts.append(skeet("#ferry from Bluesky"))
        ada = Operator(url, "ada")
        ada.start(bluesky, mode="search")
        ada.wait_for(1, "Finished")
        ada.start(bluesky, mode="search", track="#later", start="2090-01-01T00:00:00Z")
        ada.wait_for(2, "Scheduled")


def anonymous(member):
    member.uname = member.gname = ""
    return member


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, tarfile.open(sys.argv[1], "w:gz") as packed:
        make(Path(folder))
        for name in ("config.yaml", "collections", "console"):
            packed.add(Path(folder, name), name, filter=anonymous)
