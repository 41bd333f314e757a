"""The resources that posts link to, and how many of them are held."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from some_replay import networks
from some_replay.access.gate import Gate
from some_replay.catalog.captures import Capture
from some_replay.catalog.reader import Catalog
from some_replay.model import Account, FileKind, Link, Media, Post
from some_replay.times import now
from some_replay.util.concurrency import VersionedCache
from some_replay.views.posts import Posts, PostView
from some_replay.views.resources import Resources

Kind = FileKind | Literal["page"]
KINDS: tuple[Kind, ...] = ("avatar", "banner", "photo", "video", "page")

SAMPLE_POSTS = 2000


class Resource(Struct, frozen=True):
    """A picture, video or page that a post or profile refers to, whether or not it is held."""

    kind: Kind
    url: str
    other_urls: tuple[str, ...] = ()  # renditions of a video; where a link was known to end


class Coverage(Struct):
    """Distinct resources by kind: how many are held, and how many are linked."""

    kinds: dict[Kind, tuple[int, int]]
    sampled_posts: int | None  # None when every post was counted

    @property
    def held(self) -> int:
        return sum(held for held, _ in self.kinds.values())

    @property
    def linked(self) -> int:
        return sum(linked for _, linked in self.kinds.values())


class LinkedResources:
    def __init__(self, catalog: Catalog, gate: Gate, posts: Posts, resources: Resources) -> None:
        self._catalog, self._gate, self._posts, self._resources = catalog, gate, posts, resources
        self._coverage = VersionedCache[Coverage]()

    def on_card(self, view: PostView) -> list[Resource]:
        """Returns the resources that a post's card shows or links to, in its quote too."""
        quoted = self._posts.quoted(view)
        views = [view.original or view, *([quoted] if isinstance(quoted, PostView) else [])]
        return list(dict.fromkeys(resource for each in views for resource in _of_post(each)))

    def everything(self) -> Iterator[Resource]:
        """Yields the resources of every post and every version of every profile, with repeats."""
        return (resource for resource, _ in self.dated())

    def dated(self) -> Iterator[tuple[Resource, int]]:
        """Yields the same, each with its post's time. A profile's get the present."""
        for view in self._posts.visible(self._catalog.posts.every_key()):
            yield from ((resource, view.post.created_at) for resource in _of_post(view))
        for account in self._catalog.accounts.every_profile():
            if self._gate.profile(account, now()) == "allow":
                yield from ((resource, now()) for resource in of_profile(account))

    def capture(self, resource: Resource, moment: int) -> Capture | None:
        if resource.kind == "page":
            link = Link("", resource.url, final_url=next(iter(resource.other_urls), None))
            found = self._resources.page(link, moment)
            return found[1] if found else None
        return self._resources.media(
            Media("photo", resource.url, renditions=resource.other_urls), moment
        )

    def coverage(self, total_posts: int) -> Coverage:
        """Returns how many linked resources are held, judging a large collection by a sample.

        The answer is kept until the collection changes.
        """
        one_in = -(-total_posts // SAMPLE_POSTS) or 1
        return self._coverage.get((self._gate.version, one_in), lambda: self._measure(one_in))

    def _measure(self, one_in: int) -> Coverage:
        views = list(self._posts.visible(self._catalog.posts.sample(one_in)))
        linked = {resource: view.post.created_at for view in views for resource in _of_post(view)}
        kinds = {}
        for kind in KINDS:
            held = [bool(self.capture(r, moment)) for r, moment in linked.items() if r.kind == kind]
            if held:
                kinds[kind] = sum(held), len(held)
        return Coverage(kinds, len(views) if one_in > 1 else None)


def of_profile(account: Account) -> Iterator[Resource]:
    if account.avatar:
        yield Resource("avatar", account.avatar)
    if account.banner:
        yield Resource("banner", account.banner)


def _of_post(view: PostView) -> Iterator[Resource]:
    if view.author and view.author.avatar:
        yield Resource("avatar", view.author.avatar)
    yield from of_content(view.content)


def of_content(post: Post) -> Iterator[Resource]:
    for media in post.media:
        if media.poster:
            yield Resource("photo", media.poster)
        if media.url and media.url != media.poster:
            yield Resource(
                "photo" if media.type == "photo" else "video", media.url, media.renditions
            )
    for link in post.links:
        # Posts, profiles and searches are ours to show, and are not fetched.
        if link.url.lower().startswith(("http://", "https://")) and not networks.locate(link.url):
            yield Resource("page", link.url, (link.final_url,) if link.final_url else ())
