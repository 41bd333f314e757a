"""What is read from a page."""

from msgspec import Struct

from some_replay.networks.decoding import Json


class Page(Struct):
    """The transcripts of a page's tweets, and of the profile that it is about.

    `url` is the page's address as it states it, and `captured_at` is when the Wayback Machine
    says that it took the page. A saved file has no other source of either.
    """

    tweets: list[Json] = []
    users: list[Json] = []
    url: str | None = None
    captured_at: int | None = None
