"""The `verify` command."""

from pathlib import Path

import click

from some_replay.cli.output import printable


@click.command()
@click.argument("collection")
@click.pass_obj
def verify(root: Path, collection: str) -> int:
    """Check the WARCs' checksums and digests, and the indexes against the WARCs."""
    from some_replay.cli.output import ConsoleReport, counted
    from some_replay.config import load_config
    from some_replay.folder import existing_collection
    from some_replay.indexing import verification

    config = load_config(root)
    with ConsoleReport() as report:
        found = verification.verify(existing_collection(config, collection), config, report)
    for line in (*(f"Note: {remark}" for remark in found.remarks), *found.faults):
        click.echo(printable(line))
    click.echo(
        f"{collection}: {counted(found.files, 'file')} ({found.checksums:,} with a checksum), "
        f"{counted(found.records, 'record')} ({found.digests:,} with a digest), "
        f"{counted(len(found.faults), 'fault')}."
    )
    return 1 if found.faults else 0
