"""What a URL names, where that depends on what the collection holds."""

from some_replay import networks
from some_replay.catalog.accounts import decode_account
from some_replay.catalog.database import Queries
from some_replay.catalog.keys import key_of
from some_replay.catalog.posts import PostQueries, decode_post
from some_replay.model import AccountRef, Post, PostRef, Ref

_BY_ALIAS = """SELECT DISTINCT is_post, CASE WHEN is_post
    THEN (SELECT body FROM posts WHERE posts.key = aliases.key)
    ELSE (SELECT min(body) FROM profiles WHERE account = aliases.key) END
FROM aliases WHERE alias = ? ORDER BY 1, key"""


class Locator(Queries):
    def locate(self, url: str) -> Ref | None:
        """Returns the post, account or search that a URL names in this collection."""
        ref = networks.locate(url)
        if ref is not None and not (type(ref) is PostRef and ref.handle):
            return ref
        if not isinstance(ref, PostRef):
            return next(iter(self.by_alias(url)), None)
        meant = self.meanings(ref)
        return next(filter(self._is_held, meant), meant[0] if meant else ref)

    def meanings(self, ref: PostRef) -> list[PostRef]:
        """Returns the posts that a reference with a handle can mean, one for each holder."""
        sql = "SELECT min(body) FROM profiles WHERE handle = ? GROUP BY account"
        holders = map(decode_account, self._column(sql, (ref.handle,)))
        network = networks.NETWORKS[ref.network]
        return [PostRef(ref.network, network.post_id(ref, each.id)) for each in holders]

    def _is_held(self, ref: PostRef) -> bool:
        return PostQueries(self._db).has(key_of(ref.network, ref.id))

    def by_alias(self, url: str) -> list[PostRef | AccountRef]:
        if not self.has_aliases():
            return []
        aliases = ((network.name, network.alias_in(url)) for network in networks.every())
        return [ref for name, alias in aliases if alias for ref in self.called(name, alias)]

    def has_aliases(self) -> bool:
        return bool(self._kept("SELECT 1 FROM aliases LIMIT 1"))

    def called(self, network: str, alias: str) -> list[PostRef | AccountRef]:
        if not self.has_aliases():
            return []
        return [
            PostRef(network, decode_post(body).id)
            if is_post
            else AccountRef(network, id=decode_account(body).id)
            for is_post, body in self._all(_BY_ALIAS, (key_of(network, alias),))
            if body
        ]

    def parent_id(self, post: Post) -> str | None:
        """Returns the id of the post that a reply answers, which it may name by an alias."""
        parents = self.called(post.network, post.reply_to) if post.reply_to else []
        return next((each.id for each in parents), post.reply_to)
