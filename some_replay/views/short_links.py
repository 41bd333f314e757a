"""Resolves t.co links from the posts and profiles that hold them."""

from some_replay.catalog.keys import bare_link
from some_replay.catalog.reader import Catalog
from some_replay.model import Link
from some_replay.views.accounts import Accounts
from some_replay.views.posts import Posts


class ShortLinks:
    def __init__(self, catalog: Catalog, posts: Posts, accounts: Accounts) -> None:
        self._captures, self._posts, self._accounts = catalog.captures, posts, accounts

    def resolve(self, url: str) -> tuple[Link, int] | None:
        """Returns the link that a short URL stands for, and when it was used."""
        wanted = bare_link(url)
        for is_post, key in self._captures.users_of_link(url):
            for link, moment in self._of_post(key) if is_post else self._of_account(key):
                if bare_link(link.text) == wanted != bare_link(link.url):
                    return link, moment
        return None

    def _of_post(self, key: int) -> list[tuple[Link, int]]:
        return [
            (link, view.post.created_at)
            for view in self._posts.visible([key])
            for link in (
                *view.post.links,
                *(Link(m.text, view.url) for m in view.post.media if m.text),
            )
        ]

    def _of_account(self, key: int) -> list[tuple[Link, int]]:
        return [
            (Link(short, url), seen.seen_at)
            for seen in self._accounts.versions(key)
            for short, url in seen.account.short_links().items()
        ]
