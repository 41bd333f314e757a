"""Finds account exports among other files, and reads the public parts of them."""

import hashlib
import mimetypes
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import PurePath

import msgspec

from some_replay.archive.compression import Break
from some_replay.archive.documents import Document, as_utf8, documents
from some_replay.archive.inputs import Advance, Input, beginning
from some_replay.archive.writing import Resource
from some_replay.errors import UnreadableError
from some_replay.networks.decoding import Json, load, objects
from some_replay.networks.twitter import export
from some_replay.networks.twitter.values import NETWORK

_PART_OF_DOWNLOAD = re.compile(r"(?i)[-_. ]part[-_]?\d+(?=\.zip(/|$)|/|$)")
_MEDIA_NAME = re.compile(r"\d+-")


class Export:
    network = NETWORK

    def __init__(self, place: PurePath) -> None:
        self.place = place
        self.scripts: dict[export.Kind, list[tuple[str, Input]]] = defaultdict(list)
        self.media: dict[str, list[Input]] = defaultdict(list)  # by the id that it belongs to
        self.remarks: list[str] = []
        self._lacks_author = False
        self._resources: list[Resource] = []

    @cached_property
    def size(self) -> int:
        return sum(file.size for file in (*self._public_scripts(), *self._media_files()))

    def _public_scripts(self) -> list[Input]:
        return [file for kind in ("details", "notes", "tweets") for _, file in self.scripts[kind]]

    def _media_files(self) -> list[Input]:
        return [file for files in self.media.values() for file in files]

    def sha256(self) -> str:
        """Of what is read, so that the ZIP and its unpacked folder are the same export."""
        parts = sorted(file.sha256() for file in (*self._public_scripts(), *self._media_files()))
        return hashlib.sha256(" ".join(parts).encode()).hexdigest()

    def accounts(self) -> set[str]:
        found = set()
        for name, file in self.scripts["details"]:
            composer = export.Composer()
            for entry in _entries(file, []):
                composer.add_details(name, entry)
            found.add(str(composer.user.get("id_str", "")))
        return found - {""}

    def documents(self, advance: Advance) -> Iterator[tuple[PurePath, Document | Break]]:
        composer = export.Composer()
        for name, file in (*self.scripts["details"], *self.scripts["notes"]):
            lost: list[Break] = []
            for entry in _entries(file, lost):
                composer.add_note(entry) if "noteTweet" in entry else composer.add_details(
                    name, entry
                )
            yield from ((file.place, each) for each in lost)
        newest = 0
        for _, file in self.scripts["tweets"]:
            for found in documents(file.chunks(advance), export.SCRIPT):
                with suppress(UnreadableError, IndexError):  # the converter says what is wrong
                    if not isinstance(found, Break):
                        record = composer.tweet_record(objects(load(found[2]))[0])
                        found = found[0], found[1], msgspec.json.encode(record)
                        newest = max(newest, self._take_media(record, 0))
                yield file.place, found
        if profile := composer.profile_record():
            yield self.place, (1, 0, msgspec.json.encode(profile))
            with suppress(UnreadableError):
                self._take_media(profile, newest)
        self._remark(composer)

    def _take_media(self, record: Json, newest: int) -> int:
        """Notes the files that the record shows, and returns the date that they are given."""
        contents = export.read(record)
        self._lacks_author |= any(seen.author is None for seen in contents.posts)
        date = (
            contents.posts[0].post.created_at if contents.posts else contents.collected_at or newest
        )
        for owner, urls in export.media_urls(contents):
            for file in list(self.media.get(owner, ())):
                if url := export.original_url(file.place.name, urls):
                    mime = mimetypes.guess_type(file.place.name)[0] or ""
                    mime = mime if re.fullmatch(r"(image|video)/\w+", mime) else "image/jpeg"
                    self._resources.append(Resource(url, date, mime, file))
                    self.media[owner].remove(file)
        return date

    def resources(self) -> list[Resource]:
        """The media files that belong to a post or the profile. Call it after `documents`."""
        return sorted(self._resources, key=lambda each: (each.date, each.url))

    def _remark(self, composer: export.Composer) -> None:
        if left := len(self._media_files()):
            self.remarks.append(f"{left:,} media file(s) belong to none of its tweets: not read")
        if composer.notes_left:
            self.remarks.append(f"{composer.notes_left:,} long text(s) match no tweet: not read")
        if self._lacks_author:
            self.remarks.append(
                "account.js is not with it, so its tweets have no author. "
                "Add the export's whole folder or ZIP, if you have it"
            )


def _entries(file: Input, lost: list[Break]) -> Iterator[Json]:
    """Damaged text is not passed on, as that of tweets is: it may hold an e-mail address."""
    for found in documents(file.chunks(), export.SCRIPT):
        if isinstance(found, Break):
            lost.append(found)
            continue
        try:
            yield from objects(load(found[2]))
        except UnreadableError as error:
            lost.append(Break(f"line {found[0]:,} is skipped: {error} (at byte {found[1]:,})"))


class Exports:
    """Gathers them from several folders or ZIPs, since a large one is downloaded in parts."""

    def __init__(self) -> None:
        self.found: dict[PurePath, Export] = {}

    def claim(self, files: Sequence[Input]) -> list[Input]:
        """Takes the files that are an export's, read or not, and returns the others."""
        scripts = {file: script for file in files if (script := _script_of(file))}
        for file, (name, kind, _) in sorted(scripts.items(), key=lambda each: each[1]):
            self._at(file.place.parent).scripts[kind].append((name, file))
        roots = {_root(file.place.parent) for file in scripts}
        return [file for file in files if not (file in scripts or self._take(file, roots))]

    def _take(self, file: Input, roots: set[PurePath]) -> bool:
        folder, name = file.place.parent, file.place.name
        if folder.name in export.PUBLIC_MEDIA and _MEDIA_NAME.match(name):
            self._at(folder.parent).media[name.partition("-")[0]].append(file)
            return True
        for place in (file.place, *file.place.parents):
            if place.name in export.VIEWER and place.parent in roots:
                return True
            if place.name.endswith("_media") and _root(place.parent) in roots:
                return place.name.startswith(export.OTHER_MEDIA)
        return False

    def _at(self, folder: PurePath) -> Export:
        place = PurePath(_PART_OF_DOWNLOAD.sub("", str(_root(folder))))
        return self.found.setdefault(place, Export(place))


def _script_of(file: Input) -> tuple[str, export.Kind, int] | None:
    with suppress(OSError):
        return export.script_of(beginning(as_utf8(file.chunks()), 200).decode("latin-1"))
    return None


def _root(folder: PurePath) -> PurePath:
    for inner in export.DATA_FOLDERS:
        if folder.parts[-len(inner) :] == inner:
            return folder.parents[len(inner) - 1]
    return folder
