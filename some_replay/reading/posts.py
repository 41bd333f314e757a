"""Posts, put together from their sightings."""

from collections.abc import Callable, Iterable, Iterator

from msgspec import Struct, structs

from some_replay.access import REFUSED, Verdict, strictest
from some_replay.access.gate import Gate
from some_replay.catalog.keys import key_of, optional_key
from some_replay.catalog.marks import UNMARKED, Standing
from some_replay.catalog.posts import PostSeen
from some_replay.catalog.reader import Catalog
from some_replay.catalog.relations import Position
from some_replay.errors import NotArchivedError, UserError, WithheldError
from some_replay.model import Account, Post, PostRef
from some_replay.networks import NETWORKS
from some_replay.reading.cursors import write_cursor
from some_replay.reading.hidden import Hidden, reach_of_rules
from some_replay.sharing import in_turns


class Gap(Struct):
    """A post that another refers to, but that cannot be shown."""

    network: str
    id: str
    withheld: bool = False

    def error(self) -> UserError:
        if self.withheld:
            return WithheldError(f"Post {self.id} is withheld from public view.")
        return NotArchivedError(f"Post {self.id} is not in this archive.")


class PostView(Struct):
    key: int
    post: Post
    url: str
    author: Account | None
    shown: PostSeen  # the sighting that stands for it: the latest direct one, if there is one
    latest: PostSeen  # the sighting whose counts are shown
    standing: Standing
    original: "PostView | None" = None  # of a repost

    @property
    def content(self) -> Post:
        """A repost has its original's text, hashtags, links and media."""
        return self.original.post if self.original else self.post


class Page(Struct):
    views: list[PostView]
    next: str | None  # the cursor of the page after it


class Posts:
    def __init__(self, catalog: Catalog, gate: Gate) -> None:
        self._catalog, self._gate = catalog, gate
        self.hidden = Hidden(gate, self._find_hidden)

    def at_url(self, url: str) -> PostView:
        ref = self._gate.locate(url)
        if not isinstance(ref, PostRef):
            raise UserError(f"{url} is not the URL of a post.")
        found = self.get(ref.network, ref.id)
        if isinstance(found, Gap):
            raise found.error()
        return found

    def get(self, network: str, post_id: str) -> PostView | Gap:
        key = key_of(network, post_id)
        view = self._assemble(key)
        if view is None:
            return Gap(network, post_id, key in self._gate.withheld.posts)
        verdict = self._verdict(view)
        return view if verdict == "allow" else Gap(network, post_id, verdict in REFUSED)

    def visible(self, keys: Iterable[int]) -> Iterator[PostView]:
        for key in in_turns(keys):
            view = None if key in self._gate.withheld.posts else self._assemble(key)
            if view and self._verdict(view) == "allow":
                yield view

    def page(
        self, positions: Callable[[Position, int], list[Position]], start: Position, limit: int
    ) -> Page:
        """The first that may be shown of a list. `positions` gives so many after a position."""
        views: list[PostView] = []
        while len(views) <= limit:
            rows = positions(start, limit + 1)
            views += self.visible(key for _, key in rows)
            if len(rows) <= limit:
                break
            start = rows[-1]
        if len(views) <= limit:
            return Page(views, None)
        last = views[limit - 1]
        return Page(views[:limit], write_cursor((last.post.created_at, last.key)))

    def verdict(self, key: int) -> Verdict | None:
        """None if there is no such post."""
        view = self._assemble(key)
        return self._verdict(view) if view else None

    def standing(self, network: str, post_id: str) -> Standing:
        """What notices say of a post that the archive does not hold."""
        key = key_of(network, post_id)
        return self._catalog.marks.of_absent_post(key) if self.verdict(key) is None else UNMARKED

    def is_unplaced(self, key: int) -> bool:
        return self._catalog.marks.of_posts([key]).get(key, UNMARKED).unplaced

    def quoted(self, view: PostView) -> PostView | Gap | None:
        post = view.content
        return self.get(post.network, post.quote_of) if post.quote_of else None

    def urls(self, view: PostView) -> set[str]:
        """Its URL under each handle that its author has had."""
        post = view.post
        author = optional_key(post.network, post.author_id)
        handles = self._catalog.accounts.handles(author) if author else []
        return {view.url, *(NETWORKS[post.network].post_url(post.id, each) for each in handles)}

    def addressee(self, post: Post) -> str | None:
        """The handle that a reply answers."""
        if post.reply_to_handle or not post.reply_to_account_id:
            return post.reply_to_handle
        named = (m.handle for m in post.mentions if m.account_id == post.reply_to_account_id)
        account = self._account(post.network, post.reply_to_account_id, post.created_at)
        is_shown = account and self._gate.account_verdict(account, post.created_at) == "allow"
        return next(named, account.handle if account and is_shown else None)

    def _find_hidden(self) -> Iterator[int]:
        yield from self._gate.withheld.posts
        if not self._gate.rules.exist:
            return
        relations = self._catalog.relations
        if (reach := reach_of_rules(self._catalog, self._gate)) is None:
            named = set(self._catalog.posts.every_key())
        else:
            named = {key for each in reach.accounts for key in relations.by_or_reposting(each)}
            named.update(relations.archived_elsewhere())
            named.update(reach.posts, self._catalog.hiding.reposts(reach.posts))
            for period in reach.times:
                for keys in in_turns(relations.made_or_reposting(period)):
                    yield from (key for key in keys if key not in named)
        yield from named.difference(view.key for view in self.visible(named))

    def _assemble(self, key: int, *, is_original: bool = False) -> PostView | None:
        assembled: dict[int, PostView] = self._catalog.notes()
        if (view := assembled.get(key)) and not (is_original and view.original):
            return view
        post, sightings = self._catalog.posts.with_latest_sightings(key)
        if post is None:
            return None
        if post.version:  # the record that stands for it must have the words that are shown
            alike = self._catalog.posts.of_version(key, post.version)
            sightings = [
                structs.replace(alike or sightings[0], direct=sightings[0].direct),
                *sightings,
            ]
        author = sightings[0].author or self._account(post.network, post.author_id, post.created_at)
        url = NETWORKS[post.network].post_url(post.id, author.handle if author else None)
        latest = max(sightings, key=PostSeen.recency) if len(sightings) > 1 else sightings[0]
        standing = self._catalog.marks.of_posts([key]).get(key, UNMARKED)
        post.place = None if standing.unplaced else post.place
        if key < 0 and post.reply_to:
            parents = self._catalog.locator.called(post.network, post.reply_to)
            post.reply_to = next((each.id for each in parents), post.reply_to)
        view = PostView(key, post, url, author, sightings[0], latest, standing)
        if post.repost_of and not is_original:
            view.original = self._assemble(key_of(post.network, post.repost_of), is_original=True)
        if not (post.repost_of and is_original):
            assembled[key] = view
        return view

    def _account(self, network: str, account_id: str | None, moment: int) -> Account | None:
        seen = account_id and self._catalog.accounts.near(key_of(network, account_id), moment)
        return seen.account if seen else None

    def _verdict(self, view: PostView) -> Verdict:
        def urls() -> set[str]:
            own = self._catalog.posts.own_records(view.key)
            found, post = {view.url, *(seen.url for seen in own if seen.url)}, view.post
            if view.key < 0 and post.repost_of and view.author:  # its own may be anywhere
                profile = NETWORKS[post.network].account_url(post.author_id, view.author.handle)
                found.add(f"{profile}/repost")
            return found

        verdict = self._gate.post_verdict(view.key, urls, view.post.created_at)
        return strictest(verdict, self._verdict(view.original)) if view.original else verdict
