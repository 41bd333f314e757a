"""The `verify` command."""

from pathlib import Path

import click

from some_replay.cli.output import counted, opened, printable


@click.command()
@click.argument("collection")
@click.pass_obj
def verify(root: Path, collection: str) -> int:
    """Check the WARCs' checksums and digests, and the indexes against the WARCs."""
    with opened(root) as (archive, _):
        found = archive[collection].verify()
    for line in (*(f"Note: {remark}" for remark in found.remarks), *found.faults):
        click.echo(printable(line))
    click.echo(
        f"{collection}: {counted(found.files, 'file')} ({found.checksums:,} with a checksum), "
        f"{counted(found.records, 'record')} ({found.digests:,} with a digest), "
        f"{counted(len(found.faults), 'fault')}."
    )
    return 1 if found.faults else 0
