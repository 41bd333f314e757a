"""The only package that knows what a network's payloads and URLs look like."""

from functools import lru_cache
from typing import Protocol

from some_replay.errors import UnreadableError
from some_replay.model import (
    AccountRef,
    ApiError,
    ApiKind,
    Contents,
    FileKind,
    Item,
    PostRef,
    Ref,
    Unwanted,
)
from some_replay.networks.twitter import Twitter


class Network(Protocol):
    name: str
    noun: str  # what it calls a post
    domains: tuple[str, ...]
    signals: frozenset[str]  # the `format=` and X-WARC-signal values of its records
    notices_signal: str  # marks a metadata record that holds one notice per line
    field_names: tuple[bytes, ...]  # that give away its posts even in a form that cannot be read

    def read(self, payload: bytes, url: str = "") -> Contents:
        """What a payload shows, judged by its shape. Raises UnreadableError.

        `url` is given for an answer of the API that was recorded as it came.
        """

    def split(self, line: bytes) -> tuple[Contents, list[Item]]:
        """What an input line shows, and the records to write for it."""

    def errors(self, payload: bytes) -> list[ApiError]: ...

    def extract(self, items: list[Item], ref: PostRef | AccountRef) -> Item | None:
        """A payload about just that post or account, out of what `split` gave."""

    def redact(self, item: Item, unwanted: Unwanted) -> Item: ...

    def as_line(self, item: Item) -> bytes:
        """A post's payload on one line, as the usual tools for this network read it."""

    def owns(self, url: str) -> bool:
        """Whether the URL is on the network's own site."""

    def api_kind(self, url: str) -> ApiKind | None:
        """Whether the URL is one at which the network's API gives posts or profiles."""

    def is_private(self, url: str) -> bool:
        """Whether the URL gives the messages or settings of whoever is logged in."""

    def may_hold_posts(self, url: str) -> bool:
        """Whether the URL is on any host from which the network serves posts."""

    def media_key(self, url: str) -> str | None:
        """The same for every size and rendition. Empty for a stock picture; None if not its own."""

    def kind_of_file(self, url: str) -> FileKind | None: ...

    def handle_in(self, url: str) -> str | None:
        """Of the account that any page is under."""

    def post_urls_in(self, text: bytes) -> set[str]:
        """The posts that one of its web pages links to."""

    def own_ids_in(self, payload: bytes) -> set[str]:
        """Of posts and accounts that are in an answer, even in a shape that `read` passes over."""

    def is_short_link(self, url: str) -> bool: ...

    def locate(self, url: str) -> Ref | None:
        """The post, account or search that any form of its URL names."""

    def post_url(self, post_id: str, handle: str | None) -> str: ...

    def account_url(self, account_id: str | None, handle: str | None) -> str: ...

    def search_url(self, query: str) -> str: ...

    def url_key(self, url: str) -> str:
        """The SURT of a URL that `post_url` or `account_url` made."""

    def spellings(self, url: str) -> list[str]:
        """The URLs under which a crawler may have captured the same page, this one included."""

    def full_avatar(self, url: str) -> str:
        """The URL of an avatar at the size it was uploaded."""

    def routes_by_fragment(self, url: str) -> bool:
        """Whether a `#!/...` after this URL, which browsers do not send, names the real page."""


NETWORKS: dict[str, Network] = {network.name: network for network in (Twitter(),)}
BY_SIGNAL = {
    signal: network
    for network in NETWORKS.values()
    for signal in (*network.signals, network.notices_signal)
}


@lru_cache(maxsize=64)  # a request asks several times
def locate(url: str) -> Ref | None:
    return next(filter(None, (network.locate(url) for network in NETWORKS.values())), None)


def is_private(url: str) -> bool:
    return any(network.is_private(url) for network in NETWORKS.values())


def serving(url: str) -> Network | None:
    return next((network for network in NETWORKS.values() if network.may_hold_posts(url)), None)


def media_key(url: str) -> str | None:
    keys = (network.media_key(url) for network in NETWORKS.values())
    return next((key for key in keys if key is not None), None)


def kind_of_file(url: str) -> FileKind | None:
    return next(filter(None, (network.kind_of_file(url) for network in NETWORKS.values())), None)


def handle_in(url: str) -> str | None:
    return next(filter(None, (network.handle_in(url) for network in NETWORKS.values())), None)


def api_of(url: str) -> tuple[Network, ApiKind] | None:
    kinds = ((network, network.api_kind(url)) for network in NETWORKS.values())
    return next(((network, kind) for network, kind in kinds if kind), None)


def mention_posts(text: bytes) -> bool:
    return any(name in text for network in NETWORKS.values() for name in network.field_names)


def recognise(line: bytes) -> Network | None:
    """The network that can read this input line."""
    for network in NETWORKS.values():
        try:
            contents = network.read(line)
        except UnreadableError:
            continue
        if contents.posts or contents.accounts or contents.notices:
            return network
    return None
