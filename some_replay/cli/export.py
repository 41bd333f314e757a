"""The `export` command."""

import signal
import sys
from pathlib import Path

import click

from some_replay.cli.options import query_option
from some_replay.cli.output import BEHIND
from some_replay.exports import FORMATS


@click.command()
@click.argument("collection")
@click.option("-f", "--format", "format_", required=True, help=f"One of: {', '.join(FORMATS)}.")
@query_option
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path, allow_dash=True),
    help="The file to write. `-` is standard output.",
)
@click.option("--columns", help="For csv, xlsx and parquet: which ones, with commas between.")
@click.option("--network", help="For gexf: accounts (the default) or hashtags.")
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
@click.pass_obj
def export(
    root: Path,
    collection: str,
    format_: str,
    query: str,
    output: Path,
    columns: str | None,
    network: str | None,
    force: bool,
) -> int:
    """Write the posts of a collection or a query in a format that other tools open."""
    from some_replay.cli.output import ConsoleReport, counted
    from some_replay.config import load_config
    from some_replay.exports.export import Export, save
    from some_replay.views.library import Library

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # stop as tidily as on Ctrl-C
    reader = Library(load_config(root)).reader(collection)
    with ConsoleReport() as report:
        job = Export(reader, format_, query, report, columns=columns, network=network)
        if reader.searcher.is_behind:
            report.skip(BEHIND)
        if output == Path("-"):
            sys.stdout.buffer.writelines(job.chunks())
        else:
            save(job, output, force=force)
    report.say(f"{output}: {counted(job.total, 'post')}, {report.skipped:,} skipped.")
    return report.status
