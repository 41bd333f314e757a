"""Reads a board's list of threads, and then each thread that has changed."""

from typing import Any

from fourchan.network import FourChan
from some_replay.harvest import Harvester, Order, Parameter, RefusedError, Session
from some_replay.harvest.http import json_of
from some_replay.networks.decoding import object_at, objects


class FourChanHarvester(Harvester):
    name, title, icon = FourChan.name, FourChan.title, FourChan.icon
    modes = ("filter", "search")  # watch the board, or read it once
    is_narrow = True
    has_languages = False
    parameters = (
        Parameter("board", "Board", required=True, help="Such as po."),
        Parameter("poll", "Seconds between looks", "number", 60.0, minimum=10),
        Parameter("server", "API server", "url", "https://a.4cdn.org"),
        Parameter("files", "File server", "url", "https://i.4cdn.org"),
    )

    def refusal(self, order: Order) -> str | None:
        return None if order.settings["board"].isalnum() else "a board has only letters and digits"

    def run(self, session: Session) -> None:
        if session.order.mode == "filter":
            session.poll(lambda: self._look(session), session.settings["poll"])
        else:
            self._look(session)

    def _look(self, session: Session) -> None:
        pages = objects(_get(session, "threads"))
        threads = {str(t.get("no")): t for page in pages for t in objects(page.get("threads"))}
        session.connected()
        for number in session.cursors.keys() - threads.keys() if threads else ():
            del session.cursors[number]  # it has fallen off the board
        for number, thread in threads.items():
            known = session.cursors.get(number, {"modified": None, "posts": []})
            if number.isdigit() and known["modified"] != thread.get("last_modified"):
                posts = self._read_thread(session, int(number), known["posts"])
                session.cursors[number] = {"modified": thread.get("last_modified"), "posts": posts}

    def _read_thread(self, session: Session, thread: int, before: list[int]) -> list[Any]:
        added = {"board": session.settings["board"], "files": session.settings["files"]}
        try:
            posts = objects(object_at(_get(session, f"thread/{thread}")).get("posts"))
        except RefusedError as error:
            if error.status != 404:
                raise
            return before  # it has gone since the list was made
        for post in posts:
            if post.get("no") not in before:
                session.keep({**post, **added})
        numbers = [post.get("no") for post in posts]
        for gone in (each for each in before if posts and each not in numbers):
            session.keep({"no": gone, "resto": thread, "deleted": True, **added})
        return numbers


def _get(session: Session, path: str) -> Any:
    session.wait(1)  # the API allows one request a second
    settings = session.settings
    return json_of(session.http.get(f"{settings['server']}/{settings['board']}/{path}.json"))
