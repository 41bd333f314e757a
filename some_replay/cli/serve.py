"""The `serve` command."""

import errno
import os
import socket
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn

import click

from some_replay.cli.add import add_files
from some_replay.errors import UserError


def server_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option("--workers", type=click.IntRange(1), default=1, help="Server processes."),
        click.option(
            "--bind", default="127.0.0.1", show_default=True, help="Address to listen on."
        ),
        click.option("--port", type=click.IntRange(0, 65535), default=8080, show_default=True),
    ):
        command = option(command)
    return command


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path))
@server_options
@click.pass_obj
def serve(root: Path, paths: Sequence[Path], port: int, bind: str, workers: int) -> None:
    """Serve all collections. PATHS are first added to the collection "tweets"."""
    listener = listen(bind, port)
    if paths:
        add_files(root, "tweets", paths)
    become_server(root, listener, workers, "tweets/" if paths else "")


def listen(bind: str, port: int) -> socket.socket:
    """Opens the port. This comes before any long work, so that a busy one is known at once."""
    try:
        family = socket.AF_INET6 if ":" in bind else socket.AF_INET
        listener = socket.create_server((bind, port), family=family)
    except (OSError, TypeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise UserError(f"Port {port} is already in use. Choose another with --port.") from None
        raise UserError(f"Cannot listen on {bind}, port {port}: {error}.") from None
    # gunicorn sets it too late for those who connect meanwhile: each answer would wait 44 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def become_server(root: Path, listener: socket.socket, workers: int, path: str) -> NoReturn:
    from some_replay.cli.background import start_indexing
    from some_replay.config import load_config
    from some_replay.folder import collection_names

    config = load_config(root.expanduser())
    if not config.root.is_dir():
        raise UserError(f"{root}: no such folder.")
    if collection_names(config):
        start_indexing(config.root)
    host, port = listener.getsockname()[:2]
    address = f"http://{f'[{host}]' if ':' in host else host}:{port}/{path}"
    listener.set_inheritable(True)
    arguments = [config.root, listener.fileno(), workers, f"Serving {address} (Ctrl-C stops it)"]
    module = "some_replay.web.server"
    os.execv(sys.executable, [sys.executable, "-P", "-m", module, *map(str, arguments)])
