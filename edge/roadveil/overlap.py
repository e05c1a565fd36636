"""Letting stages run side by side, with a bound on what waits between them."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import repeat, takewhile
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_END: Any = object()


@contextmanager
def map_ahead(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int, ahead: int
) -> Iterator[Iterator[Result]]:
    """`map` on other threads, at most `ahead` items ahead; on this one if `threads` is 0.

    Exceptions surface in the consumer. Leaving the block waits for the work that has begun.
    """
    if not threads:
        yield map(work, items)
        return
    pool = ThreadPoolExecutor(threads, "roadveil")

    def results() -> Iterator[Result]:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    try:
        yield results()
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def prefetch(stream: Iterator[Item], ahead: int) -> Iterator[Iterator[Item]]:
    """The same stream, produced on its own thread unless `ahead` is 0."""
    with map_ahead(lambda _: next(stream, _END), repeat(None), min(ahead, 1), ahead) as items:
        yield takewhile(lambda item: item is not _END, items)
