"""Stored payloads, straight from the WARCs."""

from some_replay.access import Gate
from some_replay.archive import convention
from some_replay.archive.storage import Storage
from some_replay.catalog.keys import key_of
from some_replay.catalog.reader import Catalog
from some_replay.errors import UnavailableError, WithheldError
from some_replay.model import Location
from some_replay.reading.accounts import account_url
from some_replay.reading.posts import Posts


class Payloads:
    def __init__(self, storage: Storage, catalog: Catalog, gate: Gate, posts: Posts) -> None:
        self.record, self.head = storage.record, storage.head
        self._streams, self._gate, self._posts = catalog.streams, gate, posts

    def payload(self, location: Location, moment: int) -> bytes:
        """The whole payload or message, unless any post or profile in it may not be shown."""
        record = self.head(location) if location.line else self.record(location)
        reader = convention.network_of(record)
        if reader is None:
            raise UnavailableError(f"{location.filename} has changed since it was indexed.")
        payload = self._streams.message(location) if location.line else record.payload()
        if self._gate.restricts:
            contents = reader[0].read(payload, reader[1])
            keys = [key_of(seen.post.network, seen.post.id) for seen in contents.posts]
            verdicts = {self._posts.verdict(key) for key in keys}
            verdicts |= {
                self._gate.verdict(account_url(s.account), moment) for s in contents.accounts
            }
            if verdicts != {"allow"}:
                raise WithheldError("This record also holds something that is withheld.")
        return payload
