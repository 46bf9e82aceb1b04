"""The top-level functions on tensors that v1 alone has, or has with other parameters."""

from __future__ import annotations

import typing as _typing
from collections.abc import Callable
from typing import Any

import tfbind as tf
from tfbind._graph.tensor_protos import make_ndarray, make_tensor_proto
from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_pair
from tfbind._values.sparse_tensor import SparseTensor, SparseTensorValue
from tfbind._values.tensor import Tensor
from tfbind.compat._fallback import adapt, either

if _typing.TYPE_CHECKING:
    from tfbind.compat._stubs.arrays import *  # noqa: F403

arg_max = adapt("argmax", "input dimension>axis output_type=int64 name=None")
arg_min = adapt("argmin", "input dimension>axis output_type=int64 name=None")
boolean_mask = adapt("boolean_mask", "tensor mask name='boolean_mask' axis=None")
convert_to_tensor = adapt(
    "convert_to_tensor", "value dtype=None name=None preferred_dtype>dtype_hint=None dtype_hint=None"
)
expand_dims = adapt("expand_dims", "input axis=None name=None dim>axis=None")
gather = adapt("gather", "params indices validate_indices>=None name=None axis=None batch_dims=0")
gather_nd = adapt("gather_nd", "params indices name=None batch_dims=0 bad_indices_policy=''")
ones_like = adapt("ones_like", "tensor>input dtype=None name=None optimize>=True")
zeros_like = adapt("zeros_like", "tensor>input dtype=None name=None optimize>=True")
pad = adapt("pad", "tensor paddings mode='CONSTANT' name=None constant_values=0")
reverse_sequence = adapt(
    "reverse_sequence",
    "input seq_lengths seq_axis=None batch_axis=None name=None seq_dim>seq_axis=None "
    "batch_dim>batch_axis=None",
)
shape = adapt("shape", "input name=None out_type=None")
size = adapt("size", "input name=None out_type=None")
squeeze = adapt("squeeze", "input axis=None name=None squeeze_dims>axis=None")
transpose = adapt("transpose", "a perm=None name='transpose' conjugate=False")


def constant(
    value: Any, dtype: Any = None, shape: Any = None, name: str = "Const", verify_shape: bool = False
) -> Tensor:
    """A tensor that holds `value`. If `shape` has room for more elements, the last one fills the rest."""
    if shape is None or tf.is_tensor(value):
        return tf.constant(value, dtype, shape, name)
    proto = make_tensor_proto(value, dtype, shape, verify_shape)
    return tf.constant(make_ndarray(proto), dtypes.as_dtype(proto.dtype), name=name)


def convert_to_tensor_or_indexed_slices(value: Any, dtype: Any = None, name: str | None = None) -> Any:
    """An IndexedSlices as it is, and anything else as a tensor."""
    if not isinstance(value, tf.IndexedSlices):
        return tf.convert_to_tensor(value, dtype, name=name)
    tf.convert_to_tensor(value.values, dtype)
    return value


def convert_to_tensor_or_sparse_tensor(value: Any, dtype: Any = None, name: str | None = None) -> Any:
    """A sparse tensor or value as a SparseTensor, and anything else as a tensor."""
    if not isinstance(value, (SparseTensor, SparseTensorValue)):
        return tf.convert_to_tensor(value, dtype, name=name)
    return SparseTensor(value.indices, tf.convert_to_tensor(value.values, dtype), value.dense_shape)


def _any_ragged(*values: Any) -> bool:
    return any(hasattr(value, "row_splits") for value in values)


def where(condition: Any, x: Any = None, y: Any = None, name: str | None = None) -> Tensor:
    """The positions where `condition` is true, or else `x` there and `y` elsewhere. A vector picks rows."""
    if (x is None) != (y is None):
        raise ValueError("Give both `x` and `y`, or neither.")
    if x is not None and _any_ragged(condition, x, y):
        from tfbind._ragged.joining import select_rows

        return select_rows(condition, x, y)
    return tf.where(condition, name=name) if x is None else ops.Select(condition, x, y, name=name)


def div(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x / y, rounded down for integers."""
    if _any_ragged(x, y):
        return x // y if (x if _any_ragged(x) else y).dtype.is_integer else x / y
    x, y = convert_pair(x, y)
    return (ops.FloorDiv if x.dtype.is_integer else ops.RealDiv)(x, y, name=name or "div")


def _cast(dtype: dtypes.DType, default_name: str) -> Callable[..., Any]:
    def cast(x: Any, name: str = default_name) -> Any:
        return tf.cast(x, dtype, name)

    cast.__doc__ = f"`x`, cast to {dtype.name}."
    return cast


to_bfloat16 = _cast(dtypes.bfloat16, "ToBFloat16")
to_complex64 = _cast(dtypes.complex64, "ToComplex64")
to_complex128 = _cast(dtypes.complex128, "ToComplex128")
to_double = _cast(dtypes.float64, "ToDouble")
to_float = _cast(dtypes.float32, "ToFloat")
to_int32 = _cast(dtypes.int32, "ToInt32")
to_int64 = _cast(dtypes.int64, "ToInt64")


def batch_gather(params: Any, indices: Any, name: str | None = None) -> Tensor:
    """`gather`, where all axes of `indices` but the last are batch axes."""
    indices = indices if _any_ragged(indices) else tf.convert_to_tensor(indices)
    if indices.shape.rank is None:
        raise ValueError("The rank of `indices` must be known.")
    return tf.gather(params, indices, batch_dims=indices.shape.rank - 1, name=name)


def batch_to_space(
    input: Any, crops: Any, block_size: Any, name: str | None = None, block_shape: Any = None
) -> Tensor:
    """Move square blocks from the batch axis of images into their height and width, then crop."""
    size = either(block_size=block_size, block_shape=block_shape)
    return tf.batch_to_space(input, [size, size], crops, name)


def clip_by_average_norm(t: Any, clip_norm: Any, name: str | None = None) -> Tensor:
    """Scale `t` so that its L2 norm over its number of elements is at most `clip_norm`."""
    t = tf.convert_to_tensor(t)
    return tf.clip_by_norm(t, tf.cast(tf.size(t), t.dtype) * clip_norm, name=name)


def setdiff1d(x: Any, y: Any, index_dtype: Any = dtypes.int32, name: str | None = None) -> Any:
    """The elements of the vector `x` that are not in `y`, and their positions."""
    return ops.ListDiff(x, y, out_idx=index_dtype, name=name)


def sparse_to_dense(
    sparse_indices: Any,
    output_shape: Any,
    sparse_values: Any,
    default_value: Any = 0,
    validate_indices: bool = True,
    name: str | None = None,
) -> Tensor:
    """A tensor that has `sparse_values` at `sparse_indices`, and `default_value` elsewhere."""
    inputs = (sparse_indices, output_shape, sparse_values, default_value)
    return ops.SparseToDense(*inputs, validate_indices=validate_indices, name=name)


def string_split(
    source: Any,
    sep: Any = None,
    skip_empty: bool = True,
    delimiter: Any = None,
    result_type: str = "SparseTensor",
    name: str | None = None,
) -> Any:
    """Split each string of a vector at every byte that is in `sep`, by default a space."""
    if result_type not in ("SparseTensor", "RaggedTensor"):
        raise ValueError(f'`result_type` must be "SparseTensor" or "RaggedTensor", but is {result_type!r}.')
    sep = either(sep=sep, delimiter=delimiter)
    pieces = SparseTensor(
        *ops.StringSplit(source, " " if sep is None else sep, skip_empty=skip_empty, name=name)
    )
    return pieces if result_type == "SparseTensor" else tf.RaggedTensor.from_sparse(pieces)


def Print(
    input_: Any,
    data: Any,
    message: Any = None,
    first_n: Any = None,
    summarize: Any = None,
    name: str | None = None,
) -> Tensor:
    """`input_`, by an op that writes `data` to standard error."""
    return ops.Print(input_, data, message=message, first_n=first_n, summarize=summarize, name=name)


__all__ = [
    "Print",
    "arg_max",
    "arg_min",
    "batch_gather",
    "batch_to_space",
    "boolean_mask",
    "clip_by_average_norm",
    "constant",
    "convert_to_tensor",
    "convert_to_tensor_or_indexed_slices",
    "convert_to_tensor_or_sparse_tensor",
    "div",
    "expand_dims",
    "gather",
    "gather_nd",
    "ones_like",
    "pad",
    "reverse_sequence",
    "setdiff1d",
    "shape",
    "size",
    "sparse_to_dense",
    "squeeze",
    "string_split",
    "to_bfloat16",
    "to_complex64",
    "to_complex128",
    "to_double",
    "to_float",
    "to_int32",
    "to_int64",
    "transpose",
    "where",
    "zeros_like",
]
