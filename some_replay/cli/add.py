"""The `add` command."""

from collections.abc import Sequence
from pathlib import Path

import click

from some_replay.cli.options import collected_at_option, paths_argument


@click.command()
@click.argument("collection")
@paths_argument
@click.option("--in-place", is_flag=True, help="Link to WARCs where they are, instead of copying.")
@collected_at_option
@click.pass_obj
def add(
    root: Path, collection: str, paths: Sequence[Path], in_place: bool, collected_at: int | None
) -> int:
    """Bring files or folders into a collection, and index them. `-` is standard input."""
    return add_files(root, collection, paths, in_place=in_place, collected_at=collected_at)


def add_files(
    root: Path,
    name: str,
    paths: Sequence[Path],
    *,
    in_place: bool = False,
    collected_at: int | None = None,
) -> int:
    from some_replay import updates
    from some_replay.cli.output import ConsoleReport, counted
    from some_replay.config import load_config
    from some_replay.folder import named_collection

    config = load_config(root)
    collection = named_collection(config, name)
    with ConsoleReport() as report:
        tally = updates.add(
            collection, paths, config, report, in_place=in_place, collected_at=collected_at
        )
    if tally.protected:
        report.say(
            f"{name}: {counted(tally.protected, 'post')} from protected accounts withheld. "
            "`show_protected: true` under `some_replay:` in config.yaml shows them."
        )
    report.summarise(name, tally)
    return report.status
