"""Telling the user that a function is traced again and again, and why."""

from __future__ import annotations

import inspect
import itertools
import logging
import reprlib
import weakref
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

from tfbind._values import nest
from tfbind._values.specs import TensorSpec

_SHAPES = "a shape or dtype differed{}: give `input_signature` or `reduce_retracing=True`"
_VALUES = "a Python argument differed{}: pass numbers that change as tensors"


def _shown(value: Any) -> str:
    if isinstance(value, TensorSpec):
        return f"{value.dtype.name}{value.shape}"
    return reprlib.repr(value) if isinstance(value, (int, float, str, bytes, type(None))) else ""


def retrace_cause(signatures: Sequence[Any], name_at: Callable[[int], str]) -> str:
    """What differs between the `(args, kwargs)` of the last two traces, and what to do about it."""
    if not signatures:
        return "the function was new: wrap it in `function` once, outside the loop"
    try:
        old, new = (dict(nest.flatten_with_paths(signature)) for signature in signatures)
    except (TypeError, ValueError):  # the earlier trace has gone with its object, or keys cannot be sorted
        return _VALUES.format("")
    for (is_keyword, key, *inner), value in new.items():
        before, now = _shown(old.get((is_keyword, key, *inner), value)), _shown(value)
        if before != now:
            name = (key if is_keyword else name_at(key)) + "".join(f"[{x!r}]" for x in inner)
            change = f" (`{name}` was {before or 'an object'} and is {now or 'an object'})"
            return (_SHAPES if isinstance(value, TensorSpec) else _VALUES).format(change)
    return _VALUES.format(" (an object, one of its attributes, or the length of a list)")


class RetraceWatch:
    """Warns, twice at most, when five of the last ten calls of one piece of Python were traced."""

    def __init__(self) -> None:
        self.count_call = itertools.count().__next__
        self._traced_at: deque[int] = deque(maxlen=5)
        self._looks = self._warnings = 0

    @property
    def has_traced(self) -> bool:
        """Whether this piece of Python has been traced before."""
        return self._looks > 0

    @staticmethod
    def of(fn: Any) -> RetraceWatch:
        """The watch for a function's code, so that one which is wrapped anew in a loop is noticed."""
        code = getattr(inspect.unwrap(fn), "__code__", None)
        return RetraceWatch() if code is None else _watches.setdefault(code, RetraceWatch())

    def note_trace(self, name: str, cause: str) -> None:
        """Count a call that was traced."""
        self._looks += 1
        self._traced_at.append(self.count_call() - self._looks)
        calls = self._traced_at[-1] - self._traced_at[0] + 1
        if len(self._traced_at) == 5 and calls <= 10 and self._warnings < 2:
            self._warnings += 1
            logging.getLogger("tensorflow").warning(
                f"5 of the last {calls} calls of {name} triggered tf.function retracing, which is slow and "
                f"keeps each trace. This time {cause}."
            )


_watches: weakref.WeakKeyDictionary[Any, RetraceWatch] = weakref.WeakKeyDictionary()
