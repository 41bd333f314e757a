"""The `network` command."""

import click


@click.command("network")
def command() -> int:
    raise NotImplementedError
