"""Top-level names: dtypes, shapes, tensors and their conversion."""

from tfbind._runtime.device_spec import DeviceSpec
from tfbind._runtime.devices import device
from tfbind._runtime.state import executing_eagerly
from tfbind._values.convert import constant, convert_to_tensor, is_tensor, register_tensor_conversion_function
from tfbind._values.dtypes import (
    DType,
    as_dtype,
    bfloat16,
    bool,
    complex64,
    complex128,
    double,
    float16,
    float32,
    float64,
    half,
    int8,
    int16,
    int32,
    int64,
    qint8,
    qint16,
    qint32,
    quint8,
    quint16,
    resource,
    string,
    uint8,
    uint16,
    uint32,
    uint64,
    variant,
)
from tfbind._values.indexed_slices import IndexedSlices
from tfbind._values.shape import TensorShape
from tfbind._values.tensor import EagerTensor, Tensor

newaxis = None

__all__ = [
    "DType",
    "DeviceSpec",
    "EagerTensor",
    "IndexedSlices",
    "Tensor",
    "TensorShape",
    "as_dtype",
    "bfloat16",
    "bool",
    "complex128",
    "complex64",
    "constant",
    "convert_to_tensor",
    "device",
    "double",
    "executing_eagerly",
    "float16",
    "float32",
    "float64",
    "half",
    "int16",
    "int32",
    "int64",
    "int8",
    "is_tensor",
    "newaxis",
    "qint16",
    "qint32",
    "qint8",
    "quint16",
    "quint8",
    "register_tensor_conversion_function",
    "resource",
    "string",
    "uint16",
    "uint32",
    "uint64",
    "uint8",
    "variant",
]
