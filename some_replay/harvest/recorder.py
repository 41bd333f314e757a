"""Writes what all of a run's threads collect, into one spool after another."""

import os
import threading
import time
from collections.abc import Callable
from itertools import count

import msgspec

from some_replay import times
from some_replay.fetch.client import Exchange
from some_replay.fetch.output import write_exchange
from some_replay.folder import CollectionFolder
from some_replay.harvest.coverage import Gap
from some_replay.harvest.failures import Stopped
from some_replay.harvest.holdings import Holdings
from some_replay.harvest.order import Order
from some_replay.harvest.sieve import Kept
from some_replay.ingest.harvest_spool import HarvestSpool
from some_replay.networks import Network
from some_replay.util.report import Report
from some_replay.views.linked_resources import Resource, of_content, of_profile
from some_replay.warc import writer
from some_replay.warc.convention import COLLECTED_AT

_LONGEST_LINE = 1000


class Recorder:
    """Writes a run's posts, notices, resources and log to its current spool."""

    def __init__(
        self,
        collection: CollectionFolder,
        orders: list[Order],
        parameters: dict[str, object],
        operator: str,
        report: Report,
    ) -> None:
        self._archive, self._operator, self._report = collection.archive, operator, report
        self._parameters = msgspec.json.encode(parameters) + b"\n"
        self._has_resources = bool(parameters["resources"])
        self._secrets = {order.settings[name] for order in orders for name in order.secrets} - {
            None
        }
        self._name = f"harvest-{times.timestamp(times.now())}-{os.urandom(3).hex()}"
        self._spool_numbers, self._records = count(1), count(1)
        # A long video must not hold up the posts. Whoever takes both takes this one first.
        self._resources_lock, self._lock = threading.Lock(), threading.RLock()
        self.holdings = Holdings(collection)
        self.holds = self.holdings.holds
        self.on_links: Callable[[list[Resource]], None] = lambda links: None
        self._spool: HarvestSpool | None = None
        self._open_gaps = b""
        self._open()

    def _open(self) -> None:
        name = f"{self._name}-{next(self._spool_numbers):05}"
        spool = HarvestSpool(self._archive, name, self._operator, has_resources=self._has_resources)
        spool.add("parameters", self._parameters)
        spool.set_open_gaps(self._open_gaps)
        self._spool, self._listed = spool, set[str]()
        self._opened_at, self._is_empty = time.monotonic(), True

    @property
    def _current(self) -> HarvestSpool:
        if self._spool is None:
            raise Stopped
        return self._spool

    def add_secret(self, secret: str) -> None:
        self._secrets = {*self._secrets, secret}

    def clean(self, message: object) -> str:
        """Returns a message on one line, and without credentials."""
        text = str(message)
        for secret in self._secrets:
            text = text.replace(secret, "[removed]")
        return " ".join(text.split())[:_LONGEST_LINE]

    def log(self, message: str) -> None:
        self._report.say(self.note(message))

    def skip(self, message: str) -> None:
        self._report.skip(self.note(message))

    def note(self, message: str) -> str:
        """Writes a message to the metadata WARC's log only, and returns it cleaned."""
        message = self.clean(message)
        with self._lock:
            line = f"{times.iso(times.now())} {message}\n"
            self._current.add("log", line.encode("utf-8", "replace"))
        return message

    def gap(self, gap: Gap) -> None:
        with self._lock:
            self._current.add("gaps", self._line(gap))
        start, end = map(times.iso, gap.seconds)
        self.log(f"{gap.network}: gap from {start} to {end}: {gap.what}.")

    def set_open_gaps(self, gaps: list[Gap]) -> None:
        """Replaces the gaps that are to be published if the run is killed."""
        if (lines := b"".join(map(self._line, gaps))) != self._open_gaps:
            self._current.set_open_gaps(lines)
            self._open_gaps = lines

    def _line(self, gap: Gap) -> bytes:
        start, end = map(times.iso, gap.seconds)
        entry = {"network": gap.network, "from": start, "to": end, "what": self.clean(gap.what)}
        return msgspec.json.encode(entry) + b"\n"

    def post(self, kept: Kept) -> None:
        item, contents, now = kept.item, kept.contents, times.now()
        links = [each for seen in contents.accounts for each in of_profile(seen.account)]
        links += (each for seen in contents.posts for each in of_content(seen.post))
        with self._lock:
            spool, stamp = self._current, {COLLECTED_AT: times.iso(now)}
            identity = spool.id(next(self._records))
            spool.add("posts", writer.item_record(item, identity, item.date or now, stamp))
            self._is_empty = False
            self.holdings.add(contents)
            new = {each.url: each for each in links if each.url not in self._listed}
            self._listed.update(new)
            spool.add("links", "".join(f"{' '.join(url.split())}\n" for url in new).encode())
        self.on_links(list(new.values()))

    def notice(self, network: Network, line: bytes) -> None:
        mime = f"application/x-ndjson; format={network.notices_signal}"
        self._metadata("notices", network.name, mime, b"".join(line.splitlines()) + b"\n")

    def unreadable(self, network: str, message: bytes) -> None:
        self._metadata("unreadable", network, "application/octet-stream", message)

    def _metadata(self, output: str, network: str, mime: str, payload: bytes) -> None:
        for secret in self._secrets if output == "unreadable" else ():
            payload = payload.replace(secret.encode(), b"[removed]")
        with self._lock:
            spool, stamp = self._current, {COLLECTED_AT: times.iso(times.now())}
            url = writer.metadata_url(output, spool.name, network, n=str(next(self._records)))
            record = writer.metadata_record(url, spool.id("posts"), mime, payload, extra=stamp)
            spool.add("metadata", record)
            self._is_empty = False

    def resource(self, exchange: Exchange) -> None:
        with self._resources_lock:
            spool = self._current
            write_exchange(spool.file("resources"), exchange, spool.id("resources"))
            self._is_empty = False

    def sync(self) -> None:
        self._current.sync()

    def rotate(self, seconds: float, size: int) -> bool:
        """Starts a new spool if this one is that old or large, and tells whether it did."""
        old = self._current
        if self._is_empty or (time.monotonic() - self._opened_at < seconds and old.size < size):
            return False
        with self._resources_lock, self._lock:
            self.holdings.closing()
            self._open()
            old.sync()
            old.set_open_gaps(b"")
            old.close()
        return True

    def close(self) -> None:
        with self._resources_lock, self._lock:
            spool, self._spool = self._current, None
            spool.close()
