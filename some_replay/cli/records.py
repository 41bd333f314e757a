"""The `records` command."""

import signal
import sys
from pathlib import Path

import click

from some_replay.cli.output import printable
from some_replay.errors import UserError


@click.command()
@click.argument("collection")
@click.argument("file", required=False)
@click.argument("offset", required=False, type=click.IntRange(0))
@click.pass_obj
def records(root: Path, collection: str, file: str | None, offset: int | None) -> None:
    """List the records that are never served, such as logs and requests; or print any one."""
    from some_replay.access.private import private_records, whole_record
    from some_replay.config import load_config
    from some_replay.folder import existing_collection

    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # end quietly under `| head`
    held_in = existing_collection(load_config(root), collection)
    names = held_in.archive_files()
    if file and file not in names:
        raise UserError(f'"{collection}" has no file {file}. Give its name under archive/.')
    if file and offset is not None:
        sys.stdout.buffer.writelines(whole_record(held_in.archive / file, offset))
        return
    for name in [file] if file else names:
        for record in private_records(held_in.archive / name):
            columns = (name, str(record.offset), record.header(b"warc-type"), record.url)
            click.echo("\t".join(map(printable, columns)))
