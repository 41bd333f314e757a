"""Brings an account: each of its posts that the archive has, and its profile through time."""

from collections import defaultdict
from collections.abc import Iterator

from some_replay import times
from some_replay.errors import UserError
from some_replay.matching.matcher import is_content
from some_replay.model import AccountRef, Tab
from some_replay.networks.twitter import archived, urls
from some_replay.recover.cdx import ROWS, Index, Listed
from some_replay.recover.client import RefusedError
from some_replay.recover.listings import by_id
from some_replay.recover.posts import PostFinder, worth_trying
from some_replay.recover.run import Outcome, Run, Search, contents
from some_replay.recover.wanted import Wanted
from some_replay.util.urlkeys import url_key


class _Day(Search, kw_only=True):
    """The search for one tab of a profile as it was on one day."""

    captures: list[Listed]


def handle_of(text: str) -> str:
    """Returns the handle in `name`, `@name` or a profile's URL. Raises UserError."""
    ref = urls.locate(text)
    handle = ref.handle if isinstance(ref, AccountRef) else text.strip().removeprefix("@")
    if not (handle and urls.is_handle(handle)) or handle.lower() == "i":
        raise UserError(f'"{text}" is not a Twitter handle, nor a profile\'s URL with one.')
    return handle.lower()


def find_account(run: Run, finder: PostFinder, handle: str) -> None:
    if run.is_hidden(urls.account_url(None, handle)):
        run.count("accounts", f"@{handle}", "withheld")
        return
    search = Search(urls.account_url(None, handle), f"@{handle}", f"@{handle}")
    captures = list(dict.fromkeys(_listed(run, handle, search)))
    listed = sorted(by_id(captures).items())
    posts = [Wanted.of(post_id, [handle], captures=each) for post_id, each in listed]
    days = _days(handle, captures)
    if search.failure or search.refusal or not (posts or days):
        run.give_up("accounts", search)
    finder.find(f"Finding the posts of @{handle}", posts)
    run.report.begin(f"Finding the profile of @{handle}", len(days))
    for day in run.in_order(days):
        is_hidden = all(run.is_hidden(each.url) for each in day.captures)
        is_held = any(map(run.holds, day.captures))
        if run.must_ask("profile pages", day, is_hidden=is_hidden, is_held=is_held):
            _find_profile(run, finder, day)
        run.report.advance(1)


def _listed(run: Run, handle: str, search: Search) -> Iterator[Listed]:
    """Yields the captures under a handle on each host."""
    run.report.begin(f"Listing the captures of @{handle}", len(archived.SITES))
    for site in archived.SITES:
        with search.noting():
            for capture in _under(run.index, site + handle):
                if (archived.owner(capture.url) or "").lower() == handle:
                    yield capture
        run.report.advance(1)


def _under(index: Index, profile: str) -> Iterator[Listed]:
    """Yields the captures under a profile's URL, from one list unless the archive refuses that.

    Longer handles have the same prefix. Most sort after `name?`, where the list is left.
    """
    try:
        yield from index.every(profile, end=f"{url_key(profile)}@")
    except RefusedError:
        yield from index.first(profile, ROWS["wayback"])
        yield from index.every(f"{profile}/status")


def _days(handle: str, captures: list[Listed]) -> list[_Day]:
    by_day = defaultdict[tuple[str, Tab], list[Listed]](list)
    for capture in filter(is_content, captures):
        if isinstance(ref := urls.locate(capture.url), AccountRef):
            by_day[times.iso(capture.captured_at)[:10], ref.tab].append(capture)
    return [
        _Day(f"{alike[0].url} of {day}", key, key, captures=alike)
        for (day, tab), alike in sorted(by_day.items())
        for key in [f"@{handle} {tab} {day}"]
    ]


def _find_profile(run: Run, finder: PostFinder, day: _Day) -> None:
    for capture in worth_trying(day.captures):
        with day.noting(), run.fetch(capture) as memento:
            if memento and ((shown := contents(memento)).posts or shown.accounts):
                profiles = (seen.account for seen in shown.accounts if seen.direct)
                verdicts = [run.gate.profile(each, memento.captured_at) for each in profiles]
                if "withhold" not in verdicts:
                    finder.keep(memento, shown)
                outcome: Outcome = "withheld" if "withhold" in verdicts else "found"
                run.count("profile pages", day.identity, outcome)
                return
    run.give_up("profile pages", day)
