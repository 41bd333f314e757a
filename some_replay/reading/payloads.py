"""Stored payloads, straight from the WARCs."""

from some_replay.access import Gate
from some_replay.archive import convention
from some_replay.archive.storage import Storage
from some_replay.catalog.keys import key_of
from some_replay.errors import UnavailableError, WithheldError
from some_replay.model import Location
from some_replay.networks import BY_SIGNAL
from some_replay.reading.accounts import account_url
from some_replay.reading.posts import Posts


class Payloads:
    def __init__(self, storage: Storage, gate: Gate, posts: Posts) -> None:
        self.record, self._gate, self._posts = storage.record, gate, posts

    def payload(self, location: Location, moment: int) -> bytes:
        """The whole payload, unless any post or profile in it may not be shown."""
        record = self.record(location)
        signal = convention.signal_of(record)
        if signal is None:
            raise UnavailableError(f"{location.filename} has changed since it was indexed.")
        payload = record.payload()
        if self._gate.restricts:
            contents = BY_SIGNAL[signal].read(payload)
            keys = [key_of(seen.post.network, seen.post.id) for seen in contents.posts]
            verdicts = {self._posts.verdict(key) for key in keys}
            verdicts |= {
                self._gate.verdict(account_url(s.account), moment) for s in contents.accounts
            }
            if verdicts != {"allow"}:
                raise WithheldError("This record also holds something that is withheld.")
        return payload
