"""The `withhold` command."""

from collections.abc import Sequence
from pathlib import Path
from typing import IO

import click

from some_replay.cli.output import opened
from some_replay.errors import UnreadableError, UserError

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
    with opened(root) as (archive, report):
        count = archive[collection].withhold(urls_of(urls, file), reason)
    report.say(f"{collection}: {count:,} withheld.")
    return report.status


def urls_of(given: Sequence[str], file: IO[bytes] | None) -> list[str]:
    from some_replay.access.subjects import urls_in_file

    try:
        urls = [*given, *(urls_in_file(file.read(), file.name) if file else ())]
    except UnreadableError as error:
        raise UserError(str(error)) from None
    if not urls:
        raise UserError("Give at least one URL, or a file of them with --file.")
    return urls
