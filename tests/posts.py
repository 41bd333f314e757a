"""Invented Bluesky and Mastodon posts, in the shapes of their APIs."""

import itertools
import time
from datetime import UTC, datetime

_numbers = itertools.count(1)
POST = "app.bsky.feed.post"


def moment(number):
    """Later with each post."""
    return datetime.fromtimestamp(1_750_000_000 + number, UTC).isoformat()[:19] + ".000Z"


def profile(name="wren", cdn="https://cdn.bsky.app", **fields):
    did = f"did:plc:{name:a<24}"
    avatar = f"{cdn}/img/avatar/plain/{did}/bafkface@jpeg"
    handle = f"{name}.skarholm.example"
    return {"did": did, "handle": handle, "displayName": name.title(), "avatar": avatar, **fields}


WREN = profile()
LOGGED_IN_ONLY = {"labels": [{"val": "!no-unauthenticated"}]}


def facet(text, part, kind, **fields):
    start = len(text[: text.index(part)].encode())
    index = {"byteStart": start, "byteEnd": start + len(part.encode())}
    return {"index": index, "features": [{"$type": f"app.bsky.richtext.facet#{kind}", **fields}]}


def skeet(text="hello", *, by=WREN, parent=None, quoting=None, picture=None, **record):
    """A post view."""
    number = next(_numbers)
    tags = [facet(text, word, "tag", tag=word[1:]) for word in text.split() if word[0] == "#"]
    record = {"text": text, "createdAt": moment(number), "langs": ["en"], "facets": tags, **record}
    view = {
        **{"uri": f"at://{by['did']}/{POST}/3k{number:011}", "cid": f"bafy{number}", "author": by},
        **{"record": {"$type": POST, **record}, "indexedAt": moment(number), "likeCount": 3},
    }
    if parent:
        root = parent["record"].get("reply", {}).get("root", {"uri": parent["uri"]})
        view["record"]["reply"] = {"parent": {"uri": parent["uri"]}, "root": root}
    if quoting:
        shown = {key: quoting[key] for key in ("uri", "author", "indexedAt")}
        kind = "app.bsky.embed.record"
        view["record"]["embed"] = {"$type": kind, "record": {"uri": quoting["uri"]}}
        view["embed"] = {"$type": f"{kind}#view", "record": {**shown, "value": quoting["record"]}}
    if picture:
        image = {"alt": "A boat", "image": {"$type": "blob", "ref": {"$link": picture}}}
        view["record"]["embed"] = {"$type": "app.bsky.embed.images", "images": [image]}
    return view


def skeet_url(view, who=None):
    key = view["uri"].rpartition("/")[2]
    return f"https://bsky.app/profile/{who or view['author']['handle']}/post/{key}"


def event(view, operation="create"):
    """As Jetstream sends it."""
    _, _, did, collection, key = view["uri"].split("/")
    commit = {"operation": operation, "collection": collection, "rkey": key}
    commit |= {} if operation == "delete" else {"record": view["record"], "cid": view.get("cid")}
    return {"did": did, "time_us": time.time_ns() // 1000, "kind": "commit", "commit": commit}


def account(name="tern", host="home.example", *, remote=False, **fields):
    """As the server that was asked gives it."""
    return {
        "id": str(sum(f"{name}{host}{remote}".encode())),
        **{"username": name, "acct": f"{name}@{host}" if remote else name, "note": "<p>Hi</p>"},
        **{"url": f"https://{host}/@{name}", "uri": f"https://{host}/users/{name}"},
        **{"display_name": name.title(), "created_at": moment(0), "followers_count": 7},
        **fields,
    }


TERN = account()
GULL = account("gull", "far.example", remote=True)


def toot(text="hello", *, by=TERN, parent=None, **fields):
    number = next(_numbers)
    own = str(110_000_000_000_000_000 + number)
    at_home = str(int(own) + 10**15) if "@" in by["acct"] else own
    tags = [word[1:] for word in text.split() if word[0] == "#"]
    for tag in tags:
        opening = f'<a href="https://home.example/tags/{tag}" class="mention hashtag">'
        text = text.replace(f"#{tag}", f"{opening}#<span>{tag}</span></a>")
    others = [parent["account"]] if parent and parent["account"] != by else []
    return {
        **{"id": own, "url": f"{by['url']}/{at_home}", "uri": f"{by['uri']}/statuses/{at_home}"},
        **{"created_at": moment(number), "account": by, "content": f"<p>{text}</p>"},
        **{"visibility": "public", "language": "en", "favourites_count": 2, "reblog": None},
        "tags": [{"name": tag.lower()} for tag in tags],
        "mentions": [{k: each[k] for k in ("id", "acct", "username", "url")} for each in others],
        "in_reply_to_id": parent and parent["id"],
        "in_reply_to_account_id": parent and parent["account"]["id"],
        **fields,
    }


def boost(original, by=TERN):
    status = toot("", by=by, reblog=original, url=None, content="")
    return {**status, "uri": f"{status['uri']}/activity"}


def image(url):
    return {"media_attachments": [{"type": "image", "url": url, "description": "A harbour"}]}
