"""Reads a tweet's or profile's text from its HTML, as the API would have given it."""

from collections.abc import Callable

from some_replay.networks.decoding import Json
from some_replay.networks.twitter.pages import addresses
from some_replay.networks.twitter.pages.elements import Element, known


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
        self._on_link = on_link or Text.link
        self.plain = "" if element is None else self._gather(element).strip()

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

    def link(self, element: Element) -> str | None:
        """Lists an `<a>` among the entities, by what it shows, and returns its text."""
        if element.tag != "a":
            return None
        shown: str = element.text.strip()
        if self.add_tag(shown):
            return shown
        url = addresses.original(element.getattr("href"))
        return self.add_url(url, None, shown) if url else shown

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

    def _gather(self, element: Element) -> str:
        parts = []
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
                parts.append(node.getattr("alt") or "")
            elif tag == "br":
                parts.append("\n")
            elif tag[0] == "#" or tag in ("script", "style"):
                continue
            elif (text := self._on_link(self, node)) is not None:
                parts.append(text)
            else:
                waiting.append(node.first_child)
        return "".join(parts)
