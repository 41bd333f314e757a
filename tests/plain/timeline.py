"""Each post put in its period by its own clock and calendar."""

from collections import defaultdict
from datetime import timedelta
from zoneinfo import ZoneInfo

_STARTS = {
    "minute": lambda at: at.replace(second=0).isoformat().replace("+00:00", "Z"),
    "hour": lambda at: at.replace(minute=0, second=0).isoformat().replace("+00:00", "Z"),
    "day": lambda at: str(at.date()),
    "week": lambda at: str(at.date() - timedelta(at.weekday())),
    "month": lambda at: f"{at:%Y-%m}-01",
    "year": lambda at: f"{at:%Y}-01-01",
}


def grouped(posts, by, tz):
    groups = defaultdict(list)
    for post in posts:
        groups[_STARTS[by](post.created_at.astimezone(ZoneInfo(tz)))].append(post)
    return groups


def compare(collection, posts, query, matches, by, tz):
    found = {
        measure: collection.timeline(query, by=by, tz=tz, measure=measure)
        for measure in ("posts", "accounts", "share")
    }
    own, every = (grouped(each, found["posts"].by, tz) for each in (matches, posts))
    filled = {measure: [p for p in each.periods if p.count] for measure, each in found.items()}
    assert {p.date: p.count for p in filled["posts"]} == {d: len(own[d]) for d in own}
    assert {p.date: p.accounts for p in filled["accounts"]} == {
        date: len({(p.network, p.author.id) for p in own[date] if p.author.id}) for date in own
    }
    assert {p.date: p.share for p in filled["share"]} == {
        date: len(own[date]) / len(every[date]) for date in own
    }
    assert [p for p in filled["posts"][:8] if collection.count(p.query) != p.count] == []


def check(collection, posts):
    posts = [post for post in posts if post.created_at.year > 1970]
    direct = [post for post in posts if post.direct]
    for by, tz in (("auto", "UTC"), ("month", "America/St_Johns"), ("week", "Europe/Copenhagen")):
        compare(collection, posts, "is:direct", direct, by, tz)
    day, busiest = max(grouped(posts, "day", "UTC").items(), key=lambda pair: len(pair[1]))
    query = f"since:{day} until:{busiest[0].created_at.date() + timedelta(1)}"
    for by, tz in (("minute", "UTC"), ("hour", "Asia/Kathmandu"), ("day", "Pacific/Auckland")):
        compare(collection, posts, query, busiest, by, tz)
