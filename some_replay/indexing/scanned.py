"""What a worker hands back."""

from collections import Counter

from msgspec import Struct, field

from some_replay.catalog.rows import Rows


class Scanned(Struct):
    """The catalog rows, CDXJ lines and problems that a worker found in one part of a file."""

    rows: Rows
    first: int  # the offsets actually covered
    last: int
    lines: list[bytes] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    empty_pages: int = 0  # a network's own, which show no post or profile
    mirror_pages: Counter[str] = field(default_factory=Counter)  # by host, if that is not trusted
