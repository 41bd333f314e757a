"""A server's timelines and accounts, as far as they are public."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any
from urllib.parse import quote

from some_replay.harvest.failures import ConnectionLostError, HarvestError, RefusedError
from some_replay.harvest.http import Http, json_of
from some_replay.harvest.session import Session
from some_replay.harvest.walking import Page, Turn, position_of
from some_replay.networks.decoding import Json, every_object, object_at, objects

_OF_THE_LOGIN = {"filtered", "bookmarked", "muted", "favourited", "reblogged", "voted", "own_votes"}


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
            raise ConnectionLostError(str(error)[:200]) from None
        assert self._http.last is not None
        return json_of(self._http.last)

    def look_up(self, handles: list[str]) -> Iterator[tuple[str, str]]:
        for handle in handles:
            try:
                account = object_at(self.call(self.client.account_lookup, handle))
            except RefusedError as error:
                if error.status not in (404, 410):
                    raise
            else:
                self._session.keep(account)
                yield handle, str(account.get("id"))

    def of_tag(self, tag: str) -> Turn:
        timeline = partial(self.client.timeline_hashtag, quote(tag, safe=""))
        return partial(self._page, timeline if tag else self.client.timeline_public)

    def of_account(self, account: str) -> Turn:
        def turn(token: str | None, done: str) -> Page:
            try:
                return self._page(partial(self.client.account_statuses, account), token, done)
            except RefusedError as error:
                if error.status not in (404, 410) or token:
                    raise
                self._session.skip(str(error))  # the account has gone, but the others have not
                return Page([], None)

        return turn

    def _page(self, timeline: Callable[..., Any], token: str | None, done: str) -> Page:
        answer = self.call(timeline, max_id=token, since_id=done.lstrip("0") or None, limit=40)
        if not isinstance(answer, list):
            raise ConnectionLostError("an answer is no list of statuses")
        statuses = [each for each in objects(answer) if "id" in each]
        entries = [(position_of(each["id"]), public_part(each)) for each in statuses]
        return Page(entries, str(statuses[-1]["id"]) if statuses else None)
