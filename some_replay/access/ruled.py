"""What pywb's access rules and embargo hide, found without judging every post by itself."""

import secrets
from collections import defaultdict
from collections.abc import Iterator
from itertools import product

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
        self.handles: set[str] = set()  # the beginnings of those that a rule may name, held or not
        self._posts = set(catalog.reach.archived_elsewhere())  # that a rule may name
        self.periods: list[tuple[range, Verdict]] = []  # in which anything else is hidden
        if not self._find_named():
            self.handles = {""}
            self.accounts.update(catalog.observations.every_account())
            self._posts.update(catalog.posts.every_key())
            self.periods = []

    def _find_named(self) -> bool:
        """Returns False if a rule may name anything."""
        sites = [each for each in networks.every() if each.key_before_handle]
        unnamed = unnamed_handle()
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
        self.handles.add(handle.lower())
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
        """Returns the keys of the posts that are hidden, with all that goes with them."""
        reach = self._catalog.reach
        named = self._posts.union(reach.by_authors(self.accounts), map(int, closure.kept("url")))
        hidden: dict[Verdict, set[int]] = defaultdict(set)
        for period, verdict in self.periods:
            hidden[verdict].update(k for k in cooperative(reach.made_in(period)) if k not in named)
        for key in cooperative(named):
            for verdict in self._judge(key, closure):
                hidden[verdict].add(key)
        reached = {verdict: closure.of_posts(keys) for verdict, keys in hidden.items()}
        for verdict, keys in hidden.items():  # a post that takes others with it needs its links
            leading = closure.repeated.union(reach.originals(reached[verdict] - keys))
            for key in cooperative((leading & keys) - named):
                self._judge(key, closure, is_leading=True)
        return reached

    def _judge(self, key: int, closure: Closure, *, is_leading: bool = False) -> set[Verdict]:
        """Returns the verdicts that hide a post, and links it to the URLs and time behind them."""
        urls, moments = self._archived_as(key)
        urls |= set(map(str, closure.kept("url").get(key, ())))
        moments = moments or set(map(int, closure.kept("time").get(key, ())))
        verdicts: set[Verdict] = set()
        for url, moment in product(urls, moments):
            if (verdict := self._rules.verdict(url, moment)) != "allow":
                verdicts.add(verdict)
                if is_leading or self._rules.names(url):
                    closure.link("url", key, url)
                    closure.link("time", key, moment)
        return verdicts

    def _archived_as(self, key: int) -> tuple[set[str], set[int]]:
        """Returns the URLs that a post is archived under and its posting time, if it is held."""
        if (stored := self._catalog.post(key)) is None:
            return set(), set()
        (post, url, author, *_), posts = stored, self._catalog.posts
        network = NETWORKS[post.network]
        urls = {url, *(seen.url for seen in posts.own_records(key) if seen.url)}
        if post.repost_of and author and not network.key_before_handle:
            # Such a repost's own URL may be anywhere, and a rule for its author must cover it.
            urls.add(f"{network.account_url(post.author_id, author.handle)}/repost")
        if post.repeats and self._catalog.reach.without_original([key]):
            original = post.repost_of and network.post_url(post.repost_of, post.repeats)
            urls.add(original or network.account_url(None, post.repeats))
        return urls, {post.created_at}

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


def unnamed_handle() -> str:
    """Returns a handle that no rule names, whose verdict is thus that of any stranger."""
    return f"_{secrets.token_hex(8)}"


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
