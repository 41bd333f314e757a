"""Freezes lists of posts."""

import os
from collections.abc import Iterable

from msgspec import Struct

from some_replay.util.report import Report
from some_replay.views.library import Reader


class PostSet(Struct):
    pass


def create(
    reader: Reader,
    report: Report,
    name: str,
    query: str | None,
    ids: Iterable[str | int] | str | os.PathLike[str] | None,
    sample: int | None,
    seed: int | None,
) -> PostSet:
    raise NotImplementedError


def listed(reader: Reader) -> list[PostSet]:
    raise NotImplementedError


def remove(reader: Reader, name: str) -> None:
    raise NotImplementedError
