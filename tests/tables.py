"""One invented story, in the table that each tool makes of it."""

import csv
import io
import json
from datetime import UTC, datetime
from types import SimpleNamespace

from some_replay.networks.twitter.values import id_at

PHOTO = "https://pbs.twimg.com/media/Quay1.jpg"
LINK = "https://example.org/tides?at=1,2"
ANN = SimpleNamespace(id="1121457485447958001", handle="ann", name="Ann Ærø")
BOB = SimpleNamespace(id="4242", handle="Bob_B", name="Bob")


def _tweet(time, author, text, number=None, **more):
    at = datetime.fromisoformat(time).replace(tzinfo=UTC)
    number = str(number or id_at(at.timestamp()) + 17 * 4096 + 1)
    url = f"https://twitter.com/{author.handle}/status/{number}"
    fields = {"links": [], "photos": [], "parent": None, "quoted": None, "original": None}
    return SimpleNamespace(id=number, at=at, by=author, text=text, url=url, **{**fields, **more})


FIRST = _tweet(
    "2020-03-04T21:19:43",
    ANN,
    'Café &amp; "tide"; naïve – it’s #højvande,\nsays @Bob_B https://t.co/Link1 https://t.co/Pic1',
    links=[LINK],
    photos=[PHOTO],
)
REPLY = _tweet("2020-03-05T00:10:07", BOB, "@ann Déjà vu", parent=FIRST)
QUOTE = _tweet("2020-03-06T09:00:59", BOB, "See https://t.co/Q1", links=[FIRST.url], quoted=FIRST)
RETWEET = _tweet("2020-03-07T12:30:00", BOB, f"RT @ann: {FIRST.text[:20]}…", original=FIRST)
OLD = _tweet("2009-02-03T04:05:00", BOB, "NA", number=1171234567)
STORY = (FIRST, REPLY, QUOTE, RETWEET, OLD)
LIKES = 1234


def _id(tweet):
    return tweet.id if tweet else ""


def _author(tweet, field="id"):
    return getattr(tweet.by, field) if tweet else ""


def twarc(t, time):
    other = t.original or t.quoted
    kind = "reply" if t.parent else "retweet" if t.original else "quote" if t.quoted else "original"
    return {
        **{"id": t.id, "tweet_url": t.url, "created_at": time(t.at, "%a %b %d %H:%M:%S %z %Y")},
        **{"user_screen_name": t.by.handle, "text": t.text, "tweet_type": kind},
        **{"coordinates": "10.500000 55.250000", "media": " ".join(t.photos)},
        **{"urls": " ".join(t.links), "favorite_count": LIKES},
        **{"in_reply_to_status_id": _id(t.parent), "in_reply_to_user_id": _author(t.parent)},
        **{"retweet_or_quote_id": _id(other), "retweet_or_quote_user_id": _author(other)},
        **{"user_id": t.by.id, "user_name": t.by.name},
    }


def early_twarc(t, time):
    row = twarc(t, time)
    for name in ("tweet_type", "retweet_or_quote_id", "retweet_or_quote_user_id", "user_id"):
        del row[name]
    return {**row, "reweet_id": _id(t.original)}


def twarc_csv(t, time):
    shown = t.original or t
    media = [{"type": "photo", "url": each, "alt_text": "A quay"} for each in shown.photos]
    return {
        **{"id": t.id, "referenced_tweets.replied_to.id": _id(t.parent), "author_id": t.by.id},
        "referenced_tweets.retweeted.id": _id(t.original),
        "referenced_tweets.quoted.id": _id(t.quoted),
        **{"retweeted_user_id": _author(t.original), "text": shown.text.replace("\n", "\\n")},
        **{"created_at": time(t.at, "%Y-%m-%dT%H:%M:%S.000Z"), "public_metrics.like_count": LIKES},
        "entities.urls": json.dumps(shown.links + ["pic.twitter.com/Pic1"] * len(media)),
        "attachments.media": json.dumps(media) if media else "",
        **{"author.username": t.by.handle, "author.name": t.by.name, "author.protected": False},
        "geo.coordinates.coordinates": "[10.5, 55.25]",
    }


def early_twarc_csv(t, time):
    row = {k: v for k, v in twarc_csv(t, time).items() if not k.startswith("referenced")}
    kinds = {"replied_to": t.parent, "quoted": t.quoted, "retweeted": t.original}
    references = [{"type": kind, "id": each.id} for kind, each in kinds.items() if each]
    return {**row, "referenced_tweets": json.dumps(references) if references else ""}


def rtweet(t, time):
    def x(number):
        return f"x{number}" if number else "NA"

    def inner(prefix, tweet):
        return {
            f"{prefix}_status_id": x(_id(tweet)),
            f"{prefix}_text": tweet.text if tweet else "NA",
            f"{prefix}_favorite_count": LIKES if tweet else "NA",
            f"{prefix}_user_id": x(_author(tweet)),
            f"{prefix}_screen_name": _author(tweet, "handle") or "NA",
        }

    shown = t.original or t
    return {
        **{"user_id": x(t.by.id), "status_id": x(t.id), "screen_name": t.by.handle},
        **{"created_at": time(t.at, "%Y-%m-%d %H:%M:%S"), "name": t.by.name},
        "text": shown.text.replace("’", "<U+2019>"),
        **{"reply_to_status_id": x(_id(t.parent)), "is_retweet": str(bool(t.original)).upper()},
        **{"favorite_count": 0 if t.original else LIKES, "coords_coords": "10.5 55.25"},
        "urls_expanded_url": " ".join(shown.links) or "NA",
        "ext_media_url": " ".join(shown.photos) or "NA",
        **inner("quoted", t.quoted),
        **inner("retweet", t.original),
    }


def rtweet_1(t, time):
    return {
        **{"created_at": time(t.at, "%Y-%m-%d %H:%M:%S"), "id": int(float(t.id)), "id_str": t.id},
        **{"full_text": t.text, "in_reply_to_status_id_str": _id(t.parent) or "NA"},
        **{"quoted_status_id_str": _id(t.quoted) or "NA", "favorite_count": LIKES},
        **dict.fromkeys(("entities", "coordinates", "place", "retweeted_status"), ""),
        **{"favorited_by": "NA", "screen_name": t.by.handle, "name": t.by.name},
    }


def twint(t, time):
    text = t.text.replace("http", " http")
    return {
        **{"id": t.id, "date": time(t.at, "%Y-%m-%d %H:%M:%S", hours=-5), "timezone": "-0400"},
        **{"user_id": t.by.id, "username": t.by.handle, "name": t.by.name, "tweet": text},
        "place": repr({"type": "Point", "coordinates": [55.25, 10.5]}),
        **{"urls": repr(t.links), "photos": repr(t.photos), "likes_count": LIKES, "link": t.url},
        **{"quote_url": t.quoted.url if t.quoted else "", "retweet_id": _id(t.original)},
        **{"user_rt_id": _author(t.original), "user_rt": t.original.text if t.original else ""},
    }


def tcat(t, time):
    shorts = ["https://t.co/Link1" if each == LINK else "https://t.co/Q1" for each in t.links]
    return {
        **{"id": t.id, "created_at": time(t.at, "%Y-%m-%d %H:%M:%S"), "text": t.text},
        **{"from_user_name": t.by.handle, "favorite_count": LIKES, "lat": 55.25, "lng": 10.5},
        **{"in_reply_to_status_id": _id(t.parent), "quoted_status_id": _id(t.quoted)},
        **{"from_user_id": t.by.id, "from_user_realname": t.by.name, "urls": "; ".join(shorts)},
        **{"urls_expanded": "; ".join(t.links), "media_urls": "; ".join(t.photos)},
    }


def four_cat(t, time):
    return {
        **{"id": t.id, "timestamp": time(t.at, "%Y-%m-%d %H:%M:%S"), "link": t.url, "body": t.text},
        **{"author": t.by.handle, "author_fullname": t.by.name, "author_id": t.by.id},
        **{"like_count": LIKES, "is_retweet": "yes" if t.original else "no"},
        **{"urls": ",".join(t.links), "images": ",".join(t.photos), "long_lat": "10.5, 55.25"},
    }


def tags(t, time):
    shorts = {LINK: "https://t.co/Link1", FIRST.url: "https://t.co/Q1"}
    entities = {
        "urls": [{"url": shorts[each], "expanded_url": each} for each in t.links],
        "media": [{"url": "https://t.co/Pic1", "media_url_https": each} for each in t.photos],
    }
    return {
        **{"id_str": t.id, "from_user": t.by.handle, "text": t.text},
        "created_at": time(t.at, "%a %b %d %H:%M:%S %z %Y"),
        **{"geo_coordinates": "loc: 55.25,10.5", "from_user_id_str": t.by.id},
        **{"in_reply_to_status_id_str": _id(t.parent), "entities_str": json.dumps(entities)},
        "status_url": f"http://twitter.com/{t.by.handle}/statuses/{t.id}",
    }


def account_export(t, time):
    return {
        **{"tweet_id": t.id, "in_reply_to_status_id": _id(t.parent), "text": t.text},
        **{"timestamp": time(t.at, "%Y-%m-%d %H:%M:%S %z"), "retweeted_status_id": _id(t.original)},
        "expanded_urls": ",".join(t.links + [f"{t.url}/photo/1"] * len(t.photos)),
    }


def snscrape(t, time):
    def user(tweet):
        return {"username": tweet.by.handle, "id": int(tweet.by.id), "displayname": tweet.by.name}

    def inner(tweet):
        fields = tweet and {"id": int(tweet.id), "rawContent": tweet.text, "user": user(tweet)}
        return repr({**fields, "date": tweet.at}) if tweet else ""

    return {
        **{"url": t.url, "date": time(t.at, "%Y-%m-%d %H:%M:%S+00:00"), "rawContent": t.text},
        **{"id": t.id, "user": repr(user(t)), "likeCount": LIKES},
        **{"links": repr([{"url": each} for each in t.links]), "inReplyToTweetId": _id(t.parent)},
        "media": "".join(f"[Photo(previewUrl=None, fullUrl={each!r})]" for each in t.photos),
        **{"retweetedTweet": inner(t.original), "quotedTweet": inner(t.quoted)},
    }


# Each tool, with its name on cards and what its table lacks.
KINDS = {
    twarc: ("twarc", "profile"),
    early_twarc: ("twarc", "profile quote"),
    twarc_csv: ("twarc-csv", "profile"),
    early_twarc_csv: ("twarc-csv", "profile"),
    rtweet: ("rtweet", "profile"),
    rtweet_1: ("rtweet", "links media place profile repost"),
    twint: ("twint", "profile reply"),
    tcat: ("DMI-TCAT", "profile repost"),
    four_cat: ("4CAT", "profile quote reply repost"),
    tags: ("TAGS", "counts profile quote repost"),
    account_export: ("account export", "counts media place profile quote"),
    snscrape: ("snscrape", "place"),
}


def rows_of(tool, spelling=None, story=STORY):
    """`spelling` replaces the tool's own format for times."""

    def time(at, form, hours=0):
        return datetime.fromtimestamp(at.timestamp() + 3600 * hours, UTC).strftime(spelling or form)

    return [tool(each, time) for each in story]


def saved(rows, encoding="utf-8", above="", line_end="\n", **dialect):
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0], lineterminator="\n", **dialect)
    writer.writeheader()
    writer.writerows(rows)
    return (above + text.getvalue()).replace("\n", line_end).encode(encoding)
