"""The solr commands."""

from pathlib import Path

import click

from some_replay.errors import UserError


@click.group()
def solr() -> None:
    """Set up Solr as the search engine."""


@solr.command()
@click.option("--shards", type=click.IntRange(1), default=1, help="On SolrCloud. Default: 1.")
@click.option(
    "--replicas", type=click.IntRange(1), default=1, help="Copies of each shard. Default: 1."
)
@click.pass_obj
def init(root: Path, shards: int, replicas: int) -> None:
    """Create the Solr collection that solr_url names."""
    from some_replay.config import load_config
    from some_replay.search.solr.client import Solr
    from some_replay.search.solr.setup import create_collection

    config = load_config(root)
    if not config.solr_urls:
        raise UserError("Set solr_url under some_replay: in config.yaml, or SOME_REPLAY_SOLR_URL.")
    click.echo(create_collection(Solr(config), shards, replicas), err=True)
