"""Writes an export to a file that exists only once it is whole."""

import os
from pathlib import Path

import msgspec

from some_replay.archive.collection import publish, unfinished
from some_replay.errors import UserError
from some_replay.exports.job import Job


def save(job: Job, output: Path, *, force: bool) -> None:
    beside = output.with_name(f"{output.name}.about.json")
    if not output.parent.is_dir():
        raise UserError(f"{output.parent}: no such folder.")
    _check_free([output, beside], force)
    # Named after this process, so that two exports to one name do not write into each other.
    with unfinished(output.with_name(f"{output.name}.{os.getpid()}")) as partial:
        with partial.open("wb") as file:
            file.writelines(job.chunks())
        _check_free([output, beside], force)
        if job.format.is_traced:
            beside.unlink(missing_ok=True)  # of the file that is replaced
        else:
            beside.write_bytes(msgspec.json.format(msgspec.json.encode(job.provenance)) + b"\n")
        publish(partial, output)


def _check_free(paths: list[Path], force: bool) -> None:
    for path in paths:
        if path.exists() and not path.is_file():
            raise UserError(f"{path} is not a regular file. Use `-o -` for standard output.")
        if path.exists() and not force:
            raise UserError(f"{path} exists. Use --force to replace it.")
