"""Counts and crosses of categorical features."""

from __future__ import annotations

from typing import Any

from tfbind._native import errors
from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.operand import Operand
from tfbind._values.sparse_tensor import SparseTensor
from tfbind._values.tensor import Tensor
from tfbind.sparse._arithmetic import map_values
from tfbind.sparse._parts import parts

_DEFAULT_HASH_KEY = 0xDECAFCAFFE


def bincount(
    values: Any,
    weights: Any = None,
    axis: int | None = 0,
    minlength: int | None = None,
    maxlength: int | None = None,
    binary_output: bool = False,
    name: str | None = None,
) -> SparseTensor:
    """How often each integer occurs: in all of `values`, or with `axis=-1` in each row."""
    if weights is not None and binary_output:
        raise ValueError("Give either `weights` or `binary_output`, not both.")
    if axis not in (None, 0, -1):
        raise ValueError(f"`axis` must be 0 or -1, but is {axis}.")
    sparse = isinstance(values, SparseTensor)
    if weights is not None and isinstance(weights, SparseTensor) != sparse:
        raise ValueError("`values` and `weights` must both be sparse, or both be dense.")
    if sparse and weights is not None:
        values, weights = map_values(lambda ids, _: ids, values, weights), weights.values
    ids = values.values if sparse else convert_to_tensor(values)
    weights = convert_to_tensor([], ids.dtype) if weights is None else weights
    options = {"minlength": minlength, "maxlength": maxlength, "binary_output": binary_output, "name": name}
    if axis != -1:
        found = ops.DenseCountSparseOutput(ops.Reshape(ids, (-1,)), ops.Reshape(weights, (-1,)), **options)
    elif sparse:
        found = ops.SparseCountSparseOutput(*parts(values), weights, **options)
    else:
        found = ops.DenseCountSparseOutput(ids, weights, **options)
    return SparseTensor(*found)


def _id_or_string(x: Tensor) -> Tensor:
    return x if x.dtype is dtypes.string else ops.Cast(x, DstT=dtypes.int64)


def _columns(inputs: Any) -> list[list[Tensor]]:
    """The indices, values and shapes of the sparse inputs, and then the dense ones."""
    if not isinstance(inputs, (list, tuple)) or not all(
        isinstance(x, (SparseTensor, Operand)) for x in inputs
    ):
        raise TypeError("`inputs` must be a list of tensors and SparseTensors.")
    if not inputs:
        raise ValueError("`inputs` is empty.")
    if any(x.shape.rank not in (2, None) for x in inputs):
        message = f"`inputs` must be matrices, but have the shapes {[str(x.shape) for x in inputs]}."
        raise errors.InvalidArgumentError(None, None, message)
    sparse = [x for x in inputs if isinstance(x, SparseTensor)]
    return [
        [x.indices for x in sparse],
        [_id_or_string(x.values) for x in sparse],
        [x.dense_shape for x in sparse],
        [_id_or_string(x._as_tensor()) for x in inputs if isinstance(x, Operand)],
    ]


def cross(inputs: Any, name: str | None = None, separator: Any = None) -> SparseTensor:
    """Per row, every combination of one feature from each input, as strings joined by `separator`."""
    joint = "_X_" if separator is None else separator
    return SparseTensor(*ops.SparseCrossV2(*_columns(inputs), joint, name=name))


def cross_hashed(
    inputs: Any, num_buckets: int = 0, hash_key: int | None = None, name: str | None = None
) -> SparseTensor:
    """`cross`, with each combination hashed to an int64, modulo `num_buckets` unless that is 0."""
    found = ops.SparseCross(
        *_columns(inputs),
        hashed_output=True,
        num_buckets=num_buckets,
        hash_key=hash_key or _DEFAULT_HASH_KEY,
        out_type=dtypes.int64,
        internal_type=dtypes.int64,
        name=name,
    )
    return SparseTensor(*found)
