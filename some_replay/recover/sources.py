"""The archives that can be recovered from: where they answer, and how often they may be asked."""

from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta, Struct

from some_replay.config import Settings
from some_replay.errors import UserError
from some_replay.fetch.client import FetchError, Target

Rate = Annotated[float, Meta(gt=0)]

# The rates are four fifths of those at which each archive begins to refuse, or less.
KNOWN: dict[str, dict[str, Any]] = {
    "wayback": {
        "replay": "https://web.archive.org/web/",
        "cdx": "https://web.archive.org/cdx/search/cdx",
        "software": "wayback",
        "queries_per_minute": 24,
        "list_site": False,
    },
    "arquivo": {
        "replay": "https://arquivo.pt/noFrame/replay/",
        "cdx": "https://arquivo.pt/wayback/cdx",
        "list_site": False,
    },
}
_BY_HOST = {"archive.org": "wayback", "web.archive.org": "wayback", "arquivo.pt": "arquivo"}


class Source(Struct, forbid_unknown_fields=True):
    """An entry under `some_replay.archives`. docs/recover.md describes each key."""

    replay: str
    cdx: str = ""
    software: Literal["pywb", "wayback"] = "pywb"
    queries_per_minute: Rate = 200
    replays_per_minute: Rate = 480
    list_site: bool = True

    @property
    def host(self) -> str:
        return Target.of(self.replay).authority


def source_named(name: str, settings: Settings) -> Source:
    """Returns the archive that a name or URL stands for. Raises UserError if there is none."""
    names = [*{**KNOWN, **settings.archives}]
    fields = {}
    if name not in names:
        if "://" not in name:
            raise UserError(
                f'No archive "{name}". Give {", ".join(names)}, or the URL of a pywb collection.'
            )
        fields["replay"] = _checked(name).url.removesuffix("/cdx")
        # However it is spelled, a known archive's limits hold.
        if known := _BY_HOST.get(_checked(name).host.removeprefix("www.").rstrip(".")):
            name, fields = known, {}
    fields = {**KNOWN.get(name, {}), **settings.archives.get(name, {}), **fields}
    try:
        source = msgspec.convert(fields, Source)
    except msgspec.ValidationError as error:
        raise UserError(f"config.yaml, under archives and {name}: {error}.") from None
    source.replay = _checked(source.replay).url.rstrip("/") + "/"
    source.cdx = _checked(source.cdx or f"{source.replay}cdx").url
    return source


def _checked(url: str) -> Target:
    try:
        target = Target.of(url)
    except FetchError:
        raise UserError(f"{url} is not the URL of an archive: it is no web URL.") from None
    if "?" in url or "@" in urlsplit(url).netloc:
        raise UserError(f"The URL of the archive at {target.host} cannot have a login or a query.")
    return target
