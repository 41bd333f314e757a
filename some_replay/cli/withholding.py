"""Commands for what the public does not see: withhold, release, records."""

import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import IO, TYPE_CHECKING

import click

from some_replay.cli.text import printable
from some_replay.errors import UnreadableError, UserError

if TYPE_CHECKING:
    from some_replay.access.takedowns import Takedowns
    from some_replay.report import Report

_from_file = click.option(
    "-f",
    "--file",
    type=click.File("rb"),
    help="A file with one URL per line. `-` is standard input.",
)


@click.command()
@click.argument("collection")
@click.argument("urls", nargs=-1)
@_from_file
@click.option(
    "--reason", default="", help="Why. It goes into the list, and is shown to no visitor."
)
@click.pass_obj
def withhold(
    root: Path, collection: str, urls: Sequence[str], file: IO[bytes] | None, reason: str
) -> int:
    """Take down posts, accounts or other URLs, at once and everywhere."""
    from some_replay.cli.console import ConsoleReport

    report = ConsoleReport()
    count = _takedowns(root, collection, report).withhold(_urls(urls, file), reason)
    report.say(f"{collection}: {count:,} withheld.")
    return report.status


@click.command()
@click.argument("collection")
@click.argument("urls", nargs=-1)
@_from_file
@click.pass_obj
def release(root: Path, collection: str, urls: Sequence[str], file: IO[bytes] | None) -> int:
    """Restore what `withhold` took down."""
    from some_replay.cli.console import ConsoleReport

    report = ConsoleReport()
    count = _takedowns(root, collection, report).release(_urls(urls, file))
    report.say(f"{collection}: {count:,} released.")
    return report.status


def _takedowns(root: Path, name: str, report: "Report") -> "Takedowns":
    from some_replay.access.takedowns import Takedowns
    from some_replay.archive.collection import existing_collection
    from some_replay.config import load_config
    from some_replay.reading.library import Library

    library = Library(load_config(root))
    collection = existing_collection(library.config, name)
    catalog = library.catalog(collection)
    return Takedowns(collection, catalog, library.gate(collection, catalog), report)


def _urls(given: Sequence[str], file: IO[bytes] | None) -> list[str]:
    from some_replay.access.subjects import urls_in_file

    try:
        urls = [*given, *(urls_in_file(file.read(), file.name) if file else ())]
    except UnreadableError as error:
        raise UserError(str(error)) from None
    if not urls:
        raise UserError("Give at least one URL, or a file of them with --file.")
    return urls


@click.command()
@click.argument("collection")
@click.argument("file", required=False)
@click.argument("offset", required=False, type=click.IntRange(0))
@click.pass_obj
def records(root: Path, collection: str, file: str | None, offset: int | None) -> None:
    """List the records that are never served, such as logs and requests; or print any one."""
    from some_replay.access.private import private_records, whole_record
    from some_replay.archive.collection import existing_collection
    from some_replay.config import load_config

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
