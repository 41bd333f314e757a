"""Everything that follows from the withheld list and the settings, worked out once per change."""

from collections.abc import Callable, Sequence
from functools import cached_property

from some_replay import networks
from some_replay.access.subjects import Subject
from some_replay.catalog.keys import key_of
from some_replay.catalog.reader import Catalog
from some_replay.config import Settings
from some_replay.model import AccountRef, Media, PostRef


def meanings(subject: Subject, catalog: Catalog) -> Sequence[PostRef | AccountRef]:
    """What an entry stands for, where only the catalog can tell."""
    if isinstance(subject, str):
        return catalog.locator.by_alias(subject)
    if isinstance(subject, PostRef) and subject.handle:
        return catalog.locator.meanings(subject)
    return []


class Withheld:
    def __init__(
        self,
        subjects: list[Subject],
        catalog: Catalog | None,
        settings: Settings,
        identity: Callable[[str], str],
    ) -> None:
        """`identity` is the same for every URL of one resource."""
        self._catalog, self._identity = catalog, identity
        self.urls = [each for each in subjects if isinstance(each, str)]
        if catalog:
            subjects = [*subjects, *(ref for each in subjects for ref in meanings(each, catalog))]
        refs = [each for each in subjects if isinstance(each, AccountRef)]
        self.posts = {
            key_of(each.network, each.id) for each in subjects if isinstance(each, PostRef)
        }
        self.accounts = {key_of(ref.network, ref.id) for ref in refs if ref.id}
        self.handles = {ref.handle for ref in refs if ref.handle}
        # Where a handle is no more than a name for the id, URLs can have either.
        self.handles |= {ref.id.lower() for ref in refs if ref.id and not ref.id.isdigit()}
        self.locked_handles: set[str] = set()  # of protected accounts
        if catalog:
            self._follow(catalog, settings)

    def _follow(self, catalog: Catalog, settings: Settings) -> None:
        hiding = catalog.hiding
        self.accounts.update(hiding.holders(self.handles))
        self.posts.update(hiding.versions(self.posts), hiding.by_authors(self.accounts))
        self.handles.update(hiding.handles(self.accounts))
        self.posts.update(hiding.repeating(self.handles))
        if not settings.show_protected:
            self.posts.update(hiding.protected())
            self.locked_handles.update(hiding.handles(hiding.protected_accounts()))
        if settings.withhold_deleted:
            self.posts.update(hiding.marked("deleted"))
            self.accounts.update(hiding.deleted_accounts())
            self.handles.update(hiding.handles(self.accounts))
        self.posts.update(hiding.reposts(self.posts))

    def __bool__(self) -> bool:
        return bool(self.posts or self.accounts or self.handles or self.urls)

    def holds_file(self, url: str) -> bool:
        """Whether it is a listed URL, or media of a withheld post or account; in any variant."""
        media = networks.media_key(url)
        if media and media in self._media:
            return True
        owner = networks.uploader(url) if media and self.accounts else None
        if owner and owner.id and key_of(owner.network, owner.id) in self.accounts:
            return True
        return bool(self.urls or self._elsewhere) and self._identity(url) in self._files

    @cached_property
    def _all_urls(self) -> list[str]:
        hiding = self._catalog.hiding if self._catalog else None
        if hiding is None:
            return []
        media = (each for each in hiding.media(self.posts) if not self._is_borrowed(each))
        files = (url for each in media for url in (each.url, each.poster, *each.renditions) if url)
        return [*files, *hiding.pictures(self.accounts)]

    def _is_borrowed(self, media: Media) -> bool:
        """From a post that is held and not withheld, and whose card needs it."""
        source = networks.locate(media.page or "")
        if not (isinstance(source, PostRef) and self._catalog):
            return False
        key = key_of(source.network, source.id)
        return key not in self.posts and self._catalog.hiding.has_post(key)

    @cached_property
    def _media(self) -> set[str]:
        return set(filter(None, map(networks.media_key, (*self._all_urls, *self.urls))))

    @cached_property
    def _elsewhere(self) -> list[str]:
        """Media that are not a network's own. A stock picture is its own, with an empty key."""
        return [url for url in self._all_urls if networks.media_key(url) is None]

    @cached_property
    def _files(self) -> set[str]:
        return set(map(self._identity, (*self.urls, *self._elsewhere)))
