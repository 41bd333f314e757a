"""All that a harvester is given: its order, a way to the network, and a way into the archive."""

import queue
import random
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Literal, NoReturn

import msgspec
from msgspec import Struct, structs

from some_replay.config import FetchSettings
from some_replay.errors import UnreadableError
from some_replay.harvest.coverage import ALL, Coverage, Gap
from some_replay.harvest.cursors import Cursors
from some_replay.harvest.failures import ConnectionLostError, HarvestError, Stopped
from some_replay.harvest.http import Http, RequestPolicy
from some_replay.harvest.order import LIVE, Condition, Order
from some_replay.harvest.recorder import Recorder
from some_replay.harvest.sieve import Sieve
from some_replay.networks import Network
from some_replay.networks.decoding import Json

MOST_ATTEMPTS = 6  # in a row, unless a live harvest has been under way
LONGEST_PAUSE = 300
_STEADY = 60  # seconds without a failure, after which the pauses are short again


class Progress(Struct):
    """One network's state and counts in a run. The console stores them."""

    state: Literal["connecting", "collecting", "reconnecting", "done", "incomplete", "failed"] = (
        "connecting"
    )
    posts: int = 0
    deletions: int = 0
    gaps: int = 0
    not_public: int = 0
    error: str = ""
    open_gaps: int = 0  # those that a kill would add to `gaps`


class Session:
    """A harvester's access to its order, cursors, HTTP client and the archive in one run."""

    def __init__(
        self,
        order: Order,
        network: Network,
        applied: frozenset[Condition],
        sources: Sequence[str],
        stop_at: float | None,
        cursors: Cursors,
        recorder: Recorder,
        settings: FetchSettings,
    ) -> None:
        self.order, self.settings, self.cursors = order, order.settings, cursors
        self._network, self._recorder = network, recorder
        self._sieve, self._lock = Sieve(network, order, applied, cursors.recent), threading.RLock()
        self.policy = RequestPolicy(settings, order.is_guarded, self._hold_back, self.log)
        self.http = Http(self.policy)
        self.progress, self.ended = Progress(), threading.Event()
        self.began_at, self.has_connected = time.time(), False
        self.has_had_trouble, self.posts_read = False, 0
        owed = (cursors.claims.began, stop_at) if order.mode in LIVE else (0, self.began_at)
        self.coverage = Coverage(cursors.claims, sources or [ALL], *owed)
        self._makes_claims = bool(sources) or order.mode not in LIVE
        self._closing = threading.Event()  # the stop has come
        self._held_back: set[object] = set()
        self._given_up = ""  # why, if a source has

    def keep(self, message: bytes | Json) -> None:
        """Archives a message's profiles, notices, and the public posts that the order wants."""
        line = message if isinstance(message, bytes) else msgspec.json.encode(message)
        try:
            whole, items = self._network.split(line)
        except UnreadableError as error:
            self.malformed(line, str(error))
            return
        with self._lock:
            self.connected()
            for item in items:
                is_all = item.payload is line
                if kept := self._sieve.sift(
                    item, whole if is_all else self._network.read(item.payload)
                ):
                    self._recorder.post(kept)
                    self.cursors.recent.note_stored(kept.name)
                    self.progress.posts += item.date is not None
            self.progress.not_public += self._sieve.not_public
            self._sieve.not_public = 0
            if is_news := bool(whole.notices and not items and self.cursors.recent.is_new(line)):
                self._recorder.notice(self._network, line)
        marks = (mark for notice in whole.notices if is_news for mark in notice.marks)
        if any(m.state == "deleted" and not m.lifted and self.holds(m.id) for m in marks):
            with self._lock:  # not around `holds`, which may wait for the first indexing
                self.progress.deletions += 1
        if whole.unusable:
            self.skip(f"{whole.unusable:,} post(s) in an answer cannot be read")

    def leave_out(self) -> None:
        """Counts a post that the harvester itself has found not to be public."""
        with self._lock:
            self.progress.not_public += 1

    def followed(self, look_up: Callable[[list[str]], Iterable[tuple[str, str]]]) -> list[str]:
        """Returns the ids of the accounts to follow.

        Each is looked up only once, as a handle can change hands. `look_up` gives each handle that
        exists with its id.
        """
        found = dict(self.cursors.get("accounts", {}))
        for handle, account in look_up([each for each in self.order.follow if each not in found]):
            self.cursors["accounts"] = found = {**found, handle: account}
        for handle in (each for each in self.order.follow if each not in found):
            self.skip(f"there is no account {handle}")
        if self.order.follow and not found:
            raise HarvestError("none of the accounts to follow was found")
        return list(found.values())

    def wants(self, message: bytes) -> bool:
        """Tells whether the order wants a message, which is then worth more requests.

        Raises UnreadableError if the message cannot be read.
        """
        return self._sieve.is_wanted(self._network.read(message))

    def room(self, most: int) -> int:
        """Returns how many posts to ask for: `most`, or fewer if the order's cap is near."""
        cap = self.order.cap
        return most if cap is None else max(min(most, cap - self.posts_read), 0)

    def holds(self, identifier: str) -> bool:
        """Tells whether the collection has this post or account."""
        return self._recorder.holds(self._network.name, identifier)

    def add_secret(self, secret: str) -> None:
        """Keeps a secret, such as a token from a login, out of the log."""
        self._recorder.add_secret(secret)

    def last_http(self) -> Http:
        """Returns an HTTP session for `finish`, as `http` refuses to work after the end."""
        return Http(structs.replace(self.policy, wait=lambda seconds: time.sleep(max(seconds, 0))))

    def connected(self) -> None:
        """Records that the network answers. `keep` does so too."""
        self.wait(0)
        self.has_connected, self.progress.state = True, "collecting"
        self.progress.error = ""

    def wait(self, seconds: float) -> None:
        """Sleeps for `seconds`. Raises Stopped if the run has ended or ends meanwhile."""
        if self.ended.wait(min(max(seconds, 0), threading.TIMEOUT_MAX)):
            raise Stopped

    def _hold_back(self, seconds: float) -> None:
        """Waits for a rate limit, which is the cause of any gap if the run ends meanwhile."""
        if seconds <= 0:
            self.wait(0)
            return
        self.has_had_trouble = True
        with _noted_in(self._held_back):
            self.wait(seconds)

    def poll(self, look: Callable[[], None], seconds: float, source: str = ALL) -> NoReturn:
        """Calls `look` now, after each pause of `seconds`, and once more at the stop.

        Each look that returns claims the time up to its start.
        """
        self._makes_claims, is_last = True, False
        while not is_last:
            self.wait(0)
            is_last, began = self.is_stopping, time.time()
            look()
            self.coverage.claim(began, source)
            self._closing.wait(seconds)
        self.ended.wait()
        raise Stopped

    @property
    def is_stopping(self) -> bool:
        return self._closing.is_set()

    def wait_for_stop(self) -> None:
        """Waits until the run is stopping, which leaves a few seconds for a last look."""
        self._closing.wait()
        self.wait(0)

    def close(self, moment: float) -> None:
        """Tells the session that the run is stopping, and owes nothing after `moment`."""
        self.coverage.end = min(self.coverage.end or moment, moment)
        self._closing.set()

    def complete(self) -> None:
        """Claims all that the run owes, as the harvester has said that there is no more."""
        self.close(time.time())
        for source in self.coverage.unclaimed():
            self.coverage.claim(self.coverage.end or 0, source)

    def give_up(self, cause: str) -> None:
        """Notes why what is still unclaimed will stay so."""
        self._given_up = cause

    def open_gaps(self) -> list[Gap]:
        """Returns the gaps that the run would leave if it ended now."""
        if not (self._makes_claims or self._held_back) and self.progress.state == "collecting":
            self.coverage.claim(time.time())
        cause = self._given_up or self.progress.error or "the run ended before they were read"
        limit = "a rate limit was being waited out"
        return self.coverage.gaps(self.order.network, limit if self._held_back else cause)

    @property
    def is_look_due(self) -> bool:
        """Whether a live harvester may yet claim the rest of the run, given a little time."""
        is_working = self.order.mode in LIVE and not (self.ended.is_set() or self._given_up)
        return is_working and self._makes_claims and bool(self.coverage.unclaimed())

    def end(self) -> None:
        with self._lock:  # so that nothing is half kept
            self.ended.set()
        self._closing.set()

    def log(self, message: str) -> None:
        self._recorder.log(f"{self.order.network}: {message}")

    def skip(self, problem: str) -> None:
        """Logs a problem, and makes the exit status 1."""
        self._recorder.skip(f"{self.order.network}: {problem}.")

    def malformed(self, message: bytes, cause: str) -> None:
        self._recorder.unreadable(self.order.network, message)
        self.skip(f"a message is skipped: {cause}")

    def gap(self, start: float, what: str, end: float | None = None) -> None:
        """Records that something may be missing from `start` until `end`, or until now."""
        with self._lock:
            self.wait(0)
            self.record(Gap(self.order.network, start, end or time.time(), what))

    def record(self, gap: Gap) -> None:
        self.progress.gaps += 1
        self._recorder.gap(gap)

    def persist(self, work: Callable[[], None]) -> None:
        """Runs `work`, and again after longer and longer pauses if it loses its connection."""
        failures = 0
        while True:
            began, posts = time.monotonic(), self.progress.posts
            try:
                return work()
            except ConnectionLostError as error:
                self.wait(0)
                self.has_had_trouble = True
                went_well = (
                    time.monotonic() - began > _STEADY and self.progress.state == "collecting"
                )
                failures = 1 if went_well or self.progress.posts > posts else failures + 1
                if failures >= MOST_ATTEMPTS and not (
                    self.has_connected and self.order.mode in LIVE
                ):
                    raise HarvestError(f"{error} ({failures} attempts)") from None
                pause = min(2 ** min(failures - 1, 10), LONGEST_PAUSE) * random.uniform(1, 1.25)
                self.progress.state, self.progress.error = (
                    "reconnecting",
                    self._recorder.clean(error),
                )
                self.log(f"{error}. Trying again in {pause:.0f} s.")
                # The stop cuts a pause short, for one more attempt at what is still owed.
                (self.ended if self.is_stopping else self._closing).wait(pause)
                self.wait(0)

    def side_by_side(self, works: Sequence[Callable[[], None]]) -> None:
        """Runs each work through `persist` in its own thread. The first failure ends all."""
        outcomes: queue.SimpleQueue[BaseException | None] = queue.SimpleQueue()

        def attend(work: Callable[[], None]) -> None:
            try:
                outcomes.put(self.persist(work))  # type: ignore[func-returns-value]
            except BaseException as error:
                outcomes.put(error)

        for work in works:
            threading.Thread(target=attend, args=[work], daemon=True).start()
        for _ in works:
            if error := outcomes.get():
                raise error


@contextmanager
def _noted_in(going_on: set[object]) -> Iterator[None]:
    """Keeps a token in the set while the block runs, one for each thread that is in it."""
    going_on.add(token := object())
    try:
        yield
    finally:
        going_on.remove(token)
