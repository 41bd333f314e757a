"""Integer keys that any process can compute without asking the catalog."""

from hashlib import blake2b
from zlib import crc32

NUMBERED_NETWORK = "twitter"


def key_of(network: str, identifier: str) -> int:
    """A post's or account's key. Twitter's ids are their own keys; others hash below zero."""
    if network == NUMBERED_NETWORK:
        return int(identifier)
    return -1 - hashed(f"{network} {identifier}".encode())


def id_of(key: int) -> tuple[str, str]:
    """The network and the id. Only for a key that is no hash."""
    assert key >= 0
    return NUMBERED_NETWORK, str(key)


def optional_key(network: str, identifier: str | None) -> int | None:
    return key_of(network, identifier) if identifier else None


def hashed(data: bytes) -> int:
    return int.from_bytes(blake2b(data, digest_size=8).digest()) >> 1


def bare_link(url: str) -> str:
    """A short link without what does not matter in one. Letter case does."""
    return url.split("://", 1)[-1].partition("?")[0].partition("#")[0].rstrip("/")


def link_key(url: str) -> int:
    return crc32(bare_link(url).encode("utf-8", "replace"))


def file_id(name: str) -> int:
    return hashed(name.encode()) >> 16  # SQLite stores 47 bits in six bytes
