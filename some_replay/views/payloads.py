"""Stored payloads, straight from the WARCs."""

from some_replay.access.inspector import Inspector
from some_replay.catalog.reader import Catalog
from some_replay.errors import UnavailableError
from some_replay.model import Location
from some_replay.networks import Network
from some_replay.warc import convention
from some_replay.warc.storage import Storage


class Payloads:
    def __init__(self, storage: Storage, catalog: Catalog, inspector: Inspector) -> None:
        self.record, self.head, self.body = storage.record, storage.head, storage.body
        self._streams, self._inspector = catalog.streams, inspector

    def payload(self, location: Location, moment: int) -> bytes:
        """Returns a whole payload or message.

        Raises WithheldError if any post or profile in it may not be shown.
        """
        network, url, payload = self.ungated(location)
        self._inspector.check_payload(network, payload, network.read(payload, url), moment)
        return payload

    def ungated(self, location: Location) -> tuple[Network, str, bytes]:
        """Returns a record's network, any URL that it answered, and its payload.

        The gate has not checked the payload, so it must not be given out as it is.
        """
        record = self.head(location) if location.line else self.record(location)
        reader = convention.network_of(record)
        if reader is None:
            raise UnavailableError(f"{location.filename} has changed since it was indexed.")
        return *reader, self._streams.message(location) if location.line else record.payload()
