"""The JSON endpoints under /COLL/_/api/."""

from collections.abc import Callable

from some_replay import times
from some_replay.errors import NotArchivedError, UserError
from some_replay.reading.as_json import Json, account_json, post_json, search_json
from some_replay.web.site import Visit


def search(visit: Visit) -> Json:
    args, reader = visit.args, visit.reader
    if args.get("type", "post") != "post":
        raise UserError("Only posts can be searched: type must be post.")
    limit = args.get("limit", "20")
    if not (limit.isdecimal() and len(limit) < 10):
        raise UserError("limit must be a whole number.")
    query = args.get("q", "")
    results = reader.searcher.search(
        query, args.get("sort", "newest"), int(limit), args.get("cursor")
    )
    summary = reader.searcher.summary(query) if query else reader.searcher.overview()
    return search_json(results, summary, reader.resources)


def post(visit: Visit) -> Json:
    return post_json(visit.reader.posts.at_url(visit.required("url")), visit.reader.resources)


def account(visit: Visit) -> Json:
    at = visit.args.get("at")
    moment = times.parse_timestamp(at) if at else None
    if at and moment is None:
        raise UserError("at must be a timestamp such as 20210131 or 20210131235959.")
    return account_json(visit.reader.accounts.at_url(visit.required("url"), moment))


def unknown(visit: Visit) -> Json:
    raise NotArchivedError(f"No such endpoint. There are: {', '.join(ROUTES)}.")


ROUTES: dict[str, Callable[[Visit], Json]] = {"search": search, "post": post, "account": account}
