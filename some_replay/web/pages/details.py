"""The lists behind a card: a profile's history, and who shared or follows."""

from typing import Any

from pywb.apps.wbrequestresponse import WbResponse

from some_replay.catalog.threads import Reference
from some_replay.model import AccountRef
from some_replay.views.accounts import account_key
from some_replay.views.relations import OF_ACCOUNTS, OF_POSTS
from some_replay.views.search import one_of
from some_replay.web.pages import charts
from some_replay.web.site import Visit

SHARES: dict[str, Reference] = {"retweets": "repost_of", "quotes": "quote_of"}


def history(visit: Visit) -> WbResponse:
    accounts = visit.reader.accounts
    key = account_key(accounts.at_url(visit.required("url"), visit.moment("at")).account)
    found = accounts.history(key)
    return visit.page(
        "history.html",
        account=found.changes[-1].seen.account,
        changes=found.changes,
        undated=found.undated,
        followers=charts.line(accounts.followers(key)),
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
