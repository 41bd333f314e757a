"""The hash from which keys are made. restrictions.db stores such keys, so it must not change."""

from hashlib import blake2b


def hashed(data: bytes) -> int:
    """Returns a 63-bit hash of the data."""
    return int.from_bytes(blake2b(data, digest_size=8).digest()) >> 1
