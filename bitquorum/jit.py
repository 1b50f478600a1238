"""Compiling inner loops with numba."""

from collections.abc import Callable
from typing import Any, ParamSpec, Protocol, TypeVar, cast

import numba

P = ParamSpec("P")
R = TypeVar("R")


class Compiled(Protocol[P, R]):
    """A compiled function. `py_func` is the same function in plain Python."""

    py_func: Callable[P, R]

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R: ...


def njit(**options: Any) -> Callable[[Callable[P, R]], Compiled[P, R]]:
    """Return numba's decorator with these options. It keeps the machine code for later runs, if there is a place."""

    def compiled(function: Callable[P, R]) -> Compiled[P, R]:
        try:
            return cast(Compiled[P, R], numba.njit(cache=True, **options)(function))
        except RuntimeError:  # Neither the install nor the home can be written.
            return cast(Compiled[P, R], numba.njit(**options)(function))

    return compiled
