"""Parses Bluesky's post views, feed entries, profiles and Jetstream events into the model."""

import re
import zlib
from contextlib import suppress
from typing import Any

from some_replay import times
from some_replay.errors import UnknownShapeError, UnreadableError
from some_replay.model import (
    Account,
    AccountCounts,
    AccountRef,
    AccountSighting,
    Contents,
    Counts,
    Link,
    Mark,
    Notice,
    Post,
    PostRef,
    Sighting,
)
from some_replay.networks.bluesky import embeds, facets, urls
from some_replay.networks.bluesky.urls import NETWORK
from some_replay.networks.decoding import (
    Json,
    count_at,
    object_at,
    objects,
    text_at,
    time_at,
    url_at,
)

AUTHOR, SUBJECT = "__author", "__subject"  # a harvest adds these: a profile, and what is reposted
_LISTS = ("posts", "feed", "profiles", "actors", "followers", "follows", "repostedBy")
_LOGGED_IN_ONLY = "!no-unauthenticated"
_NO_HANDLE = "handle.invalid"
_SENSITIVE = {"porn", "sexual", "nudity", "graphic-media", "gore"}
_REASONS = {"deleted": "", "takendown": "suspended", "suspended": "suspended"}
_SDK_NAMES = {"py_type": "$type", "link": "$link"}
_PASSING = ("throttled", "desynchronized")  # the account is only out of reach


def parts(document: Json) -> list[Json] | None:
    is_bare_thread = "post" in document and document.keys() & {"parent", "replies"}
    if pending := objects([document] if is_bare_thread else document.get("thread")):
        found = []
        for node in pending:
            found += objects(node.get("post") or object_at(node, "value").get("post"))
            pending += objects(node.get("parent")) + objects(node.get("replies"))
        return found
    lists = (objects(document[key]) for key in _LISTS if isinstance(document.get(key), list))
    return next(lists, None)


def identify(thing: Json) -> PostRef | AccountRef | None:
    if thing.keys() & {"record", "value"} and urls.uri_parts(uri := text_at(thing, "uri")):
        return PostRef(NETWORK, str(uri))
    did = text_at(thing, "did") or ""
    return AccountRef(NETWORK, id=did) if "handle" in thing and urls.is_did(did) else None


def _respelled(value: Any) -> Any:
    """Returns a JSON value with the API's own spelling of its keys.

    Python's atproto package saves `$type` as `py_type`, and `createdAt` as `created_at`.
    """
    if isinstance(value, list):
        return list(map(_respelled, value))
    if not isinstance(value, dict):
        return value
    return {
        _SDK_NAMES.get(name) or re.sub("_(.)", lambda found: found[1].upper(), name): _respelled(
            each
        )
        for name, each in value.items()
    }


def read(document: Json) -> Contents:
    contents, document = Contents(), _respelled(document) if "py_type" in document else document
    if "time_us" in document and urls.is_did(text_at(document, "did") or ""):
        _event(document, contents)
    elif isinstance(identify(object_at(document, "post")), PostRef):
        _feed_entry(document, contents)
    elif isinstance(ref := identify(document), PostRef):
        _view(document, contents, direct=True)
    elif ref:
        _profile(document, contents, direct=True)
    else:
        raise UnknownShapeError("it is not a post, a profile or an event")
    return contents


def _labels(thing: Json) -> set[str | None]:
    """Returns the labels on a view, or those that an author put on their own record."""
    labels = objects(object_at(thing, "labels").get("values") or thing.get("labels"))
    return {text_at(label, "val") for label in labels if not label.get("neg")}


def _profile(profile: Json, contents: Contents, *, direct: bool = False) -> Account | None:
    if not isinstance(ref := identify(profile), AccountRef):
        return None
    did, handle = str(ref.id), text_at(profile, "handle") or ""
    description, website = text_at(profile, "description"), url_at(profile, "website")
    status = text_at(profile, "verification", "verifiedStatus")
    account = Account(
        NETWORK,
        did,
        handle if urls.is_handle(handle) and handle != _NO_HANDLE else did,
        text_at(profile, "displayName") or None,
        description,
        url_at(profile, "avatar"),
        time_at(profile, "createdAt"),
        banner=url_at(profile, "banner"),
        website=Link(website, website) if website else None,
        verified=status == "valid",
        protected=(is_shy := _LOGGED_IN_ONLY in _labels(profile)),
        noindex=is_shy,
        spans=facets.of_description(description) if description else None,
    )
    counts = (count_at(profile, f"{name}Count") for name in ("followers", "follows", "posts"))
    contents.accounts.append(AccountSighting(account, AccountCounts(*counts), direct))
    return account


def _view(view: Json, contents: Contents, *, direct: bool) -> Post:
    uri, profile = text_at(view, "uri") or "", object_at(view, "author")
    shown = object_at(view, "embed") or next(iter(objects(view.get("embeds"))), {})
    record = object_at(view, "record") or object_at(view, "value")
    post = _post(uri, record, time_at(view, "indexedAt"), shown, profile)
    post.version = _version(view)
    post.sensitive = post.sensitive or bool(_labels(view) & _SENSITIVE)
    author = _profile(profile, contents) if profile.get("did") == post.author_id else None
    likes, reposts, replies, quotes = (
        count_at(view, f"{name}Count") for name in ("like", "repost", "reply", "quote")
    )
    contents.posts.append(Sighting(post, author, Counts(likes, reposts, replies, quotes), direct))
    _embedded(embeds.referred_to(shown), contents)
    return post


def _version(holder: Json) -> int:
    """Returns a version number made from a record's hash.

    A record can be rewritten under its key, and only its hash shows that.
    """
    return zlib.crc32((text_at(holder, "cid") or "").encode()) or 1


def _embedded(view: Json, contents: Contents) -> None:
    if isinstance(identify(view), PostRef):  # and not a note that it is blocked or gone
        with suppress(UnreadableError):
            _view(view, contents, direct=False)


def _posted_at(uri: str, record: Json, indexed_at: int | None) -> int:
    """Returns the time that the author's app states, if credible, else the time of arrival.

    Imported posts are rightly older than their arrival. Raises UnreadableError if there is no date.
    """
    stated = time_at(record, "createdAt")
    is_credible = stated and not (indexed_at and stated > indexed_at + times.DAY)
    if moment := (stated if is_credible else indexed_at or urls.time_in(uri)):
        return moment
    raise UnreadableError("the post has no date")


def _post_uri(reference: Json) -> str | None:
    uri = text_at(reference, "uri")
    return uri if urls.uri_parts(uri) else None


def _post(uri: str, record: Json, indexed_at: int | None, shown: Json, profile: Json) -> Post:
    did, text, embed = uri.split("/")[2], text_at(record, "text"), object_at(record, "embed")
    if text is None:
        raise UnreadableError("the post has no text")
    found = facets.read(text, objects(record.get("facets")))
    links = {url: Link(url, url) for url in found.links}
    links |= {link.url: link for link in embeds.links(embed)}
    parent, root = (_post_uri(object_at(record, "reply", each)) for each in ("parent", "root"))
    host, is_on_cdn, _ = (url_at(profile, "avatar") or "").partition("/img/avatar/")
    media = embeds.media(embed, shown, did, host if is_on_cdn else embeds.CDN)
    files = {embeds.card_picture(embed, did), *(each.url for each in media)}
    return Post(
        NETWORK,
        uri,
        _posted_at(uri, record, indexed_at),
        did,
        next((lang.partition("-")[0].lower() for lang in _texts(record, "langs")), None),
        text=text,
        hashtags=tuple(dict.fromkeys([*found.tags, *_texts(record, "tags")])),
        mentions=tuple(found.mentions),
        links=tuple(links.values()),
        media=media,
        reply_to=parent,
        reply_to_account_id=parent and parent.split("/")[2],
        quote_of=_post_uri(embeds.referred_to(embed)),
        conversation_id=root if parent else uri,
        sensitive=bool(_labels(record) & _SENSITIVE),
        spans=tuple(found.spans),
        arrived_at=indexed_at,
        files=tuple(sorted(filter(None, files))),
    )


def _texts(record: Json, name: str) -> list[str]:
    values = record.get(name)
    return [each for each in values if each and type(each) is str] if type(values) is list else []


def _feed_entry(entry: Json, contents: Contents) -> None:
    reason = object_at(entry, "reason")
    sharer = _profile(object_at(reason, "by"), contents)
    post = _view(entry["post"], contents, direct=sharer is None)
    if sharer:
        # Older answers do not name the repost's own record.
        made_up = f"at://{sharer.id}/{urls.REPOST}/{post.author_id}:{post.id.rpartition('/')[2]}"
        uri, moment = _post_uri(reason) or made_up, time_at(reason, "indexedAt") or post.created_at
        repost = Post(NETWORK, uri, moment, sharer.id, repost_of=post.id)
        contents.posts.append(Sighting(repost, sharer, Counts(), True))
    views = {text_at(view, "uri"): view for view in objects([*object_at(entry, "reply").values()])}
    for view in views.values():
        _embedded(view, contents)


def _event(event: Json, contents: Contents) -> None:
    did, commit = event["did"], object_at(event, "commit")
    at = contents.collected_at = times.plausible((count_at(event, "time_us") or 0) // 10**6)
    uri = f"at://{did}/{text_at(commit, 'collection')}/{text_at(commit, 'rkey')}"
    if account := _announced(did, event):
        contents.accounts.append(AccountSighting(account, AccountCounts(), direct=True))
        return
    if not urls.uri_parts(uri):
        marks = _account_marks(did, object_at(event, "account"))
        contents.notices.append(Notice(NETWORK, text_at(event, "kind") or "event", marks, at))
        return
    if commit.get("operation") == "delete":
        contents.notices.append(Notice(NETWORK, "delete", (Mark("deleted", True, uri),), at))
        return
    record, profile = object_at(commit, "record"), object_at(event, AUTHOR)
    if commit["collection"] == urls.POST:
        post = _post(uri, record, at, {}, profile)
        post.version = _version(commit)
        post.edited_at = at if commit.get("operation") == "update" else None
    elif original := _post_uri(object_at(record, "subject")):
        post = Post(NETWORK, uri, _posted_at(uri, record, at), did, repost_of=original)
        _embedded(object_at(event, SUBJECT), contents)
    else:
        raise UnreadableError("the repost names no post")
    author = _profile(profile, contents) if profile.get("did") == did else None
    contents.posts.append(Sighting(post, author, Counts(), True))


def _announced(did: str, event: Json) -> Account | None:
    """Returns the account that an identity or profile event describes, or None.

    An identity event gives the handle, and a profile event gives the rest.
    """
    handle, record = text_at(event, "identity", "handle"), object_at(event, "commit", "record")
    if handle and urls.is_handle(handle) and handle != _NO_HANDLE:
        return Account(NETWORK, did, handle)
    if record and text_at(event, "commit", "collection") == "app.bsky.actor.profile":
        name, about = text_at(record, "displayName") or None, text_at(record, "description")
        spans, is_shy = facets.of_description(about or ""), _LOGGED_IN_ONLY in _labels(record)
        avatar, banner = (embeds.picture_url(record, n, n, did) for n in ("avatar", "banner"))
        return Account(
            NETWORK,
            did,
            did,
            name,
            about,
            avatar,
            banner=banner,
            protected=is_shy,
            spans=spans,
            noindex=is_shy,
        )
    return None


def _account_marks(did: str, account: Json) -> tuple[Mark, ...]:
    status = text_at(account, "status") or ""
    if account.get("active") is True:
        reasons = ("", "deactivated", "suspended")
        return tuple(Mark("deleted", False, did, reason, lifted=True) for reason in reasons)
    if account.get("active") is False and status not in _PASSING:
        return (Mark("deleted", False, did, _REASONS.get(status, "deactivated")),)
    return ()
