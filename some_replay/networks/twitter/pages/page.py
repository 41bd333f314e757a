"""What is read from a page, and what each era of markup must supply."""

from collections.abc import Callable

from msgspec import Struct

from some_replay.networks.decoding import Json
from some_replay.networks.twitter.pages.elements import Element


class Page(Struct):
    """The transcripts of a page's tweets, and of the profile that it is about.

    `url` is the page's address as it states it, and `captured_at` is when the Wayback Machine
    says that it took the page. A saved file has no other source of either.
    """

    tweets: list[Json] = []
    users: list[Json] = []
    url: str | None = None
    captured_at: int | None = None


class Era(Struct):
    """A kind of markup. `read` is given the root of a page that has any of the `telltales`."""

    telltales: tuple[bytes, ...]
    read: Callable[[Element], Page]
