"""Puts together the pages of API v2 that academictwitteR saves as two or three files each."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import TypeVar

from some_replay.ingest.detection import JsonFile, sha256_of_all
from some_replay.networks.twitter import v2_records
from some_replay.networks.twitter.values import NETWORK
from some_replay.util.compression import Break
from some_replay.util.inputs import Advance
from some_replay.warc.json_splitter import Document

Source = TypeVar("Source")

_NAME = re.compile(r"(?P<before>.*)(?P<part>data|users|errors)_(?P<after>\d+)\.json(\.\w+)?")
_MOST_BYTES = 8 * 2**20  # of a part; a page has at most 500 tweets


class SplitPage(JsonFile):
    """A page's `data_ID.json`, with its `users_ID.json` and any `errors_ID.json`."""

    parts: dict[str, JsonFile]

    @property
    def size(self) -> int:
        return sum(part.size for part in self.parts.values())

    def sha256(self) -> str:
        return sha256_of_all(part.file for part in self.parts.values())

    def documents(self, advance: Advance) -> Iterator[tuple[PurePath, Document | Break]]:
        """Yields the whole page or, if a part is damaged or is something else, each part's own."""
        found = {name: list(part.documents(advance)) for name, part in self.parts.items()}
        data, includes, errors = (
            [each[2] for _, each in found.get(name, ()) if not isinstance(each, Break)]
            for name in ("data", "users", "errors")
        )
        every = [each for part in found.values() for each in part]
        is_sound = len(every) == len(data) + len(includes) + len(errors)
        if is_sound and (page := v2_records.page_from(data, includes, errors)):
            yield self.place, (1, 0, page)
        else:
            yield from every


def with_pages_joined(sources: Sequence[Source]) -> list[Source | SplitPage]:
    """Returns the sources, with one in place of the files of each page."""
    pages: dict[object, dict[str, JsonFile]] = defaultdict(dict)
    for source in sources:
        if not (isinstance(source, JsonFile) and source.network == NETWORK):
            continue
        if name := _NAME.fullmatch(source.place.name):
            key = source.place.parent, name["before"], name["after"]
            pages[key].setdefault(name["part"], source)
    joined = [
        SplitPage(parts["data"].file, parts["data"].unpacked, NETWORK, parts)
        for parts in pages.values()
        if parts.keys() >= {"data", "users"} and all(map(_is_small, parts.values()))
    ]
    taken = {id(part) for page in joined for part in page.parts.values()}
    return [*(source for source in sources if id(source) not in taken), *joined]


def _is_small(part: JsonFile) -> bool:
    return len(part.unpacked.beginning(_MOST_BYTES)) < _MOST_BYTES
