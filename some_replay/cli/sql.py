"""The `sql` command."""

import click


@click.command("sql")
def command() -> int:
    raise NotImplementedError
