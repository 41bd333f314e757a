"""The `console` command."""

import logging
from pathlib import Path

import click

from some_replay.cli.serve import listen


def _web_url(_context: click.Context, _parameter: click.Parameter, text: str | None) -> str | None:
    if text and not text.startswith(("http://", "https://")):
        raise click.BadParameter("It must begin with http:// or https://.")
    return text and text.rstrip("/")


@click.command()
@click.option("--port", default=8081, type=click.IntRange(0, 65535), show_default=True)
@click.option("--bind", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--url", callback=_web_url, help="Its address for operators, if behind a proxy.")
@click.option("--replay-url", callback=_web_url, help="Where `serve` is. Default: port 8080.")
@click.pass_obj
def console(root: Path, port: int, bind: str, url: str | None, replay_url: str | None) -> None:
    """Serve the pages on which operators start and watch harvests."""
    from urllib.parse import urlsplit

    import waitress

    from some_replay.config import load_config
    from some_replay.console.app import create_app

    if url and replay_url and urlsplit(url)[:2] == urlsplit(replay_url)[:2]:
        raise click.UsageError(
            "Give the console another host or port than replay: archived pages run scripts there."
        )
    listener = listen(bind, port)
    app = create_app(load_config(root).root, url, replay_url)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    host, port = listener.getsockname()[:2]
    address = url or f"http://{f'[{host}]' if ':' in host else host}:{port}"
    click.echo(f"Serving {address}/ (Ctrl-C stops it, but not the harvests)", err=True)
    prefix = urlsplit(url or "").path
    waitress.serve(app, sockets=[listener], url_prefix=prefix, max_request_body_size=2**20)
