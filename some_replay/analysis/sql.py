"""Read-only SQL over what is visible."""

from typing import TYPE_CHECKING

from some_replay.views.library import Reader

if TYPE_CHECKING:
    import pyarrow


def answer(reader: Reader, statement: str) -> "pyarrow.Table":
    raise NotImplementedError
