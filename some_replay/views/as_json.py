"""Posts, accounts and search results in the JSON of docs/api.md."""

from typing import Any

from some_replay import times
from some_replay.catalog.accounts import AccountSeen
from some_replay.catalog.posts import PostSeen
from some_replay.search.engine import Buckets
from some_replay.search.words import tag
from some_replay.views.accounts import account_url
from some_replay.views.hits import ImageHit, PageHit
from some_replay.views.library import Reader
from some_replay.views.posts import PostView
from some_replay.views.resources import Resources
from some_replay.views.search import Summary

Json = dict[str, Any]

LINKING_POSTS = 3


def post_json(view: PostView, resources: Resources) -> Json:
    post, content, author, counts = view.post, view.content, view.author, view.latest.counts
    return {
        "id": post.id,
        "network": post.network,
        "url": view.url,
        "created_at": times.iso(post.created_at),
        "text": content.text,
        "truncated": content.truncated,
        "lang": content.lang,
        "author": {
            "id": post.author_id,
            "handle": author.handle if author else None,
            "name": author.name if author else None,
        },
        "hashtags": list(dict.fromkeys(map(tag, content.hashtags))),
        "mentions": list({tag(m.handle): m.handle for m in content.mentions}.values()),
        "links": list(dict.fromkeys(link.url for link in content.links)),
        "media": [
            {
                "type": media.type,
                "url": media.url,
                "alt": media.alt,
                "archived": resources.media(media, content.created_at) is not None,
            }
            for media in content.media
        ],
        "reply_to": post.reply_to,
        "repost_of": post.repost_of,
        "quote_of": post.quote_of,
        "direct": view.shown.direct,
        "deleted": view.status.deleted,
        "protected": view.status.protected or bool(author and author.protected),
        "metrics": {
            "likes": counts.likes,
            "reposts": counts.reposts,
            "replies": counts.replies,
            "quotes": counts.quotes,
        },
        "seen_at": times.iso(view.latest.seen_at),
        "seen_at_estimated": view.latest.estimated,
    }


def account_json(seen: AccountSeen) -> Json:
    account, counts = seen.account, seen.counts
    return {
        "id": account.id,
        "network": account.network,
        "url": account_url(account),
        "handle": account.handle,
        "name": account.name,
        "description": account.description,
        "location": account.location,
        "website": account.website.url if account.website else None,
        "avatar": account.avatar,
        "banner": account.banner,
        "verified": account.verified,
        "protected": account.protected,
        "deleted": seen.status.deleted,
        "created_at": times.iso(account.created_at) if account.created_at else None,
        "followers": counts.followers,
        "following": counts.following,
        "posts": counts.posts,
        "likes": counts.likes,
        "seen_at": times.iso(seen.seen_at),
        "seen_at_estimated": seen.estimated,
    }


def sighting_json(seen: PostSeen | AccountSeen) -> Json:
    return {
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


def hit_json(hit: object, reader: Reader) -> Json:
    """A search hit of any type."""
    match hit:
        case PostView():
            return post_json(hit, reader.resources)
        case AccountSeen():
            return account_json(hit)
        case ImageHit(view, media):
            held = reader.resources.media(media, view.post.created_at)
            post = post_json(view, reader.resources)
            return {"url": media.url, "alt": media.alt, "archived": held is not None, "post": post}
        case PageHit():
            query, total, posts = reader.searcher.linking_to(hit.url, LINKING_POSTS)
            return {
                "url": hit.url,
                "captured_at": times.iso(hit.captured_at),
                "mime": hit.mime,
                "title": hit.title,
                "snippet": hit.snippet,
                "posts": [post_json(view, reader.resources) for view in posts],
                "total_posts": total,
                "posts_query": query,
            }
    raise TypeError(hit)
