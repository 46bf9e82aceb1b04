"""Assertions on the values of tensors."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from tfbind._native import errors
from tfbind._values import dtypes, ops
from tfbind._values.arithmetic import absolute
from tfbind._values.convert import as_operand, convert_to_tensor
from tfbind._values.operand import Operand
from tfbind._values.static import all_axes, static_value
from tfbind._values.tensor import Tensor

_RELATIONS: dict[str, tuple[str, Callable[[Any, Any], Any]]] = {
    "==": ("Equal", operator.eq),
    "!=": ("NotEqual", operator.ne),
    "<": ("Less", operator.lt),
    "<=": ("LessEqual", operator.le),
    ">": ("Greater", operator.gt),
    ">=": ("GreaterEqual", operator.ge),
}


def Assert(condition: Any, data: Any, summarize: int | None = None, name: str | None = None) -> Any:
    """Raise InvalidArgumentError, showing `summarize` items of each of `data`, unless `condition` holds.

    In a graph the result is the op that makes this check, as it is for every `assert_*` function.
    """
    condition = convert_to_tensor(condition)
    if condition.dtype is not dtypes.bool:
        condition = ops.Cast(condition, DstT=dtypes.bool)
    if condition._dims != ():
        condition = ops.All(condition, all_axes(condition))
    items = [data] if isinstance(data, (str, bytes)) or getattr(data, "shape", None) == () else list(data)
    return ops.Assert(condition, items or [""], summarize=summarize, name=name)


def _failure(
    held: np.ndarray, claim: str, shown: dict[str, Tensor], message: Any, summarize: int | None
) -> errors.OpError:
    limit = 3 if summarize is None else held.size if summarize < 0 else summarize
    where = np.argwhere(~held)[:limit]
    if isinstance(message, Tensor):
        message = static_value(message)
    lines = [] if message is None else [str(message)]
    count = held.size - np.count_nonzero(held)
    lines.append(f"Condition {claim} did not hold element-wise: it fails for {count} of {held.size}.")
    if held.ndim:
        lines.append(f"first at {where.tolist()}")
    for label, tensor in shown.items():
        values = np.broadcast_to(np.asarray(static_value(tensor)), held.shape)
        lines.append(f"{label}: {values[~held][:limit] if held.ndim else values}")
    return errors.InvalidArgumentError(None, None, "\n".join(lines))


def _check(
    held: Tensor,
    known: Any,
    claim: str,
    shown: dict[str, Tensor],
    message: Any,
    summarize: int | None,
    name: str | None,
) -> Any:
    """Fail now if `known`, the value of `held`, is there to see; otherwise when `held` is computed."""
    if known is None:
        data: list[Any] = [] if message is None else [message]
        data.append(f"Condition {claim} did not hold element-wise.")
        for label, tensor in shown.items():
            data += [f"{label}:", tensor]
        return Assert(held, data, 2**31 - 1 if (summarize or 0) < 0 else summarize, name)
    if not np.all(known):
        raise _failure(np.asarray(known), claim, shown, message, summarize)
    return ops.NoOp(name=name)


def _compare(x: Any, relation: str, y: Any, message: Any, summarize: int | None, name: str | None) -> Any:
    """Check `x relation y`, where a y of None is zero."""
    x = convert_to_tensor(x)
    shown = {"x": x} if y is None else {"x": x, "y": convert_to_tensor(y)}
    other = as_operand(0, x.dtype.base_dtype) if y is None else shown["y"]
    op_name, on_arrays = _RELATIONS[relation]
    held = getattr(ops, op_name)(x, other)
    known = static_value(held)
    if known is None:
        left, right = static_value(x), static_value(other)
        known = None if left is None or right is None else on_arrays(left, right)
    return _check(held, known, f"x {relation} {'0' if y is None else 'y'}", shown, message, summarize, name)


def assert_equal(
    x: Any, y: Any, message: Any = None, summarize: int | None = None, name: str | None = None
) -> Any:
    """Check that each element of `x` equals that of `y`. As in TensorFlow, `x is y` passes, NaN or not."""
    if x is y and isinstance(x, (Operand, np.ndarray, list)):
        return ops.NoOp(name=name)
    return _compare(x, "==", convert_to_tensor(y), message, summarize, name)


def assert_none_equal(
    x: Any, y: Any, summarize: int | None = None, message: Any = None, name: str | None = None
) -> Any:
    """Check that each element of `x` differs from that of `y`."""
    return _compare(x, "!=", convert_to_tensor(y), message, summarize, name)


def assert_less(
    x: Any, y: Any, message: Any = None, summarize: int | None = None, name: str | None = None
) -> Any:
    """Check that each element of `x` is below that of `y`."""
    return _compare(x, "<", convert_to_tensor(y), message, summarize, name)


def assert_less_equal(
    x: Any, y: Any, message: Any = None, summarize: int | None = None, name: str | None = None
) -> Any:
    """Check that each element of `x` is at most that of `y`."""
    return _compare(x, "<=", convert_to_tensor(y), message, summarize, name)


def assert_greater(
    x: Any, y: Any, message: Any = None, summarize: int | None = None, name: str | None = None
) -> Any:
    """Check that each element of `x` is above that of `y`."""
    return _compare(x, ">", convert_to_tensor(y), message, summarize, name)


def assert_greater_equal(
    x: Any, y: Any, message: Any = None, summarize: int | None = None, name: str | None = None
) -> Any:
    """Check that each element of `x` is at least that of `y`."""
    return _compare(x, ">=", convert_to_tensor(y), message, summarize, name)


def assert_positive(
    x: Any, message: Any = None, summarize: int | None = None, name: str | None = None
) -> Any:
    """Check that each element of `x` is above zero."""
    return _compare(x, ">", None, message, summarize, name)


def assert_negative(
    x: Any, message: Any = None, summarize: int | None = None, name: str | None = None
) -> Any:
    """Check that each element of `x` is below zero."""
    return _compare(x, "<", None, message, summarize, name)


def assert_non_negative(
    x: Any, message: Any = None, summarize: int | None = None, name: str | None = None
) -> Any:
    """Check that each element of `x` is at least zero."""
    return _compare(x, ">=", None, message, summarize, name)


def assert_non_positive(
    x: Any, message: Any = None, summarize: int | None = None, name: str | None = None
) -> Any:
    """Check that each element of `x` is at most zero."""
    return _compare(x, "<=", None, message, summarize, name)


def assert_near(
    x: Any,
    y: Any,
    rtol: Any = None,
    atol: Any = None,
    message: Any = None,
    summarize: int | None = None,
    name: str | None = None,
) -> Any:
    """Check that |x - y| <= atol + rtol * |y|. Both tolerances default to ten times the dtype's epsilon."""
    x = convert_to_tensor(x)
    y = convert_to_tensor(y, x.dtype)
    real = x.dtype.real_dtype
    if not real.is_floating:
        raise ValueError(f"assert_near compares floats or complex numbers, not {x.dtype.name}.")
    default = 10 * float(real._range().eps)
    rtol, atol = (convert_to_tensor(default if bound is None else bound, real) for bound in (rtol, atol))
    held = absolute(x - y) <= atol + rtol * absolute(y)
    shown = {"x": x, "y": y, "rtol": rtol, "atol": atol}
    return _check(held, static_value(held), "|x - y| <= atol + rtol * |y|", shown, message, summarize, name)


def check_numerics(tensor: Any, message: str, name: str | None = None) -> Tensor:
    """`tensor` itself, or InvalidArgumentError with `message` if it holds a NaN or an infinity."""
    return ops.CheckNumerics(tensor, message=message, name=name)


def assert_all_finite(x: Any, message: str, name: str | None = None) -> Tensor:
    """`x` itself, or InvalidArgumentError with `message` if it holds a NaN or an infinity."""
    return ops.CheckNumerics(x, message=message, name=name)
