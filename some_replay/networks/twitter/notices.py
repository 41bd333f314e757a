"""Messages that are neither tweets nor users: deletions, limits, errors, empty pages."""

from typing import Any

from some_replay.model import Notice
from some_replay.networks.twitter.v2_flat import objects
from some_replay.networks.twitter.values import NETWORK, date, from_milliseconds, identifier

_USER_EVENTS = ("withheld", "delete", "undelete", "protect", "unprotect", "suspend", "unsuspend")
_ABOUT_A_USER = tuple(f"user_{event}" for event in _USER_EVENTS)
_ABOUT_THE_STREAM = ("limit", "disconnect", "warning", "control", "info", "error")
_STREAM_KINDS = ("delete", "scrub_geo", "status_withheld", *_ABOUT_A_USER, *_ABOUT_THE_STREAM)
_COMPLIANCE_KINDS = {"delete", "withheld", "drop", "undrop", "scrub_geo", *_ABOUT_A_USER}


def read(document: dict[str, Any]) -> Notice | None:
    keys = document.keys()
    if keys & {"text", "full_text", "screen_name", "username"}:
        return None
    for kind in _STREAM_KINDS:
        if isinstance(document.get(kind), dict):
            return _stream_notice(kind, document[kind])
    if keys >= {"id", "action", "reason"}:
        return _compliance(document)
    if keys >= {"event", "source", "target"} or keys in ({"friends"}, {"friends_str"}):
        return Notice(NETWORK, "event")
    data = objects(document.get("data"))
    if len(data) == 1 == len(data[0]) and data[0].keys() <= _COMPLIANCE_KINDS:
        return _compliance_event(*next(iter(data[0].items())))  # from the v2 compliance stream
    if data and all("tweet_count" in thing for thing in data):
        return Notice(NETWORK, "page")
    if "includes" in keys or any(thing.keys() & {"text", "username"} for thing in data):
        return None
    if "errors" in keys or keys >= {"title", "detail", "type"}:
        return Notice(NETWORK, "error")
    if "__twarc" in keys or any("result_count" in meta for meta in objects(document.get("meta"))):
        return Notice(NETWORK, "page")  # no results, or counts or lists instead of tweets
    return None


def _stream_notice(kind: str, body: dict[str, Any]) -> Notice:
    notice = Notice(NETWORK, kind, at=from_milliseconds(body.get("timestamp_ms")))
    about = next(iter(objects(body.get("status"))), body)

    def field(name: str) -> str | None:
        return identifier(about.get(f"{name}_str") or about.get(name))

    if kind in _ABOUT_A_USER:
        notice.account_id = field("id")
    else:
        notice.post_id = field("up_to_status_id" if kind == "scrub_geo" else "id")
        notice.account_id = field("user_id")
    return notice


def _compliance_event(kind: str, body: Any) -> Notice:
    event = next(iter(objects(body)), {})
    post, user = (next(iter(objects(event.get(name))), {}) for name in ("tweet", "user"))
    at = event.get("event_at")
    account_id = identifier(user.get("id") or post.get("author_id"))
    return Notice(
        NETWORK, kind, identifier(post.get("id")), account_id, date(at) if type(at) is str else None
    )


def _compliance(line: dict[str, Any]) -> Notice:
    """A line of a batch compliance file. Only reason `deleted` means that the author did it."""
    reason = line["reason"] if isinstance(line["reason"], str) else "unknown"
    at = line.get("redacted_at")
    kind = "delete" if reason == "deleted" else f"compliance_{reason}"
    return Notice(NETWORK, kind, identifier(line["id"]), at=date(at) if type(at) is str else None)
