"""Puts one post together from sightings that each show only part of it.

Each part is a maximum, so the result is the same in whatever order the sightings are merged.
What the network's own data says beats what a page or table says, which only fills its gaps.
"""

from msgspec import msgpack, structs

from some_replay.model import Media, Post, Transcription

_TEXT = (
    *("text", "hashtags", "mentions", "links", "cashtags"),
    *("truncated", "stand_in", "repeats", "spans"),
)
_APART = (*_TEXT, "media", "files", "author_id", "author_handle", "transcription", "transcribed")
_SEPARATE = [name for name in Post.__struct_fields__ if name not in _APART]


def merge(one: Post, other: Post) -> Post:
    files = tuple(sorted({*one.files, *other.files}))
    if one.version != other.version:
        return structs.replace(max(one, other, key=_lateness), files=files)
    best = {name: _with_best(name, one, other) for name in _SEPARATE}
    best["text"], author = max(one, other, key=_text_rank), max(one, other, key=_author_rank)
    transcription = _transcription(one.transcription, other.transcription)
    transcribed = (n for n, post in best.items() if getattr(post, n) and not _is_original(n, post))
    return structs.replace(
        best["text"],
        **{name: getattr(best[name], name) for name in _SEPARATE},
        media=_media(one.media, other.media),
        files=files,
        author_id=author.author_id,
        author_handle=author.author_handle,
        transcription=transcription,
        transcribed=() if transcription else tuple(transcribed),
    )


def _lateness(post: Post) -> tuple[int, int, int]:
    return post.arrived_at or 0, post.edited_at or 0, post.version or 0


def _fullness(value: object) -> tuple[bool, int, bytes]:
    encoded = msgpack.encode(value)
    return bool(value), len(encoded), encoded


def _is_original(name: str, post: Post) -> bool:
    """Tells whether a part of a post is from the network's own data."""
    return post.transcription is None and name not in post.transcribed


def _lacks_time(post: Post) -> bool:
    return post.transcription is not None and "time" in post.transcription.lacks


def _with_best(name: str, one: Post, other: Post) -> Post:
    """Returns the post that has the better value in a field."""

    def rank(post: Post) -> tuple[object, ...]:
        value = getattr(post, name)
        is_rough = name == "created_at" and _lacks_time(post)
        return bool(value), bool(value) and _is_original(name, post), not is_rough, _fullness(value)

    if getattr(one, name) == getattr(other, name):  # as nearly all are, and ranking is slow
        return one if _is_original(name, one) else other
    return max(one, other, key=rank)


def _author_rank(post: Post) -> tuple[object, ...]:
    """Returns a sort key by which an author's id beats a handle, and that beats nothing."""
    if post.author_handle:
        return 1, post.author_handle
    return 2 if post.author_id else 0, _fullness(post.author_id)


def _text_rank(post: Post) -> tuple[object, ...]:
    """Returns a sort key by which the best text of a post is the greatest.

    The author's words beat a notice in their place; then uncut beats cut, the network's own data
    beats a transcript, and long beats short.
    """
    is_original = bool(post.text) and _is_original("text", post)
    fullness = _fullness([getattr(post, name) for name in _TEXT])
    return not post.stand_in, not post.truncated, is_original, len(post.text), fullness


def _transcription(one: Transcription | None, other: Transcription | None) -> Transcription | None:
    if not (one and other):
        return None
    lacks = tuple(sorted({*one.lacks} & {*other.lacks}))
    return structs.replace(min(one, other, key=lambda each: (each.medium, each.kind)), lacks=lacks)


def _media(one: tuple[Media, ...], other: tuple[Media, ...]) -> tuple[Media, ...]:
    if len(one) != len(other):
        return max(one, other, key=len)
    return tuple(map(_medium, one, other))


def _medium(one: Media, other: Media) -> Media:
    """Merges two sightings of an attachment: v1.1 usually has a video's files, v2 the alt text."""
    best = max(one, other, key=lambda media: _fullness(structs.replace(media, alt=None)))
    return structs.replace(best, alt=max(one.alt, other.alt, key=_fullness))
