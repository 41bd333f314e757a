"""Whatever mix of causes hides things, an item is shown exactly when it is counted."""

import json
import random
import re

import pytest

import some_replay
from some_replay import times
from some_replay.config import Settings
from tests.builders import html_record, jsonl, tweet, url_of, user
from tests.driving import PROJECT
from tests.forms import event

START, POSTS = times.parse_iso("2021-01-01"), 60


class World:
    """Random posts and causes, with a plain model of what they should hide."""

    def __init__(self, seed):
        self.random = choose = random.Random(seed)
        self.authors = [user(100 + n, f"u{n}", protected=choose.random() < 0.1) for n in range(8)]
        self.posts, self.follows = {}, []  # a pair's first post goes if the second does
        for number in range(1, POSTS + 1):
            self._add_post(number)
        self.notices, self.takedowns, self.rules = [], [], []
        self.config = {"some_replay": {"withhold_deleted": True}}
        self.causes = {n for n, post in self.posts.items() if post["user"]["protected"]}
        self.pages = [f"https://news.example/{n}" for n in range(4)]
        for _ in range(choose.randint(1, 5)):
            self._add_cause()

    def _add_post(self, number):
        choose, originals = (
            self.random,
            [p for p in self.posts.values() if p["text"].startswith("words")],
        )
        other = choose.choice(originals) if originals else None
        kind = (
            choose.choice(["plain", "retweet", "copy", "edit", "reply", "quote"])
            if other
            else "plain"
        )
        author, at = choose.choice(self.authors), times.iso(START + number * times.DAY)
        text, more = f"words {number} end", {}
        if kind == "copy":
            text = f"RT @{other['user']['screen_name']}: {other['text']}"
        elif kind == "edit":
            author, more = (
                other["user"],
                {"edit_history": {"edit_tweet_ids": [other["id_str"], str(number)]}},
            )
            self.follows.append((other["id"], number))
        elif kind != "plain":
            more = {
                {"retweet": "retweet_of", "reply": "reply_to", "quote": "quote_of"}[kind]: other
            }
        if kind in ("retweet", "copy", "edit"):
            self.follows.append((number, other["id"]))
        self.posts[number] = tweet(text, id=number, by=author, at=at, seen=at, **more)

    def _add_cause(self):
        choose = self.random
        post, author = self.posts[choose.randint(1, POSTS)], choose.choice(self.authors)
        profile, own = (
            author["screen_name"],
            {n for n, p in self.posts.items() if p["user"] is author},
        )
        match choose.choice(["post", "account", "page", "delete", "notice", "rule", "embargo"]):
            case "post":
                self.takedowns.append(url_of(post))
                self.causes.add(post["id"])
            case "account":
                self.takedowns.append(f"x.com/{profile}")
                self.causes |= own
            case "page":
                self.takedowns.append(choose.choice(self.pages))
            case "delete":
                self.notices.append(event("delete", tweet={"id": post["id_str"]}))
                self.causes.add(post["id"])
            case "notice":
                kind = choose.choice(["user_protect", "user_delete", "user_suspend"])
                self.notices.append(event(kind, user={"id": author["id_str"]}))
                self.causes |= own
            case "rule":
                access = json.dumps({"access": choose.choice(["block", "exclude"])})
                self.rules.append(f"com,twitter)/{profile} - {access}")
                self.causes |= own
            case "embargo" if "embargo" not in self.config:
                day = choose.randint(1, 10)
                self.config["embargo"] = {"before": times.timestamp(START + day * times.DAY + 1)}
                self.causes |= set(range(1, day + 1))

    def visible(self):
        hidden = set(self.causes)
        while more := {post for post, other in self.follows if other in hidden} - hidden:
            hidden |= more
        return {str(number) for number in self.posts.keys() - hidden}

    def build(self, root):
        (root / "config.yaml").write_text(json.dumps(self.config))
        (root / "posts").write_bytes(jsonl(*self.posts.values(), *self.notices))
        (root / "pages").write_bytes(b"".join(html_record(url, "T", "text") for url in self.pages))
        archive = some_replay.open(root)
        archive.add("c", [root / "posts", root / "pages"])
        (root / "collections/c/acl/rules.aclj").write_text("\n".join(self.rules))
        if self.takedowns:
            archive["c"].withhold(self.takedowns)
        return archive["c"]


def opens(get, url):
    try:
        return get(url)
    except (some_replay.WithheldError, some_replay.NotArchivedError):
        return None


@pytest.mark.parametrize("seed", range(30))
def test_an_item_is_shown_exactly_when_it_is_counted(tmp_path, seed):
    collection = (world := World(seed)).build(tmp_path)
    reader, visible = collection.reader(), world.visible()
    posts = {str(number): post for number, post in world.posts.items()}
    assert {n for n, post in posts.items() if opens(collection.post, url_of(post))} == visible
    assert {n for n, post in posts.items() if reader.gate.url(url_of(post)) == "allow"} == visible
    assert {post.id for post in collection.search()} == visible
    assert set(collection.to_arrow(columns="id")["id"].to_pylist()) == visible
    assert collection.count() == reader.searcher.overview().total == len(visible)
    assert collection.top_lists(["tags"]).posts == len(visible)
    for number in visible:
        thread = collection.thread(url_of(posts[number]))
        assert thread.total_replies == len(thread.replies)
        for reference in ("repost_of", "quote_of"):
            listed = reader.threads.referring(reference, int(number), POSTS).views
            assert reader.threads.count(reference, int(number)) == len(listed)
    profiles = (opens(collection.account, f"x.com/{a['screen_name']}") for a in world.authors)
    accounts = {account.id for account in collection.search(type="account")}
    assert {each.id for each in profiles if each} == accounts
    assert collection.count(type="account") == len(accounts)
    pages = {url for url in world.pages if reader.resources.exact(url)}
    assert {page.url for page in collection.search(type="page")} == pages
    assert collection.count(type="page") == len(pages)


def test_only_the_gate_reads_the_settings_that_restrict():
    names = ("show_protected", "withhold_deleted", "trust_acl_user", "download_limit")
    assert set(names) <= set(Settings.__struct_fields__)
    read = re.compile(rf"\.({'|'.join(names)})\b")
    files = (PROJECT / "some_replay").rglob("*.py")
    assert {path.parent.name for path in files if read.search(path.read_text())} == {"access"}
