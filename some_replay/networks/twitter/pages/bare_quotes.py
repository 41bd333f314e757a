"""Finds whose tweets a page since 2020 quotes. Most have no id there, and so give no post."""

from functools import partial

from some_replay import times
from some_replay.model import BareQuote
from some_replay.networks.twitter.pages import trimming
from some_replay.networks.twitter.pages.elements import attribute, has, select
from some_replay.util import webpages


def on_page(body: bytes, content_type: str, payload: bytes) -> list[BareQuote]:
    if not (b'"quote"' in payload and b"<article" in body):  # no transcript lacks one
        return []
    body = trimming.trimmed(body)
    return webpages.within_limits(partial(_found, body, content_type), body)


def _found(body: bytes, content_type: str) -> list[BareQuote]:
    from some_replay.networks.twitter.pages import articles  # slow to import

    root, found = webpages.parse(body, content_type, expected="utf-8")[0].document, []
    for box in select(root, f"article :is({articles.QUOTE})"):
        moment = times.parse_iso(attribute(box, "time", "datetime") or "")
        if moment and (handle := articles.names_in(box)[1]):
            found.append(BareQuote(handle, moment, has(box, articles.LOCK)))
    return found
