"""The demo collection: a spring in an invented island town. Nobody in it exists."""

import json
from pathlib import Path

import yaml

from some_replay.demo import cast, resources
from some_replay.demo.story import Story
from some_replay.folder import CollectionFolder

NAME = "demo"


def write_files(folder: Path) -> list[Path]:
    """Writes the files that a harvest would have left, and returns their paths for `add`."""
    story = Story()
    harvests = {"stream.jsonl": story.stream(), "lookups-v2.jsonl": story.lookups()}
    for name, lines in harvests.items():
        (folder / name).write_text("".join(json.dumps(line) + "\n" for line in lines))
    (folder / "stream.resources.warc.gz").write_bytes(b"".join(resources.records()))
    return sorted(folder.glob("[!.]*"))  # a scratch folder has a hidden lock


def is_built(collection: CollectionFolder) -> bool:
    return (collection.path / "metadata.yaml").exists()


def describe(collection: CollectionFolder) -> None:
    """Writes metadata.yaml, which is the last step and so marks the demo as complete."""
    metadata = {
        "title": "Skarholm: the last ferry",
        "description": "An invented island town gets a bridge and loses its ferry, in the spring "
        "of 2022. Every account, post and picture here is made up.",
        "starting_pages": [
            {"title": "The captain's farewell thread", "url": Story().farewell["id_str"]},
            {"title": "The ferry's account, since renamed", "url": "@SkarholmFerry"},
            {"title": "The Gazette's article", "url": cast.ARTICLE},
            "#SkarholmBridge",
        ],
    }
    (collection.path / "metadata.yaml").write_text(yaml.safe_dump(metadata, sort_keys=False))
