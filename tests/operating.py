"""The console, as an operator's browser uses it."""

import sqlite3
from contextlib import closing, contextmanager
from urllib.parse import urljoin

import requests
from bs4 import BeautifulSoup

from tests.driving import PROGRAMS, run, running, words
from tests.harvesting import LOCAL
from tests.standins.server import until

PASSWORD = "a long enough one"


def add_operators(root, *names, config=LOCAL):
    (root / "config.yaml").write_text(config)
    for name in names:
        run(root, "users", "add", name, input=f"{PASSWORD}\n")


def console(root, *arguments, **options):
    command = [PROGRAMS / "some-replay", "--root", root, "console", "--port", 0, *arguments]
    return running(command, root / "console.log", **options)


def stored(root, sql):
    with closing(sqlite3.connect(root / "console/console.db", timeout=30)) as db, db:
        return db.execute(sql).fetchall()


@contextmanager
def no_run_left(root):
    """Runs outlive their console, and must not outlive a test."""
    try:
        yield
    finally:
        stored(root, "UPDATE runs SET state = 'stopping' WHERE state = 'running'")


def parsed(answer):
    return BeautifulSoup(answer.text, "html.parser")


class Operator(requests.Session):
    def __init__(self, url, name=None, password=PASSWORD):
        super().__init__()
        self.url, self.trust_env = url, False
        if name:
            assert self.submit("/login", name=name, password=password).url == f"{url}/"

    def page(self, path="/"):
        return parsed(self.get(self.url + path))

    def submit(self, path, headers=(), **fields):
        token = self.page("/login").select_one("[name=csrf_token]")["value"]
        headers = {"Origin": self.url, **dict(headers)}
        return self.post(self.url + path, {"csrf_token": token, **fields}, headers=headers)

    def start(self, *servers, **fields):
        settings = {name: value for server in servers for name, value in server.settings.items()}
        networks = sorted({name.partition(".")[0] for name in settings})
        usual = {"collection": "new", "mode": "filter", "track": "#ferry", "duration": "90s"}
        return self.submit("/new", network=networks, **(usual | settings | fields))

    def answer(self, page, **changes):
        """Sends the main form of a page as a browser would, with these fields changed."""
        form, fields = parsed(page).select_one("main form"), {}
        for each in form.select("input[name], option[selected]"):
            is_tick = each.get("type") in ("checkbox", "radio")
            if not is_tick or each.has_attr("checked"):
                value = each.get("value", "on" if is_tick else "")
                fields.setdefault(each.get("name") or each.parent["name"], []).append(value)
        url = urljoin(page.url, form.get("action", ""))
        return self.post(url, fields | changes, headers={"Origin": self.url})

    def wait_for(self, job, state):
        until(lambda: words(self.page().select_one(f"#state-{job}")) == state)
        return self.page(f"/jobs/{job}")
