"""Posts and profiles as pages that stand alone, at the URLs that they had."""

from typing import Any

from some_replay.catalog.captures import Capture
from some_replay.exports.export import Export
from some_replay.networks import NETWORKS
from some_replay.rendering.links import Links
from some_replay.rendering.presenter import Presenter
from some_replay.rendering.templates import STATIC, Templates

STYLESHEET = "https://some-replay.invalid/site.css"


class _OriginalLinks(Links):
    """Links to the original URLs, which the tool that replays the export will rewrite."""

    def static(self, name: str) -> str:
        return STYLESHEET

    def tag(self, network: str, query: str) -> str:
        return NETWORKS[network].search_url(query) or "#"

    def replay(self, url: str, moment: int | None = None, modifier: str = "") -> str:
        return url if url.lower().startswith(("http://", "https://")) else f"http://{url}"

    def file(self, capture: Capture) -> str:
        return self.replay(capture.url)


class Cards:
    """Renders cards for an export. The templates get it in place of a `Visit`."""

    def __init__(self, export: Export) -> None:
        self.links = _OriginalLinks("", "", "", is_proxied=False)
        self.links.is_served = False
        self.show = Presenter(export.reader, self.links)
        self._export, self._templates = export, Templates(export.reader.config)

    def render(self, **values: Any) -> bytes:
        shared = {"visit": self, "links": self.links, "title": self._export.title}
        name = self._export.reader.collection.name
        with self._export.reader.snapshot():
            return self._templates.render(name, "exported.html", **shared, **values).encode()

    def stylesheet(self) -> bytes:
        return (STATIC / "site.css").read_bytes()
