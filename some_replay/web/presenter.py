"""What the card templates ask for beyond the post itself."""

import re
from collections.abc import Sequence

from markupsafe import Markup, escape
from msgspec import Struct

from some_replay import markup
from some_replay.markup import Piece
from some_replay.model import Account, AccountRef, Link, Media, Post, PostRef
from some_replay.networks import NETWORKS, locate
from some_replay.reading.library import Reader
from some_replay.reading.posts import Gap, PostView
from some_replay.search.documents import domain
from some_replay.search.words import tag
from some_replay.web.links import Links

_LONGEST_LABEL = 40
_COLOURS = 6
_SCHEME = re.compile(r"(?i)^https?://(www\.)?")
_WEB_URL = re.compile(r"(?i)https?://|[\w-]+(\.[\w-]+)+(/|$)")


class Preview(Struct):
    href: str
    title: str
    domain: str
    captured_at: int


class Presenter:
    def __init__(self, reader: Reader, links: Links) -> None:
        self._reader, self._links = reader, links
        self.quoted = reader.posts.quoted
        self.addressee = reader.posts.addressee

    def text(self, post: Post, *, quote_shown: bool = False) -> Markup:
        """The full text, without the links that stand for what is shown below it."""
        attached = {media.text: Link(media.text, "") for media in post.media if media.text}
        pieces = list(markup.pieces(post.text, [*post.links, *attached.values()]))
        pieces = [piece for piece in pieces if piece.text not in attached]
        quote = PostRef(post.network, post.quote_of) if post.quote_of and quote_shown else None
        while pieces and (
            pieces[-1].text.isspace()
            or (quote and pieces[-1].kind == "url" and locate(pieces[-1].value) == quote)
        ):
            pieces.pop()
        if pieces:
            pieces[-1] = pieces[-1]._replace(text=pieces[-1].text.rstrip())
        # What the network did not take for an entity, such as a tag cut short, stays text.
        entities = {
            "hashtag": set(map(tag, post.hashtags)),
            "cashtag": set(map(tag, post.cashtags)),
            "mention": {tag(mention.handle) for mention in post.mentions},
        }
        return self._join(
            [
                Piece("text", piece.text)
                if piece.kind in entities and tag(piece.value) not in entities[piece.kind]
                else piece
                for piece in pieces
            ],
            post.network,
            post.created_at,
        )

    def description(self, account: Account, moment: int) -> Markup:
        pieces = list(markup.pieces(account.description or "", account.links))
        return self._join(pieces, account.network, moment)

    def link(self, link: Link, moment: int) -> Markup:
        return self._link(Piece("url", link.text, link.url, link.label), moment)

    def account_url(self, account: Account) -> str:
        """By its handle, unless another account has had that handle too."""
        network = NETWORKS[account.network]
        is_shared = len(self._reader.accounts.keys(AccountRef(account.network, account.handle))) > 1
        return network.account_url(account.id, None if is_shared else account.handle)

    def account(self, account: Account, moment: int | None = None) -> str:
        return self._links.replay(self.account_url(account), moment)

    def profile(self, network: str, handle: str, moment: int) -> str:
        return self._links.replay(NETWORKS[network].account_url(None, handle), moment)

    def preview(self, post: Post) -> Preview | None:
        """Of the last linked page that is archived."""
        for link in reversed(post.links):
            found = None if locate(link.url) else self._reader.resources.page(link, post.created_at)
            if found:
                url, capture = found
                title = self._reader.resources.title(capture) or _SCHEME.sub("", capture.url)
                href = self._links.replay(url, post.created_at)
                return Preview(href, title, domain(capture.url), capture.captured_at)
        return None

    def reference(self, post: Post | Gap, post_id: str, handle: str | None = None) -> str:
        return self._links.replay(NETWORKS[post.network].post_url(post_id, handle))

    def picture(self, url: str | None, moment: int) -> str | None:
        """Where the archived copy is served, if there is one."""
        capture = self._reader.resources.picture(url, moment)
        return self._links.file(capture) if capture else None

    def media(self, media: Media, moment: int) -> str | None:
        capture = self._reader.resources.media(media, moment)
        return self._links.file(capture) if capture else None

    @staticmethod
    def colour(account: Account | None) -> int:
        """Of the stand-in for an avatar that is not archived."""
        return sum(account.id.encode()) % _COLOURS if account else 0

    @staticmethod
    def subject(view: PostView) -> PostView:
        """Whose words a card shows."""
        return view.original or view

    def _join(self, pieces: Sequence[Piece], network: str, moment: int) -> Markup:
        return Markup().join(self._piece(piece, network, moment) for piece in pieces)

    def _piece(self, piece: Piece, network: str, moment: int) -> Markup:
        match piece.kind:
            case "url":
                return self._link(piece, moment)
            case "mention":
                return _anchor(self.profile(network, piece.value, moment), piece.text)
            case "hashtag":
                return _anchor(self._links.search(f"#{piece.value}"), piece.text)
            case "cashtag":
                return _anchor(self._links.search(f"${piece.value}"), piece.text)
        return escape(piece.text)

    def _link(self, piece: Piece, moment: int) -> Markup:
        if not _WEB_URL.match(piece.value):
            return escape(piece.text)
        label = piece.label or _SCHEME.sub("", piece.value)
        if len(label) > _LONGEST_LABEL:
            label = label[: _LONGEST_LABEL - 1] + "…"
        href = self._links.replay(piece.value, moment)
        return Markup('<a href="{}" title="{}" dir="ltr">{}</a>').format(href, piece.value, label)


def _anchor(href: str, text: str) -> Markup:
    return Markup('<a href="{}" dir="auto">{}</a>').format(href, text)
