"""`withhold` and `release`: changes to a collection's withheld list."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from some_replay import times
from some_replay.access import withheld_list
from some_replay.access.gate import Gate
from some_replay.access.subjects import Subject, account_subject, subject_of, url_of, urls_on
from some_replay.access.withheld import meanings
from some_replay.access.withheld_list import Takedown, WithheldList
from some_replay.catalog.keys import key_of
from some_replay.catalog.reader import Catalog
from some_replay.errors import UnavailableError, UnreadableError, UserError
from some_replay.folder import CollectionFolder
from some_replay.model import AccountRef, PostRef
from some_replay.util.report import Report
from some_replay.util.urlkeys import url_key


class Takedowns:
    def __init__(
        self, collection: CollectionFolder, catalog: Catalog | None, gate: Gate, report: Report
    ) -> None:
        self._collection, self._catalog, self._gate = collection, catalog, gate
        self._list, self._report = WithheldList(collection), report

    def withhold(self, urls: Sequence[str], reason: str) -> int:
        """Adds the URLs to the list. Returns how many entries are new."""
        given = _subjects(urls)
        with self._list.locked(self._report):
            listed = {self._same(entry.subject) for entry in self._list.entries()}
            new = []
            for url, named in given:
                for subject in self._by_id(url, named):
                    if self._same(subject) in listed:
                        self._report.say(f"{url} is withheld already.")
                        continue
                    listed.add(self._same(subject))
                    new.append(withheld_list.new_line(subject, times.iso(times.now()), reason, url))
            self._list.write([*self._list.lines(), *new])
        try:
            self._gate.keep()
        except UnavailableError as error:
            self._report.skip(
                f"The list is changed, but what goes with it is not stored. {error.for_operators}"
            )
        return len(new)

    def release(self, urls: Sequence[str]) -> int:
        """Removes the URLs from the list. Returns how many entries are gone."""
        given = _subjects(urls)
        with self._list.locked(self._report):
            entries = self._list.entries()
            numbers: dict[object, set[int]] = {}
            for number, entry in enumerate(entries):
                for name in self._names(entry.subject):
                    numbers.setdefault(name, set()).add(number)
            gone: set[int] = set()
            for url, named in given:
                found = {each for name in self._names(named) for each in numbers.get(name, ())}
                if not found:
                    self._report.skip(f"{url} is not on the list of what is withheld.")
                gone |= found
            self._list.write(_without(self._list.lines(), entries, gone))
        self._gate.refresh()
        for url, named in given:
            if others := self._listed_elsewhere(named):
                self._report.say(
                    f"{url} is still withheld under a name that serves the same files. "
                    f"Release it there: {', '.join(others)}."
                )
            elif self._gate.url(url) != "allow":
                self._report.say(
                    f"{url} is still hidden: with its account or original, as protected or "
                    "deleted, or by an access rule."
                )
        return len(gone)

    def _listed_elsewhere(self, subject: Subject) -> list[str]:
        """Returns the other collections whose lists have the subject, and hold here."""
        names = set(self._names(subject))
        return [name for name, listed in self._shared_names.items() if names & listed]

    @cached_property
    def _shared_names(self) -> dict[str, set[object]]:
        return {
            other.name: {n for e in WithheldList(other).entries() for n in self._names(e.subject)}
            for other in self._gate.sharers
        }

    def _same(self, subject: Subject) -> object:
        return self._gate.identity(subject) if isinstance(subject, str) else subject

    def _holders(self, ref: AccountRef) -> list[AccountRef]:
        accounts = self._catalog.accounts if self._catalog and ref.handle else None
        seen = (
            [accounts.near(key, None) for key in accounts.holders(ref.handle or "")]
            if accounts
            else []
        )
        return [account_subject(AccountRef(ref.network, id=s.account.id)) for s in seen if s]

    def _names(self, subject: Subject) -> list[object]:
        return [
            self._same(subject),
            *(self._holders(subject) if isinstance(subject, AccountRef) else ()),
            *(meanings(subject, self._catalog) if self._catalog else ()),
        ]

    def _by_id(self, url: str, subject: Subject) -> Sequence[Subject]:
        """Returns what to list for a URL. A known handle becomes the accounts that have had it."""
        meant = meanings(subject, self._catalog) if self._catalog else []
        if held := [each for each in meant if self._is_held(each)]:
            return [subject_of(url_of(each)) or each for each in held]  # as the list is read
        holders = self._holders(subject) if isinstance(subject, AccountRef) else []
        if len(holders) > 1:
            self._report.say(
                f"{len(holders)} accounts have had the handle in {url}, and all are withheld: "
                f"{', '.join(map(url_of, holders))}. Release any that is not meant."
            )
        elif isinstance(subject, str):
            if not self._is_captured(subject):
                self._report.say(
                    f"{url} is not the URL of a post or profile, and no capture has just that URL. "
                    "No post is withheld by it now, only captures of it and its variants."
                )
        elif not (holders or self._is_held(subject)):
            self._report.say(
                f"{url} is not in the collection. It is withheld if it is added later."
            )
        return holders or [subject]

    def _is_captured(self, url: str) -> bool:
        with suppress(UnreadableError):
            key = url_key(url)
            return not self._catalog or bool(self._catalog.captures.between(key, f"{key}!"))
        return False

    def _is_held(self, subject: Subject) -> bool:
        match subject, self._catalog:
            case PostRef(network, post_id), Catalog() as catalog:
                return catalog.posts.has(key_of(network, post_id))
            case AccountRef(network, _, account_id), Catalog() as catalog:
                return bool(account_id and catalog.accounts.handles(key_of(network, account_id)))
        return True  # or at least, not known to be absent


def _without(lines: list[str], entries: list[Takedown], gone: set[int]) -> list[str]:
    """Drops the lines of those entries. Others that shared such a line get lines of their own."""
    dropped = {entries[number].line for number in gone}
    left = (e for number, e in enumerate(entries) if e.line in dropped and number not in gone)
    own = [
        withheld_list.new_line(each.subject, times.iso(times.now()), each.line, "") for each in left
    ]
    return [*(line for line in lines if line not in dropped), *own]


def _subjects(texts: Sequence[str]) -> list[tuple[str, Subject]]:
    """Reads the URLs that were given. Nothing is changed unless every one is a URL."""
    if not texts:
        raise UserError("Give at least one URL.")
    found: list[tuple[str, Subject]] = []
    for text in texts:
        urls = []
        with suppress(UnreadableError):
            urls = urls_on(f"{text.strip()}\t\t#")  # as the list's first column, so commas are kept
        if not urls or len(text.split()) > len(urls):
            raise UserError(
                f'"{text[:200]}" is not a URL. Give a post as twitter.com/i/web/status/ID, and an '
                "account as twitter.com/HANDLE or twitter.com/i/user/ID."
            )
        found += ((url, subject_of(url) or url) for url in urls)
    return found
