"""A quick identity for a link, which search can store: the page, without the tracking."""

import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from urllib.parse import unquote

from some_replay.config import read_mapping

RULES_FILE = Path(__file__).with_name("rules.yaml")

_LONGEST = 1000
_PARTS = re.compile(r"(?i)(?:\w+://)?(?:[^/?#@]*@)?(?:www\.)?([^/?#:]*)([^?#]*)(?:\?([^#]*))?")


def link_identity(url: str) -> str:
    found = _PARTS.match(url.strip())
    host, path, query = found.groups("") if found else ("", "", "")
    identity = host.lower() + path.rstrip("/")
    if kept := query and [p for p in query.split("&") if p and not _tracking().match(f"?{p}")]:
        identity += f"?{'&'.join(sorted(kept))}"
    return unquote(identity)[:_LONGEST]


def host_of(url: str) -> str:
    """Returns a URL's host in lower case and its own script, and without `www.`."""
    found = _PARTS.match(url.strip())
    host = found[1].lower()[:255] if found else ""
    if "xn--" in host:
        with suppress(UnicodeError):
            return host.encode().decode("idna")
    return host


@cache
def _tracking() -> re.Pattern[str]:
    entries = read_mapping(RULES_FILE)["default_filters"]["url_normalize"]
    return re.compile("|".join(entry["match"] for entry in entries), re.IGNORECASE)
