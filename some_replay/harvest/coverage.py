"""The span of time that a run owes, and how much of it each source has claimed.

Nothing counts as collected until it is claimed. So whatever ends a run, the rest is its gap.
"""

import math
import time
from collections.abc import Sequence

from msgspec import Struct, field

ALL = ""  # the source of a harvester that has only one


class Gap(Struct, frozen=True):
    """A span of time in which something may be missing. It is widened to whole seconds."""

    network: str
    start: float
    end: float
    what: str

    @property
    def seconds(self) -> tuple[int, int]:
        return math.floor(self.start), math.ceil(self.end)


class Claims(Struct):
    """What the runs of an order have accounted for. It is saved with the cursors."""

    began: float  # when the first run was due
    until: dict[str, float] = field(default_factory=dict)  # by source


class Coverage:
    """One run's view of an order's claims.

    A live run owes everything from when the first run was due to its own stop. A search or a
    timeline owes everything before its own start.
    """

    def __init__(
        self, claims: Claims, sources: Sequence[str], start: float, end: float | None
    ) -> None:
        self._claims, self._sources, self._start = claims, sources, start
        self.end = end  # None while a run has no stop time
        self._opened_at = min(map(self.until, sources))
        self._forgone: dict[str, float] = {}

    @property
    def began(self) -> float:
        return self._claims.began

    def until(self, source: str = ALL) -> float:
        """Returns the time before which each post of a source is stored, or in a recorded gap."""
        return self._claims.until.get(source, self._start)

    @property
    def has_claims(self) -> bool:
        return bool(self._claims.until)

    def claim(self, moment: float, source: str = ALL) -> None:
        """Notes that a source is accounted for up to a time. Call it after keeping the posts."""
        self._claims.until[source] = max(self.until(source), min(moment, time.time()))

    def forgo(self, what: str) -> None:
        """Notes that a kind of post is missing from the whole run, whatever is claimed."""
        self._forgone[what] = self._opened_at

    def unclaimed(self) -> dict[str, float]:
        """Returns each source that is not claimed to the end, and the time that it has reached."""
        reached = {source: self.until(source) for source in self._sources}
        return {source: at for source, at in reached.items() if at < (self.end or math.inf)}

    def gaps(self, network: str, cause: str) -> list[Gap]:
        """Returns the gaps that the run would leave if it ended now."""
        missing = {
            f"posts{f' of {source}' * bool(source)} may be missing: {cause}": start
            for source, start in self.unclaimed().items()
        }
        end = self.end or time.time()
        return [Gap(network, start, end, what) for what, start in (missing | self._forgone).items()]
