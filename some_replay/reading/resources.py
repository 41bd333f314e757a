"""Finds the archived copies of the pictures, video and pages that posts refer to."""

from some_replay.access import Gate
from some_replay.archive.urlkeys import url_key
from some_replay.catalog.reader import Capture, Catalog
from some_replay.errors import UnreadableError
from some_replay.model import Media


class Resources:
    def __init__(self, catalog: Catalog, gate: Gate) -> None:
        self._catalog, self._gate = catalog, gate

    def captures(self, url: str) -> list[Capture]:
        """Every capture with this URL's key, failed ones included."""
        try:
            key = url_key(url)
        except UnreadableError:
            return []
        found = self._catalog.captures(key, f"{key} ")
        return [c for c in found if self._gate.verdict(c.url, c.captured_at) == "allow"]

    def find(self, url: str | None, moment: int) -> Capture | None:
        """The successful capture nearest that time."""
        if not url:
            return None
        path = url.split("://", 1)[-1]  # keys are in lower case, but media ids are not
        held = [c for c in self.captures(url) if c.status in (200, None) and c.url.endswith(path)]
        return min(held, key=lambda capture: abs(capture.captured_at - moment), default=None)

    def media(self, media: Media, moment: int) -> Capture | None:
        """The photo, or the best rendition of the video. A video's poster does not count."""
        urls = [url for url in (media.url, *media.renditions) if url != media.poster]
        return next(filter(None, (self.find(url, moment) for url in urls)), None)
