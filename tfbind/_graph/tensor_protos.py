"""TensorProto messages to and from NumPy arrays."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from tfbind._native import protos
from tfbind._values import dtypes
from tfbind._values.convert import to_tensor
from tfbind._values.shape import TensorShape

_FIELDS = {
    dtypes.float32: "float_val",
    dtypes.float64: "double_val",
    dtypes.int64: "int64_val",
    dtypes.uint32: "uint32_val",
    dtypes.uint64: "uint64_val",
    dtypes.bool: "bool_val",
    dtypes.string: "string_val",
    dtypes.complex64: "scomplex_val",
    dtypes.complex128: "dcomplex_val",
    dtypes.float16: "half_val",
    dtypes.bfloat16: "half_val",
}


def _field(dtype: dtypes.DType) -> tuple[str, Any]:
    """The field that lists elements of this dtype, and the NumPy type that its items stand for."""
    name = _FIELDS.get(dtype, "float8_val" if dtype.is_floating else "int_val")
    if name in ("half_val", "float8_val"):
        return name, np.dtype(f"u{dtype.size}")
    if dtype.is_quantized:
        return name, dtype._numpy[0]
    return name, dtype.real_dtype._numpy


def make_tensor_proto(
    values: Any,
    dtype: Any = None,
    shape: Any = None,
    verify_shape: bool = False,
    allow_broadcast: bool = False,
) -> Any:
    """A TensorProto of `values`. Where `shape` has room for more elements, the last one is repeated."""
    if verify_shape and allow_broadcast:
        raise ValueError("`verify_shape` and `allow_broadcast` exclude each other.")
    if protos.is_a(values, "TensorProto"):
        return values
    tensor = to_tensor(values, None if dtype is None else dtypes.as_dtype(dtype).base_dtype)
    array = tensor._static_value()
    if array is None:
        raise TypeError(f"{values!r} has no value that a TensorProto could hold.")
    dims = array.shape if shape is None else tuple(int(size) for size in shape)
    count = math.prod(dims)
    if (verify_shape and dims != array.shape) or (allow_broadcast and array.size not in (1, count)):
        raise TypeError(f"The values have the shape {array.shape}, but `shape` is {dims}.")
    if array.size > count:
        raise ValueError(f"{array.size} values are too many for the shape {dims}.")
    if array.nbytes >= 2**31:
        raise ValueError("A TensorProto holds less than 2 GB.")
    proto = protos.TensorProto(dtype=tensor.dtype.as_datatype_enum, tensor_shape=TensorShape(dims).as_proto())
    name, item = _field(tensor.dtype)
    if array.size == count > 1 and name not in ("string_val", "bool_val", "scomplex_val", "dcomplex_val"):
        proto.tensor_content = array.tobytes()
    elif name == "float8_val":
        proto.float8_val = array.tobytes()
    else:
        getattr(proto, name).extend(array.ravel().view(item).tolist())
    return proto


def _packed_strings(content: bytes, count: int) -> np.ndarray:
    """The runtime's form of strings: every length as a varint, and then all the bytes."""
    lengths: list[int] = []
    length = shift = at = 0
    while len(lengths) < count and at < len(content):
        length, shift = length | (content[at] & 127) << shift, shift + 7
        if content[at] < 128:
            lengths.append(length)
            length = shift = 0
        at += 1
    if len(lengths) < count or at + sum(lengths) != len(content):
        raise ValueError(f"The content of this TensorProto is not {count} strings.")
    return np.array([content[at : (at := at + length)] for length in lengths], object)


def list_strings(graph_def: Any) -> None:
    """Unpack the strings of a graph's constants, since TensorFlow's Python reads them only as a list."""
    for nodes in (graph_def.node, *(function.node_def for function in graph_def.library.function)):
        for tensor in (node.attr["value"].tensor for node in nodes if node.op == "Const"):
            if tensor.dtype == dtypes.string.as_datatype_enum and tensor.tensor_content:
                tensor.string_val.extend(make_ndarray(tensor).ravel())
                tensor.ClearField("tensor_content")


def make_ndarray(tensor: Any) -> np.ndarray:
    """The array that a TensorProto holds."""
    dtype = dtypes.as_dtype(tensor.dtype).base_dtype
    if dtype._numpy is None:
        raise TypeError(f"A {dtype.name} tensor cannot become a NumPy array.")
    dims = [dim.size for dim in tensor.tensor_shape.dim]
    if tensor.tensor_content and dtype is dtypes.string:
        return _packed_strings(tensor.tensor_content, math.prod(dims)).reshape(dims)
    if tensor.tensor_content:
        return np.frombuffer(tensor.tensor_content, dtype._numpy).reshape(dims).copy()
    name, item = _field(dtype)
    given = np.array(list(getattr(tensor, name)), item).view(dtype._numpy)
    if not given.size:
        return np.full(dims, b"", object) if dtype is dtypes.string else np.zeros(dims, dtype._numpy)
    return np.concatenate([given, np.repeat(given[-1:], math.prod(dims) - given.size)]).reshape(dims)
