"""Arithmetic and reductions on sparse tensors."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfbind._array._checks import asserted, need_rank
from tfbind._values import dtypes, nest, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.sparse_tensor import SparseTensor
from tfbind._values.static import static_value
from tfbind._values.tensor import Tensor
from tfbind.linalg._matrices import adjoint, matrix_transpose, size_at
from tfbind.sparse._parts import SPARSE, as_sparse, like, parts


def add(a: Any, b: Any, threshold: Any = 0) -> Any:
    """The sum: dense if one side is, and else sparse, without the entries smaller than `threshold`."""
    if not isinstance(a, SPARSE):
        a, b = b, a
    a = as_sparse(a)
    if not isinstance(b, SPARSE):
        return ops.SparseTensorDenseAdd(*parts(a), b)
    b = as_sparse(b)
    threshold = convert_to_tensor(threshold, a.dtype.real_dtype)
    result = SparseTensor(*ops.SparseAdd(*parts(a), *parts(b), threshold))
    result.set_shape(a.shape)
    return result


def maximum(sp_a: Any, sp_b: Any, name: str | None = None) -> SparseTensor:
    """The elementwise maximum of two sparse tensors of one shape."""
    return like(as_sparse(sp_a), *ops.SparseSparseMaximum(*parts(sp_a), *parts(sp_b), name=name))


def minimum(sp_a: Any, sp_b: Any, name: str | None = None) -> SparseTensor:
    """The elementwise minimum of two sparse tensors of one shape."""
    return like(as_sparse(sp_a), *ops.SparseSparseMinimum(*parts(sp_a), *parts(sp_b), name=name))


def softmax(sp_input: Any, name: str | None = None) -> SparseTensor:
    """The softmax along the last axis, over the stored entries only."""
    x = as_sparse(sp_input)
    return x.with_values(ops.SparseSoftmax(*parts(x), name=name))


def _reduce(op: str, sp_input: Any, axis: Any, keepdims: Any, sparse: bool, name: str | None) -> Any:
    indices, values, shape = parts(sp_input)
    axes = ops.Range(0, ops.Size(shape), 1) if axis is None else axis
    result = getattr(ops, op + "Sparse" * bool(sparse))(
        indices, values, shape, axes, keep_dims=bool(keepdims), name=name
    )
    return SparseTensor(*result) if sparse else result


def reduce_sum(
    sp_input: Any,
    axis: Any = None,
    keepdims: Any = None,
    output_is_sparse: bool = False,
    name: str | None = None,
) -> Any:
    """The sum over `axis`, by default all."""
    return _reduce("SparseReduceSum", sp_input, axis, keepdims, output_is_sparse, name)


def reduce_max(
    sp_input: Any,
    axis: Any = None,
    keepdims: Any = None,
    output_is_sparse: bool = False,
    name: str | None = None,
) -> Any:
    """The largest stored entry over `axis`, by default all, or 0 where none is stored."""
    return _reduce("SparseReduceMax", sp_input, axis, keepdims, output_is_sparse, name)


def sparse_dense_matmul(
    sp_a: Any, b: Any, adjoint_a: bool = False, adjoint_b: bool = False, name: str | None = None
) -> Tensor:
    """The dense product of two matrices, of which either one is sparse."""
    if isinstance(b, SPARSE) and not isinstance(sp_a, SPARSE):
        return adjoint(sparse_dense_matmul(b, sp_a, not adjoint_b, not adjoint_a), name)
    return ops.SparseTensorDenseMatMul(*parts(sp_a), b, adjoint_a=adjoint_a, adjoint_b=adjoint_b, name=name)


def sampled_addmm(
    indices: Any,
    values: Any,
    dense_shape: Any,
    mat1: Any,
    mat2: Any,
    beta: Any = 1.0,
    alpha: Any = 1.0,
    output_type: Any = dtypes.float32,
) -> tuple[Tensor, Tensor, Tensor]:
    """`beta * values + alpha * (mat1 @ mat2)` at `indices` only, as (indices, values, dense_shape)."""
    indices, dense_shape = convert_to_tensor(indices), convert_to_tensor(dense_shape)
    values, mat1, mat2 = (
        ops.Cast(convert_to_tensor(x, dtype_hint=output_type), DstT=output_type) for x in (values, mat1, mat2)
    )
    need_rank(mat1, 2, "mat1")
    need_rank(mat2, 2, "mat2")
    sizes, message = [size_at(mat1, -2), size_at(mat2, -1)], "`dense_shape` must be the shape of the product."
    stated, actual = static_value(dense_shape), static_value(sizes)
    if stated is None or actual is None:
        values = asserted(
            values, ops.All(ops.Equal(ops.Cast(dense_shape, DstT=dtypes.int32), sizes), 0), message
        )
    elif stated.tolist() != actual.tolist():
        raise ValueError(f"{message} It is {stated.tolist()}, not {actual.tolist()}.")
    batch = len(mat1.shape) - 2
    rows = ops.GatherV2(mat1, indices[..., 0], -2, batch_dims=batch)
    columns = ops.GatherV2(matrix_transpose(mat2), indices[..., 1], -2, batch_dims=batch)
    return indices, ops.Sum(rows * columns, -1) * alpha + values * beta, dense_shape


def map_values(op: Callable[..., Any], *args: Any, **kwargs: Any) -> SparseTensor:
    """`op` on the values of the sparse arguments, which must all have the same indices."""
    found = [x for x in nest.flatten((args, kwargs)) if isinstance(x, SparseTensor)]
    if not found:
        raise ValueError("map_values needs at least one SparseTensor among its arguments.")
    first, indices = found[0], found[0].indices
    for other in found[1:]:
        for mine, theirs in ((first.indices, other.indices), (first.dense_shape, other.dense_shape)):
            if mine is not theirs:
                same = ops.Equal(ops.Reshape(mine, (-1,)), ops.Reshape(theirs, (-1,)))
                indices = asserted(
                    indices, ops.All(same, 0), "The sparse arguments differ in indices or shape."
                )
    args, kwargs = nest.map_structure(
        lambda x: x.values if isinstance(x, SparseTensor) else x, (args, kwargs)
    )
    return like(first, indices, op(*args, **kwargs))


def _segments(op: str, inputs: list[Any], count: Any, sparse_gradient: bool, name: str | None) -> Tensor:
    if count is not None:
        op, inputs = op + "WithNumSegments", [*inputs, count]
    return getattr(ops, op)(*inputs, sparse_gradient=sparse_gradient or None, name=name)


def segment_sum(
    data: Any,
    indices: Any,
    segment_ids: Any,
    num_segments: Any = None,
    name: str | None = None,
    sparse_gradient: bool = False,
) -> Tensor:
    """The sum of the rows `data[indices]` in each of the sorted `segment_ids`."""
    return _segments("SparseSegmentSum", [data, indices, segment_ids], num_segments, sparse_gradient, name)


def segment_mean(
    data: Any,
    indices: Any,
    segment_ids: Any,
    num_segments: Any = None,
    name: str | None = None,
    sparse_gradient: bool = False,
) -> Tensor:
    """`segment_sum`, divided by the size of each segment."""
    return _segments("SparseSegmentMean", [data, indices, segment_ids], num_segments, sparse_gradient, name)


def segment_sqrt_n(
    data: Any,
    indices: Any,
    segment_ids: Any,
    num_segments: Any = None,
    name: str | None = None,
    sparse_gradient: bool = False,
) -> Tensor:
    """`segment_sum`, divided by the square root of the size of each segment."""
    return _segments("SparseSegmentSqrtN", [data, indices, segment_ids], num_segments, sparse_gradient, name)
