"""Which captured pages are believed about posts: a network's own, and those of trusted hosts."""

import re

from msgspec import Struct

from some_replay import networks, times
from some_replay.config import Config
from some_replay.networks.base import Network

_ADDRESS = re.compile(r"https?://(?:www\.)?([^/?#@\\]+?)(?::(?:80|443))?(/.*)", re.I | re.A | re.S)
# How the Wayback Machine and pywb address a capture: any folders, its time, then its URL.
_REPLAYED = re.compile(
    r"(?:/[\w-]+)*?/(\d{1,14})(?:[a-z]{2}_)?/(?:(https?):/+|(?=[^/?#]*\.))(.*)", re.I | re.A | re.S
)


class Original(Struct, frozen=True):
    """The page on a network's own site that a URL shows."""

    network: Network
    url: str
    captured_at: int | None = None  # if the URL is of another archive's capture


class Trust(Struct, frozen=True):
    """The hosts that the operator believes besides the networks' own: mirrors and web archives."""

    hosts: frozenset[str] = frozenset()

    @classmethod
    def of(cls, config: Config) -> "Trust":
        hosts = (host_of(f"http://{each}/") for each in config.settings.trusted_hosts)
        return cls(frozenset(filter(None, hosts)))

    def original(self, url: str) -> Original | None:
        """Returns the network's page that a URL shows, or None if it is not believed to show one.

        A web archive is believed about what a host sent, which need not be a host that is believed.
        """
        url, captured_at = self._unwrapped(url)
        for network in networks.every():
            mirrored = self._mirrored(network, url)
            # Under its other paths, a trusted host may pass on what strangers have written.
            page = mirrored if mirrored and network.locate(mirrored) else url
            if network.shows_posts(page):
                return Original(network, page, captured_at)
        return None

    def page_of(self, url: str) -> str:
        """Returns the URL on a network's hosts that a trusted host's URL stands for, or `url`."""
        if not self._path(url):
            return url
        inner = self._unwrapped(url)[0]
        pages = (self._mirrored(network, inner) for network in networks.every())
        return next(filter(None, pages), inner if networks.serving(inner) else url)

    def serving(self, url: str) -> Network | None:
        """Returns the network whose posts a capture of the URL may hold, and is inspected for."""
        return networks.serving(self.page_of(url))

    def _mirrored(self, network: Network, url: str) -> str | None:
        return network.mirrored(path) if (path := self._path(url)) else None

    def _unwrapped(self, url: str) -> tuple[str, int | None]:
        """Returns the URL and time of the capture that a trusted archive's URL names, or `url`."""
        if found := _REPLAYED.match(self._path(url) or ""):
            is_exact = len(found[1]) == len("yyyymmddhhmmss")
            moment = times.plausible(times.parse_timestamp(found[1]) or 0) if is_exact else None
            return f"{found[2] or 'http'}://{found[3]}", moment
        return url, None

    def _path(self, url: str) -> str | None:
        """Returns what follows the host in a URL, if that host is trusted."""
        found = _ADDRESS.match(url) if self.hosts else None
        return found[2] if found and found[1].lower() in self.hosts else None


def host_of(url: str) -> str | None:
    """Returns a URL's host as the setting `trusted_hosts` names it."""
    found = _ADDRESS.match(url)
    return found and found[1].lower()
