"""Letting a public function take another type of value, such as a ragged tensor.

Programs may already hold a reference to the function, so it is changed in place: its code moves to a copy,
and it gets code that dispatches to that copy or a handler. A function without handlers is untouched, and
costs nothing.
"""

from __future__ import annotations

import functools
import inspect
import threading
from collections.abc import Callable, Collection, Iterable, Sequence
from types import CodeType, FunctionType
from typing import Any, NamedTuple

_PLACE = "the overloads"  # a constant of the new code, which is replaced by the function's Overloads
_MAX_CACHED_TYPES = 64
_lock = threading.Lock()


@functools.cache
def _chooser(parameters: tuple[str, ...], watched: tuple[int, ...]) -> CodeType:
    """Dispatch code with the function's own parameters, which costs a third of `*args, **kwargs`."""
    listed = ", ".join(parameters)
    test = " or ".join(f"{_PLACE!r}.watches[{parameters[at]}.__class__]" for at in watched)
    text = f"lambda {listed}: {_PLACE!r}.choose({listed}) if {test} else {_PLACE!r}.plain({listed})"
    return next(x for x in compile(text, __file__, "eval").co_consts if isinstance(x, CodeType))


class _Subclasses(dict[type, bool]):
    """A bounded cache of whether a class derives from one of `bases`."""

    def __init__(self, bases: Iterable[type]) -> None:
        self.bases = tuple(bases)

    def __missing__(self, cls: type) -> bool:
        if len(self) >= _MAX_CACHED_TYPES:
            self.clear()
        return self.setdefault(cls, issubclass(cls, self.bases))


class _Handler(NamedTuple):
    takes: _Subclasses
    positions: Sequence[int]
    call: Callable[..., Any]
    in_lists: bool


class Overloads:
    """The handlers of one function. `plain` is the function as it was."""

    def __init__(self, function: Any) -> None:
        code = function.__code__
        if (
            code.co_freevars
            or code.co_kwonlyargcount
            or code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS)
        ):
            raise ValueError(f"{function.__name__} cannot be given handlers for other types.")
        self.plain = FunctionType(code, function.__globals__, function.__name__, function.__defaults__)
        self.parameters: tuple[str, ...] = code.co_varnames[: code.co_argcount]
        self.watches = _Subclasses(())
        self._handlers: list[_Handler] = []
        self._function = function

    def add(
        self,
        types: Collection[type],
        positions: Sequence[int],
        handler: Callable[..., Any],
        in_lists: bool = False,
    ) -> None:
        """Call `handler`, with all arguments by position, if one at `positions` has one of `types`.

        With `in_lists`, the items of a list or tuple argument count too. The newest handler is tried first,
        and passes the call on by returning NotImplemented.
        """
        with _lock:
            self._use([_Handler(_Subclasses(types), positions, handler, in_lists), *self._handlers])

    def remove(self, handler: Callable[..., Any]) -> None:
        """Undo `add`."""
        with _lock:
            self._use([entry for entry in self._handlers if entry.call is not handler])

    def _use(self, handlers: list[_Handler]) -> None:
        self._handlers, code = handlers, self.plain.__code__
        self.watches = _Subclasses(
            cls for x in handlers for cls in (*x.takes.bases, *(list, tuple) * x.in_lists)
        )
        if handlers:
            new = _chooser(self.parameters, tuple(sorted({at for x in handlers for at in x.positions})))
            code = new.replace(
                co_consts=tuple(self if x == _PLACE else x for x in new.co_consts),
                co_name=code.co_name,
                co_filename=code.co_filename,
                co_firstlineno=code.co_firstlineno,
            )
        self._function.__code__ = code

    def choose(self, *args: Any) -> Any:
        """Call the first handler that takes these arguments, or else the plain function."""
        for takes, positions, call, in_lists in self._handlers:
            for at in positions:
                for item in args[at] if in_lists and isinstance(args[at], (list, tuple)) else (args[at],):
                    if takes[type(item)]:
                        break
                else:
                    continue
                if (result := call(*args)) is not NotImplemented:
                    return result
                break
        return self.plain(*args)


def overloads_of(function: Any) -> Overloads:
    """The handlers of a function."""
    with _lock:
        found = vars(function).get("_overloads")
        return found or vars(function).setdefault("_overloads", Overloads(function))
