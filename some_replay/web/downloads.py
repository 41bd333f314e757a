"""An export as the body of a response."""

import errno
import logging
import select
import socket
from collections.abc import Iterator
from itertools import chain
from typing import Any

from some_replay.exports.job import Job
from some_replay.report import Report

_log = logging.getLogger("some_replay")


class DownloadReport(Report):
    """It also ends a download whose visitor has left, though nothing has been sent yet."""

    def __init__(self, environ: dict[str, Any]) -> None:
        super().__init__()
        self._socket = environ.get("gunicorn.socket")

    def advance(self, units: int, remaining: int | None = None) -> None:
        peer = self._socket
        if (
            type(peer) is socket.socket
            and select.select([peer], [], [], 0)[0]
            and not peer.recv(1, socket.MSG_PEEK)
        ):
            raise BrokenPipeError(errno.EPIPE, "the visitor has left")

    def say(self, message: str) -> None:
        _log.warning("In a download: %s", message)


class Download:
    """The server closes this when the response ends, however it ends."""

    def __init__(self, job: Job, running: set[Any]) -> None:
        self._chunks, self._running = job.chunks(), running
        running.add(self)

    def __iter__(self) -> Iterator[bytes]:
        return chain([b""], self._chunks)  # the headers go at once

    def close(self) -> None:
        self._running.discard(self)
        self._chunks.close()
