"""Collects posts from networks into a collection. A harvester needs only the names here."""

from some_replay.harvest.failures import ConnectionLostError, HarvestError, RefusedError
from some_replay.harvest.harvester import Harvester
from some_replay.harvest.order import Mode, Order
from some_replay.harvest.parameters import Parameter
from some_replay.harvest.session import Session

__all__ = [
    "ConnectionLostError",
    "HarvestError",
    "Harvester",
    "Mode",
    "Order",
    "Parameter",
    "RefusedError",
    "Session",
]
