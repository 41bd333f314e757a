"""The `index` command."""

from pathlib import Path

import click

from some_replay.errors import UserError


@click.command()
@click.argument("collection", required=False)
@click.option("--rebuild", is_flag=True, help="Read every file again, into fresh indexes.")
@click.pass_obj
def index(root: Path, collection: str | None, rebuild: bool) -> int:
    """Index what is new, changed or gone in archive/. Default: every collection."""
    from some_replay.config import load_config
    from some_replay.folder import collection_names

    config = load_config(root)
    names = [collection] if collection else collection_names(config)
    if not names:
        raise UserError(f"No collections in {config.collections_dir}. Make one with `add`.")
    return max(index_one(root, name, rebuild=rebuild) for name in names)


def index_one(root: Path, name: str, *, rebuild: bool = False) -> int:
    from some_replay import updates
    from some_replay.cli.output import ConsoleReport
    from some_replay.config import load_config
    from some_replay.folder import existing_collection

    config = load_config(root)
    collection = existing_collection(config, name)
    with ConsoleReport() as report:
        tally = updates.index(collection, config, report, rebuild=rebuild)
    report.summarise(name, tally)
    return report.status
