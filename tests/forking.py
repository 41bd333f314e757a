"""Runs the command in a process of its own, forked from one that has done its imports.

The imports take most of a small command's time, and the tests run thousands of commands.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    [
        *("tests.forking", "some_replay.cli", "some_replay.archive", "some_replay.updates"),
        *("some_replay.matching.rules", "pywb.indexer.archiveindexer"),
    ]
)


def run_forked(command, timeout, prepare=bool):
    """Gives what `subprocess.run` would, with the output captured as text.

    `prepare` is called in the new process, before the command.
    """
    with tempfile.TemporaryDirectory() as folder:
        outputs = [Path(folder, name) for name in ("stdout", "stderr")]
        arguments = (list(map(str, command)), dict(os.environ), outputs, prepare)
        process = _CONTEXT.Process(target=_main, args=arguments)
        process.start()
        process.join(timeout)
        if process.exitcode is None:
            process.kill()
            raise subprocess.TimeoutExpired(command, timeout)
        texts = (path.read_text() for path in outputs)
        return subprocess.CompletedProcess(command, process.exitcode, *texts)


def _main(command, environment, outputs, prepare):
    from some_replay.cli import main

    for number, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND), number)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv = command
    prepare()
    main()
