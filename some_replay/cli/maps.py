"""The `map` command."""

import click


@click.command("map")
def command() -> int:
    raise NotImplementedError
