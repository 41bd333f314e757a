"""Each post's own payload, cut out of its record and cleared of what may not be shown."""

from functools import lru_cache

from some_replay.access.inspector import Inspector
from some_replay.errors import UnavailableError, UnreadableError
from some_replay.model import AccountRef, Item, Location, PostRef, Unwanted
from some_replay.networks import NETWORKS, Network
from some_replay.views.payloads import Payloads


class Originals:
    def __init__(self, payloads: Payloads, inspector: Inspector) -> None:
        self._payloads, self._inspector = payloads, inspector
        self._items = lru_cache(8)(self._cut)  # the posts of one page tend to come together

    def _cut(self, location: Location) -> list[Item]:
        network, _, payload = self._payloads.ungated(location)
        return network.split(payload)[1]

    def of(self, ref: PostRef | AccountRef, location: Location, moment: int) -> Item:
        """Returns a post's or account's own payload from a record, with hidden parts removed.

        Raises UnavailableError if it cannot be read, or cannot be separated from them.
        """
        network = NETWORKS[ref.network]
        try:
            item = network.extract(self._items(location), ref)
            if item and (unwanted := self._unwanted(network, item, moment)):
                item = network.redact(item, unwanted)
                item = None if self._unwanted(network, item, moment) else item
        except UnreadableError:
            item = None
        if item is None:
            raise UnavailableError("Its record cannot be given without what else is in it.")
        return item

    def _unwanted(self, network: Network, item: Item, moment: int) -> Unwanted:
        return self._inspector.unwanted(network, item.payload, network.read(item.payload), moment)
