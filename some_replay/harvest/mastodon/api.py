"""A server's timelines and accounts, as far as they are public."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any
from urllib.parse import quote

from some_replay.errors import UnreadableError
from some_replay.harvest.failures import ConnectionLostError, HarvestError, RefusedError
from some_replay.harvest.http import Http, before_markup, json_of
from some_replay.harvest.session import Session
from some_replay.harvest.walking import Page, Turn, position_of
from some_replay.networks.decoding import Json, every_object, load, object_at, objects, text_at

_OF_THE_LOGIN = {"filtered", "bookmarked", "muted", "favourited", "reblogged", "voted", "own_votes"}
_ORIGINS = {"local": "this server", "remote": "other servers"}
_VIEW_FEEDS = 0x1 | 0x100000  # either of the permissions Administrator and View Feeds


def public_part(status: Json) -> Json | None:
    """Returns a status without its non-public parts, or None if it is not public itself.

    An unlisted post counts as not public: anyone can read it, but its author has kept it out of
    public lists.
    """
    if any(each.get("visibility") != "public" for each in (status, *objects(status.get("reblog")))):
        return None
    for thing in list(every_object(status)):
        for name, value in list(thing.items()):
            is_hidden = object_at(value).get("visibility", "public") != "public"
            if is_hidden or name in _OF_THE_LOGIN:
                del thing[name]
    return status


def _is_gone(error: RefusedError) -> bool:
    """Tells whether the server itself, and not a proxy's page, says that there is no such thing."""
    return error.status == 410 or (error.status == 404 and "not found" in error.code.lower())


class Api:
    def __init__(self, session: Session) -> None:
        import mastodon  # slow to import

        warnings.filterwarnings("ignore", module="mastodon")  # guesses at what a server will refuse
        self._session, self._http = session, Http(session.policy)
        self._error = mastodon.MastodonError
        self.client = mastodon.Mastodon(
            api_base_url=session.settings["server"],
            session=self._http,
            request_timeout=30,
            user_agent=session.policy.settings.user_agent,
        )
        self.client.access_token = session.settings["token"]  # the constructor would open a file

    def call(self, method: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        """Calls a method of Mastodon.py, and returns the answer's JSON as it was sent.

        The library would respell its dates and fill in fields.
        """
        try:
            method(*arguments, **options)
        except self._error as error:
            if isinstance(own := error.__context__, HarvestError | ConnectionLostError):
                raise own from None
            raise ConnectionLostError(before_markup(str(error)[:200])) from None
        assert self._http.last is not None
        return json_of(self._http.last)

    def look_up(self, handles: list[str]) -> Iterator[tuple[str, str]]:
        for handle in handles:
            try:
                account = object_at(self.call(self.client.account_lookup, handle))
            except RefusedError as error:
                if not _is_gone(error):
                    raise
            else:
                if "id" not in account:
                    raise ConnectionLostError("an answer is no account")
                self._session.keep(account)
                yield handle, str(account["id"])

    def of_tag(self, tag: str) -> Turn:
        of_hashtag = partial(self.client.timeline_hashtag, quote(tag, safe=""))
        timeline, is_checked = of_hashtag if tag else self.client.timeline_public, False

        def turn(token: str | None, done: str) -> Page:
            nonlocal is_checked
            page = self._page(timeline, token, done)
            if not (is_checked and (token or page.entries)):
                self._check_access("hashtag_feeds" if tag else "live_feeds")
                is_checked = True
            return page

        return turn

    def _check_access(self, feeds: str) -> None:
        """Fails if a kind of feed is disabled, and notes a gap if half of it is.

        Such a feed, and its stream, look as if nothing had been posted.
        """
        access: Json = {}
        with suppress(RefusedError, UnreadableError):  # other software may have no such page
            answer = self._http.get(f"{self._session.settings['server']}/api/v2/instance")
            access = object_at(
                object_at(load(answer.content)), "configuration", "timelines_access", feeds
            )
        closed = [each for each in _ORIGINS if self._is_closed(access.get(each))]
        name = feeds.replace("_", " ")
        if len(closed) == len(_ORIGINS):
            raise HarvestError(f"this server has closed its {name}: choose another server")
        for origin in closed:
            self._session.coverage.forgo(
                f"posts from {_ORIGINS[origin]} are missing: they are kept out of the {name}"
            )

    def _is_closed(self, access: object) -> bool:
        if not self.client.access_token:
            return access in ("disabled", "authenticated")
        return access == "disabled" and not self._may_view_feeds()

    def _may_view_feeds(self) -> bool:
        """Tells whether the token's account has a role that lets it see disabled feeds."""
        try:
            own = object_at(self.call(self.client.account_verify_credentials))
        except RefusedError:
            return False
        permissions = text_at(own, "role", "permissions") or ""
        return permissions.isdecimal() and bool(int(permissions) & _VIEW_FEEDS)

    def of_account(self, account: str) -> Turn:
        def turn(token: str | None, done: str) -> Page:
            try:
                return self._page(partial(self.client.account_statuses, account), token, done)
            except RefusedError as error:
                if not _is_gone(error) or token:
                    raise
                self._session.skip(str(error))  # the account has gone, but the others have not
                return Page([], None)

        return turn

    def _page(self, timeline: Callable[..., Any], token: str | None, done: str) -> Page:
        since, limit = done.lstrip("0") or None, self._session.room(40)
        answer = self.call(timeline, max_id=token, since_id=since, limit=limit)
        if not isinstance(answer, list):
            raise ConnectionLostError("an answer is no list of statuses")
        statuses = [each for each in objects(answer) if "id" in each]
        entries = [(position_of(each["id"]), public_part(each)) for each in statuses]
        return Page(entries, str(statuses[-1]["id"]) if statuses else None)
