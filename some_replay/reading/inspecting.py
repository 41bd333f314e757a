"""Judges records by what is inside them, for the ways out that serve records as they are."""

import re
from collections.abc import Iterable

from some_replay import networks
from some_replay.access import Verdict, strictest
from some_replay.access.gate import Gate, page_of
from some_replay.archive.compression import Break
from some_replay.archive.documents import documents
from some_replay.catalog.keys import key_of, optional_key
from some_replay.errors import UnreadableError
from some_replay.model import Contents, Post, PostRef, Sighting, Unwanted
from some_replay.networks import Network
from some_replay.reading.posts import Posts
from some_replay.sharing import in_turns

MOST_INSPECTED = 16 * 2**20
HOLDS_WITHHELD = "This record also holds something that is withheld."

_NUMBER = re.compile(rb"(?<!\d)[1-9]\d{5,18}(?!\d)")


class Inspector:
    def __init__(self, gate: Gate, posts: Posts | None) -> None:
        """`posts` is None for a folder that only pywb has indexed."""
        self.gate, self._posts = gate, posts

    def asked(self, url: str) -> Verdict:
        """A URL that is requested may be answered with the capture of another."""
        verdicts = map(self.gate.url_verdict, {url, page_of(url)})
        return strictest(*verdicts, self._of_named_post(url))

    def capture(self, url: str, moment: int) -> Verdict:
        verdicts = (self.gate.verdict(each, moment) for each in {url, page_of(url)})
        return strictest(*verdicts, self._of_named_post(url))

    def _of_named_post(self, url: str) -> Verdict:
        """A rule names one of a post's URLs, and covers them all."""
        ref = self.gate.locate(url) if self.gate.rules.exist else None
        if not (isinstance(ref, PostRef) and self._posts):
            return "allow"
        return self._posts.verdict(key_of(ref.network, ref.id)) or "allow"

    def allows_payload(
        self, network: Network, payload: bytes, contents: Contents, moment: int
    ) -> bool:
        return not self.unwanted(network, payload, contents, moment)

    def unwanted(
        self, network: Network, payload: bytes, contents: Contents, moment: int
    ) -> Unwanted:
        """What may not be shown of a payload. `contents` is what could be read of it."""
        posts = {seen.post.id for seen in in_turns(contents.posts) if not self._allows_post(seen)}
        inner = network.inner_posts(payload).items()
        posts |= {id_ for id_, seen in inner if seen is None or not self._allows_post(seen)}
        profiles = [seen.account for seen in contents.accounts]
        accounts = {a.id for a in profiles if self.gate.account_verdict(a, moment) != "allow"}
        places = {seen.post.id for seen in contents.posts if self._is_unplaced(seen.post)}
        unread = network.own_ids_in(payload) - {seen.post.id for seen in contents.posts}
        unread -= {account.id for account in profiles}
        hidden = {each for each in unread if not self._allows_ids(network, {each})}
        return Unwanted(posts | hidden, accounts | hidden, places)

    def _is_unplaced(self, post: Post) -> bool:
        posts = self._posts
        return bool(post.place and posts and posts.is_unplaced(key_of(post.network, post.id)))

    def _allows_ids(self, network: Network, ids: set[str]) -> bool:
        if not ids:
            return True
        hidden = self._posts.hidden.keys if self._posts else self.gate.withheld.posts
        keys = {key_of(network.name, each) for each in ids}
        return keys.isdisjoint(hidden) and keys.isdisjoint(self.gate.withheld.accounts)

    def _allows_post(self, seen: Sighting) -> bool:
        post, gate = seen.post, self.gate
        key = key_of(post.network, post.id)
        if self._posts and (verdict := self._posts.verdict(key)):
            return verdict == "allow"
        handle = seen.author.handle if seen.author else None
        url = networks.NETWORKS[post.network].post_url(post.id, handle)
        is_protected = seen.is_private or (seen.author and seen.author.protected)
        is_protected = is_protected and not gate.settings.show_protected
        author = optional_key(post.network, post.author_id)
        is_hidden = is_protected or author in gate.withheld.accounts
        return not is_hidden and gate.verdict(url, post.created_at) == "allow"

    def allows_body(self, network: Network, body: Iterable[bytes | Break], moment: int) -> bool:
        """Of any capture from a network's own hosts: an answer, a stream, or a crawled page."""
        for found in in_turns(documents(body)):
            if isinstance(found, Break):
                continue
            try:
                contents = network.read(found[2])
            except UnreadableError:
                contents = Contents()
            is_understood = (contents.posts or contents.accounts) and not contents.unusable
            if not self.allows_payload(network, found[2], contents, moment):
                return False
            if not (is_understood or self._allows_text(network, found[2])):
                return False
        return True

    def _allows_text(self, network: Network, text: bytes) -> bool:
        """Where its shape is unknown, anything that names a hidden post counts as holding it."""
        if not self._allows_ids(network, set(map(bytes.decode, _NUMBER.findall(text)))):
            return False
        return all(self.asked(url) == "allow" for url in network.post_urls_in(text))
