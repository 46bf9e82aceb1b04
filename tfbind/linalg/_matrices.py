"""Building matrices, and taking their transposes, bands and diagonals."""

from __future__ import annotations

import numbers
from typing import Any

import numpy as np

from tfbind._array._checks import as_int32, need_rank
from tfbind._values import dtypes, ops
from tfbind._values.convert import as_operand, convert_to_tensor
from tfbind._values.operand import Operand
from tfbind._values.static import static_value
from tfbind._values.tensor import Tensor


def size_at(x: Tensor, axis: int) -> Any:
    """One size of `x`, whose rank may be unknown: an int, or else an int32 scalar."""
    dims = x._dims
    return ops.Shape(x)[axis] if dims is None or dims[axis] is None else dims[axis]


def eye_like(x: Tensor) -> Tensor:
    """Identity matrices in the shape and dtype of `x`."""
    return ops.MatrixBandPart(ops.OnesLike(x), 0, 0)


def matrix_transpose(a: Any, name: str | None = "matrix_transpose", conjugate: bool = False) -> Tensor:
    """`a` with its last two axes swapped."""
    a = convert_to_tensor(a)
    need_rank(a, 2, "a")
    if a._dims is None:
        rank = ops.Rank(a)
        order = ops.ConcatV2([ops.Range(0, rank - 2, 1), [rank - 1, rank - 2]], 0)
    else:
        rank = len(a._dims)
        order = (*range(rank - 2), rank - 1, rank - 2)
    return (ops.ConjugateTranspose if conjugate and a.dtype.is_complex else ops.Transpose)(
        a, order, name=name
    )


def adjoint(matrix: Any, name: str | None = None) -> Tensor:
    """The conjugate transpose of each matrix."""
    return matrix_transpose(matrix, name, conjugate=True)


def band_part(input: Any, num_lower: Any, num_upper: Any, name: str | None = None) -> Tensor:
    """Zero all but the main diagonal and so many below and above it. A negative count keeps that side."""
    return ops.MatrixBandPart(input, num_lower, num_upper, name=name)


def _padding(value: Any, like: Tensor) -> Any:
    return bool(value) if like.dtype is dtypes.bool and not isinstance(value, Operand) else value


def guarded_offsets(k: Any, x: Tensor) -> Any:
    """`k`, hidden from shape inference where that would calculate with an unknown size of `x` as -1."""
    if x._dims is not None and None not in x._dims[-2:]:
        return k
    known = static_value(k)
    return k if known is None or not known.any() else ops.PlaceholderWithDefault(k, shape=known.shape)


def _band_axis(k: Any) -> tuple[int, ...]:
    """The size of the axis that lists the diagonals of a known band, which a single diagonal lacks."""
    offsets = np.ravel(static_value(k))  # type: ignore[arg-type]
    return (int(offsets[-1] - offsets[0]) + 1,) if offsets[0] != offsets[-1] else ()


def diag(
    diagonal: Any,
    name: str | None = "diag",
    k: Any = 0,
    num_rows: Any = -1,
    num_cols: Any = -1,
    padding_value: Any = 0,
    align: str = "RIGHT_LEFT",
) -> Tensor:
    """Matrices with `diagonal` on diagonal `k`, or on the band `k = (lowest, highest)`."""
    diagonal = convert_to_tensor(diagonal)
    padding = _padding(padding_value, diagonal)
    offsets = guarded_offsets(k, diagonal)
    result = ops.MatrixDiagV3(diagonal, offsets, num_rows, num_cols, padding, align=align, name=name)
    if offsets is not k and diagonal._dims is not None:
        result.set_shape((*diagonal._dims[: -1 - len(_band_axis(k))], None, None))
    return result


def diag_part(
    input: Any, name: str | None = "diag_part", k: Any = 0, padding_value: Any = 0, align: str = "RIGHT_LEFT"
) -> Tensor:
    """Diagonal `k` of each matrix, or the band `k = (lowest, highest)` from the highest down."""
    input = convert_to_tensor(input)
    offsets = guarded_offsets(k, input)
    result = ops.MatrixDiagPartV3(input, offsets, _padding(padding_value, input), align=align, name=name)
    if offsets is not k and input._dims is not None:
        result.set_shape((*input._dims[:-2], *_band_axis(k), None))
    return result


def set_diag(
    input: Any, diagonal: Any, name: str | None = "set_diag", k: Any = 0, align: str = "RIGHT_LEFT"
) -> Tensor:
    """`input` with diagonal `k`, or the band `k = (lowest, highest)`, replaced."""
    input = convert_to_tensor(input)
    result = ops.MatrixSetDiagV3(input, diagonal, guarded_offsets(k, input), align=align, name=name)
    result.set_shape(input.shape)
    return result


def tensor_diag(diagonal: Any, name: str | None = None) -> Tensor:
    """A tensor of twice the rank, with `diagonal[i, ...]` at `[i, ..., i, ...]`."""
    return ops.Diag(diagonal, name=name)


def tensor_diag_part(input: Any, name: str | None = None) -> Tensor:
    """The entries `[i, ..., i, ...]` of a tensor of even rank."""
    return ops.DiagPart(input, name=name)


def trace(x: Any, name: str | None = None) -> Tensor:
    """The sum of each matrix's main diagonal."""
    return ops.Sum(diag_part(x), -1, name=name)


def _size(value: Any, argument: str) -> Any:
    if isinstance(value, Operand):
        value = convert_to_tensor(value)
        known = static_value(value)
        if known is None:
            return as_int32(value)
        value = known[()]
    if not isinstance(value, numbers.Integral) and not hasattr(value, "__index__"):
        raise TypeError(f"`{argument}` must hold integers, but got {value!r}.")
    return value.__index__()


def eye(
    num_rows: Any,
    num_columns: Any = None,
    batch_shape: Any = None,
    dtype: Any = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    """An identity matrix, or a batch of them."""
    rows = _size(num_rows, "num_rows")
    shape: Any = [rows, rows if num_columns is None else _size(num_columns, "num_columns")]
    if isinstance(batch_shape, Operand):
        shape = ops.ConcatV2([as_int32(batch_shape), shape], 0)
    elif batch_shape is not None:
        shape = [_size(size, "batch_shape") for size in batch_shape] + shape
    dtype = dtypes.as_dtype(dtype).base_dtype
    ones = ops.Fill(shape, as_operand(True if dtype.is_bool else 1, dtype))
    return ops.MatrixBandPart(ones, 0, 0, name=name)
