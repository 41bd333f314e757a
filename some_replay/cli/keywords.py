"""The `keywords` command."""

import click


@click.command("keywords")
def command() -> int:
    raise NotImplementedError
