"""Accounts for a stream that cannot be resumed, but whose breaks can be read from lists."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from some_replay import times
from some_replay.harvest.failures import RefusedError
from some_replay.harvest.session import Session
from some_replay.harvest.walking import done_in, reach

_LAG = 30  # seconds by which a stream, or a list, may be behind what has been posted
_PROMPT = 10  # seconds that a run may take to start and connect
_IN_FLIGHT = 1  # seconds for a stream to deliver what a list has shown


class StreamCoverage:
    """Claims a stream's time: by its lists when it connects and at the stop, else as it speaks.

    A silent stream proves nothing, which is why the lists have the last word.
    """

    def __init__(
        self,
        session: Session,
        source: str,
        lists: Sequence[str],
        read_lists: Callable[[], None],
        *,
        lacking: str | None,
        owed_from: float = 0,
    ) -> None:
        """`lists` names the cursors that `read_lists` walks.

        `lacking` says what only the stream can give. That is not owed before `owed_from`.
        """
        self._session, self._source, self._lists = session, source, lists
        self._read_lists, self._lacking, self._owed_from = read_lists, lacking, owed_from
        self._heard, self._reading = f"heard {source}".strip(), threading.Lock()
        self._opened_at: float | None = None
        self._is_settled, self._newest = False, ""

    @contextmanager
    def connection(self) -> Iterator[None]:
        """Marks the stream as broken when the block ends."""
        try:
            yield
        finally:
            self._opened_at = None

    def opened(self) -> None:
        """Catches up. Call it once connected, so that nothing falls between lists and stream."""
        session, now = self._session, time.time()
        session.connected()
        try:
            self._catch_up()
        except RefusedError as error:
            start = session.coverage.until(self._source)
            session.gap(start, f"posts are missing, as they cannot be read afterwards: {error}")
            session.has_had_trouble = True
        self._record_lack(now, is_connecting=True)
        self._newest = max(self._newest, self._listed())
        self._opened_at, self._is_settled = now, False
        session.coverage.claim(now, self._source)

    def heard(self, position: str = "") -> None:
        """Notes a heartbeat, or a post that has been dealt with and has this position."""
        session, passed = self._session, time.time() - _LAG
        self._newest = max(self._newest, position)
        if self._opened_at is None or passed < self._opened_at:
            return
        if not self._is_settled:  # only now do the lists surely have all from before the stream
            with suppress(RefusedError):
                self._catch_up()
            self._is_settled = True
        for name in self._lists if self._newest else ():
            reach(session, name, self._newest)
        session.cursors[self._heard] = max(int(passed), self._opened_at)
        session.coverage.claim(passed, self._source)

    def last_look(self) -> None:
        """Waits for the stop, and then reads from the lists what the stream has not given."""
        session = self._session
        session.wait_for_stop()
        now = time.time()
        try:
            self._catch_up()
        except RefusedError as error:
            session.give_up(str(error))
            return
        deadline = time.monotonic() + _IN_FLIGHT
        while self._opened_at is None or self._listed() > self._newest:
            if time.monotonic() > deadline:  # the stream is down, or has stalled
                self._record_lack(now, is_connecting=False)
                break
            session.wait(0.02)
        session.coverage.claim(now, self._source)

    def _catch_up(self) -> None:
        with self._reading:
            self._read_lists()

    def _listed(self) -> str:
        return max(done_in(self._session, name) for name in self._lists)

    def _record_lack(self, now: float, *, is_connecting: bool) -> None:
        """Records that the lists stood in until now, and so what only the stream has is missing.

        That is owed only from the first connection, if nothing has held it up.
        """
        session = self._session
        heard = session.cursors.get(self._heard, 0)
        owed_from = max(self._owed_from, 0 if heard else session.coverage.began)
        is_first = heard < owed_from
        is_prompt = is_first and now - owed_from < _PROMPT and not session.has_had_trouble
        if self._lacking and is_connecting and is_prompt:
            session.log(f"{self._lacking} are collected from {times.iso(int(now))}.")
        elif self._lacking:
            session.gap(max(heard, owed_from), f"{self._lacking} are missing: there was no stream")
        session.cursors[self._heard] = now
