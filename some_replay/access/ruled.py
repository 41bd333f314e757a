"""What pywb's access rules and embargo hide, found without judging every post by itself."""

import secrets
from collections import defaultdict
from collections.abc import Iterator

from some_replay import networks
from some_replay.access import Verdict, strictest
from some_replay.access.closure import Closure
from some_replay.access.rules import AccessRules
from some_replay.catalog.reader import Catalog
from some_replay.networks import NETWORKS
from some_replay.util.concurrency import cooperative

_LAST = "\U0010ffff"


class Ruled:
    """Judges what a rule may name one by one, and everything else by its time alone."""

    def __init__(self, catalog: Catalog, rules: AccessRules) -> None:
        self._catalog, self._rules = catalog, rules
        self.accounts: set[int] = set()  # that a rule may name
        self._posts = set(catalog.reach.archived_elsewhere())  # likewise
        self.periods: list[tuple[range, Verdict]] = []  # in which anything else is hidden
        if not self._find_named():
            self.accounts.update(catalog.observations.every_account())
            self._posts.update(catalog.posts.every_key())
            self.periods = []

    def _find_named(self) -> bool:
        """Returns False if a rule may name anything."""
        sites = [each for each in networks.every() if each.key_before_handle]
        unnamed = f"_{secrets.token_hex(8)}"
        strangers = [each.account_url(None, unnamed) for each in sites]
        if has_listed_urls(self._catalog):
            strangers.append(f"https://{unnamed}.invalid/")
        self.periods, *others = map(self._rules.hidden_periods, strangers)
        for prefix in self._rules.prefixes:
            self._add_listed(prefix)
            if not all(self._add_by_handle(site, prefix) for site in sites):
                return False
        return all(each == self.periods for each in others)

    def _add_by_handle(self, network: networks.Network, prefix: str) -> bool:
        """Adds the accounts whose handles a rule may name. False if it names any post."""
        site = network.key_before_handle or ""
        if prefix == site or not prefix.startswith(site):
            return True
        handle = prefix.removeprefix(site).partition("/")[0]
        self.accounts.update(self._catalog.accounts.handles_like(handle, -1))
        self._posts.update(self._catalog.reach.repeating_like(handle))
        without_handle = network.url_key(network.post_url("1", None))
        return not (without_handle.startswith(site + handle) or handle == "_")

    def _add_listed(self, prefix: str) -> None:
        """Adds what the catalog lists under a URL key, and the accounts above that."""
        above = (prefix[:end] for end, character in enumerate(prefix) if character == "/")
        for start, end in (*((key, f"{key}!") for key in above), (prefix, prefix + _LAST)):
            for span in _outside_handle_sites(start, end):
                for is_post, key in self._catalog.captures.keyed_between(*span):
                    (self._posts if is_post else self.accounts).add(key)

    def hidden_posts(self, closure: Closure) -> dict[Verdict, set[int]]:
        reach, kept = self._catalog.reach, closure.kept("url")
        named = self._posts.union(reach.by_authors(self.accounts), map(int, kept))
        hidden: dict[Verdict, set[int]] = defaultdict(set)
        for period, verdict in self.periods:
            hidden[verdict].update(k for k in cooperative(reach.made_in(period)) if k not in named)
        links = []
        for key in cooperative(named):
            for url, verdict in self._verdicts(key, set(map(str, kept.get(key, ())))):
                if verdict != "allow":
                    hidden[verdict].add(key)
                    links += [(key, url)] if self._rules.names(url) else []
        closure.follow("url", set[int](), links)
        return {verdict: closure.of_posts(keys) for verdict, keys in hidden.items()}

    def _verdicts(self, key: int, urls: set[str]) -> Iterator[tuple[str, Verdict]]:
        """Judges a post by the URLs that it is archived under, and by its posting time."""
        if (stored := self._catalog.post(key)) is None:
            return
        (post, url, author, *_), posts = stored, self._catalog.posts
        network = NETWORKS[post.network]
        urls |= {url, *(seen.url for seen in posts.own_records(key) if seen.url)}
        if post.repost_of and author and not network.key_before_handle:
            # Such a repost's own URL may be anywhere, and a rule for its author must cover it.
            urls.add(f"{network.account_url(post.author_id, author.handle)}/repost")
        if post.repeats and self._catalog.reach.without_original([key]):
            original = post.repost_of and network.post_url(post.repost_of, post.repeats)
            urls.add(original or network.account_url(None, post.repeats))
        yield from ((each, self._rules.verdict(each, post.created_at)) for each in urls)

    def hidden_accounts(self) -> Iterator[tuple[int, Verdict]]:
        """Yields those whose latest profile is hidden, or any handle that they have had."""
        accounts = self._catalog.accounts
        for key in cooperative(self.accounts):
            if seen := accounts.near(key, None):
                network, account = NETWORKS[seen.account.network], seen.account
                urls = (network.account_url(None, handle) for handle in accounts.handles(key))
                latest = network.account_url(account.id, account.handle)
                verdicts = (
                    *map(self._rules.url_verdict, urls),
                    self._rules.verdict(latest, seen.seen_at),
                )
                if (verdict := strictest(*verdicts)) != "allow":
                    yield key, verdict
        for key, at in cooperative(self._catalog.observations.last_seen() if self.periods else ()):
            if key not in self.accounts:
                yield from ((key, verdict) for period, verdict in self.periods if at in period)


def has_listed_urls(catalog: Catalog) -> bool:
    """Tells whether any post or account is of a network whose URLs do not begin with a handle."""
    spans = _outside_handle_sites("", _LAST)
    return any(catalog.captures.keyed_between(*span, limit=1) for span in spans)


def _outside_handle_sites(start: str, end: str) -> Iterator[tuple[str, str]]:
    """Yields the parts of a range of URL keys that no network's `key_before_handle` begins."""
    for site in sorted(filter(None, (each.key_before_handle for each in networks.every()))):
        if start < site:
            yield start, min(end, site)
        start = max(start, site + _LAST)
    if start < end:
        yield start, end
