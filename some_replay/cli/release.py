"""The `release` command."""

from collections.abc import Sequence
from pathlib import Path
from typing import IO

import click

from some_replay.cli.output import opened
from some_replay.cli.withhold import file_option, urls_of


@click.command()
@click.argument("collection")
@click.argument("urls", nargs=-1)
@file_option
@click.pass_obj
def release(root: Path, collection: str, urls: Sequence[str], file: IO[bytes] | None) -> int:
    """Restore what `withhold` took down."""
    with opened(root) as (archive, report):
        count = archive[collection].release(urls_of(urls, file))
    report.say(f"{collection}: {count:,} released.")
    return report.status
