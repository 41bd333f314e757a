"""Runs commands and servers under a cap on memory and CPU time.

The kernel enforces both, for each process by itself, and a busy machine changes neither.
"""

import resource
from functools import partial

from tests.driving import PROGRAMS, checked, serving
from tests.forking import run_forked

SECONDS, MEMORY = 30, 2**30


def cap(seconds, memory):
    """Caps this process and those it starts. Mapped files do not count as memory."""
    caps = {resource.RLIMIT_CPU: seconds, resource.RLIMIT_DATA: memory, resource.RLIMIT_CORE: 0}
    for kind, most in caps.items():
        resource.setrlimit(kind, (most, resource.getrlimit(kind)[1]))


def run_capped(root, *arguments, status=0, seconds=SECONDS, memory=MEMORY):
    """As `run`. A command that runs out of CPU time has the status -24."""
    command = [PROGRAMS / "some-replay", "--root", root, *map(str, arguments)]
    return checked(run_forked(command, 120, partial(cap, seconds, memory)), status)


def serving_capped(root, *arguments, seconds=SECONDS, memory=MEMORY, **options):
    """As `serving`. gunicorn replaces a worker that runs out, and says so in server.log."""
    return serving(root, *arguments, preexec_fn=partial(cap, seconds, memory), **options)
