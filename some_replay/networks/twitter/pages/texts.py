"""Reads a tweet's or profile's text from its HTML, as the API would have given it."""

import re
from collections.abc import Callable, Sequence

from some_replay.networks.decoding import Json
from some_replay.networks.twitter.pages import addresses
from some_replay.networks.twitter.pages.elements import Element, known

_PICTURE_LINK = re.compile(r"(?:https?://)?pic\.(?:twitter|x)\.com/(\w+)")
_LEADING_HANDLES = re.compile(r"(?:@\w+\s*)*", re.ASCII)
_CODE_POINT = re.compile(r"U\+((?:10|[0-9a-f])?[0-9a-f]{4})", re.IGNORECASE)


class Text:
    """A text and its entities, gathered from an element.

    Emoji pictures give their characters, and `<br>` a line break. `on_link` is asked about every
    other element: it returns the text that stands for it, or None to have its contents read.
    """

    def __init__(
        self, element: Element, on_link: "Callable[[Text, Element], str | None] | None" = None
    ) -> None:
        self.urls: list[Json] = []
        self.mentions: list[Json] = []
        self.hashtags: list[Json] = []
        self.symbols: list[Json] = []
        self.media_link: Json = {}  # the fields of the media entity that a picture's link gives
        self._on_link = on_link or Text.link
        self._parts: list[str] = []
        if element is not None:
            self._gather(element)
        self.plain = "".join(self._parts).strip()

    @property
    def escaped(self) -> str:
        return self.plain.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")

    @property
    def entities(self) -> Json:
        return {
            "hashtags": self.hashtags,
            "symbols": self.symbols,
            "user_mentions": self.mentions,
            "urls": self.urls,
        }

    @property
    def addressees(self) -> list[str]:
        """The handles that the text begins with."""
        found = _LEADING_HANDLES.match(self.plain)
        return found[0].replace("@", " ").split() if found else []

    def link(self, element: Element) -> str | None:
        """Lists a link in Twitter's own markup among the entities, and returns its text."""
        classes = element.getattr("class", "")
        if element.tag != "a" and "-link" not in classes:  # in a quote, links are spans
            return _decoration(element, classes)
        shown: str = element.text.strip()
        account_id = element.getattr("data-mentioned-user-id")
        if self.add_tag(shown, None if account_id == "0" else account_id):  # as it is in a bio
            return shown
        href = element.getattr("href")
        url = addresses.original(href)
        expanded = element.getattr("data-expanded-url") or element.getattr("data-url")
        expanded = addresses.target(expanded, href)
        if expanded and ":" not in expanded[:8]:  # the mobile site may have only the label there
            expanded = None if expanded.endswith("…") else f"http://{expanded}"
        if picture := _PICTURE_LINK.fullmatch(shown):
            url = url if url and "//t.co/" in url else f"https://t.co/{picture[1]}"
            self.media_link = known(url=url, expanded_url=expanded)
        elif (url := url or expanded) and (expanded or ("." in shown and " " not in shown)):
            self.add_url(url, expanded, _label(element, shown))
        else:
            return shown
        # The site drops the space before a link that it hides or sets apart.
        before = self._parts[-1][-1:] if self._parts else ""
        is_apart = picture or "u-hidden" in classes
        return f" {url}" if is_apart and before and not before.isspace() else url

    def add_tag(self, shown: str, account_id: str | None = None) -> bool:
        """Lists a mention, hashtag or cashtag. Returns False if `shown` is none of those."""
        sign, name = shown[:1], shown[1:]
        if name and sign in "@＠":
            self.mentions.append(known(screen_name=name, id_str=account_id))
        elif name and sign in "#＃$":
            (self.symbols if sign == "$" else self.hashtags).append({"text": name})
        else:
            return False
        return True

    def add_url(self, url: str, expanded: str | None, shown: str | None) -> str:
        """Lists a link, and returns `url`, which is what stands for it in the text."""
        self.urls.append(known(url=url, expanded_url=expanded or url, display_url=shown))
        return url

    def address_to(self, mentions: Sequence[Json]) -> None:
        """Puts back the mentions that begin a reply, which pages since 2017 show apart from it."""
        present = {handle.lower() for handle in self.addressees}
        missing = [each for each in mentions if each["screen_name"].lower() not in present]
        self.mentions[:0] = missing
        self.plain = " ".join(
            [*(f"@{each['screen_name']}" for each in missing), self.plain]
        ).strip()

    def _gather(self, element: Element) -> None:
        parts = self._parts
        waiting = [element.first_child]  # not by recursion, as a page may nest without limit
        while waiting:
            node = waiting.pop()
            if node is None:
                continue
            waiting.append(node.next)
            tag = node.tag
            if tag == "#text":
                parts.append(node.text)
            elif tag == "img":
                parts.append(node.getattr("alt", ""))
            elif tag == "br":
                parts.append("\n")
            elif tag[0] == "#" or tag in ("script", "style"):
                continue
            elif (text := self._on_link(self, node)) is None:
                waiting.append(node.first_child)
            elif text:
                parts.append(text)


def _decoration(element: Element, classes: str) -> str | None:
    """Returns what stands for an element that only helps to draw an emoji, or else None."""
    if "Emoji--forLinks" in classes:  # a picture, which a hidden copy of the emoji follows
        return ""
    unseen = _CODE_POINT.fullmatch(element.getattr("data-original-codepoint", ""))
    return chr(int(unseen[1], 16)).encode(errors="replace").decode() if unseen else None


def _label(link: Element, shown: str) -> str:
    """Returns the part of a URL that a link shows. The rest is there to be copied."""
    visible = link.query_selector(".js-display-url")
    return shown if visible is None else visible.text + "…" * shown.endswith("…")
