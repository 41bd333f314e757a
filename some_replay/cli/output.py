"""Progress, problems and the closing summary, on stderr."""

import re
import time
from typing import Self

from some_replay.util.report import Report, Tally

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]+")


def printable(text: str) -> str:
    """One line, with nothing in it that a terminal would obey."""
    return _CONTROL.sub(" ", text)


_REDRAW_SECONDS = 0.1


class ConsoleReport(Report):
    def __init__(self) -> None:
        super().__init__()
        from rich.console import Console  # slow to import, and `--help` needs none of it
        from rich.progress import (
            BarColumn,
            Progress,
            TaskProgressColumn,
            TextColumn,
            TimeRemainingColumn,
        )

        self._console = Console(stderr=True)
        self._progress = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TaskProgressColumn(),
            TimeRemainingColumn(),
            console=self._console,
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            disable=not self._console.is_terminal,
        )
        self._task = self._progress.add_task("Starting", total=None)
        self._drawn = 0.0

    def __enter__(self) -> Self:
        if self._console.is_terminal:
            self._progress.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._console.is_terminal:
            self._progress.stop()

    def say(self, message: str) -> None:
        self._console.out(printable(message), highlight=False)

    def begin(self, step: str, total: int) -> None:
        self._progress.reset(self._task, total=total, description=step)

    def advance(self, units: int, remaining: int | None = None) -> None:
        if remaining is not None:
            done = self._progress.tasks[0].completed + units
            self._progress.update(self._task, total=done + remaining)
        self._progress.advance(self._task, units)
        if time.monotonic() - self._drawn > _REDRAW_SECONDS:
            self._progress.refresh()
            self._drawn = time.monotonic()

    def summarise(self, place: str, tally: Tally) -> None:
        parts = [
            f"{counted(tally.posts, 'post')} ({tally.new:,} new, {tally.embedded:,} embedded)",
            *([counted(tally.profiles, "profile")] if tally.profiles else []),
            *([counted(tally.relations, "relation")] if tally.relations else []),
            *([counted(tally.web_captures, "web capture")] if tally.web_captures else []),
            counted(tally.notices, "notice"),
            *([f"{counted(self.ignored, 'file')} ignored"] if self.ignored else []),
            f"{self.skipped:,} skipped",
        ]
        self.say(f"{place}: {', '.join(parts)}.")

    @property
    def status(self) -> int:
        return 1 if self.skipped else 0


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


BEHIND = "The search index is behind the archive. `some-replay index` updates it."
