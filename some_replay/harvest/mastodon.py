"""Mastodon, through Mastodon.py: streams, and the timelines of tags and accounts."""

import re
import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any
from urllib.parse import quote

import requests

from some_replay.errors import UnreadableError
from some_replay.harvest.failures import ConnectionLostError, HarvestError, RefusedError
from some_replay.harvest.harvester import Harvester
from some_replay.harvest.http import Http, json_of, lines_of
from some_replay.harvest.order import Condition, Mode, Order, parts_of
from some_replay.harvest.parameters import Parameter
from some_replay.harvest.session import Session
from some_replay.harvest.walking import Page, Turn, begin_now, position_of, reach, walk
from some_replay.networks.decoding import Json, every_object, load, object_at, objects, text_at
from some_replay.networks.mastodon import Mastodon

MOST_STREAMS = 20
_SILENCE = 90  # seconds; a server sends a heartbeat every 15
_OF_THE_LOGIN = {"filtered", "bookmarked", "muted", "favourited", "reblogged", "voted", "own_votes"}
_PUBLIC = ""  # the source that is no tag


class MastodonHarvester(Harvester):
    name, title, icon = Mastodon.name, Mastodon.title, Mastodon.icon
    parameters = (
        Parameter("server", "Server", "url", required=True, help="Such as mastodon.social."),
        Parameter("token", "Access token", "secret", help="Most servers stream only with one."),
        Parameter(
            "poll",
            "Seconds between looks",
            "number",
            60.0,
            minimum=1,
            help="Where there is no stream.",
        ),
    )

    def takes(self, handle: str) -> bool:
        return bool(re.fullmatch(r"\w+", handle))  # on the server itself

    def applies(self, mode: Mode) -> frozenset[Condition]:
        return frozenset(["follow"])

    def refusal(self, order: Order) -> str | None:
        if order.mode == "search" and not order.follow and _PUBLIC in _tags(order):
            return "it can be searched only by #hashtag, so each term needs one"
        if order.mode == "filter" and not order.follow and len(_tags(order)) > MOST_STREAMS:
            return f"at most {MOST_STREAMS} hashtags can be streamed at once"
        return None

    def run(self, session: Session) -> None:
        order = session.order
        if order.mode == "filter" and not order.follow:
            session.side_by_side([_Stream(session, tag).listen for tag in _tags(order)])
            return
        server = _Server(session)
        sources = (
            {f"account {each}": server.of_account(each) for each in server.accounts()}
            if order.follow
            else {f"#{tag}": server.of_tag(tag) for tag in _tags(order)}
        )
        if order.mode in ("filter", "follow"):
            _poll(session, sources)
        for source, turn in sources.items():
            walk(session, source, turn)


def _tags(order: Order) -> list[str]:
    """One of each term is enough to find it by. Plain words are looked for in all public posts."""
    tags = ([part[1:] for part in parts_of(term) if part.startswith("#")] for term in order.track)
    return sorted({each[0].lower() if each else _PUBLIC for each in tags})


def _poll(session: Session, sources: dict[str, Turn]) -> None:
    while True:
        for source, turn in sources.items():
            if not begin_now(session, source, turn):
                walk(session, source, turn)
        session.wait(session.settings["poll"])


def _public_part(status: Json) -> Json | None:
    """An unlisted post can be read by anyone, but its author has kept it out of such lists."""
    if any(each.get("visibility") != "public" for each in (status, *objects(status.get("reblog")))):
        return None
    for thing in list(every_object(status)):
        for name, value in list(thing.items()):
            is_hidden = object_at(value).get("visibility", "public") != "public"
            if is_hidden or name in _OF_THE_LOGIN:
                del thing[name]
    return status


class _Server:
    def __init__(self, session: Session) -> None:
        import mastodon  # slow to import

        warnings.filterwarnings("ignore", module="mastodon")  # guesses at what a server will refuse
        self._session, self._http = session, Http(session.manners)
        self._error = mastodon.MastodonError
        self.client = mastodon.Mastodon(
            api_base_url=session.settings["server"],
            session=self._http,
            request_timeout=30,
            user_agent=session.manners.settings.user_agent,
        )
        self.client.access_token = session.settings["token"]  # the constructor would open a file

    def call(self, method: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        """The answer as it was sent. The library would respell its dates and fill in fields."""
        try:
            method(*arguments, **options)
        except self._error as error:
            if isinstance(own := error.__context__, HarvestError | ConnectionLostError):
                raise own from None
            raise ConnectionLostError(str(error)[:200]) from None
        assert self._http.last is not None
        return json_of(self._http.last)

    def accounts(self) -> list[str]:
        session, found = self._session, dict(self._session.cursors.get("accounts", {}))
        for handle in (each for each in session.order.follow if each not in found):
            try:
                account = object_at(self.call(self.client.account_lookup, handle))
            except RefusedError as error:
                if error.status not in (404, 410):
                    raise
                session.skip(f"the server knows no account {handle}")
            else:
                session.keep(account)
                session.cursors["accounts"] = found = {**found, handle: str(account.get("id"))}
        if not found:
            raise HarvestError("none of the accounts to follow was found")
        return list(found.values())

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
        entries = [(position_of(each["id"]), _public_part(each)) for each in statuses]
        return Page(entries, str(statuses[-1]["id"]) if statuses else None)


class _Stream:
    """To Mastodon.py this is the listener. Its own would end the stream at a malformed event."""

    def __init__(self, session: Session, tag: str) -> None:
        self._session, self._tag, self._source = session, tag, f"#{tag}"
        self._server = _Server(session)
        self._timeline = self._server.of_tag(tag)
        self._has_timeline = True

    def listen(self) -> None:
        client, session = self._server.client, self._session
        stream = partial(client.stream_hashtag, quote(self._tag, safe=""))
        self._with_timeline(begin_now)
        try:
            self._server.call(stream if self._tag else client.stream_public, self, timeout=_SILENCE)
        except RefusedError as error:
            session.log(f"{error}. Reading the timeline instead, which tells of no deletions.")
            _poll(session, {self._source: self._timeline})

    def _with_timeline(self, step: Callable[[Session, str, Turn], object]) -> None:
        try:
            if self._has_timeline:
                step(self._session, self._source, self._timeline)
        except RefusedError as error:
            self._session.log(f"{error}. What the stream misses cannot be read afterwards.")
            self._has_timeline = False

    def handle_stream(self, response: requests.Response) -> None:
        session, heard = self._session, f"heard {self._source}"
        session.connected()
        self._with_timeline(walk)  # once connected, so that nothing falls between the two
        if heard in session.cursors:
            lost = "deletions and edits" if self._has_timeline else "posts, deletions and edits"
            session.gap(
                session.cursors[heard],
                f"{lost} of {self._source if self._tag else 'the public stream'} are missing",
            )
        session.cursors[heard] = int(time.time())
        event: dict[bytes, list[bytes]] = {}
        for line in lines_of(response):
            session.cursors[heard] = int(time.time())
            name, _, value = line.partition(b":")
            if line:
                event.setdefault(name, []).append(value.removeprefix(b" "))
            else:
                self._take(*(b"\n".join(event.get(each, ())) for each in (b"event", b"data")))
                event = {}

    def _take(self, kind: bytes, data: bytes) -> None:
        session = self._session
        if kind == b"delete":
            session.keep({"event": "delete", "payload": data.decode(errors="replace").strip('"')})
        elif kind in (b"update", b"status.update"):
            try:
                status = object_at(load(data))
                if not text_at(status, "visibility"):
                    raise UnreadableError("it is no status")
            except UnreadableError as error:
                session.malformed(data, str(error))
                return
            if public := _public_part(status):
                session.keep(public)
            else:
                session.progress.not_public += 1
            if "id" in status:
                reach(session, self._source, position_of(status["id"]))
