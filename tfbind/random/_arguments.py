"""The handling of arguments that stateful ops, stateless ops and generators share."""

from __future__ import annotations

from typing import Any

from tfbind._runtime.state import local
from tfbind._values import dtypes, ops
from tfbind._values.convert import as_operand, convert_to_tensor
from tfbind._values.dtypes import DType, as_dtype
from tfbind._values.static import shape_of
from tfbind._values.tensor import Tensor

FLOATS = dtypes.float16, dtypes.bfloat16, dtypes.float32, dtypes.float64
INTEGERS = dtypes.int32, dtypes.int64


def shape_input(shape: Any) -> Tensor:
    """A shape as an integer vector, also when it is empty."""
    hint = dtypes.int32 if isinstance(shape, (list, tuple)) and not shape else None
    if local.graph is None:
        return as_operand(shape, hint)
    return convert_to_tensor(shape, hint, name="shape")


def parameter(value: Any, dtype: DType, name: str) -> Any:
    """A distribution's parameter. An eager number stays one, so that `rescaled` can skip a 0 or a 1."""
    if local.graph is None and type(value) in (float, int) and dtype.is_floating:
        return value
    return convert_to_tensor(value, dtype, name=name)


def rescaled(samples: Tensor, scale: Any, offset: Any, name: str | None) -> Tensor:
    """`samples * scale + offset`, without the steps that a plain 1 or 0 makes idle."""
    if type(scale) not in (float, int) or scale != 1:
        samples = ops.Mul(samples, scale, name="mul")
    if type(offset) not in (float, int) or offset != 0:
        samples = ops.AddV2(samples, offset, name=name)
    return samples


def spread(samples: Tensor, minval: Any, maxval: Any, name: str | None) -> Tensor:
    """Samples of [0, 1) moved to [minval, maxval). The width is rounded in the samples' dtype."""
    if type(minval) in (float, int) and minval == 0:
        return rescaled(samples, maxval, 0, name)
    width = ops.Sub(as_operand(maxval, samples.dtype), minval, name="sub")
    return rescaled(samples, width, minval, name)


def one_of(dtype: Any, allowed: tuple[DType, ...]) -> DType:
    """`dtype` as a DType, which must be among those allowed."""
    dtype = as_dtype(dtype)
    if dtype not in allowed:
        raise ValueError(f"`dtype` must be one of {[item.name for item in allowed]}, but is {dtype.name}.")
    return dtype


def broadcast_with(x: Tensor, other: Tensor) -> Tensor:
    """`x` in the shape that it and `other` broadcast to."""
    if other._dims == ():
        return x
    return ops.BroadcastTo(x, ops.BroadcastArgs(shape_input(shape_of(x)), shape_input(shape_of(other))))
