"""A post that is looked for, and the posts that a collection's own refer to."""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Self

from some_replay.catalog.keys import key_of
from some_replay.catalog.reader import Catalog
from some_replay.ingest.id_lists import posts_in_file
from some_replay.model import PROVISIONAL, Post, PostRef
from some_replay.networks.twitter import archived, urls
from some_replay.networks.twitter.values import NETWORK
from some_replay.recover.cdx import Listed
from some_replay.recover.run import Search
from some_replay.recover.scratch import ScratchTable
from some_replay.util.report import Report

MOST_HANDLES = 4  # each costs several queries


class Wanted(Search, kw_only=True):
    """The search for a post, whose `identity` is its id."""

    handles: list[str]  # that its author may have had
    author_id: str | None
    captures: list[Listed]  # if its handle's are listed already

    @classmethod
    def of(
        cls,
        post_id: str,
        handles: Iterable[str | None],
        author_id: str | None = None,
        captures: Iterable[Listed] = (),
    ) -> Self:
        known = [*dict.fromkeys(filter(None, map(_plain, handles)))][:MOST_HANDLES]
        url, key = urls.post_url(post_id, next(iter(known), None)), " ".join([post_id, *known])
        return cls(url, post_id, key, handles=known, author_id=author_id, captures=[*captures])

    @property
    def urls(self) -> list[str]:
        """Every URL by which a takedown may name it."""
        author = [urls.account_url(self.author_id, None)] if self.author_id else []
        return [*author, self.url, *(urls.post_url(self.identity, each) for each in self.handles)]

    def learn(self, url: str) -> list[str]:
        """Takes in where a redirect leads. Returns the stems to look under because of it."""
        handle = _plain(urls.handle_in(url))
        is_same = urls.locate(url) == PostRef(NETWORK, self.identity)
        if not (handle and is_same) or handle in self.handles or self.handles[2 * MOST_HANDLES :]:
            return []
        self.handles.append(handle)
        return archived.stems(handle)


def _plain(handle: str | None) -> str | None:
    handle = (handle or "").lower().removeprefix("@")
    return handle if urls.is_handle(handle) and handle not in archived.NO_HANDLES else None


class WantedPosts(ScratchTable):
    """Any number of posts. It gives each once, by author, with all that is known of that author."""

    def __init__(self) -> None:
        super().__init__("id, handles, author_id")
        self.digest = hashlib.sha256()  # of what has been added

    def add(self, post: Wanted) -> None:
        row = post.identity, ",".join(post.handles) or None, post.author_id
        self._db.execute("INSERT INTO scratch VALUES (?, ?, ?)", row)
        self.digest.update(f"{post.key}\n".encode())

    def __iter__(self) -> Iterator[Wanted]:
        sql = """SELECT id, ifnull(group_concat(DISTINCT handles), ''), max(author_id)
            FROM scratch GROUP BY id ORDER BY 2, 1"""
        for post_id, handles, author_id in self._db.execute(sql):
            yield Wanted.of(post_id, handles.split(","), author_id)

    def __len__(self) -> int:
        sql = "SELECT count(*) FROM (SELECT 1 FROM scratch GROUP BY id)"
        return int(self._db.execute(sql).fetchone()[0])


def read_lists(paths: Iterable[Path], report: Report) -> WantedPosts:
    """Returns the tweets in the files. Raises UserError for a file that names none."""
    posts = WantedPosts()
    for path in paths:
        for each in posts_in_file(path, report):
            posts.add(Wanted.of(each.id, each.handles))
    return posts


def references(post: Post, author: str | None, catalog: Catalog | None) -> Iterator[Wanted]:
    """Yields what a post answers, quotes or reposts, and its thread's first post.

    `author` is the handle of the post's own author.
    """

    def wanted(post_id: str, account_id: str | None, *handles: str | None) -> Wanted:
        known = catalog and account_id and catalog.accounts.handles(key_of(NETWORK, account_id))
        provisional = (account_id or "").partition(PROVISIONAL)[2]
        every = (*handles, provisional, *(known or ()), *_linking(post, post_id))
        return Wanted.of(post_id, every, account_id)

    addressee = post.reply_to_account_id
    # A reply's text begins with the handles of those whom it answers.
    named = [each.handle for each in post.mentions if addressee and each.account_id == addressee]
    named = named or [each.handle for each in post.mentions[:1] if post.text.startswith("@")]
    named = [*filter(None, [post.reply_to_handle])] or named
    own = author if addressee == post.author_id or not (addressee or named) else None
    if post.reply_to:
        yield wanted(post.reply_to, addressee, own, *named)
    if post.quote_of:
        yield wanted(post.quote_of, None)
    if post.repost_of:
        yield wanted(post.repost_of, None, post.repeats)
    if post.conversation_id and post.conversation_id not in (post.id, post.reply_to):
        yield wanted(post.conversation_id, None, own, *named)


def _linking(post: Post, post_id: str) -> Iterator[str | None]:
    """Yields the handles in a post's links to another."""
    for link in post.links:
        if urls.locate(link.url) == PostRef(NETWORK, post_id):
            yield urls.handle_in(link.url)
