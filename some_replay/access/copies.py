"""Tells which posts a text of the form `RT @handle: ...` is a copy of."""

import re
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec import structs

from some_replay.model import Post

_CREDIT = re.compile(r"\S+ @\w+:?")
_LINK = re.compile(r"https?://\S*|\bh(t(t(ps?(:/?)?)?)?)?$")  # the last is one that is cut short
_LAST_LINK = re.compile(r" https?://\S+$")
_CUT = re.compile(r"(&\w*| )?(…|\.\.\.(?![.…]))( https?://\S+)?$")  # perhaps inside `&amp;`
_ADDRESSEES = re.compile(r"(@\w+ )*")
_CUT_AT = range(139, 141)  # some clients cut at Twitter's limit without an ellipsis


class CopyFinder:
    """Some posts of one account, indexed by their texts."""

    def __init__(self, posts: Iterable[tuple[int, Post]]) -> None:
        self._whole: dict[str, list[int]] = defaultdict(list)
        self._without_last_links: dict[str, list[int]] = defaultdict(list)
        self._wordings: list[tuple[str, int]] = []
        self._cut: list[tuple[str, int]] = []  # of posts that are themselves held only in part
        for key, post in posts:
            text = _evened(post.text)
            for form in {text, _expanded(text, post)}:
                self._whole[form].append(key)
                for shorter in _less_last_links(form):
                    self._without_last_links[shorter].append(key)
            self._wordings.append((_wording(text), key))
            if post.truncated and (beginning := _wording(_CUT.sub("", text))):
                self._cut.append((beginning, key))
        self._wordings.sort()

    def copied_by(self, copy: Post) -> set[int]:
        """Returns the keys of the posts whose text the copy has, whole or cut."""
        text = _evened(_CREDIT.sub("", copy.text, 1))
        found: set[int] = set()
        for form in {text, _expanded(text, copy)} - {""}:
            # A link to media or to a quoted post may end just one of the two.
            found.update(self._without_last_links.get(form, ()))
            for each in (form, *_less_last_links(form)):
                found.update(self._whole.get(each, ()))
        wording = _wording(_CUT.sub("", text))
        found.update(key for beginning, key in self._cut if wording.startswith(beginning))
        if _CUT.search(text) or copy.truncated or len(copy.text) in _CUT_AT:
            # A long post's own text has other short links, and none of a reply's addressees.
            for beginning in filter(None, {wording, _ADDRESSEES.sub("", wording, 1)}):
                found.update(self._beginning_with(beginning))
        return found

    def _beginning_with(self, beginning: str) -> Iterator[int]:
        for number in range(bisect_left(self._wordings, (beginning,)), len(self._wordings)):
            wording, key = self._wordings[number]
            if not wording.startswith(beginning):
                return
            yield key


def original_of(repost: Post) -> Post:
    """Returns as much of a missing original as the text of its repost gives."""
    return structs.replace(repost, text=_CREDIT.sub("", repost.text, 1))


def _evened(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def _expanded(text: str, post: Post) -> str:
    """Returns the text with its links in full, as a copy may have shortened them anew."""
    for link in post.links:
        text = text.replace(link.text, link.url) if link.text else text
    return text


def _less_last_links(text: str) -> Iterator[str]:
    """Yields the text without its last link, then without the one before, while it ends in one."""
    while found := _LAST_LINK.search(text):
        yield (text := text[: found.start()])


def _wording(text: str) -> str:
    """Returns a text without its links."""
    return " ".join(_LINK.sub("", text).split())
