"""Keyed pseudonyms for accounts and posts, the same in Python and in SQL."""

import hmac
import json
from hashlib import sha256

from some_replay.columns.database import Database
from some_replay.errors import UserError

SHORTEST_KEY = 16  # bytes

_DIGITS = 20  # 80 bits: no two of a billion posts are likely to share one
_BLOCK = sha256().block_size

# DuckDB has SHA-256 but no HMAC, which is two rounds of it (RFC 2104).
_MACROS = f"""
CREATE MACRO keyed(message) AS sha256(getvariable('outer_pad')
    || unhex(sha256(getvariable('inner_pad') || encode(message))))[:{_DIGITS}];
CREATE MACRO account_pseudonym(network, id, handle) AS
    'a_' || keyed('account ' || network || ' ' || coalesce(id, '@' || lower(handle)));
CREATE MACRO post_pseudonym(network, id) AS 'p_' || keyed('post ' || network || ' ' || id);
"""


def _plain(key: bytes) -> bytes:
    """Returns a key without what an editor or a shell adds: a BOM, CRs, space around a line."""
    try:
        text = key.decode(json.detect_encoding(key))  # PowerShell's `>` writes UTF-16
    except UnicodeDecodeError:  # random bytes
        return key.strip()
    return b"\n".join(line.strip() for line in text.encode().strip().splitlines())


class Pseudonyms:
    """Names that stand for accounts and posts. Only the key's holder can tell whose they are."""

    def __init__(self, key: str | bytes) -> None:
        if not isinstance(key, str | bytes):
            raise UserError(f"A pseudonym key must be text or bytes, not {type(key).__name__}.")
        self._key = _plain(key.encode(errors="replace") if isinstance(key, str) else key)
        if len(self._key) < SHORTEST_KEY:
            raise UserError(
                f"A pseudonym key must have at least {SHORTEST_KEY} bytes, or it could be guessed. "
                "`openssl rand -hex 32 > FILE` makes one."
            )

    def account(self, network: str, id_: str | None, handle: str | None = None) -> str:
        """Returns an account's pseudonym: from its id if that is known, else from its handle."""
        name = id_ or f"@{(handle or '').lower()}"
        return f"a_{self._keyed(f'account {network} {name}')}"

    def post(self, network: str, id_: str) -> str:
        return f"p_{self._keyed(f'post {network} {id_}')}"

    def link(self, url: str) -> str:
        return f"l_{self._keyed(f'link {url}')}"

    def define(self, db: Database) -> None:
        """Defines `account_pseudonym(network, id, handle)` and `post_pseudonym(network, id)`.

        They give null for null. The key goes in as a parameter, so no error message can quote it.
        """
        key = self._key if len(self._key) <= _BLOCK else sha256(self._key).digest()
        for name, pad in (("inner_pad", 0x36), ("outer_pad", 0x5C)):
            padded = bytes(byte ^ pad for byte in key.ljust(_BLOCK, b"\0"))
            db.run(f"SET VARIABLE {name} = ?", [padded])
        db.run(_MACROS)

    def _keyed(self, message: str) -> str:
        return hmac.digest(self._key, message.encode(), "sha256").hex()[:_DIGITS]
