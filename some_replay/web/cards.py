"""Decides whether a replay URL is one of our cards, and renders it."""

from collections.abc import Callable
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from msgspec import Struct
from pywb.apps.wbrequestresponse import WbResponse

from some_replay import networks
from some_replay.errors import NotArchivedError, WithheldError
from some_replay.model import AccountRef, Location, PostRef
from some_replay.reading.accounts import account_key, account_url
from some_replay.web.site import Visit


class Card(Struct):
    """A post or profile as a memento."""

    url: str
    moment: int
    listed_at: int  # the capture in the calendar that it belongs to
    location: Location
    render: Callable[..., WbResponse]  # takes further values for the template


def find_card(visit: Visit, url: str, moment: int | None) -> Card | None:
    """None leaves the URL to pywb. Raises WithheldError."""
    ref = networks.locate(url)
    if ref is None:
        return None
    reader = visit.reader
    # A crawl of the page itself is still there, at its own exact time.
    if moment and any(capture.captured_at == moment for capture in reader.resources.captures(url)):
        return None
    try:
        card = _post(visit, url) if isinstance(ref, PostRef) else _profile(visit, ref, url, moment)
    except NotArchivedError:
        return None
    verdict = reader.gate.verdict(url, card.moment)  # a rule may name the URL as it was asked for
    if verdict == "block":
        raise WithheldError(f"{url} is withheld from public view.")
    return card if verdict == "allow" else None


def _post(visit: Visit, url: str) -> Card:
    view = visit.reader.posts.at_url(url)

    def render(**values: Any) -> WbResponse:
        return visit.page("post.html", view=view, **values)

    return Card(view.url, view.post.created_at, view.post.created_at, view.shown.location, render)


def _profile(visit: Visit, ref: AccountRef, url: str, moment: int | None) -> Card:
    accounts = visit.reader.accounts
    seen = accounts.get(ref, moment)

    def render(**values: Any) -> WbResponse:
        cursor = dict(parse_qsl(urlsplit(url).query)).get("cursor")
        posts, older = accounts.timeline(seen.account, visit.settings.page_size, cursor)
        return visit.page(
            "profile.html",
            seen=seen,
            asked=ref,
            moment=moment,
            posts=posts,
            cursor=cursor,
            older=older,
            **values,
        )

    changes = (version.seen_at for version in accounts.versions(account_key(seen.account)))
    listed_at = max((change for change in changes if change <= seen.seen_at), default=seen.seen_at)
    return Card(account_url(seen.account), seen.seen_at, listed_at, seen.location, render)
