"""The console, and its operators' accounts."""

import logging
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from some_replay.cli.serving import listen

if TYPE_CHECKING:
    from some_replay.console.users import Users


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


@click.group()
def users() -> None:
    """Manage the console's operators. There are none until you add one."""


def _users(root: Path) -> "Users":
    from some_replay.console.store import Store
    from some_replay.console.users import Users

    return Users(Store(root))


def _password() -> str:
    """From a script, it is the first line of standard input."""
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    return str(click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))


@users.command()
@click.argument("name")
@click.pass_obj
def add(root: Path, name: str) -> None:
    """Add an operator. The password is asked for, or read from standard input."""
    _users(root).add(name, _password())
    click.echo(f"{name} can log in.", err=True)


@users.command()
@click.argument("name")
@click.pass_obj
def passwd(root: Path, name: str) -> None:
    """Set an operator's password, and end their logins."""
    known = _users(root)
    known.set_password(known.named(name), _password())
    click.echo(f"The password of {name} is changed.", err=True)


@users.command()
@click.argument("name")
@click.pass_obj
def remove(root: Path, name: str) -> None:
    """Remove an operator, and stop their jobs. What they collected stays."""
    from some_replay.console.jobs import Jobs
    from some_replay.console.store import Store

    known, jobs = _users(root), Jobs(Store(root))
    known.remove(user := known.named(name))
    open_jobs = [job for job in jobs.of(user.id) if job.active or job.schedule.next_at]
    for job in open_jobs:
        jobs.stop(job.id)
    click.echo(f"{name} is removed, and {len(open_jobs):,} job(s) stopped.", err=True)


@users.command(name="list")
@click.pass_obj
def list_users(root: Path) -> None:
    """Print the operators' names."""
    for name in _users(root).names():
        click.echo(name)
