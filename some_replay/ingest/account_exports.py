"""Reads the public parts of an account export."""

import mimetypes
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePath

import msgspec
from msgspec import Struct

from some_replay.errors import UnreadableError
from some_replay.ingest.detection import sha256_of_all
from some_replay.networks.decoding import Json, load, objects
from some_replay.networks.twitter import export
from some_replay.networks.twitter.values import NETWORK
from some_replay.util.compression import Break
from some_replay.util.inputs import Advance, Input
from some_replay.warc.json_splitter import Document, documents
from some_replay.warc.writer import MediaFile

Entry = tuple[int, int, Json]  # with its line and offset


class ScriptFile(Struct):
    """One of an export's JavaScript files, with what it declares itself to be."""

    script: export.Script
    file: Input


class AccountExport:
    network = NETWORK

    def __init__(self, place: PurePath) -> None:
        self.place = place
        self.scripts: list[ScriptFile] = []  # none of the private ones
        self.media: dict[str, list[Input]] = defaultdict(list)  # by the id that it belongs to
        # Reading the documents fills these.
        self.resources: dict[Input, MediaFile] = {}
        self.remarks: list[str] = []

    def _files(self) -> list[Input]:
        media = (file for files in self.media.values() for file in files)
        return [*(each.file for each in self.scripts), *media]

    def _of_kind(self, kind: export.Kind) -> list[ScriptFile]:
        found = (each for each in self.scripts if each.script.kind == kind)
        return sorted(found, key=lambda each: each.script)

    @property
    def size(self) -> int:
        return sum(file.size for file in self._files())

    def sha256(self) -> str:
        """Returns a checksum of the files that are read, the same for a ZIP and its folder."""
        return sha256_of_all(self._files())

    def is_mixed(self) -> bool:
        """Tells whether two different files claim to be the same part, as two accounts' do."""
        alike = defaultdict(list)
        for each in self.scripts:
            if each.script.kind == "tweets" or each.script.name == "account":
                alike[each.script].append(each.file)
        return any(
            files[1:] and len({file.sha256() for file in files}) > 1 for files in alike.values()
        )

    def documents(self, advance: Advance) -> Iterator[tuple[PurePath, Document | Break]]:
        composer, newest, lacks_author = export.Composer(), 0, False
        for each in (*self._of_kind("details"), *self._of_kind("notes")):
            for entry in _entries(each, advance):
                if isinstance(entry, Break):
                    yield each.file.place, entry
                else:
                    composer.add(each.script, entry[2])
        for each in self._of_kind("tweets"):
            for entry in _entries(each, advance):
                if isinstance(entry, Break):
                    yield each.file.place, entry
                    continue
                record = composer.tweet_record(entry[2])
                yield each.file.place, (entry[0], entry[1], msgspec.json.encode(record))
                newest = max(newest, self._note_media(record, 0))
                lacks_author |= not (record["user"] or "user" in record["tweet"])
        if profile := composer.profile_record():
            yield self.place, (1, 0, msgspec.json.encode(profile))
            self._note_media(profile, newest)
        yield from ((self.place, Break(cause)) for cause in self._missing(composer))
        self._remark(composer, lacks_author)

    def _note_media(self, record: Json, newest: int) -> int:
        """Notes the files that the record shows, and returns the date that they are given."""
        with suppress(UnreadableError):  # the converter says what is wrong
            contents = export.read(record)
            posted = [seen.post.created_at for seen in contents.posts]
            date = posted[0] if posted else contents.collected_at or newest
            for owner, urls in export.media_urls(contents):
                for file in self.media.get(owner, ()):
                    if url := export.original_url(file.place.name, urls):
                        self.resources.setdefault(file, MediaFile(url, date, _mime(file), file))
            return date
        return 0

    def _missing(self, composer: export.Composer) -> Iterator[str]:
        held = {each.script.part for each in self._of_kind("tweets")}
        if not held:
            yield "its tweets (tweets.js) are not with it"
        elif absent := sorted(composer.tweet_parts - held):
            yield f"its manifest lists tweets in part {', '.join(map(str, absent))}, not found here"

    def _remark(self, composer: export.Composer, lacks_author: bool) -> None:
        if left := sum(map(len, self.media.values())) - len(self.resources):
            self.remarks.append(f"{left:,} media file(s) belong to none of its tweets: not read")
        if composer.notes_left:
            self.remarks.append(f"{composer.notes_left:,} long text(s) match no tweet: not read")
        if lacks_author:
            self.remarks.append(
                "account.js is not with it, so its tweets have no author. Add the export's whole "
                "folder or ZIP, if you have it"
            )


def _mime(file: Input) -> str:
    mime = mimetypes.guess_type(file.place.name)[0] or ""
    return mime if re.fullmatch(r"(image|video)/\w+", mime) else "image/jpeg"


def _entries(source: ScriptFile, advance: Advance) -> Iterator[Entry | Break]:
    """Yields the entries of one of an export's files, and a Break for each damaged one.

    Damaged text is not passed on to be kept, as other files' is: it may be private.
    """
    for found in documents(source.file.chunks(advance), export.SCRIPT):
        if isinstance(found, Break):
            yield found
            continue
        line, offset, data = found
        try:
            yield from ((line, offset, entry) for entry in objects(load(data)))
        except UnreadableError as error:
            if export.SCRIPT.search(data.decode("latin-1")):
                yield Break(f"another file is joined on after line {line:,}: add them apart")
                return
            yield Break(f"line {line:,} is skipped: {error} (at byte {offset:,})")
