"""Shape arithmetic that array functions and their gradient rules share."""

from __future__ import annotations

import math
from typing import Any

from tfbind._array._checks import as_int32
from tfbind._native import errors
from tfbind._values import dtypes, ops
from tfbind._values.convert import as_operand
from tfbind._values.sparse_tensor import SparseTensor
from tfbind._values.static import static_value
from tfbind._values.tensor import Tensor


def is_sparse(value: Any) -> bool:
    """Whether `value` is a SparseTensor."""
    return isinstance(value, SparseTensor)


def product(sizes: Any) -> Any:
    """The product of a part of what `shape_of` gives: an int for a tuple, a scalar for a vector."""
    return math.prod(sizes) if type(sizes) is tuple else ops.Prod(sizes, 0)


def joined(*parts: Any) -> Any:
    """One shape from int32 vectors and tuples of sizes. It is a tuple unless a part is a vector."""
    if all(type(part) is tuple for part in parts):
        return sum(parts, ())
    return ops.ConcatV2([as_operand(part, dtypes.int32) for part in parts], 0)


def one_differs(rank: Any, axis: Any, size: Any, others: int = 1) -> Any:
    """A shape of `rank` sizes that is `size` at `axis`, which may be negative, and `others` elsewhere."""
    if type(rank) is int and type(axis) is int:
        return tuple(size if at == axis % rank else others for at in range(rank))
    return ops.OneHot(axis % rank, rank, as_operand(size, dtypes.int32), others)


def int_or_scalar(value: Any) -> Any:
    """An integer argument as an int where its value is known, and else as an int32 tensor."""
    known = static_value(value)
    return as_int32(value) if known is None else int(known.item())


def check_axis(axis: int, rank: int | None) -> None:
    """Raise ValueError unless `axis` is one of `rank` axes, counted from either end."""
    if rank is not None and not -rank <= axis < rank:
        raise ValueError(f"`axis` must be at least {-rank} and below {rank}, but is {axis}.")


def invalid(message: str) -> errors.InvalidArgumentError:
    """The error for a bad input that TensorFlow leaves to a kernel, and that we can explain better."""
    return errors.InvalidArgumentError(None, None, message)


def bad_indices(policy: str | bytes) -> dict[str, Any]:
    """The attr for a `bad_indices_policy`. It is left out by default, since older libraries lack it."""
    return {"bad_indices_policy": policy} if policy else {}


def shape_tensor(shape: Any, dtype: dtypes.DType) -> Tensor:
    """What `shape_of` gives as an op's input of an integer dtype."""
    if type(shape) is tuple:
        return as_operand(shape, dtype)
    return shape if dtype is dtypes.int32 else ops.Cast(shape, DstT=dtype)


def from_start(axis: Any, rank: Any) -> Tensor:
    """An axis as a count from the start. Unlike `axis % rank`, this fails for one that is out of range."""
    return ops.Range(0, rank, 1)[axis]


def swap_with_last(rank: Any, axis: Any) -> Any:
    """The permutation that exchanges an axis with the last, or None if that is known to be the same axis."""
    if type(axis) is int and (axis == -1 or (type(rank) is int and axis == rank - 1)):
        return None
    if type(axis) is type(rank) is int:
        order = list(range(rank))
        order[axis], order[-1] = order[-1], order[axis]
        return tuple(order)
    at = from_start(axis, rank)
    return ops.TensorScatterUpdate(ops.Range(0, rank, 1), [[at], [rank - 1]], [rank - 1, at])
