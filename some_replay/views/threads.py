"""A post among others: its ancestors, continuation, replies, reposts, quotes and edits.

Every walk has a limit and remembers where it has been, so neither size nor a cycle can slow it.
"""

from bisect import bisect_right
from collections import deque
from functools import partial

from msgspec import Struct, field

from some_replay.access.gate import Gate
from some_replay.catalog.keys import key_of
from some_replay.catalog.reader import Catalog
from some_replay.catalog.threads import FIRST, Reference, Referrers
from some_replay.model import Counts
from some_replay.util.concurrency import VersionedCache
from some_replay.views.cursors import read_cursor
from some_replay.views.posts import Gap, PostPage, Posts, PostView

LONGEST_CHAIN = 50
MOST_NESTED = 60  # replies to replies, on one page
DEEPEST = 4
PER_BRANCH = 4
CHART_POINTS = 100

_MANY = 500


class Branch(Struct):
    """A reply, with the replies that are shown below it."""

    view: PostView
    replies: "list[Branch]" = field(default_factory=list)
    unshown: int = 0  # further direct replies, which the post's own page lists


class Surroundings(Struct):
    """The conversation around a post, as the post's page shows it."""

    ancestors: list[PostView | Gap]  # the first post first
    has_earlier: bool  # the ancestors go on above these
    continuation: list[Branch]
    replies: list[Branch]
    next: str | None
    orphans: list[Branch]  # in the conversation, but replying to posts that are missing or hidden
    more_orphans: bool


class Threads:
    def __init__(self, catalog: Catalog, gate: Gate, posts: Posts) -> None:
        self._catalog, self._threads = catalog, catalog.threads
        self._posts, self._gate = posts, gate
        self._hidden = VersionedCache[dict[tuple[Reference, int], list[int]]]()

    def around(
        self, view: PostView, limit: int, cursor: str | None, held: Referrers
    ) -> Surroundings:
        ancestors = self.ancestors(view, LONGEST_CHAIN + 1)
        has_earlier, top = len(ancestors) > LONGEST_CHAIN, ancestors[-LONGEST_CHAIN:]
        if not (held.reply_to or held.conversation or cursor):
            return Surroundings(top, has_earlier, [], [], None, [], False)
        shown = {view.key, *(post.key for post in ancestors if isinstance(post, PostView))}
        continuation = [Branch(post) for post in self._continuation(view, shown)]
        page = self.referring("reply_to", view.key, limit, cursor)
        replies = [Branch(reply) for reply in page.views if reply.key not in shown]
        lost = self._posts.visible([] if page.next else self._orphans(view.key, limit + 1))
        orphans = [Branch(reply) for reply in lost if reply.key not in shown]
        orphans, more_orphans = orphans[:limit], len(orphans) > limit
        if cursor:
            continuation = []
        shown |= {branch.view.key for branch in (*replies, *orphans)}
        self._grow([*continuation, *replies, *orphans], shown)
        return Surroundings(
            top, has_earlier, continuation, replies, page.next, orphans, more_orphans
        )

    def held(self, view: PostView) -> Referrers:
        """Returns how many held posts refer to a post, hidden ones included.

        The counts tell only where there is nothing to look for.
        """
        return self._threads.counts(view.key)

    def _hidden_referring(self, reference: Reference, key: int) -> list[int]:
        """Returns the hidden posts that refer to a post in one way.

        The answer for a long list is kept until the collection changes.
        """
        hidden, known = self._gate.hidden_posts, self._hidden.get(self._gate.version, dict)
        if not hidden or (reference, key) in known:
            return known.get((reference, key), [])
        every = self._threads.referring(reference, key, FIRST, -1)
        found = [each for _, each in every if each in hidden]
        if len(every) > _MANY:
            known[reference, key] = found
        return found

    def _orphans(self, key: int, limit: int) -> list[int]:
        """Returns the replies below a post whose own parents are missing or hidden."""
        parents = self._hidden_referring("reply_to", key)
        referring = partial(self._threads.referring, "reply_to")
        orphans = [reply for each in parents[:limit] for _, reply in referring(each, FIRST, limit)]
        return list(dict.fromkeys([*orphans, *self._threads.orphans(key, limit)]))

    def ancestors(self, view: PostView, limit: int) -> list[PostView | Gap]:
        """Returns the posts above a reply, oldest first.

        Above a gap comes the conversation's first post, if that is known.
        """
        found: list[PostView | Gap] = []
        post, passed = view.post, {view.post.id}
        while post.reply_to and post.reply_to not in passed and len(found) < limit:
            passed.add(post.reply_to)
            parent = self._posts.get(post.network, post.reply_to)
            found.append(parent)
            if isinstance(parent, PostView):
                post = parent.post
            elif post.conversation_id and post.conversation_id not in passed:
                first = self._posts.get(post.network, post.conversation_id)
                found += [first] if isinstance(first, PostView) else []
        return found[::-1]

    def descendants(self, view: PostView, limit: int, cursor: str | None) -> tuple[int, PostPage]:
        """Returns how many replies a post has at any depth, and a page of them, oldest first."""
        above = {post.key for post in self.ancestors(view, 1000) if isinstance(post, PostView)}
        hidden = self._gate.hidden_posts
        below = [
            row
            for row in self._threads.descendants(view.key)
            if row[1] not in hidden and row[1] not in above
        ]

        def positions(after: tuple[int, int], count: int) -> list[tuple[int, int]]:
            start = bisect_right(below, after)
            return below[start : start + count]

        return len(below), self._posts.page(positions, read_cursor(cursor) or FIRST, limit)

    def referring(
        self, reference: Reference, key: int, limit: int, cursor: str | None = None
    ) -> PostPage:
        positions = partial(self._threads.referring, reference, key)
        return self._posts.page(positions, read_cursor(cursor) or FIRST, limit)

    def count(self, reference: Reference, key: int, held: Referrers | None = None) -> int:
        total: int = getattr(held or self._threads.counts(key), reference)
        return total and total - len(self._hidden_referring(reference, key))

    def versions(self, view: PostView) -> list[PostView | Gap]:
        """Returns every version of an edited post, oldest first.

        Later versions name more of them, so the longest list is used.
        """
        post = view.post
        first = key_of(post.network, post.versions[0]) if post.versions else view.key
        histories = [
            other.post.versions for other in self._posts.visible(self._threads.edits(first))
        ]
        return [self._posts.get(post.network, id_) for id_ in max(histories, key=len, default=())]

    def counts_over_time(self, view: PostView) -> list[tuple[int, Counts]]:
        return self._catalog.posts.counts_over_time(view.key, CHART_POINTS)

    def _continuation(self, view: PostView, shown: set[int]) -> list[PostView]:
        """Returns the author's chain of replies to themselves, and adds it to `shown`."""
        chain: list[PostView] = []
        if view.post.author_id:
            author = key_of(view.post.network, view.post.author_id)
            while len(chain) < LONGEST_CHAIN:
                key = self._threads.continuation((chain[-1] if chain else view).key, author)
                following = list(self._posts.visible([key] if key and key not in shown else []))
                if not following:
                    break
                chain += following
                shown.add(following[0].key)
        return chain

    def _grow(self, branches: list[Branch], shown: set[int]) -> None:
        """Adds replies below each branch, level by level, until the page has had its share."""
        pending, room = deque((branch, 1) for branch in branches), MOST_NESTED
        while pending:
            branch, depth = pending.popleft()
            total = self.count("reply_to", branch.view.key)
            page = self.referring("reply_to", branch.view.key, PER_BRANCH).views if total else []
            elsewhere = sum(reply.key in shown for reply in page)
            if depth < DEEPEST:
                branch.replies = [Branch(reply) for reply in page if reply.key not in shown][:room]
            branch.unshown = total - elsewhere - len(branch.replies)
            room -= len(branch.replies)
            shown.update(reply.view.key for reply in branch.replies)
            pending += ((reply, depth + 1) for reply in branch.replies)
