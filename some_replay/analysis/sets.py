"""Freezes lists of posts: a query's matches, a list of ids, or a sample of either."""

import os
import secrets
from collections import defaultdict
from collections.abc import Iterable, Iterator
from numbers import Integral
from pathlib import Path

from msgspec import structs

from some_replay import times
from some_replay.catalog.keys import key_of
from some_replay.columns.database import Database
from some_replay.errors import UnavailableError, UserError
from some_replay.search import query_text
from some_replay.search.operators import MOST_IN_SETS
from some_replay.util.report import Report
from some_replay.views.library import Reader
from some_replay.views.public import Post, as_datetime
from some_replay.views.sets import Ids, Origin, SetFile, keys_of

GivenIds = Iterable[str | int] | str | os.PathLike[str]

_CHOSEN_SEEDS = 1_000_000  # short enough to quote in a paper
# The order depends on nothing but the seed and the ids, and any program can repeat it.
_DRAWN = "ORDER BY sha256(concat_ws(' ', $seed::TEXT, network, id)) LIMIT $sample"


class PostSet(Origin, frozen=True, kw_only=True):
    """A set, and how much of it can be shown now."""

    name: str
    size: int  # its ids
    posts: int  # those that `set:NAME` finds
    missing: list[str]  # the others, which are not held or are withheld
    sha256: str

    def __repr__(self) -> str:
        return f"<PostSet {self.name}: {self.posts:,} of {self.size:,} posts>"


def create(
    reader: Reader,
    report: Report,
    name: str,
    query: str | None,
    ids: GivenIds | None,
    sample: int | None,
    seed: int | None,
) -> PostSet:
    """Freezes the posts that both match and are listed, or a sample of them.

    A list alone is kept whole, so that its posts join the set once they are added or released.
    """
    name = reader.sets.new_name(name)
    sample, seed = _checked(query, ids, sample, seed)
    if reader.searcher.is_behind:  # the set would be wrong for good
        raise UnavailableError("No set is made until the indexes are up to date.")
    given = None if ids is None else _read(reader, report, ids)
    with reader.tables.matching(query or "") as db:
        source = "matches"
        if given:
            db.add_keys("given", keys_of(given))
            source += " SEMI JOIN given USING (key)"
        if not (population := db.value(f"SELECT count(*) FROM {source}")):
            raise UserError(f"{_why_empty(query, given)}, so no set is made.")
        is_kept_whole = given and not (query or sample)
        size = _size(given or {}) if is_kept_whole else min(population, sample or population)
        if size > MOST_IN_SETS:
            raise UserError(f"A set may have {MOST_IN_SETS:,} ids, and these are {size:,}.")
        if sample:
            chosen = _select(db, f"{source} {_DRAWN}", {"seed": seed, "sample": sample})
        else:
            chosen = given if given and is_kept_whole else _select(db, source)
        unheld = _missing(db, given) if given and not is_kept_whole else []
    origin = Origin(
        created_at=as_datetime(times.now()),
        query=query,
        ids_file=_plain(Path(ids).name) if isinstance(ids, str | os.PathLike) else None,
        ids_given=_size(given) if given else None,
        sample=sample,
        seed=seed,
        population=population if sample else None,
    )
    if sample and sample > population:
        report.say(f"There are only {population:,} to draw from, so the sample has them all.")
    made = _described(reader, name, reader.sets.write(name, origin, chosen, report))
    return structs.replace(made, missing=made.missing + unheld)


def listed(reader: Reader, report: Report | None = None) -> list[PostSet]:
    """Returns the sets by name. A damaged one is an error or, with `report`, is reported."""
    found = []
    for name in reader.sets.names():
        try:
            content = reader.sets.read(name)
        except UnavailableError as error:
            if report is None:
                raise
            report.skip(error.for_operators)
        else:
            found.append(_described(reader, name, content))
    return found


def remove(reader: Reader, name: str) -> None:
    reader.sets.remove(str(name))


def query_for(name: str) -> str:
    return query_text.operator("set", name)


def _checked(
    query: object, ids: object, sample: object, seed: object
) -> tuple[int | None, int | None]:
    """Returns the size of the sample and its seed, which is chosen if none is given."""
    if not isinstance(query, str | None):
        raise UserError(f"A query must be text, not {type(query).__name__}.")
    if sample is not None:
        seed = secrets.randbelow(_CHOSEN_SEEDS) if seed is None else seed
        return _whole("sample", sample, 1), _whole("seed", seed, 0)
    if seed is not None:
        raise UserError("A seed is only for a sample. Give the sample's size too.")
    if query is None and ids is None:
        raise UserError("Give a query, ids or a sample's size. An empty query takes every post.")
    return None, None


def _whole(name: str, value: object, least: int) -> int:
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) < 2**63
    ):
        raise UserError(f"{name} must be a whole number from {least} to {2**63 - 1}.")
    return int(value)


def _read(reader: Reader, report: Report, ids: GivenIds) -> Ids:
    from some_replay.ingest import id_lists  # slow to import

    held = id_lists.Holdings(
        reader.searcher.lookups.locate,
        lambda post: reader.catalog.posts.has(key_of(post.network, post.id)),
    )
    if isinstance(ids, str | os.PathLike):
        posts = id_lists.posts_in_file(Path(ids).expanduser(), report, held)
    elif isinstance(ids, Iterable) and not isinstance(ids, bytes):
        posts = id_lists.posts_among(_plain_values(ids), report, held)
    else:
        raise UserError("ids must be a list of ids or URLs, or the path of a file.")
    found: dict[str, set[str]] = defaultdict(set)
    for post in posts:
        found[post.network].add(_plain(post.id))
    return {network: sorted(found[network]) for network in sorted(found)}


def _plain_values(values: Iterable[object]) -> Iterator[object]:
    return (each.id if isinstance(each, Post) else each for each in values)


def _plain(text: str) -> str:
    return text if text.isascii() else text.encode(errors="replace").decode()


def _why_empty(query: str | None, given: Ids | None) -> str:
    if not given:
        return "No post matches"
    return f"None of the {_size(given):,} listed {'matches' if query else 'is held and shown'}"


def _size(ids: Ids) -> int:
    return sum(map(len, ids.values()))


def _select(db: Database, source: str, parameters: dict[str, object] | None = None) -> Ids:
    found: dict[str, list[str]] = defaultdict(list)
    for batch in db.batches(f"SELECT network, id FROM {source}", parameters):
        for network, post_id in zip(*batch.to_pydict().values(), strict=True):
            found[network].append(post_id)
    return found


def _missing(db: Database, ids: Ids) -> list[str]:
    """Returns the ids that are not visible. Those withheld are not told from those not held."""
    db.add_keys("asked", keys := keys_of(ids))
    absent = set(db.value("SELECT list(key) FROM asked ANTI JOIN visible USING (key)") or ())
    db.run("DROP TABLE asked")
    every = (post_id for some in ids.values() for post_id in some)
    return [post_id for post_id, key in zip(every, keys, strict=True) if key in absent]


def _described(reader: Reader, name: str, content: SetFile) -> PostSet:
    with reader.tables.matching() as db:
        missing, size = _missing(db, content.ids), _size(content.ids)
    origin = {field: getattr(content, field) for field in Origin.__struct_fields__}
    posts = size - len(missing)
    return PostSet(
        **origin, name=name, size=size, posts=posts, missing=missing, sha256=content.sha256
    )
