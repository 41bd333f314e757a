"""What Solr is not given, because its other readers do not pass the gate.

Access rules and embargoes omit nothing. They vary with the hour, the user and the name that a
folder is served under, and our own search needs the documents for all of those.
"""

import hashlib
from collections.abc import Callable, Iterable, Iterator

from some_replay.access.gate import Gate
from some_replay.catalog.outbox import Kind, Omissions
from some_replay.catalog.reader import Catalog


def omissions(gate: Gate, catalog: Catalog) -> Omissions:
    """Returns what is withheld now, and the visible posts that would lead to it."""
    gate.refresh()
    gate = gate.without_rules()
    posts, accounts = set(gate.hidden_posts), set(gate.hidden_accounts)
    posts.difference_update(catalog.reach.absent(posts))
    records, files = catalog.outbox.records_with(posts, accounts), set(gate.withheld_files)
    beside = catalog.outbox.posts_in(records) - posts if records else set()
    # warc-indexer cuts a long URL short, so a page is known by its record too.
    pages = filter(None, map(catalog.pages.get, gate.hidden_pages))
    places = records | {(page.filename, page.offset) for page in pages}
    grounds = [sorted(each) for each in (*gate.withheld_by, places, gate.trust.hosts)]

    def covers(url: str, moment: int, at: list[tuple[str, int]]) -> bool:
        is_withheld = gate.capture(url, moment) == "withhold" or not gate.allows_crawl(url)
        return is_withheld or gate.is_mirrored(url) or not places.isdisjoint(at)

    def is_played_from_them(key: int) -> bool:
        location = catalog.posts.latest_sightings(key)[0].location
        return (location.filename, location.offset) in records

    pictured = set(_with_withheld_pictures(gate, catalog, files, accounts))
    return Omissions(
        {
            "posts": posts,
            "accounts": accounts,
            "pages": set(gate.hidden_pages),
            "records": set(filter(is_played_from_them, beside)),
            "pictures": pictured.union(catalog.reach.reposts(pictured)),
            "files": files,
        },
        covers,
        hashlib.sha256(ascii(grounds).encode()).hexdigest() if any(grounds) else None,
    )


def _with_withheld_pictures(
    gate: Gate, catalog: Catalog, files: set[str], accounts: set[int]
) -> Iterator[int]:
    if not (files or accounts):
        return
    outbox = catalog.outbox
    # Reading every post is slow, and needless while the same files and accounts are withheld.
    is_same = files == outbox.omitted("files") and accounts == outbox.omitted("accounts")
    keys = outbox.queued("posts") | outbox.omitted("pictures") if is_same else None
    candidates = catalog.reach.with_files(catalog.posts.every_key() if keys is None else keys)
    for key, post in catalog.reach.posts(candidates):
        pictures = filter(None, (media.poster or media.url for media in post.media))
        if any(gate.refuses_file(url, post.created_at) for url in pictures):
            yield key


def omits_what_is_shown(gate: Gate, catalog: Catalog) -> bool:
    """Tells whether Solr has yet to be given something that is no longer hidden."""
    omitted = catalog.outbox.omitted
    hidden: dict[Kind, Callable[[], Iterable[int]]] = {  # each is worked out only if it is needed
        "posts": lambda: gate.hidden_posts,
        "accounts": lambda: gate.hidden_accounts,
        "pages": lambda: gate.hidden_pages,
    }
    return any((keys := omitted(kind)) and keys.difference(now()) for kind, now in hidden.items())
