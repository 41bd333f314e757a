"""The harvest command."""

import os
import signal
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

import click


def _parsed_by(name: str) -> Callable[[click.Context, click.Parameter, str | None], Any]:
    def read(_context: click.Context, _parameter: click.Parameter, text: str | None) -> Any:
        from some_replay.harvest import parameters

        try:
            return None if text is None else getattr(parameters, name)(text)
        except ValueError as expected:
            raise click.BadParameter(f'"{text}" is not {expected}.') from None

    return read


@click.group()
def harvest() -> None:
    """Collect posts from Bluesky, Mastodon, Twitter/X and any network with a plugin."""


@harvest.command()
@click.argument("collection")
@click.option("--network", "networks", multiple=True, required=True, help="Can be repeated.")
@click.option(
    "--mode",
    type=click.Choice(["filter", "follow", "search", "timeline"]),
    help="New posts by words or by accounts; old posts likewise. Default: filter, or else follow.",
)
@click.option("--track", metavar="WORDS", multiple=True, help="With commas between alternatives.")
@click.option("--follow", metavar="HANDLES", multiple=True, help="With commas between them.")
@click.option("--lang", default="", metavar="CODE", help="Only posts in this language.")
@click.option("--bbox", default="", metavar="W,S,E,N", help="Only posts from within this box.")
@click.option(
    "--for", "duration", metavar="30m", callback=_parsed_by("seconds_in"), help="How long to run."
)
@click.option(
    "--until",
    metavar="TIME",
    callback=_parsed_by("future_time"),
    help="When to stop; UTC unless it has an offset.",
)
@click.option("--no-resources", is_flag=True, help="Do not fetch pictures, video and linked pages.")
@click.option(
    "--set", "settings", metavar="NETWORK.NAME=VALUE", multiple=True, help="See `harvest networks`."
)
@click.option(
    "--rotate",
    metavar="15m",
    default="15m",
    callback=_parsed_by("seconds_in"),
    help="How often files are closed, and so become searchable.",
)
@click.pass_obj
def run(
    root: Path,
    collection: str,
    networks: Sequence[str],
    mode: Any,
    track: Sequence[str],
    follow: Sequence[str],
    lang: str,
    bbox: str,
    duration: int | None,
    until: int | None,
    no_resources: bool,
    settings: Sequence[str],
    rotate: int,
) -> NoReturn:
    """Collect into a collection, in the foreground. Ctrl-C ends it tidily."""
    from some_replay.cli.output import ConsoleReport
    from some_replay.config import load_config
    from some_replay.harvest.request import Request, orders_for
    from some_replay.harvest.run import Run

    if duration and until:
        raise click.UsageError("Give --for or --until, not both.")
    if not all("=" in each for each in settings):
        raise click.UsageError("--set takes NETWORK.NAME=VALUE.")
    names = [name for each in networks for name in each.lower().replace(",", " ").split()]
    conditions = (",".join(track), ",".join(follow), lang, bbox)
    values = dict(each.split("=", 1) for each in settings)
    request = Request(collection, names, mode, *conditions, not no_resources, values)
    config, report = load_config(root), ConsoleReport()
    orders = orders_for(request, config, is_trusted=True)
    stop_at = time.time() + duration if duration else until
    started = Run(config, request, orders, stop_at, report, rotate_seconds=rotate)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, started.stop)
    started.run()
    sys.stderr.flush()
    os._exit(2 if started.status.is_failure else report.status)  # threads may be deep in a read


@harvest.command(name="networks")
def list_networks() -> int:
    """List the harvesters, with their modes and settings."""
    from some_replay.harvest.harvester import installed

    for harvester in installed().plugins.values():
        click.echo(f"{harvester.name} ({harvester.title}): {', '.join(harvester.modes)}")
        for each in harvester.parameters:
            default = "" if each.default is None else f" Default: {each.default}."
            needed = " Required." if each.required else ""
            about = f"{each.label} ({each.type}).{needed}{default} {each.help}".strip()
            click.echo(f"  {harvester.name}.{each.name}: {about}")
    return 1 if installed().problems else 0
