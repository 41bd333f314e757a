"""The page of posts through time."""

from collections.abc import Callable

from pywb.apps.wbrequestresponse import WbResponse

from some_replay.web.site import Visit

ROUTES: dict[str, Callable[[Visit], WbResponse]] = {}
API: dict[str, Callable[[Visit], object]] = {}
