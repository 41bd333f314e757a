"""Networks and harvesters are found by their entry points, ours and others' alike."""

import logging
import re
from collections.abc import Callable
from typing import Generic, Protocol, TypeVar

from msgspec import Struct

_is_name = re.compile(r"[a-z0-9]{1,30}").fullmatch


class Named(Protocol):
    name: str


Plugin = TypeVar("Plugin", bound=Named)


class Found(Struct, Generic[Plugin]):
    """The plugins of one group that loaded, and the problems of those that did not."""

    plugins: dict[str, Plugin]
    problems: dict[str, str]  # by name: why it is skipped


def load(group: str, kind: type[Plugin], check: Callable[[Plugin], None]) -> Found[Plugin]:
    """Loads an instance of each class in an entry point group. `check` raises if one is unfit."""
    from importlib.metadata import entry_points
    from multiprocessing import parent_process

    found = Found[Plugin]({}, {})
    # Ours come first, so that no other can take their names.
    for point in sorted(
        entry_points(group=group), key=lambda p: (not p.value.startswith("some_replay."), p.name)
    ):
        try:
            if point.name in found.plugins:
                raise ValueError("another has that name")
            plugin = point.load()()
            if not isinstance(plugin, kind):
                raise TypeError(f"it is no {kind.__name__}")
            if plugin.name != point.name or not _is_name(point.name):
                raise ValueError("its `name` must be its entry point's, in a-z and 0-9")
            check(plugin)
        except (Exception, SystemExit) as error:
            problem = found.problems[point.name] = (
                f'The {kind.__name__.lower()} plugin "{point.name}" ({point.value}) is skipped: '
                f"{type(error).__name__}: {error}"
            )
            if parent_process() is None:  # workers would say it again
                logging.getLogger(__name__).warning(problem)
        else:
            found.plugins[point.name] = plugin
    return found
