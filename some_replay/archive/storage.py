"""Fetches single records, from archive/ or from where pywb's `archive_paths` says WARCs are."""

from contextlib import closing, suppress
from urllib.parse import quote

from some_replay.archive.collection import Collection
from some_replay.archive.records import MAX_KEPT, Record, read_record, read_records
from some_replay.config import Config
from some_replay.errors import UnavailableError, UnreadableError
from some_replay.model import Location


class Storage:
    def __init__(self, config: Config, collection: Collection) -> None:
        paths = config.pywb.archive_paths
        self._prefixes = [
            path.replace("{coll}", collection.name).replace("*", collection.name)
            for path in ([paths] if isinstance(paths, str) else paths)
            if "://" in path or path.startswith("/")
        ]
        self._folder = collection.archive

    def record(self, location: Location) -> Record:
        with suppress(OSError, UnreadableError):
            return read_record(self._folder / location.filename, location.offset)
        for prefix in self._prefixes:
            from pywb.utils.loaders import BlockLoader  # slow to import

            name = quote(location.filename) if prefix.startswith("http") else location.filename
            length = min(location.length, MAX_KEPT)
            with suppress(Exception):  # each kind of storage has its own
                with closing(BlockLoader().load(prefix + name, location.offset, length)) as stream:
                    record = next(read_records(stream.read(length)))
                if isinstance(record, Record):
                    return record
        raise UnavailableError(f"The record cannot be read from {location.filename}.")
