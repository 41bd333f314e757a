"""The solr commands."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from some_replay.errors import UserError

if TYPE_CHECKING:
    from some_replay.config import Config


@click.group()
def solr() -> None:
    """Set up Solr as the search engine, or clear a collection from it."""


@solr.command()
@click.option("--shards", type=click.IntRange(1), default=1, help="On SolrCloud. Default: 1.")
@click.option(
    "--replicas", type=click.IntRange(1), default=1, help="Copies of each shard. Default: 1."
)
@click.pass_obj
def init(root: Path, shards: int, replicas: int) -> None:
    """Create the Solr collection that solr_url names."""
    from some_replay.search.solr.client import Solr
    from some_replay.search.solr.setup import create_collection

    click.echo(create_collection(Solr(_config(root)), shards, replicas), err=True)


@solr.command()
@click.argument("collection", required=False)
@click.option("--yes", is_flag=True, help="Do not ask.")
@click.option(
    "--from-elsewhere", is_flag=True, help="Also if it was indexed in another folder or archive."
)
@click.pass_obj
def clear(root: Path, collection: str | None, yes: bool, from_elsewhere: bool) -> None:
    """Delete the documents of a collection that no longer exists. Without a name, list those."""
    from some_replay.folder import collection_names, named_collection
    from some_replay.search.solr.client import Solr
    from some_replay.search.solr.removal import Leftovers, collections_in

    config = _config(root)
    server = Solr(config)
    here = collection_names(config)
    if collection is None:
        for name, count in collections_in(server):
            if name not in here:
                click.echo(f"{name}\t{count}")
        return
    # A link may lead to a disk that is not mounted.
    if collection in here or (folder := named_collection(config, collection)).path.is_symlink():
        raise UserError(f'"{collection}" still exists. Nothing was deleted.')
    left = Leftovers(server, folder)
    click.echo(left.describe(), err=True)
    if not (left.ours or left.others):
        return
    if not (left.is_from_here or from_elsewhere):
        raise UserError(
            f"They may be another archive's, as they are not known to be from {folder.path}. "
            "Nothing was deleted. If they are yours, add --from-elsewhere."
        )
    if not (yes or click.confirm("Delete them?", err=True)):
        raise UserError("Nothing was deleted.")
    left.delete()
    click.echo(f"{collection}: cleared from Solr.", err=True)


def _config(root: Path) -> "Config":
    from some_replay.config import load_config

    config = load_config(root)
    if not config.solr_urls:
        raise UserError("Set solr_url under some_replay: in config.yaml, or SOME_REPLAY_SOLR_URL.")
    return config
