"""The `convert` command."""

from collections.abc import Sequence
from pathlib import Path

import click

from some_replay.cli.options import (
    collected_at_option,
    columns_option,
    encoding_option,
    paths_argument,
)


@click.command()
@paths_argument
@click.option(
    "-o",
    "--output",
    metavar="DIR",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for the WARCs.",
)
@collected_at_option
@columns_option
@encoding_option
@click.pass_obj
def convert(
    root: Path,
    paths: Sequence[Path],
    output: Path,
    collected_at: int | None,
    columns: Path | None,
    encoding: str | None,
) -> int:
    """Turn JSON, CSV or an export into a tweet WARC and a metadata WARC, without a collection."""
    from some_replay.cli.output import ConsoleReport
    from some_replay.config import load_config
    from some_replay.ingest.importer import convert_files

    settings = load_config(root).settings
    with ConsoleReport() as report:
        tally = convert_files(paths, output, settings, report, collected_at, columns, encoding)
    report.summarise(str(output), tally)
    return report.status
