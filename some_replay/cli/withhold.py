"""The `withhold` command."""

from collections.abc import Sequence
from pathlib import Path
from typing import IO, TYPE_CHECKING

import click

from some_replay.errors import UnreadableError, UserError

if TYPE_CHECKING:
    from some_replay.access.takedowns import Takedowns
    from some_replay.util.report import Report

file_option = click.option(
    "-f",
    "--file",
    type=click.File("rb"),
    help="A file with one URL per line. `-` is standard input.",
)


@click.command()
@click.argument("collection")
@click.argument("urls", nargs=-1)
@file_option
@click.option(
    "--reason", default="", help="Why. It goes into the list, and is shown to no visitor."
)
@click.pass_obj
def withhold(
    root: Path, collection: str, urls: Sequence[str], file: IO[bytes] | None, reason: str
) -> int:
    """Take down posts, accounts or other URLs, at once and everywhere."""
    from some_replay.cli.output import ConsoleReport

    report = ConsoleReport()
    count = takedowns_of(root, collection, report).withhold(urls_of(urls, file), reason)
    report.say(f"{collection}: {count:,} withheld.")
    return report.status


def takedowns_of(root: Path, name: str, report: "Report") -> "Takedowns":
    from some_replay.access.takedowns import Takedowns
    from some_replay.config import load_config
    from some_replay.folder import existing_collection
    from some_replay.views.library import Library

    library = Library(load_config(root))
    collection = existing_collection(library.config, name)
    catalog = library.catalog(collection)
    return Takedowns(collection, catalog, library.gate(collection, catalog), report)


def urls_of(given: Sequence[str], file: IO[bytes] | None) -> list[str]:
    from some_replay.access.subjects import urls_in_file

    try:
        urls = [*given, *(urls_in_file(file.read(), file.name) if file else ())]
    except UnreadableError as error:
        raise UserError(str(error)) from None
    if not urls:
        raise UserError("Give at least one URL, or a file of them with --file.")
    return urls
