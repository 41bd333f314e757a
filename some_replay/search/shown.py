"""The words that a card shows of a post or a bio, which are the words that search finds."""

import re
from collections.abc import Sequence

from some_replay.model import Account, Link, Post, PostRef, Span
from some_replay.networks import locate
from some_replay.util import markup

_LONGEST_LABEL = 40
_SCHEME = re.compile(r"(?i)https?://(www\.)?")


def without_scheme(url: str) -> str:
    found = _SCHEME.match(url)
    return url[found.end() :] if found else url


def link_label(url: str, label: str | None = None) -> str:
    """Returns the text that stands for a link: the network's own label, else its URL, cut short."""
    label = label or without_scheme(url)
    return label if len(label) <= _LONGEST_LABEL else label[: _LONGEST_LABEL - 1] + "…"


def post_texts(post: Post) -> list[str]:
    """Returns a post's text as its card has it, then any further links, and its poll's options.

    Links to its own media, and a last link to the post that it quotes, are not shown as text.
    """
    if not (post.links or post.media or post.spans or post.poll or "://" in post.text):
        return [post.text]
    further = [link_label(link.url, link.label) for link in links_apart(post)]
    further += post.poll.options if post.poll else ()
    if post.spans is not None:
        return [_along(post.text, post.spans), *further]
    text = post.text
    for media in post.media:
        text = text.replace(media.text, " ") if media.text else text
    for link in post.links if post.quote_of else ():
        is_last = link.text and text.rstrip().endswith(link.text)
        if is_last and locate(link.url) == PostRef(post.network, post.quote_of or ""):
            text = text.rstrip().removesuffix(link.text)
    return [_labelled(text, post.links), *further]


def links_apart(post: Post) -> list[Link]:
    """Returns the links that a post has outside its text. Its card lists them after that."""
    if post.spans is None:
        return [link for link in post.links if link.text not in post.text]
    in_text = {span.value for span in post.spans}
    return [Link(link.url, link.url) for link in post.links if link.url not in in_text]


def bio_text(account: Account) -> str:
    text = account.description or ""
    return _labelled(text, account.links) if account.spans is None else _along(text, account.spans)


def _labelled(text: str, links: Sequence[Link]) -> str:
    if len(links) > 1:  # one link's text may be the beginning of another's
        return "".join(map(_shown, markup.pieces(text, links)))
    if links and links[0].text:
        text = text.replace(links[0].text, f" {link_label(links[0].url, links[0].label)} ")
    return "".join(map(_shown, markup.pieces(text))) if "://" in text else text


def _along(text: str, spans: Sequence[Span]) -> str:
    return "".join(map(_shown, markup.along(text, spans)))


def _shown(piece: markup.Piece) -> str:
    if piece.kind == "url":
        return f" {link_label(piece.value, piece.label)} "
    return without_scheme(piece.text) if piece.kind == "anchor" else piece.text
