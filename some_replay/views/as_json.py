"""Sightings, summaries and search hits in the JSON of docs/api.md."""

from typing import Any

from some_replay import times
from some_replay.catalog.accounts import AccountSeen
from some_replay.catalog.posts import PostSeen
from some_replay.search.engine import Buckets
from some_replay.views.hits import ImageHit, PageHit
from some_replay.views.library import Reader
from some_replay.views.posts import PostView
from some_replay.views.public import (
    Account,
    FoundImage,
    FoundPage,
    Post,
    as_datetime,
    public_account,
    public_post,
)
from some_replay.views.search import Summary

Json = dict[str, Any]

LINKING_POSTS = 3


def sighting_json(seen: PostSeen | AccountSeen) -> Json:
    return {
        "sighting": str(seen.pin()),
        "seen_at": times.iso(seen.seen_at),
        "seen_at_estimated": seen.estimated,
        **({"direct": seen.direct} if isinstance(seen, PostSeen) else {}),
        "counts": seen.counts,
        "filename": seen.location.filename,
        "offset": seen.location.offset,
        "length": seen.location.length,
        "message": seen.location.line,
    }


def summary_json(summary: Summary) -> Json:
    return {
        "facets": {
            field: [{"value": facet.value, "count": facet.count} for facet in facets]
            for field, facets in summary.facets.items()
        },
        "timeline": timeline_json(summary.days),
    }


def timeline_json(days: Buckets) -> list[Json]:
    return [{"date": times.iso(day * times.DAY)[:10], "count": count} for day, count in days]


def public_hit(hit: object, reader: Reader) -> Post | Account | FoundImage | FoundPage:
    """Returns a search hit of any type as users get it."""
    match hit:
        case PostView():
            return public_post(hit, reader.resources)
        case AccountSeen():
            return public_account(hit)
        case ImageHit(view, media):
            is_held = reader.resources.media(media, view.post.created_at) is not None
            return FoundImage(media.url, media.alt, is_held, public_post(view, reader.resources))
        case PageHit(url, captured_at, mime, title, snippet):
            query, total, views = reader.searcher.linking_to(url, LINKING_POSTS)
            posts = [public_post(view, reader.resources) for view in views]
            return FoundPage(
                url, as_datetime(captured_at), mime, title, snippet, posts, total, query
            )
    raise TypeError(hit)
