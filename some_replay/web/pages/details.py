"""The pages behind a card: about this capture, a profile's history, and who shared or follows."""

from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from pywb.apps.wbrequestresponse import WbResponse

from some_replay.catalog.threads import Reference
from some_replay.errors import WithheldError
from some_replay.model import AccountRef
from some_replay.views.accounts import account_key, account_url
from some_replay.views.linked_resources import of_profile
from some_replay.views.provenance import SIGHTINGS_PER_PAGE, pwid
from some_replay.views.relations import OF_ACCOUNTS, OF_POSTS
from some_replay.views.search import one_of
from some_replay.web.pages import charts
from some_replay.web.site import Visit

SHARES: dict[str, Reference] = {"retweets": "repost_of", "quotes": "quote_of"}


def about(visit: Visit) -> WbResponse:
    return visit.page("about.html", **capture_facts(visit))


def capture_facts(visit: Visit) -> dict[str, Any]:
    """Returns the facts about a capture, for the about page and its JSON twin.

    `seen` is the sighting that the card shows.
    """
    url, reader = visit.required("url"), visit.reader
    if isinstance(reader.locate(url), AccountRef):
        facts = _profile_facts(visit, url)
    else:
        facts = _post_facts(visit, url)
    origin, moment = None, facts["moment"]
    with suppress(WithheldError):  # the record that holds it also holds something withheld
        origin = reader.provenance.origin(facts["seen"].location, moment)
    server = visit.environ["pywb.host_prefix"]
    archive_id = visit.settings.archive_id or urlsplit(server).hostname or ""
    return {
        **facts,
        "origin": origin,
        "resources": [(each, reader.linked.capture(each, moment)) for each in facts["resources"]],
        "permalink": server + visit.links.replay(facts["url"], moment),
        "pwid": pwid(archive_id, moment, facts["url"]),
    }


def _post_facts(visit: Visit, url: str) -> dict[str, Any]:
    reader, page = visit.reader, visit.number("page", 1, 10**6)
    view = reader.posts.at_url(url)
    total, sightings = reader.provenance.sightings(view, page)
    return {
        "view": view,
        "url": view.url,
        "moment": view.post.created_at,
        "seen": view.shown,
        "resources": reader.linked.on_card(view),
        "crawls": reader.resources.crawls(view.post.network, *reader.posts.urls(view)),
        "sightings": sightings,
        "sighting_count": total,
        "page": page,
        "is_last_page": page * SIGHTINGS_PER_PAGE >= total,
    }


def _profile_facts(visit: Visit, url: str) -> dict[str, Any]:
    reader = visit.reader
    seen = reader.accounts.at_url(url, visit.moment("at"))
    return {
        "url": visit.show.account_url(seen.account),
        "moment": seen.seen_at,
        "seen": seen,
        "resources": list(of_profile(seen.account)),
        "crawls": reader.resources.crawls(seen.account.network, account_url(seen.account)),
        "changes": reader.accounts.changes(account_key(seen.account)),
    }


def history(visit: Visit) -> WbResponse:
    accounts = visit.reader.accounts
    key = account_key(accounts.at_url(visit.required("url"), visit.moment("at")).account)
    changes = accounts.changes(key)
    followers = charts.line(accounts.followers(key))
    return visit.page(
        "history.html", account=changes[-1].seen.account, changes=changes, followers=followers
    )


def shares(visit: Visit) -> WbResponse:
    return visit.page("shares.html", **share_list(visit, visit.settings.page_size))


def share_list(visit: Visit, limit: int) -> dict[str, Any]:
    kind = one_of("kind", visit.args.get("kind", "retweets"), tuple(SHARES))
    threads = visit.reader.threads
    view = visit.reader.posts.at_url(visit.required("url"))
    page = threads.referring(SHARES[kind], view.key, limit, visit.args.get("cursor"))
    return {
        "view": view,
        "kind": kind,
        "total": threads.count(SHARES[kind], view.key),
        "page": page,
    }


def relations(visit: Visit) -> WbResponse:
    return visit.page("relations.html", **relation_list(visit, visit.settings.page_size))


def relation_list(visit: Visit, limit: int) -> dict[str, Any]:
    url, reader = visit.required("url"), visit.reader
    subject: dict[str, Any]
    if isinstance(reader.locate(url), AccountRef):
        seen = reader.accounts.at_url(url, None)
        listings, key, subject = OF_ACCOUNTS, account_key(seen.account), {"seen": seen}
    else:
        view = reader.posts.at_url(url)
        listings, key, subject = OF_POSTS, view.key, {"view": view}
    kind = one_of("kind", visit.args.get("kind", next(iter(listings))), tuple(listings))
    hits, following = reader.relations.page(listings[kind], key, limit, visit.args.get("cursor"))
    found = {"total": reader.relations.count(listings[kind], key), "hits": hits, "next": following}
    return {"url": url, "kind": kind, "listing": listings[kind], **subject, **found}
