"""Commands that give research data: stats, export."""

import signal
import sys
from pathlib import Path

import click

from some_replay.cli.text import printable
from some_replay.exports import FORMATS

BEHIND = "The search index is behind the archive. `some-replay index` updates it."

_query = click.option("-q", "--query", default="", help="Only the posts that match.")


@click.command()
@click.argument("collection")
@click.argument("kind")
@click.option("--top", type=click.IntRange(1), default=10, show_default=True, help="How many.")
@_query
@click.option("--json", "as_json", is_flag=True, help="Print a JSON list of value and count.")
@click.pass_obj
def stats(root: Path, collection: str, kind: str, top: int, query: str, as_json: bool) -> int:
    """Print a top list of the directly collected posts: count and value, with a tab between.

    KIND is tags, mentions, links, domains, languages, or authors_by_ followed by tweets, replies,
    retweets, followers, profile_likes or profile_tweets.
    """
    import msgspec

    from some_replay.config import load_config
    from some_replay.reading.library import Library

    reader = Library(load_config(root)).reader(collection)
    found = reader.statistics.of(query, [kind], top).lists[kind]
    if as_json:
        click.echo(msgspec.json.encode(found))
    for each in () if as_json else found:
        click.echo(f"{each.count}\t{printable(each.value)}")
    if reader.searcher.is_behind:
        click.echo(BEHIND, err=True)
    return int(reader.searcher.is_behind)


@click.command()
@click.argument("collection")
@click.option("-f", "--format", "format_", required=True, help=f"One of: {', '.join(FORMATS)}.")
@_query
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
    from some_replay.cli.console import ConsoleReport, counted
    from some_replay.config import load_config
    from some_replay.exports.job import Job
    from some_replay.exports.saving import save
    from some_replay.reading.library import Library

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # stop as tidily as on Ctrl-C
    reader = Library(load_config(root)).reader(collection)
    with ConsoleReport() as report:
        job = Job(reader, format_, query, report, columns=columns, network=network)
        if reader.searcher.is_behind:
            report.skip(BEHIND)
        if output == Path("-"):
            sys.stdout.buffer.writelines(job.chunks())
        else:
            save(job, output, force=force)
    report.say(f"{output}: {counted(job.total, 'post')}, {report.skipped:,} skipped.")
    return report.status
