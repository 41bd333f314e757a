"""The API's errors, without those about anything hidden."""

from collections.abc import Iterator

from some_replay import networks
from some_replay.catalog.reader import Catalog
from some_replay.model import ApiError
from some_replay.reading.inspecting import Inspector


def api_errors(catalog: Catalog, inspector: Inspector) -> Iterator[tuple[str, ApiError]]:
    """Each with the name of its WARC."""
    for warc, error in catalog.observations.every_error():
        if all(inspector.asked(url) == "allow" for url in _urls(error.resource_id or "")):
            yield warc, error


def _urls(name: str) -> Iterator[str]:
    """That an id or a handle can stand for."""
    for network in (each for each in networks.every() if each.is_handle(name)):
        yield network.account_url(None, name)
        if name.isdecimal():
            yield from (network.post_url(name, None), network.account_url(name, None))
