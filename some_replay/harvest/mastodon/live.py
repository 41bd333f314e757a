"""What is being posted: from a stream, or else by polling timelines."""

from contextlib import suppress
from functools import partial
from urllib.parse import quote

import requests

from some_replay.errors import UnreadableError
from some_replay.harvest.coverage import ALL
from some_replay.harvest.failures import RefusedError
from some_replay.harvest.http import lines_of
from some_replay.harvest.mastodon.api import Api, public_part
from some_replay.harvest.session import Session
from some_replay.harvest.stream import StreamCoverage
from some_replay.harvest.walking import Turn, position_of, walk
from some_replay.networks.decoding import load, object_at, text_at, time_at

_SILENCE = 90  # seconds; a server sends a heartbeat every 15


def source_of(tag: str) -> str:
    return f"#{tag}" if tag else "the public stream"


def poll(session: Session, timelines: dict[str, Turn], source: str = ALL) -> None:
    session.poll(partial(_look, session, timelines), session.settings["poll"], source)


def _look(session: Session, timelines: dict[str, Turn]) -> None:
    for name, turn in timelines.items():
        if name in session.cursors or begin(session, name, turn):
            walk(session, name, turn)


def begin(session: Session, source: str, turn: Turn) -> bool:
    """Sets a new source's cursor, and tells whether it has posts since the order's first run.

    A live harvest leaves out what was posted before its first run.
    """
    done, token, has_newer = "", None, False
    began = session.cursors.get("began", int(session.coverage.began))  # a cursor in older files
    while True:
        page = turn(token, "")
        session.connected()
        for position, status in page.entries:
            if (time_at(status, "created_at") or 0) >= began:
                has_newer, done = True, ""
            elif status or not has_newer:  # one that is not public has no date here
                done = done or position
        if done or page.next in (None, token):
            session.cursors.setdefault(source, {"done": done})
            return has_newer
        token = page.next


class LiveStream:
    """Listens to the stream of one hashtag, or to the public stream.

    It replaces the listener of Mastodon.py, which would end the stream at a malformed event.
    """

    def __init__(self, session: Session, tag: str) -> None:
        self._session, self._tag, self._cursor = session, tag, f"#{tag}"
        self._api, self._is_polled = Api(session), False
        timeline = Api(session).of_tag(tag)  # with its own client, for the last look's thread
        self._coverage = StreamCoverage(
            session,
            source_of(tag),
            [self._cursor],
            partial(_look, session, {self._cursor: timeline}),
            lacking=f"deletions and edits of {source_of(tag)}",
            owed_from=session.began_at,
        )

    def listen(self) -> None:
        client, session, self._is_polled = self._api.client, self._session, False
        timeline = self._api.of_tag(self._tag)
        stream = partial(client.stream_hashtag, quote(self._tag, safe=""))
        if self._cursor not in session.cursors:
            with suppress(RefusedError):  # the catch-up meets the same refusal, and records the gap
                begin(session, self._cursor, timeline)
        try:
            with self._coverage.connection():
                self._api.call(
                    stream if self._tag else client.stream_public, self, timeout=_SILENCE
                )
        except RefusedError as error:
            session.log(f"{error}. Reading the timeline instead, which tells of no deletions.")
            self._is_polled = True
            poll(session, {self._cursor: timeline}, source_of(self._tag))

    def last_look(self) -> None:
        self._session.wait_for_stop()
        if not self._is_polled:
            self._coverage.last_look()

    def handle_stream(self, response: requests.Response) -> None:
        self._coverage.opened()
        event: dict[bytes, list[bytes]] = {}
        for line in lines_of(response):
            self._coverage.heard()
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
                self._coverage.heard(position_of(status["id"]))
