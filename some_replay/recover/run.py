"""What the parts of a recovery share: the two archives, the output, and the counts."""

import os
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Literal, TypeVar, cast, get_args

import msgspec
from msgspec import Struct

from some_replay import times
from some_replay.access.gate import Gate
from some_replay.errors import UnreadableError
from some_replay.fetch.client import FetchError
from some_replay.folder import CollectionFolder
from some_replay.ingest.harvest_spool import HarvestSpool
from some_replay.model import Contents
from some_replay.recover.cdx import Index, Listed
from some_replay.recover.client import ArchiveClient, RefusedError
from some_replay.recover.journal import Journal
from some_replay.recover.mementos import Memento, Replay
from some_replay.recover.scratch import ScratchDict
from some_replay.recover.sources import Source
from some_replay.util.report import Report
from some_replay.views.library import Library, Reader
from some_replay.warc.payloads import contents_of
from some_replay.warc.reader import MAX_KEPT

Kind = Literal["accounts", "posts", "profile pages", "resources"]
Outcome = Literal["to look for", "found", "not found", "failed", "already held", "withheld"]

MOST_TRIES = 6  # captures from one list
LARGEST_WARC = 10**9
PROGRESS_SECONDS = 300  # between lines for a log file, which gets no progress bar

T = TypeVar("T", bound="Search")


class Search(Struct):
    """The search for one thing, and what has gone wrong in it."""

    url: str
    identity: str  # the same for every search for this thing
    key: str  # the same for every search in the same places
    failure: str = ""
    refusal: str = ""

    @contextmanager
    def noting(self) -> Iterator[None]:
        """Lets the search go on after a fault, which is reported only if nothing is found."""
        try:
            yield
        except (RefusedError, UnreadableError) as error:
            self.refusal = str(error)
        except FetchError as error:
            self.failure = str(error)


class Run:
    def __init__(
        self,
        library: Library,
        collection: CollectionFolder,
        source: Source,
        journal: Journal,
        report: Report,
        is_dry: bool,
    ) -> None:
        self._library, self._collection, self._journal = library, collection, journal
        self.source, self.report, self.is_dry = source, report, is_dry
        client = ArchiveClient(source, library.config.settings.fetch, report)
        self.index, self.replay, self.rules = Index(client), Replay(client), library.rules
        self.counts: dict[Kind, Counter[Outcome]] = defaultdict(Counter)
        self._outcomes = ScratchDict()  # each of these is by a search's identity
        self.not_found, self.planned = ScratchDict(), ScratchDict()  # a line to print for each
        self._spool: HarvestSpool | None = None
        self._kept: set[tuple[str, int]] = set()
        self._next_progress = time.monotonic() + PROGRESS_SECONDS
        self._refresh()

    # The collection

    def _refresh(self) -> None:
        # Only a dry run meets a collection that does not exist.
        name = self._collection.name
        self.reader: Reader | None = self._library.reader(name) if self._collection.exists else None
        self.gate: Gate = (
            self.reader.gate if self.reader else self._library.gate(self._collection, None)
        )
        self.gate.refresh()

    def is_hidden(self, *urls: str) -> bool:
        return any(self.gate.url(url) != "allow" for url in urls)

    def holds(self, capture: Listed | Memento) -> bool:
        """Tells whether that very capture is in the collection, or on its way there."""
        held = self.reader.resources.exact(capture.url) if self.reader else []
        return (capture.url, capture.captured_at) in self._kept or any(
            (each.url, each.captured_at) == (capture.url, capture.captured_at) for each in held
        )

    @contextmanager
    def fetch(self, capture: Listed) -> Iterator[Memento | None]:
        """Gives a capture from the archive, unless it is withheld. Raises FetchError."""
        self._refresh()  # a run takes hours, and a takedown holds at once
        if self.is_hidden(capture.url):
            yield None
            return
        with self.replay.nearest(capture) as memento:
            yield None if memento and self.is_hidden(memento.url) else memento

    # The output

    def keep(self, memento: Memento) -> None:
        if self.holds(memento):
            return
        if self._spool is None:  # so a run that finds nothing leaves no files
            name = f"recover-{times.timestamp(times.now())}-{os.urandom(3).hex()}"
            operator = self._library.config.settings.operator
            self._spool = HarvestSpool(
                self._collection.archive, name, operator, has_resources=False
            )
            self._spool.add("parameters", msgspec.json.encode(self.source))
        memento.write(self._spool.file("posts"), self._spool.id("posts"))
        self._kept.add((memento.url, memento.captured_at))
        line = f"{times.iso(times.now())} {memento.status} {memento.source_url}\n"
        self._spool.add("log", line.encode("utf-8", "replace"))
        if self._spool.size > LARGEST_WARC:
            self._close()

    def _close(self) -> None:
        if self._spool:
            self._spool.close()
        self._spool = None

    def publish(self, index: Callable[[], object]) -> None:
        """Has what was brought so far indexed, which also enters its WARCs in the ledger."""
        self._close()
        if self._kept:
            self._kept.clear()
            index()
            self._refresh()

    # The counts

    def in_order(self, searches: Iterable[T]) -> Iterator[T]:
        """Puts last what is asked for again, or each run might end at the same place.

        It may go through `searches` twice.
        """
        has_repeats = False
        for each in searches:
            if self._is_repeat(each):
                has_repeats = True
            else:
                yield each
        yield from filter(self._is_repeat, searches) if has_repeats else ()

    def _is_repeat(self, search: Search) -> bool:
        return self._journal.outcome(search.key) in ("failed", "outdated")

    def outcome(self, identity: str) -> Outcome | None:
        return cast("Outcome | None", self._outcomes.get(identity))

    def must_ask(self, kind: Kind, search: Search, *, is_hidden: bool, is_held: bool) -> bool:
        """Tells whether the archive is to be asked for something. If not, that is counted."""
        if is_hidden or is_held:
            self.count(kind, search.identity, "withheld" if is_hidden else "already held")
        elif self.is_dry:
            self.planned[search.identity] = search.url
            self.count(kind, search.identity, "to look for")
        elif self._journal.outcome(search.key) == "not found":
            self.give_up(kind, search)
        else:
            return True
        return False

    def give_up(self, kind: Kind, search: Search) -> None:
        outcome: Outcome = "failed" if search.failure else "not found"
        self.count(kind, search.identity, outcome)
        if search.failure:
            self.report.skip(f"{search.url} failed: {search.failure}.")
        else:
            cause = f": {search.refusal}" if search.refusal else ""
            self.not_found[search.identity] = f"{search.url} was not found{cause}."
        if not self.is_dry and self._journal.outcome(search.key) != outcome:
            self._journal.note(search.key, outcome)

    def count(self, kind: Kind, identity: str, outcome: Outcome) -> None:
        """Notes how a search ended, in the place of any earlier search for the same thing."""
        if earlier := self.outcome(identity):
            self.counts[kind][earlier] -= 1
            self.not_found.pop(identity, None)
        self._outcomes[identity] = outcome
        self.counts[kind][outcome] += 1
        if not self.is_dry and time.monotonic() > self._next_progress:
            self._next_progress = time.monotonic() + PROGRESS_SECONDS
            self.report.say(f"So far, {self.summary()}.")

    def total(self, outcome: Outcome) -> int:
        return sum(counts[outcome] for counts in self.counts.values())

    def summary(self, kind: Kind | None = None) -> str:
        """Returns the counts of one kind of thing, or of all."""
        counts = self.counts[kind] if kind else sum(self.counts.values(), Counter())
        always = ("to look for",) if self.is_dry else ("found", "not found", "failed")
        shown = (each for each in get_args(Outcome) if counts[each] or each in always)
        return ", ".join(f"{counts[each]:,} {each}" for each in shown)


def contents(memento: Memento) -> Contents:
    """Returns the posts and profiles that indexing will find in a capture."""
    if memento.status != 200:
        return Contents()
    return contents_of(memento.url, memento.payload(MAX_KEPT), memento.mime)
