"""Commands that bring files in: add, index, convert."""

from collections.abc import Sequence
from pathlib import Path

import click

from some_replay import times
from some_replay.errors import UserError


def _read_time(
    _context: click.Context, _parameter: click.Parameter, text: str | None
) -> int | None:
    if text is None:
        return None
    compact = text.isdigit() and len(text) == 14
    moment = times.parse_iso(f"{text[:8]}T{text[8:]}" if compact else text)
    if moment is None or not 0 < moment <= times.now() + times.DAY:
        raise click.BadParameter(f'"{text}" is not a past time such as 2021-01-31T18:00:00Z.')
    return moment


_paths = click.argument(
    "paths", nargs=-1, required=True, type=click.Path(path_type=Path, allow_dash=True)
)
_collected_at = click.option(
    "--collected-at",
    metavar="TIME",
    callback=_read_time,
    help="When the files were collected, for posts that do not say. UTC unless it has an offset.",
)


@click.command()
@click.argument("collection")
@_paths
@click.option("--in-place", is_flag=True, help="Link to WARCs where they are, instead of copying.")
@_collected_at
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
    from some_replay.archive.collection import named_collection
    from some_replay.cli.console import ConsoleReport, counted
    from some_replay.config import load_config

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


@click.command()
@click.argument("collection", required=False)
@click.option("--rebuild", is_flag=True, help="Read every file again, into fresh indexes.")
@click.pass_obj
def index(root: Path, collection: str | None, rebuild: bool) -> int:
    """Index what is new, changed or gone in archive/. Default: every collection."""
    from some_replay.archive.collection import collection_names
    from some_replay.config import load_config

    config = load_config(root)
    names = [collection] if collection else collection_names(config)
    if not names:
        raise UserError(f"No collections in {config.collections_dir}. Make one with `add`.")
    return max(index_one(root, name, rebuild=rebuild) for name in names)


def index_one(root: Path, name: str, *, rebuild: bool = False) -> int:
    from some_replay import updates
    from some_replay.archive.collection import existing_collection
    from some_replay.cli.console import ConsoleReport
    from some_replay.config import load_config

    config = load_config(root)
    collection = existing_collection(config, name)
    with ConsoleReport() as report:
        tally = updates.index(collection, config, report, rebuild=rebuild)
    report.summarise(name, tally)
    return report.status


@click.command()
@_paths
@click.option(
    "-o",
    "--output",
    metavar="DIR",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for the WARCs.",
)
@_collected_at
@click.pass_obj
def convert(root: Path, paths: Sequence[Path], output: Path, collected_at: int | None) -> int:
    """Turn JSON or an export into a tweet WARC and a metadata WARC, without a collection."""
    from some_replay.archive.importing import convert_files
    from some_replay.cli.console import ConsoleReport
    from some_replay.config import load_config

    settings = load_config(root).settings
    with ConsoleReport() as report:
        tally = convert_files(paths, output, settings, report, collected_at)
    report.summarise(str(output), tally)
    return report.status
