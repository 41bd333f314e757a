"""Mastodon, through Mastodon.py: streams, and the timelines of tags and accounts."""

import re

from some_replay.harvest.coverage import ALL
from some_replay.harvest.harvester import Harvester
from some_replay.harvest.mastodon.api import Api
from some_replay.harvest.mastodon.live import LiveStream, poll, source_of
from some_replay.harvest.order import Condition, Mode, Order, parts_of
from some_replay.harvest.parameters import Parameter, cap_parameter
from some_replay.harvest.session import Session
from some_replay.harvest.walking import walk
from some_replay.networks.mastodon import Mastodon

MOST_STREAMS = 20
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
        cap_parameter(),
    )

    def takes(self, handle: str) -> bool:
        return bool(re.fullmatch(r"\w+", handle))  # on the server itself

    def applies(self, mode: Mode) -> frozenset[Condition]:
        return frozenset(["follow"])

    def claimed_sources(self, order: Order) -> list[str]:
        return list(map(source_of, _tags(order))) if _is_streamed(order) else [ALL]

    def refusal(self, order: Order) -> str | None:
        if order.mode == "search" and not order.follow and _PUBLIC in _tags(order):
            return "it can be searched only by #hashtag, so each term needs one"
        if _is_streamed(order) and len(_tags(order)) > MOST_STREAMS:
            return f"at most {MOST_STREAMS} hashtags can be streamed at once"
        return None

    def run(self, session: Session) -> None:
        order = session.order
        if _is_streamed(order):
            streams = [LiveStream(session, tag) for tag in _tags(order)]
            session.side_by_side(
                [work for each in streams for work in (each.listen, each.last_look)]
            )
            return
        api = Api(session)
        sources = (
            {f"account {each}": api.of_account(each) for each in session.followed(api.look_up)}
            if order.follow
            else {f"#{tag}": api.of_tag(tag) for tag in _tags(order)}
        )
        if order.mode in ("filter", "follow"):
            poll(session, sources)
        for source, turn in sources.items():
            walk(session, source, turn)


def _is_streamed(order: Order) -> bool:
    return order.mode == "filter" and not order.follow


def _tags(order: Order) -> list[str]:
    """Returns the hashtags to read: one of each term, which is enough to find it by.

    A term of plain words gives `_PUBLIC`, as it is looked for in all public posts.
    """
    tags = ([part[1:] for part in parts_of(term) if part.startswith("#")] for term in order.track)
    return sorted({each[0].lower() if each else _PUBLIC for each in tags})
