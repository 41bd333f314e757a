"""A table's Parquet files. Each update adds a layer, whose rows replace those of the same key.

A layer never changes, and counts once the manifest lists it. Readers keep theirs open, so a merge
or a rebuild may remove them at any time.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from some_replay.columns.database import literal
from some_replay.columns.rows import ROWS, Table
from some_replay.util.manifest import Manifest

Layers = dict[Table, list[str]]  # names or paths, oldest first


def layer_name(table: Table, number: int) -> str:
    return f"{table}-{number:09}.parquet"


def listed(manifest: Manifest) -> Layers:
    names = sorted(manifest.names())
    return {table: [name for name in names if name.startswith(table)] for table in ROWS}


@contextmanager
def opened(manifest: Manifest) -> Iterator[Layers]:
    """Yields paths at which the present layers can be read, whatever becomes of their names."""
    while True:
        layers = listed(manifest)
        with ExitStack() as stack:

            def path_of(name: str) -> str:
                descriptor = os.open(manifest.folder / name, os.O_RDONLY)
                stack.callback(os.close, descriptor)
                return f"/dev/fd/{descriptor}"

            try:
                paths = {table: list(map(path_of, names)) for table, names in layers.items()}
            except FileNotFoundError:
                if layers == listed(manifest):  # so no merge has replaced it
                    raise
                continue
            yield paths
            return


def latest_rows(paths: Sequence[str | Path], left_out: str | None = None) -> str:
    """Returns SQL for each key's latest row in these layers, unless a table has the key."""
    files = [f"read_parquet({literal(path)})" for path in paths]
    newer = [*files[1:], *filter(None, [left_out])]
    if not newer:
        return f"FROM {files[0]}"
    rows = " UNION ALL ".join(f"SELECT *, {n} AS layer FROM {each}" for n, each in enumerate(files))
    keys = (f"SELECT key, {n} AS layer FROM {each}" for n, each in enumerate(newer, 1))
    return f"""SELECT own.* EXCLUDE (layer) FROM ({rows}) AS own
        ANTI JOIN ({" UNION ALL ".join(keys)}) AS newer
        ON own.key = newer.key AND own.layer < newer.layer"""
