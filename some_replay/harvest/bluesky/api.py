"""Bluesky's API, with or without a login."""

import time
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from typing import Any

from some_replay.harvest.failures import ConnectionLostError, HarvestError, RefusedError
from some_replay.harvest.http import json_of
from some_replay.harvest.session import Session
from some_replay.harvest.walking import Page
from some_replay.networks.bluesky import parser
from some_replay.networks.decoding import (
    Json,
    every_object,
    object_at,
    text_at,
)

_LATE_SECONDS = 3600  # by which a post may turn up in search after its own time
# How the API itself says that an account cannot be shown. Any other refusal says nothing of that.
_NO_ACCOUNT = (
    "InvalidRequest",
    "AccountTakedown",
    "AccountDeactivated",
    "BlockedActor",
    "BlockedByActor",
)


class Api:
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
            answer = json_of(self._session.http.get(url, params=parameters, headers=self._headers))
        except RefusedError as error:
            if error.code == "ExpiredToken":
                raise ConnectionLostError("the login has expired") from None
            raise
        for thing in every_object([answer]):
            if "did" in thing or "uri" in thing:
                thing.pop("viewer", None)  # whom the login follows, has muted or has blocked
        return answer

    def profile(self, actor: str) -> Json:
        """Returns an account's profile, which is empty if there is no such account."""
        try:
            profile = object_at(self.get("actor.getProfile", actor=actor))
        except RefusedError as error:
            if error.code in _NO_ACCOUNT:
                return {}
            raise
        if not text_at(profile, "did"):
            raise ConnectionLostError("an answer holds no profile")
        return profile

    def look_up(self, handles: list[str]) -> Iterator[tuple[str, str]]:
        for handle in handles:
            if did := text_at(profile := self.profile(handle), "did"):
                self._session.keep(profile)
                yield handle, did

    def post(self, uri: str) -> Json | None:
        """Returns a post, or None if the API says that it has none such."""
        try:
            entries = _page(self.get("feed.getPosts", uris=uri)).entries
        except RefusedError as error:
            if error.code != "InvalidRequest":
                raise
            return None
        return entries[0][1] if entries else None

    def feed(self, did: str, token: str | None, _done: str) -> Page:
        try:
            limit = self._session.room(100)
            return _page(self.get("feed.getAuthorFeed", actor=did, limit=limit, cursor=token))
        except RefusedError as error:
            if error.code not in _NO_ACCOUNT or token:
                raise
            self._session.skip(str(error))  # the account has gone, but the others have not
            return Page([], None)

    def search(self, asked: Json, token: str | None, _done: str) -> Page:
        """Returns one page of search results, paging by time if a cursor is refused.

        Bluesky may refuse a cursor without a login, so a token holds both a time and a cursor.
        """
        until, _, cursor = (token or "").partition(" ")
        get = partial(self.get, "feed.searchPosts", **asked, limit=self._session.room(100))
        try:
            page = _page(get(cursor=cursor) if cursor else get(until=until or None))
        except RefusedError as error:
            if error.status != 403 or not cursor:
                raise
            page, cursor = _page(get(until=until)), ""
        if page.entries and page.next:
            last = datetime.fromtimestamp(float(page.entries[-1][0]) + 0.001, UTC)
            is_by_time = token and not cursor
            page.next = (
                f"{last.isoformat(timespec='milliseconds')} {'' if is_by_time else page.next}"
            )
        else:
            page.next = page.next and f"{until} {page.next}" if cursor or not token else None
        return page


def rewound(position: str) -> str:
    return f"{max(float(position) - _LATE_SECONDS, 0):020.6f}"


def _page(answer: Any) -> Page:
    if (entries := parser.parts(object_at(answer))) is None:
        raise ConnectionLostError("an answer holds no list of posts")
    return Page([(_position(each), each) for each in entries], text_at(answer, "cursor"))


def _position(entry: Json) -> str:
    """Returns an entry's position in a list, as a time that sorts as text.

    Lists are in the order of arrival, or of the stated time if that is earlier.
    """
    post = object_at(entry, "post") or entry
    dates = [text_at(post, "indexedAt"), text_at(post, "record", "createdAt")]
    dates = [text_at(entry, "reason", "indexedAt")] if "reason" in entry else dates
    return f"{min(filter(None, map(_exact, dates)), default=time.time()):020.6f}"


def _exact(text: str | None) -> float | None:
    try:
        return max(datetime.fromisoformat(text or "").timestamp(), 1)
    except (ValueError, OverflowError):
        return None
