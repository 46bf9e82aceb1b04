"""Checks of arguments, made at once where the answer is known, and else when the graph runs."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfbind._dispatch.guards.call import INPUT_CHECK
from tfbind._native import errors
from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.static import all_axes, static_value
from tfbind._values.tensor import Tensor


def need_rank(x: Tensor, least: int, argument: str) -> None:
    """Refuse a tensor that is known to have fewer axes than `least`."""
    dims = x._dims
    if dims is not None and len(dims) < least:
        raise ValueError(f"`{argument}` needs at least {least} axes, but has shape {x.shape}.")


def same(first: Any, second: Any) -> Any:
    """Whether two sizes are equal: a bool for ints, and else a tensor, which `==` is not in every graph."""
    if isinstance(first, Tensor) or isinstance(second, Tensor):
        return ops.Equal(first, second)
    return first == second


def asserted(x: Tensor, condition: Any, message: str) -> Tensor:
    """`x`, which in a graph is computed only after `condition` has been found true."""
    return _checked(x, lambda: ops.Identity(x), condition, message)


def _checked(x: Tensor, again: Callable[[], Tensor], condition: Any, message: str) -> Tensor:
    known = static_value(condition)
    if known is not None:
        if not known:
            raise errors.InvalidArgumentError(None, None, message)
        return x
    check = ops.Assert(condition, [message], name=INPUT_CHECK)
    with check.graph.control_dependencies([check]):
        return again()


def as_int32(value: Any) -> Tensor:
    """Sizes or indices in int32. Unlike a cast, this fails for an integer that would wrap around."""
    x = convert_to_tensor(value)
    narrow = x if x.dtype is dtypes.int32 else ops.Cast(x, DstT=dtypes.int32)
    if x.dtype not in (dtypes.int64, dtypes.uint32, dtypes.uint64):
        return narrow
    known = static_value(x)
    if known is None:
        kept = ops.Equal(ops.Cast(narrow, DstT=dtypes.int64), ops.Cast(x, DstT=dtypes.int64))
        fits = ops.All(kept, all_axes(kept))
    else:
        fits = (known.astype("int32") == known).all()
    message = "A size or an index is out of range for the int32 that is needed here."
    # A second cast, since shape inference sees through that and not through Identity.
    return _checked(narrow, lambda: ops.Cast(x, DstT=dtypes.int32), fits, message)
