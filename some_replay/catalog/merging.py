"""Puts one post together from sightings that each show only part of it.

Each part is a maximum, so the result is the same in whatever order the sightings are merged.
"""

from msgspec import msgpack, structs

from some_replay.model import Media, Post

_TEXT = (
    *("text", "hashtags", "mentions", "links", "cashtags"),
    *("truncated", "stand_in", "repeats", "spans"),
)
_SEPARATE = [name for name in Post.__struct_fields__ if name not in (*_TEXT, "media", "files")]


def merge(one: Post, other: Post) -> Post:
    files = tuple(sorted({*one.files, *other.files}))
    if one.version != other.version:
        return structs.replace(max(one, other, key=_lateness), files=files)
    parts = {
        name: max(getattr(one, name), getattr(other, name), key=_fullness) for name in _SEPARATE
    }
    best_text = max(one, other, key=_text_rank)
    return structs.replace(best_text, media=_media(one.media, other.media), files=files, **parts)


def _lateness(post: Post) -> tuple[int, int, int]:
    return post.arrived_at or 0, post.edited_at or 0, post.version or 0


def _fullness(value: object) -> tuple[bool, int, bytes]:
    encoded = msgpack.encode(value)
    return bool(value), len(encoded), encoded


def _text_rank(post: Post) -> tuple[object, ...]:
    """Returns a sort key by which the best text of a post is the greatest.

    The author's words beat a notice in their place; then uncut beats cut, and long beats short.
    """
    with_entities = [getattr(post, name) for name in _TEXT]
    return not post.stand_in, not post.truncated, len(post.text), _fullness(with_entities)


def _media(one: tuple[Media, ...], other: tuple[Media, ...]) -> tuple[Media, ...]:
    if len(one) != len(other):
        return max(one, other, key=len)
    return tuple(map(_medium, one, other))


def _medium(one: Media, other: Media) -> Media:
    """Merges two sightings of an attachment: v1.1 usually has a video's files, v2 the alt text."""
    best = max(one, other, key=lambda media: _fullness(structs.replace(media, alt=None)))
    return structs.replace(best, alt=max(one.alt, other.alt, key=_fullness))
