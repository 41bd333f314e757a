"""Bluesky: Jetstream for what is being posted, and the API for what has been."""

from functools import partial

from some_replay.harvest.bluesky.api import Api, rewound
from some_replay.harvest.coverage import ALL
from some_replay.harvest.harvester import Harvester
from some_replay.harvest.order import Condition, Mode, Order
from some_replay.harvest.parameters import Parameter, cap_parameter
from some_replay.harvest.session import Session
from some_replay.harvest.walking import walk
from some_replay.networks.bluesky import Bluesky

_PUBLIC_API = "https://public.api.bsky.app"


class BlueskyHarvester(Harvester):
    name, title, icon = Bluesky.name, Bluesky.title, Bluesky.icon
    parameters = (
        Parameter("server", "API server", "url", _PUBLIC_API, gets_secrets=False),
        Parameter(
            "jetstream",
            "Jetstream",
            "url",
            "wss://jetstream2.us-east.bsky.network",
            gets_secrets=False,
        ),
        Parameter(
            "handle", "Your handle", "secret", help="Bluesky's own server needs a login to search."
        ),
        Parameter("password", "App password", "secret"),
        Parameter("pds", "Server to log in at", "url", "https://bsky.social"),
        cap_parameter(),
    )

    def applies(self, mode: Mode) -> frozenset[Condition]:
        return frozenset(["follow", "track"] if mode == "search" else ["follow"])

    def claimed_sources(self, order: Order) -> list[str]:
        return [ALL]

    def refusal(self, order: Order) -> str | None:
        handle, password, server = map(order.settings.get, ("handle", "password", "server"))
        if bool(handle) != bool(password):
            return "a login needs both bluesky.handle and bluesky.password"
        if order.mode == "search" and not password and str(server).lower() == _PUBLIC_API:
            return "a search needs a login: give bluesky.handle and bluesky.password (App password)"
        return None

    def run(self, session: Session) -> None:
        api, order = Api(session), session.order
        dids = session.followed(api.look_up)
        if order.mode == "timeline":
            for did in dids:
                walk(session, did, partial(api.feed, did))
        elif order.mode == "search":
            for term, did in ((term, did) for term in order.track for did in dids or [""]):
                asked = {"q": term, "author": did or None, "lang": order.lang, "sort": "latest"}
                walk(session, f"{term} {did}", partial(api.search, asked), rewound)
        else:
            from some_replay.harvest.bluesky.jetstream import Jetstream  # slow to import

            Jetstream(session, api, set(dids)).listen()
