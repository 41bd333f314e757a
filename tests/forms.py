"""The builders' v1.1 tweets in the other forms that tweets survive in."""

import json
import zlib

from some_replay import times
from some_replay.networks.twitter import values
from tests.builders import NOON, record, web_record

GRAPHQL = "https://x.com/i/api/graphql/Ab1/UserTweets?variables=%7B%7D"
STREAM = "https://stream.twitter.com/1.1/statuses/filter.json"
EMAIL = "ada@example.invalid"

_INNER = ("user", "retweeted_status", "quoted_status")
DETAILS = {
    "account": {
        "account": {
            "email": EMAIL,
            "username": "ada",
            "accountId": "101",
            "accountDisplayName": "Ada Quill",
            "createdAt": "2010-05-01T00:00:00.000Z",
        }
    },
    "profile": {
        "profile": {
            "description": {"bio": "Keeps bees", "location": "Terne"},
            "avatarMediaUrl": "https://pbs.twimg.com/profile_images/5/Me.png",
            "headerMediaUrl": "https://pbs.twimg.com/profile_banners/101/1600",
        }
    },
}


def user_node(user, *, moved=False):
    """`moved` is the layout without `legacy`."""
    fields = {
        "core": {"screen_name": user["screen_name"], "name": user["name"]},
        "profile_bio": {"description": "Moved out"},
        "relationship_counts": {"followers": 77},
    }
    legacy = {key: value for key, value in user.items() if key not in ("id", "id_str")}
    return {"rest_id": user["id_str"], **(fields if moved else {"legacy": legacy})}


def _legacy(post):
    fields = {key: value for key, value in post.items() if key not in (*_INNER, "text")}
    return {"full_text": post.get("text"), **fields, "user_id_str": post["user"]["id_str"]}


def node(post, *, note=None, poll=None):
    author = {"user_results": {"result": user_node(post["user"])}}
    built = {"__typename": "Tweet", "rest_id": post["id_str"], "core": author}
    built["legacy"] = _legacy(post)
    if original := post.get("retweeted_status"):
        built["legacy"]["retweeted_status_result"] = {"result": node(original)}
    if quoted := post.get("quoted_status"):
        limited = {"__typename": "TweetWithVisibilityResults", "tweet": node(quoted)}
        built["quoted_status_result"] = {"result": limited}
    if note:
        result = {"text": note, "entity_set": {"hashtags": [{"text": "Late"}]}}
        built["note_tweet"] = {"note_tweet_results": {"result": result}}
    if poll:
        bound = [
            {"key": f"choice{number}_{kind}", "value": {"string_value": str(value)}}
            for number, pair in enumerate(poll.items(), 1)
            for kind, value in zip(("label", "count"), pair, strict=True)
        ]
        built["card"] = {"rest_id": "c", "legacy": {"name": "poll2choice", "binding_values": bound}}
    return built


def timeline(*nodes):
    entries = [{"content": {"itemContent": {"results": {"result": each}}}} for each in nodes]
    return {"data": {"user": {"result": {"timeline": {"instructions": [{"entries": entries}]}}}}}


def zeeschuimer(one):
    return {"timestamp_collected": 1700000000000, "user_agent": "SecretFox/1", "data": one}


def global_objects(post):
    original = post["retweeted_status"]
    tweets = {each["id_str"]: _legacy(each) for each in (post, original)}
    tweets[post["id_str"]]["retweeted_status_id_str"] = original["id_str"]
    users = {each["user"]["id_str"]: each["user"] for each in (post, original)}
    entries = [{"content": {"item": {"content": {"tweet": {"id": post["id_str"]}}}}}]
    return {
        "globalObjects": {"tweets": tweets, "users": users},
        "timeline": {"instructions": [{"addEntries": {"entries": entries}}]},
    }


def answer_record(url, answer, **options):
    return web_record(url, json.dumps(answer).encode(), "application/json", **options)


def stream_block(text):
    """As it came over the wire: gzipped, chunked, and never ended."""
    deflater = zlib.compressobj(wbits=31)
    lines = text.splitlines(keepends=True)
    chunks = (deflater.compress(line) + deflater.flush(zlib.Z_SYNC_FLUSH) for line in lines)
    head = b"HTTP/1.1 200 OK\r\ncontent-Encoding: gzip\r\ntransfer-encoding: chunked\r\n\r\n"
    return head + b"".join(b"%x\r\n%s\r\n" % (len(chunk), chunk) for chunk in chunks)


def stream_records(block, parts=1):
    origin, step = "<urn:uuid:00000000-0000-0000-0000-000000000001>", -(-len(block) // parts)
    for number in range(1, parts + 1):
        headers = {"WARC-Target-URI": STREAM, "WARC-Date": NOON, "WARC-Type": "continuation"}
        if number == 1:
            headers |= {"WARC-Type": "response", "WARC-Record-ID": origin}
            headers["Content-Type"] = "application/http; msgtype=response"
        else:
            headers["WARC-Segment-Origin-ID"] = origin
        if parts > 1:
            headers["WARC-Segment-Number"] = number
            headers |= {"WARC-Segment-Total-Length": len(block)} if number == parts else {}
        yield record(headers, block[(number - 1) * step : number * step])


def exported(post):
    """An entry of tweets.js: no author, and every number a string."""
    fields = {key: value for key, value in _legacy(post).items() if key != "user_id_str"}
    return {"tweet": json.loads(json.dumps(fields), parse_int=str)}


def note(post, text):
    core = {"text": text, "hashtags": [{"text": "Late"}], "mentions": [{"screenName": "Bo_b"}]}
    made = times.iso(values.date(post["created_at"]) - 1)
    return {"noteTweet": {"noteTweetId": "5", "createdAt": made, "core": core}}


def script(name, *entries, part=0):
    return f"window.YTD.{name}.part{part} = {json.dumps(entries, indent=2)}".encode()


def event(kind, at="2022-01-01T00:00:00.000Z", **about):
    """A notice of the v2 compliance stream."""
    return {"data": {kind: {**about, "event_at": at}}}
