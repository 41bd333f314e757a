"""What the rest of the product asks of a network. Most of it has a default."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import msgspec

from some_replay.model import (
    AccountRef,
    ApiError,
    ApiKind,
    Contents,
    FileKind,
    Item,
    Post,
    PostRef,
    Ref,
    Sighting,
    Unwanted,
)
from some_replay.networks.decoding import load
from some_replay.util import urlkeys
from some_replay.util.hashing import hashed


class Network(ABC):
    name: str
    title: str
    icon: str  # the `d` of an SVG path, drawn as a line on a square of 24
    noun = "post"
    repost = "repost"  # what it calls one
    reposted = "reposted"
    domains: tuple[str, ...] = ()  # none, if its posts can be on any host
    signals: frozenset[str]  # the `format=` and X-WARC-signal values of its records
    notices_signal: str  # marks a metadata record that holds one notice per line
    field_names: tuple[bytes, ...] = ()  # give away its posts even in a form that cannot be read
    # From a post's payload, its `_source` in an esdoc export, if that is not to be our own JSON.
    as_document: Callable[[bytes], dict[str, Any]] | None = None

    # The start of the URL keys of its posts and accounts, if the author's handle always follows
    # it. The catalog then need not list those URLs for access rules.
    key_before_handle: str | None = None

    # Ids

    def key(self, identifier: str) -> int:
        """Returns the number that the indexes know a post or account by: a hash, below zero."""
        return -1 - hashed(f"{self.name} {identifier}".encode())

    def id_of(self, key: int) -> str | None:
        """Returns the id that has this key, where the key alone tells."""
        return None

    def is_id(self, text: str) -> bool:
        """Tells whether a text has the form of this network's ids, and so has a `key`."""
        return True

    def solr_fields(self, post: Post, content: Post) -> dict[str, Any]:
        """Returns the fields that SolrWayback reads only for this network's posts."""
        return {}

    # Payloads

    @abstractmethod
    def read(self, payload: bytes, url: str = "") -> Contents:
        """What a payload shows, judged by its shape. Raises UnreadableError.

        `url` is given for an answer of the API that was recorded as it came.
        """

    @abstractmethod
    def split(self, line: bytes) -> tuple[Contents, list[Item]]:
        """What an input line shows, and the records to write for it."""

    @abstractmethod
    def extract(self, items: list[Item], ref: PostRef | AccountRef) -> Item | None:
        """A payload about just that post or account, out of what `split` gave."""

    @abstractmethod
    def redact(self, item: Item, unwanted: Unwanted) -> Item: ...

    @abstractmethod
    def own_ids_in(self, payload: bytes) -> set[str]:
        """Of posts and accounts that are in an answer, even in a shape that `read` passes over."""

    def inner_posts(self, payload: bytes) -> dict[str, Sighting | None]:
        """By id, wherever they are in it. None for one that is never to be shown."""
        return {}

    def errors(self, payload: bytes) -> list[ApiError]:
        return []

    def as_line(self, item: Item) -> bytes:
        """A post's payload on one line, as the usual tools for this network read it."""
        return b"".join(item.payload.splitlines())

    def marked(self, line: bytes, marks: dict[str, Any]) -> bytes:
        """Returns what `as_line` gave, with these keys added to the post's JSON object."""
        return msgspec.json.encode({**load(line), **marks})

    # The URLs of posts and accounts

    @abstractmethod
    def post_url(self, post_id: str, handle: str | None) -> str: ...

    @abstractmethod
    def account_url(self, account_id: str | None, handle: str | None) -> str: ...

    @abstractmethod
    def is_handle(self, text: str) -> bool:
        """Handles share one index, so no two networks' may look alike."""

    def locate(self, url: str) -> Ref | None:
        """The post, account or search that any form of its URL names, if the URL alone tells."""
        return None

    def post_id(self, ref: PostRef, account_id: str) -> str:
        """For a reference that has a handle: the post's id, if this account is meant."""
        return ref.id

    def alias_in(self, url: str) -> str | None:
        """What to look for among sightings' aliases, if `locate` cannot tell what a URL names."""
        return None

    def handle_in(self, url: str) -> str | None:
        """Of the account that any page is under."""
        return None

    def search_url(self, query: str) -> str | None:
        return None

    def url_key(self, url: str) -> str:
        """The SURT of a URL that `post_url` or `account_url` made."""
        return urlkeys.url_key(url)

    def spellings(self, url: str) -> list[str]:
        """The URLs under which a crawler may have captured the same page, this one included."""
        return [url]

    # Its other URLs

    def owns(self, url: str) -> bool:
        """Whether the URL is on the network's own site, whose word about a post is trusted."""
        return False

    def api_kind(self, url: str) -> ApiKind | None:
        """Whether the URL is one at which the network's API gives posts or profiles."""
        return None

    def is_private(self, url: str) -> bool:
        """Whether the URL gives the messages or settings of whoever is logged in."""
        return False

    def may_hold_posts(self, url: str) -> bool:
        """Whether a capture of the URL must be looked into before it is served."""
        return False

    def post_urls_in(self, text: bytes) -> set[str]:
        """The posts that one of its web pages links to."""
        return set()

    def media_key(self, url: str) -> str | None:
        """The same for every size and rendition. Empty for a stock picture; None if not its own."""
        return None

    def uploader(self, url: str) -> AccountRef | None:
        """Whose file it is, if its URL tells."""
        return None

    def kind_of_file(self, url: str) -> FileKind | None:
        return None

    def is_short_link(self, url: str) -> bool:
        return False

    def full_avatar(self, url: str) -> str:
        """The URL of an avatar at the size it was uploaded."""
        return url

    def routes_by_fragment(self, url: str) -> bool:
        """Whether a `#!/...` after this URL, which browsers do not send, names the real page."""
        return False
