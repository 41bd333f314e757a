"""pywb's rewriter, answering with our card where a URL names a post or profile."""

import logging
from typing import Any

from pywb.apps.rewriterapp import RewriterApp
from pywb.apps.wbrequestresponse import WbResponse
from pywb.rewrite.wburl import WbUrl
from pywb.utils.wbexception import WbException

from some_replay import times
from some_replay.archive.collection import existing_collection
from some_replay.errors import NotArchivedError, UnavailableError, UserError
from some_replay.networks import NETWORKS
from some_replay.web.cards import Card, find_card
from some_replay.web.site import Environ, Site, Visit, explain, respond

# pywb's banner needs inline scripts and styles. It too loads nothing from another host.
BANNER_POLICY = "default-src 'self' 'unsafe-inline' data: blob:; base-uri 'none'"

_VISIT = "some_replay.visit"
_log = logging.getLogger("some_replay")


class Replay(RewriterApp):  # type: ignore[misc]
    site: Site

    def attach(self, site: Site) -> None:
        self.site = site
        site.templates.pywb = self.jinja_env.jinja_env

    def render_content(self, wb_url: str, kwargs: dict[str, Any], environ: Environ) -> WbResponse:
        visit = environ[_VISIT] = Visit(self.site, environ, kwargs["coll"])
        try:
            asked = WbUrl(wb_url.replace("#", "%23"))
            is_replay = (
                asked.is_replay() and not kwargs.get("output") and kwargs["type"] == "replay"
            )
            response = self._card_response(visit, asked, kwargs) if is_replay else None
            return response or super().render_content(wb_url, kwargs, environ)
        except WbException:
            raise
        except Exception as error:
            return visit.problem(*explain(error))

    def _card_response(
        self, visit: Visit, asked: WbUrl, kwargs: dict[str, Any]
    ) -> WbResponse | None:
        environ = visit.environ
        is_timegate = self._check_accept_dt(asked, environ)
        moment = times.parse_timestamp(asked.timestamp)
        try:
            card = find_card(visit, asked.url, moment)
        except (NotArchivedError, UnavailableError):
            return None  # a collection that only pywb knows
        if card is None:
            return None
        is_frame = self.is_framed_replay(asked)
        if is_frame:
            response = self._frame(visit, asked, kwargs, times.timestamp(card.listed_at))
        elif asked.is_identity:
            payload = visit.reader.payloads.payload(card.location, card.moment)
            response = respond(payload, "application/json")
        else:
            query = asked.url.partition("?")[2] if "cursor=" in asked.url else ""
            frame = {
                "url": f"{card.url}?{query}" if query else card.url,
                "ts": times.timestamp(card.listed_at),
                "request_ts": asked.timestamp,
            }
            response = card.render(frame=frame)
        if self.enable_memento:
            self._add_memento_headers(response, visit, card, is_timegate, is_frame)
        return response

    def _add_memento_headers(
        self, response: WbResponse, visit: Visit, card: Card, is_timegate: bool, is_frame: bool
    ) -> None:
        prefix, stamp = self.get_full_prefix(visit.environ), times.timestamp(card.moment)
        headers, is_proxy = response.status_headers, "wsgiprox.proxy_host" in visit.environ
        is_memento = not (is_timegate and is_frame)
        self._add_memento_links(
            card.url, prefix, None, stamp, headers, is_timegate, is_proxy, visit.name,
            is_memento=is_memento,
        )  # fmt: skip
        if not is_frame:
            headers["Content-Location"] = f"{prefix}{stamp}{self.replay_mod}/{card.url}"

    def handle_custom_response(
        self, environ: Environ, wb_url: WbUrl, full_prefix: str, host_prefix: str, kwargs: Any
    ) -> Any:
        if self.client_side_replay or not self.is_framed_replay(wb_url):
            return super().handle_custom_response(environ, wb_url, full_prefix, host_prefix, kwargs)
        return self._frame(environ[_VISIT], wb_url, kwargs, wb_url.timestamp)

    def _frame(self, visit: Visit, asked: WbUrl, kwargs: dict[str, Any], stamp: str) -> WbResponse:
        return self._with_banner("frame_insert.html", visit, asked, kwargs, timestamp=stamp)

    def format_response(
        self,
        response: Any,
        wb_url: WbUrl,
        full_prefix: str,
        is_timegate: bool,
        is_proxy: bool,
        timegate_closest_ts: str | None = None,
    ) -> WbResponse:
        """pywb dates a frame only if it is handed one as text, and ours come as responses."""
        if not (isinstance(response, WbResponse) and self.is_framed_replay(wb_url)):
            return super().format_response(
                response, wb_url, full_prefix, is_timegate, is_proxy, timegate_closest_ts
            )
        if self.enable_memento:
            stamp, headers = timegate_closest_ts or wb_url.timestamp, response.status_headers
            self._add_memento_links(
                wb_url.url, full_prefix, None, stamp, headers, is_timegate, is_proxy,
                is_memento=not is_timegate,
            )  # fmt: skip
        return response

    def handle_query(self, environ: Environ, wb_url: WbUrl, kwargs: Any, full_prefix: str) -> Any:
        if wb_url.is_url_query() or "*?" in environ.get("REQUEST_URI", ""):
            return super().handle_query(environ, wb_url, kwargs, full_prefix)
        return self._with_banner("calendar.html", environ[_VISIT], wb_url, kwargs)

    def _with_banner(
        self, template: str, visit: Visit, asked: WbUrl, kwargs: dict[str, Any], **values: Any
    ) -> WbResponse:
        return visit.page(
            template,
            policy=BANNER_POLICY,
            wb_url=asked,
            url=asked.get_url(),
            wb_prefix=self.get_full_prefix(visit.environ),
            embed_url=asked.to_str(mod=self.replay_mod),
            hashbang=_routes_by_fragment(asked.url),
            coll=visit.name,
            ui=kwargs.get("ui", {}),
            metadata=kwargs.get("metadata", {}),
            **values,
        )

    def _not_found_response(self, environ: Environ, url: str) -> WbResponse:
        visit = environ.get(_VISIT) or Visit(self.site, environ)
        message = f"{url} is not in this archive."
        return visit.problem(404, message, url=url, hashbang=_routes_by_fragment(url or ""))

    def _error_response(self, environ: Environ, wbe: WbException) -> WbResponse:
        visit = environ.get(_VISIT) or Visit(self.site, environ)
        status = wbe.status_code
        if wbe.msg == "coll_not_found":
            try:
                existing_collection(self.site.library.config, wbe.url)
            except UserError as error:
                return visit.problem(*explain(error))
        if status >= 500:  # pywb's details name paths on the server
            _log.error("pywb could not serve %s: %s", wbe.url, wbe.msg)
            return visit.problem(status, "This could not be replayed. The server's log says why.")
        messages = {404: "There is no such file.", 451: f"{wbe.url} is withheld from public view."}
        detail = wbe.msg if isinstance(wbe.msg, str) else "The request cannot be answered."
        return visit.problem(status, messages.get(status, detail))


def _routes_by_fragment(url: str) -> bool:
    return any(network.routes_by_fragment(url) for network in NETWORKS.values())
