"""The links, tags and mentions in a text. Apps write these, and many get the offsets wrong."""

import re
from collections.abc import Iterator

from msgspec import Struct, field

from some_replay.model import Mention, Span
from some_replay.networks.bluesky import urls
from some_replay.networks.decoding import Json, count_at, objects, text_at, url_at
from some_replay.networks.limits import (
    LONGEST_DESCRIPTION,
    LONGEST_LIST,
    LONGEST_TEXT,
    TooLargeError,
)
from some_replay.util import markup

_FEATURE = "app.bsky.richtext.facet#"
_MENTION = re.compile(r"(?<![\w@])@([a-zA-Z0-9.-]*[a-zA-Z0-9])")


class Facets(Struct):
    links: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    mentions: list[Mention] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)


def read(text: str, facets: list[Json]) -> Facets:
    """Returns the links, tags, mentions and spans that a text's facets describe.

    What a facet names counts even where its place in the text is impossible.
    """
    features = sum(len(objects(facet.get("features"))) or 1 for facet in facets)
    if features > LONGEST_LIST or (features and len(text) > LONGEST_TEXT):
        raise TooLargeError(
            f"it is beyond the limit of {LONGEST_LIST:,} facets in {LONGEST_TEXT:,} characters"
        )
    found, encoded = Facets(), text.encode()
    for facet in facets:
        start, end = (_offset(encoded, facet, name) for name in ("byteStart", "byteEnd"))
        for feature in objects(facet.get("features")):
            if span := _feature(feature, text[start:end], found):
                found.spans += _placed(span, text, start, end)
    spans, found.spans = sorted(found.spans, key=lambda span: span.start), []
    for span in spans:
        if not found.spans or span.start >= found.spans[-1].end:
            found.spans.append(span)
    return found


def _offset(encoded: bytes, facet: Json, name: str) -> int:
    """Returns one of a facet's offsets, in code points.

    Facets count bytes of UTF-8, and some end inside a character.
    """
    return len(encoded[: count_at(facet, "index", name) or 0].decode(errors="ignore"))


def _feature(feature: Json, written: str, found: Facets) -> Span | None:
    kind = (text_at(feature, "$type") or "").removeprefix(_FEATURE)
    if kind == "link" and (url := url_at(feature, "uri")):
        found.links.append(url)
        return Span("url", url)
    if kind == "tag" and (tag := (text_at(feature, "tag") or "").strip().lstrip("#")):
        found.tags.append(tag)
        return Span("hashtag", tag)
    if kind == "mention" and urls.is_did(did := text_at(feature, "did") or ""):
        named = written.strip().removeprefix("@")
        found.mentions.append(Mention(named if urls.is_handle(named) else did, did))
        return Span("mention", did)  # the handle that is written may be anyone's, or given up
    return None


def _placed(span: Span, text: str, start: int, end: int) -> Iterator[Span]:
    written = text[start:end]
    if inner := written.strip():
        start += written.index(inner)
        yield Span(span.kind, span.value, start, start + len(inner))


def of_description(text: str) -> tuple[Span, ...]:
    """Returns the spans found in a profile's description, which has no facets."""
    spans, start = [], 0
    for piece in markup.pieces(text) if len(text) <= LONGEST_DESCRIPTION else ():
        mention = _MENTION.match(text, start) if piece.kind == "mention" else None
        if mention and urls.is_handle(mention[1]):
            spans.append(Span("mention", mention[1], *mention.span()))
        elif piece.kind == "url" or piece.kind == "hashtag":
            spans.append(Span(piece.kind, piece.value, start, start + len(piece.text)))
        start += len(piece.text)
    return tuple(spans)
