"""What is being posted: from a stream, or else by polling timelines."""

import time
from collections.abc import Callable
from functools import partial
from urllib.parse import quote

import requests

from some_replay.errors import UnreadableError
from some_replay.harvest.failures import RefusedError
from some_replay.harvest.http import lines_of
from some_replay.harvest.mastodon.api import Api, public_part
from some_replay.harvest.session import Session
from some_replay.harvest.walking import Turn, position_of, reach, walk
from some_replay.networks.decoding import load, object_at, text_at, time_at

BEGAN = "began"  # the cursor that holds when the order was first run
_SILENCE = 90  # seconds; a server sends a heartbeat every 15


def poll(session: Session, sources: dict[str, Turn]) -> None:
    def look() -> None:
        for source, turn in sources.items():
            if source in session.cursors or begin(session, source, turn):
                walk(session, source, turn)

    session.poll(look, session.settings["poll"])


def begin(session: Session, source: str, turn: Turn) -> bool:
    """Sets a new source's cursor, and tells whether it has posts since the order's first run.

    A live harvest leaves out what was posted before its first run.
    """
    done, token, has_newer = "", None, False
    while source not in session.cursors:
        page = turn(token, "")
        session.connected()
        for position, status in page.entries:
            if (time_at(status, "created_at") or 0) >= session.cursors[BEGAN]:
                has_newer, done = True, ""
            elif status or not has_newer:  # one that is not public has no date here
                done = done or position
        if done or page.next in (None, token):
            session.cursors[source] = {"done": done}
        token = page.next
    return has_newer


class LiveStream:
    """Listens to the stream of one hashtag, or to the public stream.

    It replaces the listener of Mastodon.py, which would end the stream at a malformed event.
    """

    def __init__(self, session: Session, tag: str) -> None:
        self._session, self._tag, self._source = session, tag, f"#{tag}"
        self._api = Api(session)
        self._timeline = self._api.of_tag(tag)
        self._has_timeline = True

    def listen(self) -> None:
        client, session = self._api.client, self._session
        stream = partial(client.stream_hashtag, quote(self._tag, safe=""))
        self._with_timeline(begin)
        try:
            self._api.call(stream if self._tag else client.stream_public, self, timeout=_SILENCE)
        except RefusedError as error:
            session.log(f"{error}. Reading the timeline instead, which tells of no deletions.")
            poll(session, {self._source: self._timeline})

    def _with_timeline(self, step: Callable[[Session, str, Turn], object]) -> None:
        try:
            if self._has_timeline:
                step(self._session, self._source, self._timeline)
        except RefusedError as error:
            self._session.log(f"{error}. What the stream misses cannot be read afterwards.")
            self._has_timeline = False

    def handle_stream(self, response: requests.Response) -> None:
        session, heard = self._session, f"heard {self._source}"
        session.connected()
        self._with_timeline(walk)  # once connected, so that nothing falls between the two
        if heard in session.cursors:
            lost = "deletions and edits" if self._has_timeline else "posts, deletions and edits"
            session.gap(
                session.cursors[heard],
                f"{lost} of {self._source if self._tag else 'the public stream'} are missing",
            )
        session.cursors[heard] = int(time.time())
        event: dict[bytes, list[bytes]] = {}
        for line in lines_of(response):
            session.cursors[heard] = int(time.time())
            name, _, value = line.partition(b":")
            if line:
                event.setdefault(name, []).append(value.removeprefix(b" "))
            else:
                self._take(*(b"\n".join(event.get(each, ())) for each in (b"event", b"data")))
                event = {}

    def _take(self, kind: bytes, data: bytes) -> None:
        session = self._session
        if kind == b"delete":
            session.keep({"event": "delete", "payload": data.decode(errors="replace").strip('"')})
        elif kind in (b"update", b"status.update"):
            try:
                status = object_at(load(data))
                if not text_at(status, "visibility"):
                    raise UnreadableError("it is no status")
            except UnreadableError as error:
                session.malformed(data, str(error))
                return
            if public := public_part(status):
                session.keep(public)
            else:
                session.leave_out()
            if "id" in status:
                reach(session, self._source, position_of(status["id"]))
