"""The operators that choose among ops. `math` and `linalg` build their public functions on these."""

from __future__ import annotations

import math
from typing import Any

from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_pair, convert_to_tensor
from tfbind._values.tensor import EagerTensor, Tensor


def truediv(x: Any, y: Any, name: str | None = "truediv") -> Tensor:
    """x / y, where integers are first cast to a float that holds them."""
    x, y = convert_pair(x, y)
    return ops.RealDiv(*divisible(x, y), name=name)


def divisible(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
    """The two sides of a true division, in the dtype of its result."""
    dtype = x.dtype.base_dtype
    if dtype is not y.dtype.base_dtype:
        raise TypeError(f"Both sides of a division need one dtype, but got {dtype.name} and {y.dtype.name}.")
    if dtype.is_integer:
        wide = dtypes.float32 if dtype.size <= 2 else dtypes.float64
        x, y = ops.Cast(x, DstT=wide), ops.Cast(y, DstT=wide)
    elif not dtype.is_floating and not dtype.is_complex:
        raise TypeError(f"Tensors of dtype {dtype.name} cannot be divided.")
    return x, y


def absolute(x: Any, name: str | None = "Abs") -> Tensor:
    """|x|, which is real for a complex x."""
    x = convert_to_tensor(x)
    return (
        ops.ComplexAbs(x, Tout=x.dtype.real_dtype, name=name) if x.dtype.is_complex else ops.Abs(x, name=name)
    )


def matmul(a: Any, b: Any, name: str | None = "matmul") -> Tensor:
    """a @ b, for matrices or batches of them."""
    if type(a) is not EagerTensor or type(b) is not EagerTensor:
        a, b = convert_pair(a, b)
    left, right = a._dims, b._dims
    if left is None or right is None or len(left) > 2 or len(right) > 2:
        return batch_matmul(a, b, name)
    if len(left) < 2 or len(right) < 2:
        raise ValueError(f"@ needs matrices, but got shapes {a.shape} and {b.shape}.")
    return ops.MatMul(a, b, name)


def batch_matmul(a: Tensor, b: Tensor, name: str | None) -> Tensor:
    """a @ b for batches. Where one float matrix serves them all, a single product is several times faster."""
    left, right = a._dims, b._dims
    if left and right and len(right) == 2 and left[-1] == right[0] and a.dtype.is_floating:
        if None not in left and None not in right:
            rows = ops.Reshape(a, (math.prod(left[:-1]), left[-1]))
            return ops.Reshape(ops.MatMul(rows, b), (*left[:-1], right[1]), name)
    return ops.BatchMatMulV2(a, b, name)
