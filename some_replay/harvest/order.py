"""What one harvester is asked to collect, and which posts that means."""

import hashlib
import re
import unicodedata
from typing import Any, Literal, get_args

import msgspec
from msgspec import Struct

from some_replay.model import Post, Sighting
from some_replay.search.words import loose_tag, words

Mode = Literal["filter", "follow", "search", "timeline"]
MODES: tuple[Mode, ...] = get_args(Mode)
LIVE: tuple[Mode, ...] = ("filter", "follow")  # they wait for new posts, and so never finish
Condition = Literal["track", "follow", "lang", "bbox"]
Box = tuple[float, float, float, float]  # west, south, east, north

_PART = re.compile(r'"[^"]*"|[^\s"]+')


class Order(Struct):
    """What one harvester is asked to collect, with its settings."""

    network: str
    mode: Mode
    track: tuple[str, ...]  # any one must match, with all its parts
    follow: tuple[str, ...]  # the handles that are this network's
    lang: str | None
    bbox: Box | None
    settings: dict[str, Any]  # the value of each declared parameter
    secrets: tuple[str, ...] = ()  # the names of those that are secret
    is_guarded: bool = False  # it names servers that only an operator of the console vouches for
    cap: int | None = None  # the most posts to read; it is not among `settings`

    def public(self) -> dict[str, Any]:
        settings = {name: self.settings[name] for name in self.settings if name not in self.secrets}
        conditions = {name: getattr(self, name) for name in get_args(Condition)}
        return {"network": self.network, "mode": self.mode, **conditions, "settings": settings}

    @property
    def key(self) -> str:
        """A key shared by all runs that ask for the same, whatever their credentials or cap."""
        asked = {**self.public(), "track": sorted(self.track), "follow": sorted(self.follow)}
        digest = hashlib.sha256(msgspec.json.encode(asked, order="sorted")).hexdigest()
        return f"{self.network}-{digest[:16]}"

    def admits(self, seen: Sighting, content: Post, applied: frozenset[Condition]) -> bool:
        """Tells whether a post meets the conditions that are not among `applied`.

        `content` is the post itself or, for a repost, its original.
        """
        handle = seen.author.handle.lower() if seen.author else ""
        return not (
            (self.lang and "lang" not in applied and content.lang != self.lang)
            or (
                self.follow
                and "follow" not in applied
                and handle not in [*map(str.lower, self.follow)]
            )
            or (self.bbox and "bbox" not in applied and not _is_within(seen.post, self.bbox))
            or (self.track and "track" not in applied and not self._is_tracked(content))
        )

    def _is_tracked(self, post: Post) -> bool:
        text = f" {' '.join(words(post.text))} "
        written = (tag_in(each)[1:] for each in post.text.split() if each[0] == "#")
        marked = {f"#{loose_tag(tag)}" for tag in (*post.hashtags, *written)}
        marked |= {f"@{mention.handle.lower()}" for mention in post.mentions}

        def has(part: str) -> bool:
            if part.startswith(("#", "@")):
                return part[0] + loose_tag(part[1:]) in marked
            return f" {' '.join(words(part))} " in text

        return any(all(map(has, parts_of(term))) for term in self.track)


def parts_of(term: str) -> list[str]:
    """Returns a term's words, `#tags`, `@handles` and `"phrases"`."""
    return _PART.findall(term)


def tag_in(word: str) -> str:
    """Returns a word without its closing punctuation: `#ferry` for `#ferry!`.

    Some networks, and some apps, leave a tag as plain text.
    """
    return word.rstrip("".join(c for c in word if c != "_" and unicodedata.category(c)[0] == "P"))


def _is_within(post: Post, box: Box) -> bool:
    place = post.place
    own = place and ((*place.point, *place.point) if place.point else place.box)
    return bool(
        own and box[0] <= own[0] <= own[2] <= box[2] and box[1] <= own[1] <= own[3] <= box[3]
    )
