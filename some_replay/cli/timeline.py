"""The `timeline` command."""

import click


@click.command("timeline")
def command() -> int:
    raise NotImplementedError
