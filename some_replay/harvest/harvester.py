"""The base class of harvesters, and the list of those that are installed."""

from abc import ABC, abstractmethod
from functools import cache

from some_replay.harvest.order import MODES, Condition, Mode, Order
from some_replay.harvest.parameters import Parameter
from some_replay.harvest.session import Session
from some_replay.networks import NETWORKS, Network
from some_replay.util import plugins


class Harvester(ABC):
    name: str
    title: str
    icon: str  # the `d` of an SVG path, drawn as a line on a square of 24
    modes: tuple[Mode, ...] = MODES
    parameters: tuple[Parameter, ...] = ()
    has_places = False  # whether its posts can say where they were made
    has_languages = True
    caps_catch_up = False  # whether its cap on posts holds in `filter` and `follow` too
    is_narrow = False  # whether its own parameters say what to collect, without `track`

    @property
    def network(self) -> Network:
        """The network that reads what this harvester collects."""
        return NETWORKS[self.name]

    def takes(self, handle: str) -> bool:
        """Tells whether this harvester accepts a handle that has no chosen network's form."""
        return False

    def applies(self, mode: Mode) -> frozenset[Condition]:
        """Returns the conditions that the harvester applies. The session applies the rest."""
        return frozenset()

    def claimed_sources(self, order: Order) -> list[str]:
        """Returns the names under which `run` claims, in `session.coverage`, what it has covered.

        With none, the session claims for it: when it returns, after each look of `poll`, or else
        for as long as it is connected.
        """
        return []

    def refusal(self, order: Order) -> str | None:
        """Returns why this harvester cannot honour the order, or None if it can."""
        return None

    @abstractmethod
    def run(self, session: Session) -> None:
        """Collects until there is no more. It is run again whenever the connection is lost."""

    def finish(self, session: Session) -> None:  # noqa: B027 - most have nothing to do
        """Undoes what `run` set up on the server. It has a few seconds."""


def _check(harvester: Harvester) -> None:
    if not (harvester.title and harvester.icon and harvester.network):
        raise ValueError("it needs a title and an icon")
    if not (harvester.modes and set(harvester.modes) <= set(MODES)):
        raise ValueError(f"its modes must be among {', '.join(MODES)}")
    if not all(isinstance(each, Parameter) for each in harvester.parameters):
        raise TypeError("its parameters must be Parameters")


@cache
def installed() -> plugins.Found[Harvester]:
    return plugins.load("some_replay.harvesters", Harvester, _check)  # type: ignore[type-abstract]
