"""What a record of ours says beyond its payload, in WARC headers. See docs/formats.md."""

from itertools import compress
from operator import attrgetter

from msgspec import Struct

from some_replay import times
from some_replay.model import Mark, Notice, Post
from some_replay.warc.convention import COLLECTED_AT, record_date
from some_replay.warc.reader import Record

SOURCE = "Some-Replay-Source"  # the file and offset that an exported record was made from
DERIVED = "Some-Replay-Derived"  # on a page that we rendered, which is no capture
# On a capture from another web archive: its address there, and when it was brought here.
RECOVERED_FROM, RECOVERED_AT = "WARC-Source-URI", "WARC-Creation-Date"
SAVED_AS = "Some-Replay-Saved-As"  # on a page that was added as a file: that file's name

_FLAGS, _DELETED_AT = "Some-Replay-Flags", "Some-Replay-Deleted-At"
_NAMES = ("estimated", "embedded", "deleted", "protected")
_flags_of = attrgetter(*_NAMES)
_REASONS = ("deactivated", "suspended")
_FLAGS_KEY, _DERIVED_KEY = _FLAGS.lower().encode(), DERIVED.lower().encode()


class ExtensionHeaders(Struct):
    seen_at: int | None = None
    estimated: bool = False
    embedded: bool = False  # it was not collected for its own sake
    deleted: bool = False
    protected: bool = False
    deleted_at: int | None = None
    reason: str = ""

    def headers(self) -> dict[str, str]:
        headers = {COLLECTED_AT: times.iso(self.seen_at)} if self.seen_at else {}
        if self.deleted_at:
            headers[_DELETED_AT] = times.iso(self.deleted_at)
        if flags := " ".join([*compress(_NAMES, _flags_of(self)), self.reason]).strip():
            headers[_FLAGS] = flags
        return headers

    def notice(self, post: Post) -> Notice:
        deleted = [Mark("deleted", True, post.id, self.reason)] * self.deleted
        protected = [Mark("protected", True, post.id)] * self.protected
        return Notice(post.network, "exported", (*deleted, *protected), self.deleted_at)


def flagged(record: Record) -> ExtensionHeaders | None:
    if _FLAGS_KEY not in record.headers:
        return None
    flags = record.header(_FLAGS_KEY).split()
    extension = ExtensionHeaders(deleted_at=record_date(record, _DELETED_AT.lower().encode()))
    for name in _NAMES:
        setattr(extension, name, name in flags)
    extension.reason = next((each for each in _REASONS if each in flags), "")
    return extension


def is_derived(record: Record) -> bool:
    return _DERIVED_KEY in record.headers
