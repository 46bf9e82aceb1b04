"""Making sparse tensors, and moving their entries."""

from __future__ import annotations

from typing import Any

from tfbind._array._checks import asserted
from tfbind._array._common import from_start, int_or_scalar
from tfbind._native import errors
from tfbind._values import dtypes, ops
from tfbind._values.convert import as_operand, convert_to_tensor
from tfbind._values.indexed_slices import IndexedSlices
from tfbind._values.sparse_tensor import SparseTensor
from tfbind._values.static import static_value
from tfbind._values.tensor import Tensor
from tfbind.sparse._parts import as_sparse, like, parts


def _int64(value: Any) -> Tensor:
    return ops.Cast(convert_to_tensor(value, dtype_hint=dtypes.int64), DstT=dtypes.int64)


def from_dense(tensor: Any, name: str | None = None) -> SparseTensor:
    """The entries of a tensor that are not zero, False or empty."""
    x = convert_to_tensor(tensor)
    indices = ops.Where(ops.NotEqual(x, ops.ZerosLike(x)))
    result = SparseTensor(indices, ops.GatherNd(x, indices, name=name), ops.Shape(x, out_type=dtypes.int64))
    result.set_shape(x.shape)
    return result


def to_dense(
    sp_input: Any, default_value: Any = None, validate_indices: bool = True, name: str | None = None
) -> Tensor:
    """A dense tensor, with `default_value` or zero elsewhere. The indices must be in order, and distinct."""
    x = as_sparse(sp_input)
    if default_value is None:
        default_value = as_operand(
            "" if x.dtype is dtypes.string else False if x.dtype.is_bool else 0, x.dtype
        )
    dense = ops.SparseToDense(
        x.indices, x.dense_shape, x.values, default_value, validate_indices=validate_indices, name=name
    )
    dense.set_shape(x.shape)
    return dense


def to_indicator(sp_input: Any, vocab_size: Any, name: str | None = None) -> Tensor:
    """Booleans `[..., vocab_size]` that mark the ids held along the last axis."""
    indices, ids, shape = parts(sp_input)
    indices = ops.ConcatV2([indices[:, :-1], _int64(ids)[:, None]], 1)
    shape = ops.ConcatV2([shape[:-1], [_int64(vocab_size)]], 0)
    return ops.SparseToDense(indices, shape, True, False, validate_indices=False, name=name)


def eye(
    num_rows: Any, num_columns: Any = None, dtype: Any = dtypes.float32, name: str | None = None
) -> SparseTensor:
    """A sparse identity matrix."""
    shape = [_int64(num_rows), _int64(num_rows if num_columns is None else num_columns)]
    steps = ops.Range(0, ops.Minimum(*shape), 1)
    return SparseTensor(
        ops.Pack([steps, steps], axis=1), ops.Cast(ops.OnesLike(steps), DstT=dtype, name=name), shape
    )


def reorder(sp_input: Any, name: str | None = None) -> SparseTensor:
    """The same tensor with its entries in row-major order."""
    x = as_sparse(sp_input)
    return like(x, *ops.SparseReorder(*parts(x), name=name))


def reshape(sp_input: Any, shape: Any, name: str | None = None) -> SparseTensor:
    """The same entries in another shape, of which one size may be -1."""
    x, shape = as_sparse(sp_input), _int64(shape)
    indices, dense_shape = ops.SparseReshape(x.indices, x.dense_shape, shape, name=name)
    result = SparseTensor(indices, x.values, dense_shape)
    wanted = static_value(shape)
    if wanted is not None:
        sizes = [None if size < 0 else size for size in wanted.tolist()]
        others, total = int(wanted[wanted >= 0].prod()), x.shape.num_elements()
        if sizes.count(None) == 1 and others and total is not None:
            sizes[sizes.index(None)] = total // others
        result.set_shape(sizes)
    return result


def reset_shape(sp_input: Any, new_shape: Any = None) -> SparseTensor:
    """The same entries in a shape that is at least as large, or else in the smallest that holds them."""
    indices, values, shape = parts(sp_input)
    if new_shape is None:
        return SparseTensor(indices, values, ops.Maximum(ops.Max(indices, 0), -1) + 1)
    result = SparseTensor(indices, values, _int64(new_shape))
    old, new = static_value(shape), static_value(result.dense_shape)
    if old is not None and new is not None:
        if (new < old).any():
            raise ValueError(f"`new_shape` {new.tolist()} is smaller than the shape {old.tolist()}.")
        return result
    grows = ops.All(result.dense_shape >= shape, 0)
    return like(result, asserted(indices, grows, "`new_shape` is smaller than the shape."), values)


def transpose(sp_input: Any, perm: Any = None, name: str | None = None) -> SparseTensor:
    """The tensor with its axes in the order `perm`, by default reversed."""
    x = as_sparse(sp_input)
    if perm is None:
        rank = x.shape.rank
        perm = ops.Range(0, ops.Size(x.dense_shape), 1)[::-1] if rank is None else list(range(rank))[::-1]
    result = SparseTensor(ops.GatherV2(x.indices, perm, 1), x.values, ops.GatherV2(x.dense_shape, perm, 0))
    order = static_value(perm)
    if order is not None and x.shape.rank is not None:
        result.set_shape([x.shape[axis] for axis in order.tolist()])
    return reorder(result, name)


def expand_dims(sp_input: Any, axis: Any = None, name: str | None = None) -> SparseTensor:
    """The tensor with a new axis of size 1, by default the last."""
    x = as_sparse(sp_input)
    indices, values, shape = parts(x)
    known, rank = static_value(-1 if axis is None else axis), x.shape.rank
    at: Any
    if known is None or rank is None:
        at = from_start(int_or_scalar(-1 if axis is None else axis), ops.Size(shape) + 1)
    elif -rank - 1 <= known <= rank:
        at = int(known) % (rank + 1)
    else:
        raise errors.InvalidArgumentError(None, None, f"`axis` {known} is out of range for shape {x.shape}.")
    zeros = ops.Fill([ops.Size(values), 1], as_operand(0, dtypes.int64))
    indices = ops.ConcatV2([indices[:, :at], zeros, indices[:, at:]], 1, name=name)
    result = SparseTensor(indices, values, ops.ConcatV2([shape[:at], [1], shape[at:]], 0))
    if type(at) is int:
        result.set_shape([*x.shape[:at], 1, *x.shape[at:]])
    return result


def concat(
    axis: int, sp_inputs: Any, expand_nonconcat_dims: bool = False, name: str | None = None
) -> SparseTensor:
    """Join along `axis`. With `expand_nonconcat_dims`, the other axes grow to the largest input's."""
    if not isinstance(sp_inputs, (list, tuple)):
        raise TypeError(f"`sp_inputs` must be a list or tuple, but is a {type(sp_inputs).__name__}.")
    inputs = [as_sparse(x) for x in sp_inputs]
    if len(inputs) <= 1:
        if not inputs:
            raise ValueError("`sp_inputs` is empty.")
        return inputs[0]
    indices, values, shapes = map(list, zip(*map(parts, inputs)))
    if expand_nonconcat_dims:
        largest, rank = ops.Max(ops.Pack(shapes), 0), ops.Size(shapes[0])
        joined = ops.Equal(ops.Range(0, rank, 1), axis % rank)
        shapes = [ops.SelectV2(joined, shape, largest) for shape in shapes]
    result = SparseTensor(*ops.SparseConcat(indices, values, shapes, concat_dim=axis, name=name))
    if all(x.shape.is_fully_defined() for x in inputs):
        sizes = [max(along) for along in zip(*(x.shape for x in inputs))]
        sizes[axis] = sum(x.shape[axis] for x in inputs)
        result.set_shape(sizes)
    return result


def slice(sp_input: Any, start: Any, size: Any, name: str | None = None) -> SparseTensor:
    """The block of `size` that begins at `start`."""
    return SparseTensor(*ops.SparseSlice(*parts(sp_input), _int64(start), _int64(size), name=name))


def split(
    sp_input: Any = None, num_split: int | None = None, axis: Any = None, name: str | None = None
) -> list[SparseTensor]:
    """`num_split` pieces along `axis`. Where that does not divide, the first ones are one longer."""
    for argument, value in (("sp_input", sp_input), ("num_split", num_split), ("axis", axis)):
        if value is None:
            raise ValueError(f"`{argument}` must be given.")
    pieces = ops.SparseSplit(_int64(axis), *parts(sp_input), num_split=num_split, name=name)
    return [SparseTensor(*piece) for piece in zip(*pieces)]


def retain(sp_input: Any, to_retain: Any) -> SparseTensor:
    """Only the entries for which the vector `to_retain` is true."""
    x, flags = as_sparse(sp_input), convert_to_tensor(to_retain)
    if not flags.shape.is_compatible_with(x.values.shape):
        raise ValueError(f"`to_retain` has shape {flags.shape}, but the values have {x.values.shape}.")
    kept = ops.Reshape(ops.Where(flags), (-1,))
    return like(x, ops.GatherV2(x.indices, kept, 0), ops.GatherV2(x.values, kept, 0))


def fill_empty_rows(
    sp_input: Any, default_value: Any, name: str | None = None
) -> tuple[SparseTensor, Tensor]:
    """The matrix with `default_value` at the start of each empty row, and which rows those were."""
    x = as_sparse(sp_input)
    default = convert_to_tensor(default_value, x.dtype)
    indices, values, were_empty, _ = ops.SparseFillEmptyRows(*parts(x), default, name=name)
    return like(x, indices, values), were_empty


def mask(a: IndexedSlices, mask_indices: Any, name: str | None = None) -> IndexedSlices:
    """The slices of `a` whose indices are not in `mask_indices`."""
    indices, kept = ops.ListDiff(a.indices, mask_indices)
    return IndexedSlices(ops.GatherV2(a.values, kept, 0, name=name), indices, a.dense_shape)
