"""What converted code calls, as `ag__`. malt chooses these names and their arguments.

Everything here does what Python would, unless it meets a tensor while a graph is being built.
"""

from __future__ import annotations

import builtins
import functools
import sys
from collections.abc import Callable
from typing import Any

from tfbind._runtime.state import local
from tfbind._tensor_array import TensorArray
from tfbind._tracing.autograph.conversion import converted
from tfbind._tracing.autograph.statements import for_stmt, if_stmt, is_staged, while_stmt
from tfbind._tracing.autograph.undefined import Undefined, UndefinedReturnValue
from tfbind._tracing.branches import cond
from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor

__all__ = ["Undefined", "UndefinedReturnValue", "for_stmt", "if_stmt", "while_stmt"]

Thunk = Callable[[], Any]
STD = None


class FunctionScope:
    """Surrounds the body of each converted function."""

    def __init__(self, *_: Any) -> None:
        pass

    def __enter__(self) -> FunctionScope:
        return self

    def __exit__(self, *exception: object) -> None:
        pass

    def ret(self, value: Any, _: Any) -> Any:
        """What the function returns."""
        return None if isinstance(value, UndefinedReturnValue) else value


def with_function_scope(thunk: Callable[[FunctionScope], Any], *_: Any) -> Any:
    """The value of a lambda's body."""
    return thunk(FunctionScope())


def autograph_artifact(fn: Any) -> Any:
    """A nested function, which has been converted with the one around it."""
    return fn


def ld(value: Any) -> Any:
    """The value of a variable."""
    if type(value) is Undefined:
        raise UnboundLocalError(f"`{value.name}` is used before it is given a value.")
    return value


def ldu(load: Thunk, name: str) -> Any:
    """The value of an attribute or item that may not exist yet."""
    try:
        return load()
    except (LookupError, AttributeError, NameError):
        return Undefined(name)


def caught() -> BaseException | None:
    """The exception that is being handled."""
    return sys.exc_info()[1]


def not_(value: Any) -> Any:
    """`not value`."""
    return ops.LogicalNot(value) if is_staged(value) else not value


def and_(left: Thunk, right: Thunk) -> Any:
    """`left() and right()`."""
    value = left()
    return cond(value, right, lambda: value) if is_staged(value) else value and right()


def or_(left: Thunk, right: Thunk) -> Any:
    """`left() or right()`."""
    value = left()
    return cond(value, lambda: value, right) if is_staged(value) else value or right()


def if_exp(test: Any, if_true: Thunk, if_false: Thunk, _: str) -> Any:
    """`if_true() if test else if_false()`."""
    if is_staged(test):
        return cond(test, if_true, if_false)
    return if_true() if test else if_false()


def _number(value: Any, dtype: dtypes.DType) -> Any:
    if value.dtype is dtypes.string:
        return ops.StringToNumber(value, out_type=dtype)
    return ops.Cast(value, DstT=dtype)


def _len(value: Any) -> Any:
    dims = value.shape._dims
    if dims == ():
        raise ValueError(f"len() needs a tensor of at least one axis, but got {value!r}.")
    return ops.Shape(value)[0] if dims is None or dims[0] is None else dims[0]


def _range(*bounds: Any) -> Any:
    dtype = next(bound.dtype.base_dtype for bound in bounds if is_staged(bound))
    start, stop, step = (0, *bounds, 1) if len(bounds) == 1 else (*bounds, 1)[:3]
    start, stop, step = (convert_to_tensor(bound, dtype) for bound in (start, stop, step))
    return ops.Range(start, ops.SelectV2(step > 0, ops.Maximum(start, stop), ops.Minimum(start, stop)), step)


def _extreme(of_two: str, of_all: str, *values: Any) -> Any:
    return (
        functools.reduce(getattr(ops, of_two), values) if values[1:] else getattr(ops, of_all)(values[0], 0)
    )


_FOR_TENSORS: dict[Any, Callable[..., Any]] = {
    int: lambda value: _number(value, dtypes.int32),
    float: lambda value: _number(value, dtypes.float32),
    len: _len,
    range: _range,
    max: functools.partial(_extreme, "Maximum", "Max"),
    min: functools.partial(_extreme, "Minimum", "Min"),
}
_BUILTINS = {id(builtin) for builtin in (*_FOR_TENSORS, enumerate, zip)}


def _builtin(fn: Any, /, *args: Any, **kwargs: Any) -> Any:
    if local.graph is not None and args:
        if fn is builtins.enumerate:
            if hasattr(args[0], "_traced_for") and hasattr(args[0], "enumerate"):
                return args[0].enumerate(*args[1:], **kwargs)
        elif fn is builtins.zip:
            if not kwargs and all(hasattr(arg, "_traced_for") and hasattr(arg, "zip") for arg in args):
                return args[0].zip(args)
        elif fn is builtins.len and isinstance(args[0], TensorArray):
            return args[0].size()
        elif not kwargs and any(map(is_staged, args)):
            return _FOR_TENSORS[fn](*args)
    return fn(*args, **kwargs)


def callee(fn: Any) -> Any:
    """What to call instead of `fn`."""
    if local.graph is None:
        return fn
    return functools.partial(_builtin, fn) if id(fn) in _BUILTINS else converted(fn)
