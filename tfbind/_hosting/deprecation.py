"""The decorators with which a library marks its own deprecated functions. Each warns once."""

from __future__ import annotations

import contextlib
import functools
import inspect
from collections.abc import Callable
from typing import Any

import tfbind as tf

silence = contextlib.nullcontext  # libraries use it around their own calls, and one warning is no harm


def _marking(instructions: str, applies: Callable[[dict[str, Any]], bool] | None = None) -> Any:
    def mark(function: Any) -> Any:
        if isinstance(function, type):
            function.__init__ = mark(function.__init__)  # type: ignore[misc]
            return function
        signature, pending = inspect.signature(function), [instructions]

        @functools.wraps(function)
        def marked(*args: Any, **kwargs: Any) -> Any:
            if pending and (applies is None or applies(dict(zip(signature.parameters, args)) | kwargs)):
                tf.get_logger().warning(f"This use of {function.__qualname__} is deprecated. {pending.pop()}")
            return function(*args, **kwargs)

        marked.__signature__ = signature  # type: ignore[attr-defined]
        return marked

    return mark


def deprecated(_date: Any, instructions: str, **_: Any) -> Any:
    """For any call."""
    return _marking(instructions)


def deprecated_args(_date: Any, instructions: str, *names: Any, **_: Any) -> Any:
    """For a call with one of these arguments. A pair is a name and the value that it may still have."""
    allowed: dict[str, Any] = dict(name if isinstance(name, tuple) else (name, None) for name in names)
    return _marking(instructions, lambda given: any(given.get(k, x) is not x for k, x in allowed.items()))


def deprecated_arg_values(_date: Any, instructions: str, warn_once: bool = True, **values: Any) -> Any:  # noqa: ARG001
    """For a call in which an argument has one of these values."""
    return _marking(instructions, lambda given: any(given.get(k, given) is x for k, x in values.items()))


def deprecated_alias(deprecated_name: str, name: str, func_or_class: Any, **_: Any) -> Any:
    """The function or class under its old name."""
    is_class = isinstance(func_or_class, type)
    alias = type(func_or_class)(deprecated_name, (func_or_class,), {}) if is_class else func_or_class
    return _marking(f"Use {name}.")(alias)
