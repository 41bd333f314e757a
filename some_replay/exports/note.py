"""The parts of an export's note by which a difference from a later export can be explained."""

from array import array
from collections.abc import Iterator, Sequence
from hashlib import sha256
from typing import Any

from some_replay.access import REFUSED
from some_replay.columns.database import Database
from some_replay.exports.arrays import joined
from some_replay.exports.rows import oldest_first
from some_replay.ingest.ledger import Ledger
from some_replay.views.library import Reader

Note = dict[str, Any]

_SAMPLE = 2000


def hashes(db: Database, rows: str, keys: "array[int]") -> Note:
    """Returns the SHA-256 of some posts' ids, a line each, and that of their ids with their texts.

    Neither depends on a format, so a file can hold them, and any later export can be compared.
    """
    ids, content = sha256(), sha256()
    lines = "id || chr(10), concat(id, chr(9), text, chr(10))"
    for batch in oldest_first(db, lines, rows, keys):
        ids.update(joined(batch.column(0)))
        content.update(joined(batch.column(1)))
    return {"ids_sha256": ids.hexdigest(), "content_sha256": content.hexdigest()}


def sources(reader: Reader, keys: Sequence[int], *, with_names: bool) -> list[Note]:
    """Returns the WARCs that hold these posts, each with its checksum from when it was added.

    One that has none, or has grown since, gets its size: hashing it would take too long.
    """
    sizes, checksums = reader.catalog.files(), Ledger(reader.collection.ledger).checksums
    names: set[str] = set()
    # A sample from all times often finds every file, and then the rest need not be looked up.
    for some in (keys[:: len(keys) // _SAMPLE + 1], keys):
        for name in reader.catalog.reach.files_of(some) if len(names) < len(sizes) else ():
            names.add(name)
            if len(names) == len(sizes):
                break
    found = []
    for name in sorted(names):
        source: Note = {"file": name} if with_names else {}
        if (checksum := checksums.get(name)) and checksum.size == sizes.get(name):
            found.append(source | {"sha256": checksum.sha256})
        else:
            found.append(source | {"sha256": None, "size": sizes.get(name)})
    return found


def sets(reader: Reader, query: str) -> list[Note]:
    """Returns the sets that a query names, each with how many of its posts are withheld.

    That is of the whole set, so no other part of the query can be varied to learn about them.
    """
    found = []
    for name in sorted(set(map(reader.sets.stored_name, reader.searcher.sets_in(query)))):
        checksum, hidden = reader.sets.read(name).sha256, reader.gate.hidden_posts
        refused = [key for key in reader.sets.keys(name) if hidden.get(key) in REFUSED]
        withheld = len(refused) - len(reader.catalog.reach.absent(refused))
        found.append({"name": name, "sha256": checksum, "withheld": withheld})
    return found


def citation(note: Note, title: str, operator: str) -> str:
    posts = f"{note['count']:,} {'post' if note['count'] == 1 else 'posts'}"
    parts = [
        *([] if operator == "unknown" else [operator]),
        f"{title} [data set]",
        f"{posts} matching “{note['query']}”" if note["query"] else posts,
        f"Exported {note['exported_at'][:10]} with {note['software']}",
        f"Content SHA-256 {note['content_sha256']}",
    ]
    return " ".join(f"{part.removesuffix('.')}." for part in parts)


def as_pairs(note: Note) -> Iterator[tuple[str, str | int]]:
    """Yields a note as names and plain values, for the formats that hold nothing nested."""
    for name, value in note.items():
        if name not in ("sets", "sources"):
            yield name, value
    for number, each in enumerate(note.get("sets", ()), 1):
        yield f"set_{number}", f"{each['sha256']}  {each['name']}"
        yield f"withheld_in_set_{number}", each["withheld"]
    for number, source in enumerate(note["sources"], 1):
        mark = source["sha256"] or f"({source['size']} bytes)"
        yield f"source_{number}", f"{mark}  {source.get('file', '')}".rstrip()
