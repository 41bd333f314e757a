"""4chan's posts in some-replay's model. An id is BOARD/THREAD/NUMBER."""

import re
from urllib.parse import quote, unquote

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
    Media,
    Notice,
    Post,
    PostRef,
    Ref,
    Sighting,
)
from some_replay.networks.decoding import Json, count_at, load, text_at, url_at
from some_replay.networks.html import read_html
from some_replay.networks.objects import JsonNetwork

SITE = "https://boards.4chan.org"
_URL = re.compile(
    r"(?:https?:/+)?boards\.4chan(?:nel)?\.org/"
    r"(?:name/([^/?#]+)|(\w+)/thread/(\d+)(?:[/#]p(\d+))?)(?:\?.*)?"
)


class FourChan(JsonNetwork):
    name = title = "4chan"
    icon = "M4 5h16v14H4zM4 10h16M9 10v9"
    domains = ("4chan.org",)

    def read_object(self, document: Json) -> Contents:
        """A post of the API, to which the harvester has added `board` and `files`."""
        board, number = text_at(document, "board") or "", count_at(document, "no")
        if not (board.isalnum() and number and "resto" in document):
            raise UnknownShapeError("it is not a post from 4chan")
        thread = count_at(document, "resto") or number
        post_id, first = f"{board}/{thread}/{number}", f"{board}/{thread}/{thread}"
        if document.get("deleted"):
            return Contents(
                notices=[Notice(self.name, "delete", (Mark("deleted", True, post_id),))]
            )
        if not (moment := times.plausible(count_at(document, "time") or 0)):
            raise UnreadableError("the post has no time")
        # Nobody has an account, so everyone who signs with one name counts as one.
        name = _plain(document, "name") or "Anonymous"
        author = Account(self.name, name, f"4chan:{name}", name)
        text, spans = read_html(text_at(document, "com") or "", before=_plain(document, "sub"))
        post = Post(self.name, post_id, moment, author.id, text=text, spans=spans)
        post.links = tuple(Link(span.value, span.value) for span in spans)
        post.conversation_id, post.reply_to = first, None if post_id == first else first
        if (files := url_at(document, "files")) and "tim" in document:
            url = f"{files}/{board}/{document['tim']}{document.get('ext')}"
            post.media = (Media("video" if url.endswith((".webm", ".mp4")) else "photo", url),)
            post.sensitive = True
        return Contents(
            [Sighting(post, author, Counts(replies=count_at(document, "replies")), direct=True)],
            [AccountSighting(author, AccountCounts())],
        )

    def post_url(self, post_id: str, handle: str | None) -> str:
        """4chan has `#p123` at the end, which a browser would not send to the archive."""
        parts = re.fullmatch(r"(\w+)/(\d+)/(\d+)", post_id)
        return "{}/{}/thread/{}/p{}".format(SITE, *parts.groups()) if parts else SITE

    def account_url(self, account_id: str | None, handle: str | None) -> str:
        return f"{SITE}/name/{quote(account_id or (handle or '').removeprefix('4chan:'), safe='')}"

    def is_handle(self, text: str) -> bool:
        return text.startswith("4chan:")

    def locate(self, url: str) -> Ref | None:
        if (found := _URL.fullmatch(url)) is None:
            return None
        name, board, thread, number = found.groups()
        if name:
            return AccountRef(self.name, id=unquote(name))
        return PostRef(self.name, f"{board}/{thread}/{number or thread}")

    @staticmethod
    def as_document(payload: bytes) -> Json:
        post = load(payload)
        return {
            "id": post["no"],
            "board": post["board"],
            "thread": post["resto"] or post["no"],
            "timestamp": post["time"],
            "author": _plain(post, "name") or "Anonymous",
            "comment": _plain(post, "com"),
            "filename": f"{_plain(post, 'filename')}{post['ext']}" if "ext" in post else None,
            "response_to": post["resto"],
        }


def _plain(post: Json, field: str) -> str:
    return read_html(text_at(post, field) or "")[0]
