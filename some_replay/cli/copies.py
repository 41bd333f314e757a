"""The `copies` command."""

import click


@click.command("copies")
def command() -> int:
    raise NotImplementedError
