"""The `contexts` command."""

import click


@click.command("contexts")
def command() -> int:
    raise NotImplementedError
