"""Integer keys that any process can compute without asking the catalog."""

from zlib import crc32

from some_replay.networks import NETWORKS
from some_replay.util.hashing import hashed


def key_of(network: str, identifier: str) -> int:
    """Returns the key of a post or account."""
    return NETWORKS[network].key(identifier)


def optional_key(network: str, identifier: str | None) -> int | None:
    return key_of(network, identifier) if identifier else None


def bare_link(url: str) -> str:
    """Returns a short link without scheme, query, fragment or last slash. Its case is kept."""
    return url.split("://", 1)[-1].partition("?")[0].partition("#")[0].rstrip("/")


def link_key(url: str) -> int:
    return crc32(bare_link(url).encode("utf-8", "replace"))


def file_id(name: str) -> int:
    return hashed(name.encode()) >> 16  # SQLite stores 47 bits in six bytes
