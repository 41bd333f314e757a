"""The other captures that a capture needs in order to be replayed."""

from collections.abc import Callable, Iterator

from some_replay.catalog.captures import Capture
from some_replay.errors import UnavailableError
from some_replay.matching.matcher import is_content
from some_replay.util import webpages
from some_replay.views.linked_resources import LinkedResources, Resource
from some_replay.views.payloads import Payloads
from some_replay.views.resources import Resources

_PARSED_TYPES = (*webpages.HTML_TYPES, "text/css")
_REVISIT = "warc/revisit"


class Requisites:
    def __init__(self, resources: Resources, linked: LinkedResources, payloads: Payloads) -> None:
        self._resources, self._linked, self._payloads = resources, linked, payloads

    def requisites(self, capture: Capture) -> list[str]:
        """Returns the URLs that a page or stylesheet loads."""
        if capture.mime not in _PARSED_TYPES or not is_content(capture):
            return []
        try:
            record = self._payloads.record(capture.location)
        except UnavailableError:
            return []
        content_type = record.http_header(b"content-type") or capture.mime or ""
        body = record.body(webpages.MAX_PARSED_BYTES)
        return webpages.requisites(capture.url, body, content_type)

    def needed_for(
        self, resource: Resource, moment: int, is_new: Callable[[object], bool]
    ) -> Iterator[Capture]:
        """Yields a resource's capture, the redirects that lead there, and what it loads.

        Captures for which `is_new` is false are left out.
        """
        urls = (resource.url, *resource.other_urls)
        best = self._linked.capture(resource, moment)
        ways = (each for url in urls for each in self._resources.redirect_chain(url, moment))
        pending = [(each, webpages.REQUISITE_DEPTH) for each in (best, *ways) if each]
        while pending:
            capture, depth = pending.pop()
            if not is_new(capture.location):
                continue
            yield capture
            pending += ((each, depth) for each in self._original(capture))
            for url in self.requisites(capture) if depth else ():
                pending += (
                    (c, depth - 1) for c in self._resources.redirect_chain(url, capture.captured_at)
                )

    def _original(self, revisit: Capture) -> list[Capture]:
        """Returns the capture whose body a revisit repeats, in a list; for others, an empty one."""
        if revisit.mime != _REVISIT:
            return []
        try:
            head = self._payloads.head(revisit.location)
            url, digest = head.header(b"warc-refers-to-target-uri"), b"warc-payload-digest"
            for each in self._resources.exact(url.strip("<>") or revisit.url):
                stated = self._payloads.head(each.location).header(digest)
                if each.mime != _REVISIT and stated in ("", head.header(digest)):
                    return [each]
        except UnavailableError:
            pass
        return []
