"""Products of matrices, vectors and tensors."""

from __future__ import annotations

import math
import operator
from typing import Any

from tfbind._values import dtypes, ops
from tfbind._values.arithmetic import batch_matmul
from tfbind._values.convert import convert_to_tensor
from tfbind._values.layout import layout_of
from tfbind._values.operand import Operand
from tfbind._values.static import dims_of, static_value
from tfbind._values.tensor import EagerTensor, Tensor

_SPARSE_KERNEL_DTYPES = (dtypes.float32, dtypes.bfloat16)


def matmul(
    a: Any,
    b: Any,
    transpose_a: bool = False,
    transpose_b: bool = False,
    adjoint_a: bool = False,
    adjoint_b: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    output_type: Any = None,
    grad_a: bool = False,  # noqa: ARG001
    grad_b: bool = False,  # noqa: ARG001
    name: str | None = None,
) -> Tensor:
    """The product of two matrices, or of batches of them that broadcast.

    Args:
        a: Matrices of shape `[..., M, K]`, or a `LinearOperator`.
        b: Matrices of shape `[..., K, N]`, of the same dtype.
        transpose_a, transpose_b: Whether to transpose that input first.
        adjoint_a, adjoint_b: Whether to conjugate and transpose it first.
        a_is_sparse, b_is_sparse: Whether it is mostly zeros.
        output_type: A wider dtype for the result, such as int32 for int8.
        grad_a, grad_b: Ignored hints.
        name: A name for the op in a graph.

    Example:
        >>> tf.matmul([[1, 2]], [[3], [4]]).numpy().tolist()
        [[11]]
    """
    if type(a) is not EagerTensor:
        a = a._as_operand() if isinstance(a, Operand) else convert_to_tensor(a)
    if type(b) is not EagerTensor:
        b = b._as_operand() if isinstance(b, Operand) else convert_to_tensor(b, dtype_hint=a.dtype)
    first, second = layout_of(a._key), layout_of(b._key)
    left, right = first.dims, second.dims
    options = (
        transpose_a or transpose_b or adjoint_a or adjoint_b or a_is_sparse or b_is_sparse or output_type
    )
    if not options and left and right and len(left) == 2 == len(right) and first.dtype is second.dtype:
        return ops.MatMul(a, b, name)
    batched = left is None or right is None or len(left) != 2 or len(right) != 2
    if batched and ((left is not None and len(left) < 2) or (right is not None and len(right) < 2)):
        raise ValueError(f"matmul needs matrices, but got shapes {a.shape} and {b.shape}.")
    if not (adjoint_a or adjoint_b or a_is_sparse or b_is_sparse or output_type) and a.dtype is b.dtype:
        if not (transpose_a or transpose_b):
            return batch_matmul(a, b, name or "MatMul")
        if not batched:
            return ops.MatMul(a, b, transpose_a=transpose_a, transpose_b=transpose_b, name=name)
    if (transpose_a and adjoint_a) or (transpose_b and adjoint_b):
        side = "a" if transpose_a and adjoint_a else "b"
        raise ValueError(f"Set either `transpose_{side}` or `adjoint_{side}`, not both.")
    kinds = a.dtype.base_dtype, b.dtype.base_dtype
    widened = output_type is not None and kinds != (dtypes.as_dtype(output_type),) * 2
    # The kernel for batches can only take adjoints, and the one for matrices only transposes.
    conjugate_a, conjugate_b = (transpose_a, transpose_b) if batched or widened else (adjoint_a, adjoint_b)
    a = ops.Conj(a) if conjugate_a and a.dtype.is_complex else a
    b = ops.Conj(b) if conjugate_b and b.dtype.is_complex else b
    flip_a, flip_b = transpose_a or adjoint_a, transpose_b or adjoint_b
    if widened:
        return ops.BatchMatMulV3(a, b, Tout=output_type, adj_x=flip_a, adj_y=flip_b, name=name or "MatMul")
    if batched:
        return ops.BatchMatMulV2(a, b, adj_x=flip_a, adj_y=flip_b, name=name or "MatMul")
    mixed = kinds[0] is not kinds[1]
    if (a_is_sparse or b_is_sparse or mixed) and all(kind in _SPARSE_KERNEL_DTYPES for kind in kinds):
        hints = {"a_is_sparse": a_is_sparse, "b_is_sparse": b_is_sparse}
        product = ops.SparseMatMul(a, b, transpose_a=flip_a, transpose_b=flip_b, **hints, name=name)
        return product if dtypes.float32 in kinds else ops.Cast(product, DstT=dtypes.bfloat16)
    return ops.MatMul(a, b, transpose_a=flip_a, transpose_b=flip_b, name=name)


def matvec(
    a: Any,
    b: Any,
    transpose_a: bool = False,
    adjoint_a: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    name: str | None = None,
) -> Tensor:
    """The product of matrices `[..., m, n]` and vectors `[..., n]`."""
    column = matmul(a, ops.ExpandDims(b, -1), transpose_a, False, adjoint_a, False, a_is_sparse, b_is_sparse)
    return ops.Squeeze(column, squeeze_dims=(-1,), name=name)


def cross(a: Any, b: Any, name: str | None = None) -> Tensor:
    """The cross products of 3-vectors along the last axis."""
    return ops.Cross(a, b, name=name)


def _contracted_axes(a: Tensor, axes: Any) -> tuple[Any, Any]:
    """The axes of each side, as a list of ints where they are known and else as a vector."""
    known = static_value(axes) if isinstance(axes, Operand) else axes
    if known is None:
        return axes[0], axes[1]
    if hasattr(known, "tolist"):
        known = known.tolist()
    if not isinstance(known, (list, tuple)):
        count = operator.index(known)
        if count < 0 or (a._dims is not None and count > len(a._dims)):
            raise ValueError(f"`axes` must be between 0 and the rank of `a` {a.shape}, but is {count}.")
        return list(range(-count, 0)), list(range(count))
    if len(known) != 2:
        raise ValueError(f"`axes` must be a number or a pair, but is {axes}.")
    sides = []
    for side in known:
        value = static_value(side)
        sides.append(ops.Reshape(side, (-1,)) if value is None else value.reshape(-1).tolist())
    if all(type(side) is list for side in sides) and len(sides[0]) != len(sides[1]):
        raise ValueError(f"`axes` must name as many axes of `a` as of `b`, but is {axes}.")
    return sides[0], sides[1]


def _as_matrix(x: Tensor, axes: Any, axes_last: bool) -> tuple[Tensor, Any]:
    """`x` with `axes` merged on one side and the others on the other, and the sizes of those others."""
    if x._dims is None or type(axes) is not list:
        rank, shape = ops.Rank(x), ops.Shape(x)
        axes = convert_to_tensor(axes, dtypes.int32)
        axes = ops.SelectV2(axes < 0, axes + rank, axes)
        free = ops.ListDiff(ops.Range(0, rank, 1), axes)[0]
        kept = ops.GatherV2(shape, free, 0)
        sizes = [ops.Prod(kept, 0), ops.Prod(ops.GatherV2(shape, axes, 0), 0)]
        x = ops.Transpose(x, ops.ConcatV2([free, axes] if axes_last else [axes, free], 0))
        return ops.Reshape(x, sizes if axes_last else sizes[::-1]), kept
    dims = dims_of(x)
    axes = [axis + len(dims) if axis < 0 else axis for axis in axes]
    if not all(0 <= axis < len(dims) for axis in axes):
        raise IndexError(f"`axes` is out of range for a tensor of shape {x.shape}.")
    free = [axis for axis in range(len(dims)) if axis not in axes]
    kept = [dims[axis] for axis in free]
    sizes = [math.prod(kept), math.prod(dims[axis] for axis in axes)]
    order = free + axes if axes_last else axes + free
    if order != list(range(len(dims))):
        x = ops.Transpose(x, order)
    if len(free) == len(axes) == 1:
        return x, kept
    return ops.Reshape(x, sizes if axes_last else sizes[::-1]), kept


def tensordot(a: Any, b: Any, axes: Any, name: str | None = None) -> Tensor:
    """Sum the products over pairs of axes: the last `axes` of `a` and first of `b`, or `(of_a, of_b)`."""
    a, b = convert_to_tensor(a), convert_to_tensor(b)
    name = name or "Tensordot"
    of_a, of_b = _contracted_axes(a, axes)
    left, rows = _as_matrix(a, of_a, True)
    right, columns = _as_matrix(b, of_b, False)
    if type(rows) is not list or type(columns) is not list:
        shape = ops.ConcatV2([convert_to_tensor(part, dtypes.int32) for part in (rows, columns)], 0)
        return ops.Reshape(matmul(left, right), shape, name=name)
    if len(rows) == len(columns) == 1:
        return matmul(left, right, name=name)
    return ops.Reshape(matmul(left, right), rows + columns, name=name)
