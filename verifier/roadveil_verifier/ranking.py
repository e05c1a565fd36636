"""Keeping the first few of many things, whichever thread offers them and in whatever order."""

import threading
from bisect import insort
from collections.abc import Callable
from typing import Any, Generic, TypeVar

Kept = TypeVar("Kept")


class First(Generic[Kept]):
    """Those of lowest rank. What would not be kept is not made."""

    def __init__(self, count: int) -> None:
        self._count, self._lock = count, threading.Lock()
        self._ranked: list[tuple[Any, Kept]] = []

    def offer(self, rank: Any, make: Callable[[], Kept]) -> None:
        if len(self._ranked) < self._count or (self._ranked and rank < self._ranked[-1][0]):
            made = make()
            with self._lock:
                insort(self._ranked, (rank, made), key=lambda pair: pair[0])
                del self._ranked[self._count :]

    @property
    def kept(self) -> list[Kept]:
        return [made for _, made in self._ranked]
