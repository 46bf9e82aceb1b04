"""Context managers that are written as generators, and clean up no matter where Ctrl-C interrupts."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Generator, Iterator
from typing import Any, Generic, ParamSpec, TypeVar

from tfbind._native.bases import Scope

P = ParamSpec("P")
T = TypeVar("T")


class Block(Scope, contextlib.ContextDecorator, Generic[T]):
    """Runs a new generator up to its `yield` on entry, and closes the generator on exit."""

    def __init__(self, start: Callable[[], Any]) -> None:
        self._start = start
        self._open: list[Generator[T]] = []

    def _recreate_cm(self) -> Block[T]:
        return Block(self._start)

    def _enter(self) -> T:
        self._open.append(self._start())
        try:
            return next(self._open[-1])
        except ValueError:  # the one error after which `_leave` is not called
            del self._open[-1]
            raise

    def _leave(self) -> None:
        if self._open:
            self._open[-1].close()
            del self._open[-1]


def block(generator: Callable[P, Iterator[T]]) -> Callable[P, Block[T]]:
    """Like `contextlib.contextmanager`, for a generator that ends by `finally` or `with` and sees no errors.

    Python can raise KeyboardInterrupt at any call. So make the change inside the `try`, and undo it in the
    `finally` either before any call or with the first call, which must be to a C function.
    """

    @functools.wraps(generator)
    def make(*args: P.args, **kwargs: P.kwargs) -> Block[T]:
        return Block(functools.partial(generator, *args, **kwargs))

    return make
