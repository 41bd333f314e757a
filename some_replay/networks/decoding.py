"""JSON into typed structs, losing a field rather than a post when the data is odd."""

import json
import re
from typing import Any, TypeVar

import msgspec

from some_replay.errors import UnreadableError

Shape = TypeVar("Shape")

MAX_ODD_FIELDS = 200
_STEP = re.compile(r"\.(\w+)|\[(\d+)\]")


def load_object(payload: bytes) -> dict[str, Any]:
    try:
        document = _load(payload)
    except json.JSONDecodeError as error:
        cut = error.pos >= len(error.doc.rstrip()) or error.msg.startswith("Unterminated")
        cause = "is cut short" if cut else f"is broken at character {error.pos + 1}"
        raise UnreadableError(f"the JSON {cause}") from None
    except UnicodeError:
        raise UnreadableError("the text is not UTF-8") from None
    except (RecursionError, ValueError):
        raise UnreadableError("the JSON is nested too deeply, or holds an absurd number") from None
    if not isinstance(document, dict):
        raise UnreadableError("the JSON is not an object")
    return document


def _load(payload: bytes) -> Any:
    try:
        return msgspec.json.decode(payload)
    except msgspec.DecodeError:
        # Text cut inside an emoji leaves half a surrogate pair, which only `json` accepts.
        text = json.dumps(json.loads(payload), ensure_ascii=False)
        return json.loads(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))


def conform(document: dict[str, Any], shape: type[Shape]) -> Shape:
    """`document` as `shape`, after removing from it each value of the wrong type."""
    for _ in range(MAX_ODD_FIELDS):
        try:
            return msgspec.convert(document, shape, strict=False)
        except msgspec.ValidationError as error:
            _remove(document, str(error))
    raise UnreadableError(f"more than {MAX_ODD_FIELDS} fields have the wrong type")


def _remove(document: Any, complaint: str) -> None:
    _, found, path = complaint.rpartition(" - at `$")
    steps = [name or int(index) for name, index in _STEP.findall(path)]
    if not (found and steps):
        raise UnreadableError(complaint)
    for step in steps[:-1]:
        document = document[step]
    del document[steps[-1]]
