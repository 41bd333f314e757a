"""The gate: the one place that decides what may be shown. Every way out asks it."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING

from some_replay import networks
from some_replay.access import Verdict, strictest
from some_replay.access.rules import AccessRules
from some_replay.access.subjects import Subject
from some_replay.access.withheld import Withheld
from some_replay.access.withheld_list import WithheldList
from some_replay.archive.collection import Collection
from some_replay.catalog.keys import key_of
from some_replay.catalog.reader import Catalog
from some_replay.config import Config
from some_replay.model import Account, AccountRef, PostRef, Ref
from some_replay.sharing import Remembered

if TYPE_CHECKING:
    from some_replay.matching.rules import Rules


_ABOUT = re.compile(r"(?i)^urn:\w+:(?=https?://)")


def page_of(url: str) -> str:
    """Browsertrix keeps a page's text and screenshot as `urn:text:URL` and `urn:view:URL`."""
    return _ABOUT.sub("", url) if url.startswith(("u", "U")) else url


@lru_cache(maxsize=256)  # a picture's URL is judged as asked for, and again as captured
def is_private(url: str) -> bool:
    """Logs, raw input and a crawler's own account can hold secrets, and are never served."""
    if url.lower().startswith(("metadata:", "urn:x-wpull:")):
        return True
    page = page_of(url)
    # There is no telling whose posts are in the text or screenshot of a network's page.
    return networks.is_private(url) or (page != url and networks.serving(page) is not None)


class Gate:
    def __init__(
        self,
        config: Config,
        collection: Collection,
        catalog: Catalog | None,  # None for a folder that only pywb has indexed
        matching: Callable[[], "Rules"],
        route: str,
        user: str | None,
    ) -> None:
        self.rules = AccessRules(config, collection.path, route, user, self.locate)
        self.settings, self._catalog, self._matching = config.settings, catalog, matching
        self._list = WithheldList(collection)
        self._listed: tuple[object, list[Subject]] = (None, [])
        self._withheld = Remembered[Withheld]()

    def refresh(self) -> None:
        """Takes in what has changed on disk. Call it once per request."""
        self.rules.refresh()
        if self._catalog:
            self._catalog.release()  # another request's snapshot
        if (version := self._list.version()) != self._listed[0]:
            self._listed = version, [entry.subject for entry in self._list.entries()]

    @property
    def version(self) -> object:
        """Changes whenever a verdict may."""
        return self.rules.version, self._listed[0], self._catalog and self._catalog.version()

    @property
    def withheld(self) -> Withheld:
        """As of now: a file that is being added may bring more of it, even during a request."""
        version = self._listed[0], self._catalog and self._catalog.version()
        return self._withheld.get(version, self._work_out)

    def _work_out(self) -> Withheld:
        return Withheld(self._listed[1], self._catalog, self.settings, self.identity)

    def locate(self, url: str) -> Ref | None:
        """The post, account or search that a URL names in this collection."""
        ref = networks.locate(url)
        is_open = ref is None or (type(ref) is PostRef and ref.handle)
        return self._catalog.locator.settle(url, ref) if is_open and self._catalog else ref

    def identity(self, url: str) -> str:
        """The same for every URL of one resource."""
        parsed = self._matching().parse(url)
        return parsed.identity if parsed else url

    @property
    def judges_pages(self) -> bool:
        """Whether an ordinary web page can be hidden."""
        return self.rules.exist or bool(self.withheld.urls)

    def verdict(self, url: str, moment: int) -> Verdict:
        """For a capture."""
        return strictest(self._own_verdict(url, is_capture=True), self.rules.verdict(url, moment))

    def shows_crawl(self, url: str) -> bool:
        """A crawler that was logged in may have seen the posts of a protected account."""
        locked = self.withheld.locked_handles
        if not locked or (networks.handle_in(url) or "").lower() not in locked:
            return True
        ref, catalog = self.locate(url), self._catalog
        if not (isinstance(ref, PostRef) and catalog):
            return False
        return catalog.hiding.has_post(key_of(ref.network, ref.id))  # it has a verdict of its own

    def url_verdict(self, url: str) -> Verdict:
        """For a URL that is asked for, or that stands for a capture of another."""
        return strictest(self._own_verdict(url, is_capture=False), self.rules.url_verdict(url))

    def post_verdict(self, key: int, urls: Callable[[], set[str]], moment: int) -> Verdict:
        """`urls` are those that it is archived under, for the rules."""
        own: Verdict = "withhold" if key in self.withheld.posts else "allow"
        if not self.rules.exist:
            return own
        return strictest(own, *(self.rules.verdict(url, moment) for url in urls()))

    def account_verdict(self, account: Account, moment: int) -> Verdict:
        withheld = self.withheld
        is_withheld = key_of(account.network, account.id) in withheld.accounts or (
            self._catalog is None and account.handle.lower() in withheld.handles
        )
        url = networks.NETWORKS[account.network].account_url(account.id, account.handle)
        return strictest("withhold" if is_withheld else "allow", self.rules.verdict(url, moment))

    def _own_verdict(self, url: str, *, is_capture: bool) -> Verdict:
        if is_private(url):
            return "exclude"
        withheld = self.withheld
        is_withheld = withheld and (
            withheld.holds_file(url) or self._names_withheld(url, is_capture)
        )
        return "withhold" if is_withheld else "allow"

    def _names_withheld(self, url: str, is_capture: bool) -> bool:
        withheld, catalog, ref = self.withheld, self._catalog, self.locate(url)
        if isinstance(ref, PostRef):
            key = key_of(ref.network, ref.id)
            if key in withheld.posts or (catalog and catalog.hiding.has_post(key)):
                return key in withheld.posts
        if isinstance(ref, AccountRef) and ref.id:
            return key_of(ref.network, ref.id) in withheld.accounts
        handle = (ref.handle if isinstance(ref, AccountRef) else networks.handle_in(url)) or ""
        if handle.lower() not in withheld.handles:
            return False
        # A handle that has changed hands still leads to its other holders' cards.
        holders = [] if is_capture or not catalog else catalog.accounts.holders(handle)
        return withheld.accounts.issuperset(holders)
