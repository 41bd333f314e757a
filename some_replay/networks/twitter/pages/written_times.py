"""Reads the times that pages write for people, which are all that some old tweets have.

They lack the seconds, and a visitor who was logged in got them in a zone that they do not name.
"""

import re
from contextlib import suppress
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

_ZONE = "America/Los_Angeles"  # Twitter's own, in which it wrote for anyone not logged in
_LOCAL = (
    *("%I:%M %p %b %d, %Y", "%I:%M %p %B %d, %Y"),
    *("%I:%M %p - %d %b %y", "%I:%M %p - %d %b %Y", "%d %b %y", "%d %b %Y"),
)
_ORDINAL = re.compile(r"(?<=\d)(?:st|nd|rd|th)\b")
# From 2008, a tweet of the current year was shown without it. Ids were counted up: each of these
# was reached soon after its day, and the one above it less than a year after that day.
_MILESTONES = (
    (10**10, date(2010, 2, 15)),
    (2**31, date(2009, 6, 1)),
    (86 * 10**7, date(2008, 7, 1)),
)


def parse(written: str | None, *spellings: str) -> datetime | None:
    """Returns a time in one of these spellings for `strptime`, taken as UTC."""
    for spelling in spellings:
        with suppress(ValueError):
            return datetime.strptime(written or "", spelling).replace(tzinfo=UTC)
    return None


def local(written: str | None, tweet_id: str) -> datetime | None:
    """Returns the time that Twitter's site shows for a tweet, if it is in English."""
    written = _ORDINAL.sub("", written or "")
    moment = parse(written, *_LOCAL) or _in_year_of(tweet_id, written)
    return moment and moment.replace(tzinfo=ZoneInfo(_ZONE))


def _in_year_of(tweet_id: str, written: str) -> datetime | None:
    since = next((day for least, day in _MILESTONES if int(tweet_id) >= least), None)
    if since is None:
        return None
    moments = (parse(f"{written}, {since.year + later}", _LOCAL[0]) for later in (0, 1))
    return next((each for each in moments if each and each.date() >= since), None)
