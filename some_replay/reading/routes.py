"""Which collection folders lie behind a name that config.yaml declares."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from some_replay.archive.collection import Collection, collection_at, collection_names
from some_replay.config import Config

_PARTS = ("indexes", "archive")


def folders_behind(config: Config, route: str) -> list[Collection]:
    """The folder of that name, and every one that its paths lead into or lie above."""
    declared = (config.pywb.collections or {}).get(route)
    if declared is None:
        return [collection_at(config, route)]
    ours = {(config.collections_dir / name).resolve(): name for name in collection_names(config)}
    found = [config.collections_dir / route] if route in ours.values() else []
    for path in _local_paths(config, declared):
        places = (path, *path.parents)
        inside = [name for real, name in ours.items() if real in places or path in real.parents]
        found += [config.collections_dir / name for name in inside]
        if not inside:  # a folder elsewhere, which may be laid out as pywb's are
            found += [place.parent for place in places[:2] if place.name in _PARTS]
    return list(map(Collection, dict.fromkeys(found or [config.collections_dir / route])))


def _local_paths(config: Config, declared: Any) -> Iterator[Path]:
    if isinstance(declared, dict):
        declared = [
            declared[key] for key in declared if key not in ("acl_paths", "name", "metadata")
        ]
    if isinstance(declared, list):
        for each in declared:
            yield from _local_paths(config, each)
    elif isinstance(declared, str) and declared:
        path = config.root / declared.removeprefix("file://").partition("*")[0]
        if os.path.exists(path):  # noqa: PTH110 - it does not raise on an overlong name
            yield path.resolve()
