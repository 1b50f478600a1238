"""Training independent members on all the processor's cores."""

import os
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from threading import Event
from typing import TypeVar

from threadpoolctl import threadpool_limits

from bitquorum import progress

Result = TypeVar("Result")


def side_by_side(
    train: Callable[[int, Callable[[], None]], Result], members: int, steps: int, title: str, at_once: int | None = None
) -> list[Result]:
    """Call `train` for each member, with its number and a function that it must call after each of its `steps`.

    No more than `at_once` members are in training at a time, which bounds the memory that they take.
    """
    is_over = Event()
    # Each member's matrices are too small to share out, and one thread gives the same sums on every machine.
    with progress.task(title, members * steps) as advance, threadpool_limits(1):

        def after_step() -> None:
            if is_over.is_set():
                raise CancelledError
            advance()

        with ThreadPoolExecutor(max(1, min(members if at_once is None else at_once, os.cpu_count() or 1))) as pool:
            try:
                return list(pool.map(lambda number: train(number, after_step), range(members)))
            finally:
                is_over.set()  # Otherwise Ctrl-C would wait for the members that are still in training.
