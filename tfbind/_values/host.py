"""Moving values between NumPy arrays and native tensors."""

from __future__ import annotations

import functools
import math
from typing import Any

import numpy as np

from tfbind._native import errors
from tfbind._native.handles import call, own, take_error
from tfbind._native.library import ffi, lib
from tfbind._values import dtypes
from tfbind._values.layout import NUMBERED, checked_key, layout_of, packer

_NUMPY_MAX_RANK = 64 if int(np.__version__.split(".")[0]) >= 2 else 32
_FEW_BYTES = 1024


@functools.lru_cache(maxsize=256)
def _packed(dims: tuple[int, ...]) -> bytes:
    return packer(len(dims))(*dims)


def _memory(array: np.ndarray) -> Any:
    try:
        return ffi.from_buffer(array)
    except (ValueError, TypeError, BufferError):  # ml_dtypes' arrays do not offer the buffer protocol
        return ffi.from_buffer(array.reshape(-1).view(np.uint8))


def _from_strings(array: np.ndarray, dims: tuple[int, ...]) -> int:
    element = array.dtype.newbyteorder("=") if array.dtype.kind in "SU" else np.dtype(object)
    items = np.require(array, element, ("C", "A"))
    kind, size = ord(element.kind), items.itemsize
    key = lib.tfb_from_strings(ffi.from_buffer(items), kind, size, _packed(dims), len(dims), items.size)
    if key != lib.TFB_NOT_PLAIN:
        return key
    for item in items.ravel().tolist():
        if isinstance(item, str):
            str.encode(item)  # raises for a surrogate
        elif not isinstance(item, bytes):
            raise ValueError(f"A string tensor holds bytes or str, not {type(item).__name__}.")
    raise ValueError("The array holds a character that is outside Unicode.")


def from_array(array: np.ndarray, dtype: dtypes.DType, dims: tuple[int, ...] | None = None) -> int:
    """The key of a new tensor with a copy of `array`. `dims` gives it another shape of the same size."""
    if dims is None:
        dims = array.shape
    if dtype is dtypes.string:
        key = _from_strings(array, dims)
    elif array.nbytes <= _FEW_BYTES and array.dtype is dtype._numpy:
        data = array.tobytes()  # quicker than asking for its order and its address
        key = lib.tfb_from_memory(dtype.as_datatype_enum, _packed(dims), len(dims), data, len(data))
    elif array.dtype == dtype._numpy and array.flags.c_contiguous:
        key = lib.tfb_from_memory(
            dtype.as_datatype_enum, _packed(dims), len(dims), _memory(array), array.nbytes
        )
    else:
        key = _from_rearranged(array, dtype, dims)
    return key if key >= NUMBERED else checked_key(key)


def from_nested(value: Any, dims: tuple[int, ...], dtype: dtypes.DType, kin: type | None) -> int | None:
    """The key of a new tensor, if `value` is only lists and tuples of these sizes, with leaves in its range.

    The leaves are Python's own scalars, or of the type `kin`, whose conversion must run no Python code.
    """
    shape = _packed(dims), len(dims), math.prod(dims)
    key = lib.tfb_from_nested(id(value), id(kin), dtype.as_datatype_enum, *shape)
    return key if key >= NUMBERED else None if key == lib.TFB_NOT_PLAIN else checked_key(key)


def _from_rearranged(array: np.ndarray, dtype: dtypes.DType, dims: tuple[int, ...]) -> int:
    """One pass that changes the order, the byte order and the dtype, straight into the tensor."""
    size = array.size * _numpy_dtype(dtype).itemsize
    tensor = own(lib.TF_AllocateTensor(dtype.as_datatype_enum, dims, len(dims), size), lib.TF_DeleteTensor)
    if size:
        data = lib.TF_TensorData(tensor)
        if not data:
            raise errors.ResourceExhaustedError(None, None, f"Out of memory for a tensor of shape {dims}.")
        with np.errstate(all="ignore"):
            target = np.frombuffer(ffi.buffer(data, size), dtype._numpy).reshape(array.shape)
            np.copyto(target, array, casting="unsafe")
    return adopt_native(tensor)


def adopt_native(tensor: Any) -> int:
    """The key of a new handle that shares the memory of a TF_Tensor. The caller still owns that."""
    return checked_key(lib.tfb_adopt(call(lib.TFE_NewTensorHandle, tensor)))


def resolve(key: int) -> Any:
    """An owned TF_Tensor with the value, sharing its memory on the CPU."""
    return own(call(lib.TFE_TensorHandleResolve, lib.tfb_handle(key)), lib.TF_DeleteTensor)


def _numpy_dtype(dtype: dtypes.DType, dims: tuple[int, ...] = ()) -> np.dtype:
    if dtype._numpy is None:
        raise errors.InvalidArgumentError(None, None, f"A {dtype.name} tensor cannot become a NumPy array.")
    if len(dims) > _NUMPY_MAX_RANK:
        raise errors.InvalidArgumentError(None, None, f"NumPy has no arrays of rank {len(dims)}.")
    return dtype._numpy


def _element(dtype: dtypes.DType, dims: tuple[int, ...]) -> np.dtype:
    """The NumPy type of values that are handed out. Those of a quantized dtype are plain integers."""
    element = _numpy_dtype(dtype, dims)
    return element[0] if dtype.is_quantized else element


def to_array(key: int) -> np.ndarray:
    """A new array with the value."""
    layout = layout_of(key)
    element = _element(layout.dtype, layout.dims)
    array = np.empty(layout.dims, element)
    if layout.dtype is dtypes.string:
        failure = lib.tfb_read_strings(key, ffi.from_buffer(array), array.size)
    else:
        failure = lib.tfb_read(key, _memory(array), array.nbytes)
    if failure:
        raise take_error(failure)
    return array


def take_native(tensor: Any, dtype: dtypes.DType, dims: tuple[int, ...]) -> np.ndarray:
    """An array that takes over a TF_Tensor of numbers, which is not empty and has no other owner."""
    data = ffi.gc(lib.TF_TensorData(tensor), [ffi.gc(tensor, lib.TF_DeleteTensor)].count)
    return np.ndarray(dims, _element(dtype, dims), ffi.buffer(data, lib.TF_TensorByteSize(tensor)))


def view(key: int) -> np.ndarray:
    """A read-only array on the tensor's own memory, which it keeps alive. Strings are copied."""
    layout = layout_of(key)
    element = _element(layout.dtype, layout.dims)
    if layout.dtype is dtypes.string or 0 in layout.dims:
        array = to_array(key)
        array.flags.writeable = False
        return array
    tensor = resolve(key)
    data = ffi.gc(lib.TF_TensorData(tensor), [tensor].count)  # its destructor only holds the tensor
    memory = memoryview(ffi.buffer(data, lib.TF_TensorByteSize(tensor))).toreadonly()
    return np.frombuffer(memory, element).reshape(layout.dims)
