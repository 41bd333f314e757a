"""Accounts: who a URL names at a given time, and what they posted."""

from some_replay import networks
from some_replay.access import Gate, Verdict
from some_replay.catalog.keys import key_of
from some_replay.catalog.reader import AccountSeen, Catalog
from some_replay.errors import NotArchivedError, UserError, WithheldError
from some_replay.model import Account, AccountRef
from some_replay.networks import NETWORKS
from some_replay.reading.cursors import read_cursor, write_cursor
from some_replay.reading.posts import Posts, PostView

_LAST = 2**63 - 1


def account_url(account: Account) -> str:
    return NETWORKS[account.network].account_url(account.id, account.handle)


def account_key(account: Account) -> int:
    return key_of(account.network, account.id)


class Accounts:
    def __init__(self, catalog: Catalog, gate: Gate, posts: Posts) -> None:
        self._catalog, self._gate, self._posts = catalog, gate, posts

    def at_url(self, url: str, moment: int | None) -> AccountSeen:
        ref = networks.locate(url)
        if not isinstance(ref, AccountRef):
            raise UserError(f"{url} is not the URL of a profile.")
        return self.get(ref, moment)

    def get(self, ref: AccountRef, moment: int | None) -> AccountSeen:
        """The sighting nearest that time, else the latest, of whoever held the handle then."""
        key = self._holder(ref, moment)
        seen = self._catalog.account_near(key, moment) if key is not None else None
        verdict = self.verdict(seen) if seen else "exclude"
        name = f"@{ref.handle}" if ref.handle else f"Account {ref.id}"
        if verdict == "block":
            raise WithheldError(f"{name} is withheld from public view.")
        if seen is None or verdict == "exclude":
            raise NotArchivedError(f"{name} is not in this archive.")
        return seen

    def keys(self, ref: AccountRef) -> list[int]:
        """Every account that the reference can mean."""
        if ref.id:
            return [key_of(ref.network, ref.id)]
        return self._catalog.holders(ref.handle or "")

    def latest(self, key: int) -> Account | None:
        seen = self._catalog.account_near(key, None)
        return seen.account if seen and self.verdict(seen) == "allow" else None

    def versions(self, key: int) -> list[AccountSeen]:
        versions = self._catalog.profile_versions(key)
        return [seen for seen in versions if self.verdict(seen) == "allow"]

    def verdict(self, seen: AccountSeen) -> Verdict:
        return self._gate.verdict(account_url(seen.account), seen.seen_at)

    def timeline(
        self, account: Account, limit: int, cursor: str | None
    ) -> tuple[list[PostView], str | None]:
        """A page of the account's posts, newest first, and the cursor of the next page."""
        before = read_cursor(cursor) or (_LAST, _LAST)
        views: list[PostView] = []
        while len(views) <= limit:
            rows = self._catalog.timeline(account_key(account), before, limit + 1)
            if not rows:
                return views, None
            views += self._posts.visible(key for _, key in rows)
            before = rows[-1]
        last = views[limit - 1]
        return views[:limit], write_cursor((last.post.created_at, last.key))

    def _holder(self, ref: AccountRef, moment: int | None) -> int | None:
        keys = self.keys(ref)
        if len(keys) < 2:
            return next(iter(keys), None)
        sightings = filter(None, (self._catalog.account_near(k, moment, ref.handle) for k in keys))
        nearest = min(sightings, key=lambda seen: abs(seen.seen_at - (moment or _LAST)))
        return account_key(nearest.account)
