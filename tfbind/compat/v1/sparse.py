"""`sparse`, with v1's parameters, and its placeholder."""

from __future__ import annotations

import typing as _typing
from typing import Any

import tfbind as tf
from tfbind import sparse as v2_sparse
from tfbind._values.sparse_tensor import SparseTensor
from tfbind.compat._fallback import adapt, either, fall_back
from tfbind.compat.v1 import _graphs

if _typing.TYPE_CHECKING:
    from tfbind.compat._stubs.sparse import *  # noqa: F403

_REDUCTION = "sp_input axis=None keepdims=None reduction_axes>axis=None keep_dims>keepdims=None"
_SEGMENTS = "data indices segment_ids name=None num_segments=None sparse_gradient=False"

split = adapt(
    "sparse.split",
    "keyword_required>!=None sp_input=None num_split=None axis=None name=None split_dim>axis=None",
)
add = adapt("sparse.add", "a b threshold=None thresh>threshold=None")
reduce_max = adapt("sparse.reduce_max", _REDUCTION)
reduce_sum = adapt("sparse.reduce_sum", _REDUCTION)
segment_mean = adapt("sparse.segment_mean", _SEGMENTS)
segment_sqrt_n = adapt("sparse.segment_sqrt_n", _SEGMENTS)
segment_sum = adapt("sparse.segment_sum", _SEGMENTS)


def concat(
    axis: Any,
    sp_inputs: Any,
    name: str | None = None,
    expand_nonconcat_dim: bool = False,
    concat_dim: Any = None,
    expand_nonconcat_dims: Any = None,
) -> SparseTensor:
    """Join sparse tensors along an axis."""
    expand = bool(expand_nonconcat_dim or expand_nonconcat_dims)
    return v2_sparse.concat(either(axis=axis, concat_dim=concat_dim), sp_inputs, expand, name)


def placeholder(dtype: Any, shape: Any = None, name: str | None = None) -> SparseTensor:
    """A SparseTensor that must be fed, with a SparseTensorValue or a tuple of its three parts."""
    given = tf.get_static_value(shape)
    static = tf.TensorShape(None if given is None else [None if size == -1 else size for size in given])

    def named(part: str) -> str | None:
        return name and f"{name}/{part}"

    indices = _graphs.placeholder(tf.int64, [None, static.rank], named("indices"))
    values = _graphs.placeholder(dtype, [None], named("values"))
    if static.is_fully_defined():
        sizes = _graphs.placeholder_with_default(
            tf.constant(static.as_list(), tf.int64), [static.rank], named("shape")
        )
    else:
        sizes = _graphs.placeholder(tf.int64, [static.rank], named("shape"))
    result = SparseTensor(indices, values, sizes)
    result.set_shape(static)
    return result


fall_back(__name__, "tfbind.sparse", {"matmul": "sparse.sparse_dense_matmul"})
