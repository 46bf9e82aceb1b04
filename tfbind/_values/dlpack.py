"""Exchanging arrays with other libraries through DLPack. csrc/dlpack.c looks after lifetimes.

Both directions copy. The runtime takes a tensor's memory to be constant, and shares it freely among views,
variables, traces, tapes and datasets, at any later time too. DLPack cannot keep the other side from writing:
PyTorch ignores its read-only flag, and an array that comes with that flag may have a writable twin.
"""

from __future__ import annotations

import math
import threading
import types
from typing import Any

import numpy as np

from tfbind._native import errors
from tfbind._native.handles import object_address, take_error
from tfbind._native.library import ffi, lib
from tfbind._values import dtypes, host
from tfbind._values.layout import MAX_RANK
from tfbind._values.operand import Operand
from tfbind._values.tensor import EagerTensor, from_array

CPU = (lib.TFB_DL_CPU, 0)
_HOST_MEMORY = (lib.TFB_DL_CPU, 3, 11)  # also pinned by CUDA or ROCm
_COPIED = 2  # a flag
_KINDS = {
    0: "int8 int16 int32 int64",
    1: "uint8 uint16 uint32 uint64",
    2: "float16 float32 float64",
    4: "bfloat16",
    5: "complex64 complex128",
    6: "bool",
}
_CODES = {dtypes.as_dtype(name): code for code, names in _KINDS.items() for name in names.split()}
_DTYPES = {(code, 8 * dtype.size, 1): dtype for dtype, code in _CODES.items()}
_taking = threading.RLock()  # or one thread could free what another reads from the same capsule


def _refusal(message: str) -> errors.OpError:
    return errors.InvalidArgumentError(None, None, message)


def _capsule(tensor: EagerTensor, versioned: bool) -> Any:
    copy = from_array(host.view(tensor._key), tensor.dtype)
    result: list[Any] = []
    failure = lib.tfb_dlpack_export(copy._key, _CODES[copy.dtype], versioned, _COPIED, object_address(result))
    if failure:
        raise take_error(failure)
    return result.pop()


def _value(tensor: Any) -> EagerTensor:
    value = tensor._as_tensor() if isinstance(tensor, Operand) else tensor
    if not isinstance(value, EagerTensor):
        raise _refusal(f"Only an eager tensor or variable has a value to export, but got {tensor!r}.")
    if value.dtype not in _CODES:
        raise _refusal(f"DLPack cannot describe a {value.dtype.name} tensor.")
    return value


def to_dlpack(tf_tensor: Any) -> Any:
    """A capsule, for one use, with a copy of a tensor in host memory."""
    return _capsule(_value(tf_tensor), False)


def export(tensor: Any, stream: Any, max_version: Any, dl_device: Any, copy: bool | None) -> Any:
    """`__dlpack__` as the array API standard defines it, where a refusal is a BufferError."""
    try:
        value = _value(tensor)
    except errors.InvalidArgumentError as error:
        raise BufferError(error.message) from None
    if stream not in (None, -1):
        raise BufferError(f"Host memory has no `stream`, but got {stream!r}.")
    if dl_device is not None and tuple(dl_device) != CPU:
        raise BufferError(f"Tensors are exported in host memory only, but `dl_device` is {dl_device!r}.")
    if copy is False and 0 not in value._dims:
        raise BufferError(
            "`copy` cannot be False, since a write to a tensor's memory could change a variable or a trace. "
            "np.asarray(tensor) is a read-only view."
        )
    return _capsule(value, max_version is not None and max_version[0] >= 1)


def _contents(capsule: Any) -> tuple[Any, bool]:
    """The DLTensor of an unused capsule, and whether that is of the versioned kind."""
    if pointer := lib.tfb_dlpack_peek(object_address(capsule), False):
        return ffi.cast("DLManagedTensor*", pointer).dl_tensor, False
    if pointer := lib.tfb_dlpack_peek(object_address(capsule), True):
        managed = ffi.cast("DLManagedTensorVersioned*", pointer)
        if managed.major != 1:
            raise _refusal(f"DLPack {managed.major}.{managed.minor} is not supported, only 0.x and 1.x.")
        return managed.dl_tensor, True
    if "used_dltensor" in repr(capsule):
        raise _refusal("This DLPack capsule has been used already, and each serves only once.")
    raise _refusal(f"A DLPack capsule or an object with __dlpack__ is needed, but got {capsule!r}.")


def _view(address: int, dims: tuple[int, ...], strides: list[int], dtype: dtypes.DType) -> np.ndarray:
    interface = {
        "version": 3,
        "data": (address, True),
        "shape": dims,
        "strides": tuple(stride * dtype.size for stride in strides) or None,
        "typestr": f"|V{dtype.size}",
    }
    return np.asarray(types.SimpleNamespace(__array_interface__=interface)).view(dtype._numpy)


def _from_capsule(capsule: Any) -> EagerTensor:
    found, versioned = _contents(capsule)
    kind = (found.dtype.code, found.dtype.bits, found.dtype.lanes)
    if kind not in _DTYPES:
        raise _refusal("No dtype matches DLPack's type code {} with {} bits and {} lanes.".format(*kind))
    if found.device.device_type not in _HOST_MEMORY:
        raise _refusal(f"The array is on DLPack device type {found.device.device_type}. Move it to the CPU.")
    if not 0 <= found.ndim <= MAX_RANK:
        raise _refusal(f"A tensor cannot have the rank {found.ndim}.")
    dtype, dims = _DTYPES[kind], tuple(found.shape[axis] for axis in range(found.ndim))
    strides = ffi.unpack(found.strides, len(dims)) if found.strides else []
    data, size = ffi.cast("char*", found.data) + found.byte_offset, math.prod(dims) * dtype.size
    if min(dims, default=0) < 0 or (size and not found.data):
        raise _refusal(f"The capsule holds no data for its shape {dims}.")
    address = int(ffi.cast("uintptr_t", data))
    tensor = from_array(_view(address, dims, strides, dtype) if size else np.empty(dims, dtype._numpy), dtype)
    lib.tfb_dlpack_discard(object_address(capsule), versioned)
    return tensor


def _asked_of(source: Any) -> Any:
    try:
        return source.__dlpack__(max_version=(1, 0))
    except TypeError:  # a producer from before 1.0
        return source.__dlpack__()


def from_dlpack(dlcapsule: Any) -> EagerTensor:
    """A tensor with a copy of the array of a capsule, or of an object with `__dlpack__`."""
    capsule = dlcapsule
    if hasattr(dlcapsule, "__dlpack__"):
        try:
            capsule = _asked_of(dlcapsule)
        except BufferError:
            # NumPy exports no bfloat16, no other byte order and no stride of part of an element.
            if not isinstance(dlcapsule, np.ndarray):
                raise
            dtype = dtypes.for_numpy(dlcapsule.dtype.newbyteorder("="))
            if dtype not in _CODES:
                raise
            return from_array(dlcapsule, dtype)
    with _taking:
        return _from_capsule(capsule)
