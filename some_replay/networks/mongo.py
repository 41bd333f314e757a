"""Undoes MongoDB's Extended JSON, in which mongoexport wraps numbers, dates and its own ids."""

import math
import re
from collections.abc import Callable
from typing import Any

from some_replay import times

_WRAPPER = re.compile(rb'\$(?:number(?:Int|Long|Double|Decimal)|date|oid)"')
# A double has lost an id's last digits. As a float, it is not taken for one.
_NUMBERS = {"$numberInt": int, "$numberLong": int, "$numberDouble": float, "$numberDecimal": float}


def may_be_wrapped(payload: bytes) -> bool:
    return b"$" in payload and bool(_WRAPPER.search(payload))


def unwrapped(document: Any, payload: bytes) -> Any:
    """Returns the document of a payload without MongoDB's wrappers, or None if it has none."""
    if may_be_wrapped(payload) and (plain := _plain(document)) != document:
        return plain
    return None


def _plain(value: Any) -> Any:
    """Returns a value as it was before MongoDB held it. A date becomes ISO 8601."""
    if type(value) is list:
        return list(map(_plain, value))
    if type(value) is not dict:
        return value
    if len(value) == 1:
        ((key, inner),) = value.items()
        if key == "$date":
            return _date(_plain(inner))
        if key in _NUMBERS:
            return _number(_NUMBERS[key], inner)
    return {key: _plain(each) for key, each in value.items() if not _is_object_id(each)}


def _is_object_id(value: Any) -> bool:
    return type(value) is dict and "$oid" in value


def _date(value: Any) -> Any:
    if type(value) is not int:
        return value
    seconds = times.plausible(value // 1000)
    return times.iso(seconds) if seconds else None


def _number(kind: Callable[[str], float], text: Any) -> float | None:
    try:
        return number if math.isfinite(number := kind(str(text))) else None
    except (ValueError, OverflowError):
        return None
