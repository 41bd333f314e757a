"""The search command."""

import signal
from itertools import islice
from pathlib import Path

import click

from some_replay import times
from some_replay.cli.text import printable


# A query may begin with "-", and must not be taken for an option.
@click.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("collection")
@click.argument("query")
@click.option("--count", is_flag=True, help="Print only how many posts match.")
@click.option("--json", "as_json", is_flag=True, help="Print one post per line, as JSON.")
@click.option("--sort", default="newest", help="newest (the default), oldest, relevance or likes.")
@click.option("--limit", type=click.IntRange(0), help="Stop after this many posts.")
@click.pass_obj
def search(
    root: Path,
    collection: str,
    query: str,
    count: bool,
    as_json: bool,
    sort: str,
    limit: int | None,
) -> None:
    """Print the posts that match a query: time, URL and text, with tabs between."""
    import msgspec

    from some_replay.config import load_config
    from some_replay.reading.as_json import post_json
    from some_replay.reading.library import Library

    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # end quietly under `| head`
    reader = Library(load_config(root)).reader(collection)
    if count:
        click.echo(reader.searcher.count(query))
        return
    for view in islice(reader.searcher.every(query, sort), limit):
        if as_json:
            click.echo(msgspec.json.encode(post_json(view, reader.resources)))
        else:
            posted = times.iso(view.post.created_at)
            click.echo(f"{posted}\t{view.url}\t{printable(view.content.text)}")
