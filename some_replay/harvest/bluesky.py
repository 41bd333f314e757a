"""Bluesky: Jetstream for what is being posted, and the API for what has been."""

import time
from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache, partial
from typing import Any
from urllib.parse import urlencode

from some_replay import times
from some_replay.errors import UnreadableError
from some_replay.harvest.failures import ConnectionLostError, HarvestError, RefusedError
from some_replay.harvest.harvester import Harvester
from some_replay.harvest.http import LONGEST_MESSAGE, json_of
from some_replay.harvest.order import Condition, Mode, Order
from some_replay.harvest.parameters import Parameter
from some_replay.harvest.session import Session
from some_replay.harvest.walking import Page, walk
from some_replay.networks.bluesky import Bluesky, reading, urls
from some_replay.networks.decoding import Json, count_at, load, object_at, objects, text_at

_KEPT_FOR = times.DAY  # the least that Jetstream keeps events
_MOST_DIDS = 100  # in one URL; more are picked out here
_PROFILE_SECONDS = 600


class BlueskyHarvester(Harvester):
    name, title, icon = Bluesky.name, Bluesky.title, Bluesky.icon
    parameters = (
        Parameter("server", "API server", "url", "https://public.api.bsky.app"),
        Parameter("jetstream", "Jetstream", "url", "wss://jetstream2.us-east.bsky.network"),
        Parameter("handle", "Your handle", help="Bluesky may refuse a search without a login."),
        Parameter("password", "App password", "secret"),
        Parameter("pds", "Server to log in at", "url", "https://bsky.social"),
    )

    def applies(self, mode: Mode) -> frozenset[Condition]:
        return frozenset(["follow", "track"] if mode == "search" else ["follow"])

    def refusal(self, order: Order) -> str | None:
        is_half = bool(order.settings["handle"]) != bool(order.settings["password"])
        return "a login needs both bluesky.handle and bluesky.password" if is_half else None

    def run(self, session: Session) -> None:
        api, order = _Api(session), session.order
        dids = api.accounts()
        if order.mode == "timeline":
            for did in dids:
                walk(session, did, partial(api.page, "feed.getAuthorFeed", {"actor": did}))
        elif order.mode == "search":
            for term, did in ((term, did) for term in order.track for did in dids or [""]):
                asked = {"q": term, "author": did or None, "lang": order.lang, "sort": "latest"}
                walk(session, f"{term} {did}", partial(api.page, "feed.searchPosts", asked))
        else:
            _Jetstream(session, api, set(dids)).listen()


class _Api:
    def __init__(self, session: Session) -> None:
        self._session, settings = session, session.settings
        self._server, self._headers = settings["server"], {}
        if settings["password"]:
            login = {"identifier": settings["handle"], "password": settings["password"]}
            url = f"{settings['pds']}/xrpc/com.atproto.server.createSession"
            token = text_at(
                json_of(session.http.post(url, json=login, allow_redirects=False)), "accessJwt"
            )
            if not token:
                raise HarvestError("the login gave no token")
            session.add_secret(token)
            self._server, self._headers = settings["pds"], {"Authorization": f"Bearer {token}"}

    def get(self, method: str, **parameters: Any) -> Any:
        url = f"{self._server}/xrpc/app.bsky.{method}"
        try:
            return json_of(self._session.http.get(url, params=parameters, headers=self._headers))
        except RefusedError as error:
            if "ExpiredToken" in str(error):
                raise ConnectionLostError("the login has expired") from None
            raise

    def profile(self, actor: str) -> Json:
        """Empty if there is no such account."""
        try:
            return object_at(self.get("actor.getProfile", actor=actor))
        except RefusedError as error:
            if error.status in (400, 404):
                return {}
            raise

    def accounts(self) -> list[str]:
        """The DIDs of those to follow. Each is looked up once: a handle can change hands."""
        session, found = self._session, dict(self._session.cursors.get("accounts", {}))
        for handle in (each for each in session.order.follow if each not in found):
            if did := text_at(profile := self.profile(handle), "did"):
                session.keep(profile)
                session.cursors["accounts"] = found = {**found, handle: did}
            else:
                session.skip(f"there is no account {handle}")
        if session.order.follow and not found:
            raise HarvestError("none of the accounts to follow was found")
        return list(found.values())

    def page(self, method: str, asked: Json, token: str | None, _done: str) -> Page:
        try:
            answer = self.get(method, **asked, limit=100, cursor=token)
        except RefusedError as error:
            if error.status != 400 or "actor" not in asked:
                raise
            self._session.skip(str(error))  # the account has gone, but the others have not
            return Page([], None)
        entries = reading.parts(object_at(answer)) or []
        return Page([(_position(each), each) for each in entries], text_at(answer, "cursor"))


def _position(entry: Json) -> str:
    """Lists are in the order of arrival, or of the stated time if that is earlier."""
    post = object_at(entry, "post") or entry
    dates = [text_at(post, "indexedAt"), text_at(post, "record", "createdAt")]
    dates = [text_at(entry, "reason", "indexedAt")] if "reason" in entry else dates
    return f"{min(filter(None, map(_exact, dates)), default=time.time()):020.6f}"


def _exact(text: str | None) -> float | None:
    try:
        return max(datetime.fromisoformat(text or "").timestamp(), 1)
    except (ValueError, OverflowError):
        return None


class _Jetstream:
    def __init__(self, session: Session, api: _Api, dids: set[str]) -> None:
        self._session, self._api, self._dids = session, api, dids
        self._profile = lru_cache(10_000)(lambda did, _period: api.profile(did))

    def listen(self) -> None:
        session = self._session
        cursor = session.cursors.get("jetstream")
        for message in self._messages(cursor):
            try:
                event = object_at(load(message))
                if (moment := count_at(event, "time_us")) is None:
                    raise UnreadableError("it is no event")
                if moment != cursor:
                    self._take(event, message)
                session.cursors["jetstream"] = moment
            except UnreadableError as error:
                session.malformed(message, str(error))

    def _messages(self, cursor: int | None) -> Iterator[bytes]:
        from websockets.exceptions import InvalidStatus, WebSocketException
        from websockets.sync.client import connect

        session, url, began = self._session, self._url(cursor), time.time()
        session.manners.check(url)
        agent = session.manners.settings.user_agent
        try:
            with connect(url, max_size=LONGEST_MESSAGE, user_agent_header=agent) as socket:
                session.connected()
                session.cursors.setdefault("jetstream", int(began * 1e6))
                if cursor and began - cursor / 1e6 > _KEPT_FOR:
                    session.gap(cursor / 1e6, "Jetstream may no longer have the oldest events")
                while True:
                    yield socket.recv(decode=False)
        except InvalidStatus as error:
            status, headers = error.response.status_code, error.response.headers
            if status == 429:
                session.manners.wait_for_limit("Jetstream", headers, 0)
            elif status < 500:
                raise HarvestError(f"Jetstream answered {status}") from None
            raise ConnectionLostError(f"Jetstream answered {status}") from None
        except (WebSocketException, OSError) as error:
            raise ConnectionLostError(f"Jetstream: {error}") from None

    def _url(self, cursor: int | None) -> str:
        base = self._session.settings["jetstream"].removesuffix("/subscribe")
        asked = {
            "wantedCollections": [urls.POST, urls.REPOST] if self._dids else [urls.POST],
            "wantedDids": sorted(self._dids) if len(self._dids) <= _MOST_DIDS else [],
            "cursor": [cursor] if cursor else [],
        }
        return (
            f"ws{base.removeprefix('ws').removeprefix('http')}/subscribe?{urlencode(asked, True)}"
        )

    def _take(self, event: Json, message: bytes) -> None:
        session, did, commit = (
            self._session,
            text_at(event, "did") or "",
            object_at(event, "commit"),
        )
        uri = f"at://{did}/{commit.get('collection')}/{commit.get('rkey')}"
        if "account" in event or commit.get("operation") == "delete":
            if session.holds(did if "account" in event else uri):  # these come for all of Bluesky
                session.keep(message)
        elif urls.uri_parts(uri) and (did in self._dids or not self._dids):
            if original := text_at(commit, "record", "subject", "uri"):
                found = objects(
                    object_at(self._api.get("feed.getPosts", uris=original)).get("posts")
                )
                event[reading.SUBJECT] = next(iter(found), None)
            elif not self._is_wanted(message):
                return
            # An event has no handle, and does not say if its author wants to be seen by all.
            event[reading.AUTHOR] = self._profile(did, time.monotonic() // _PROFILE_SECONDS) or None
            session.keep(event)

    def _is_wanted(self, message: bytes) -> bool:
        """Anyone can post a broken record, and that is no fault of this harvest."""
        try:
            return self._session.wants(message)
        except UnreadableError:
            return bool(self._dids)
