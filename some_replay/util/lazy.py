"""`functools.cached_property` without its lock, which Python 3.11 shares among all instances."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class lazy(Generic[T]):
    def __init__(self, work: Callable[[Any], T]) -> None:
        self._work, self._name = work, work.__name__

    def __get__(self, instance: object, _: object = None) -> T:
        value = vars(instance)[self._name] = self._work(instance)
        return value
