"""The `set` command."""

import click


@click.command("set")
def command() -> int:
    raise NotImplementedError
