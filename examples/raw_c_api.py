"""Multiply two matrices with nothing but TensorFlow's C calls. `ffi.gc` frees each object."""

from typing import Any

import numpy as np

from tfbind.c_api import ffi, lib

status = ffi.gc(lib.TF_NewStatus(), lib.TF_DeleteStatus)


def checked(result: Any = None) -> Any:
    """Raise if the last call failed."""
    if lib.TF_GetCode(status) != lib.TF_OK:
        raise RuntimeError(ffi.string(lib.TF_Message(status)).decode())
    return result


def to_handle(array: np.ndarray) -> Any:
    """Copy a float32 array into a tensor handle."""
    tensor = ffi.gc(
        lib.TF_AllocateTensor(lib.TF_FLOAT, array.shape, array.ndim, array.nbytes), lib.TF_DeleteTensor
    )
    ffi.memmove(lib.TF_TensorData(tensor), array, array.nbytes)
    return ffi.gc(checked(lib.TFE_NewTensorHandle(tensor, status)), lib.TFE_DeleteTensorHandle)


def to_array(handle: Any) -> np.ndarray:
    """Copy a float32 tensor handle into an array."""
    tensor = ffi.gc(checked(lib.TFE_TensorHandleResolve(handle, status)), lib.TF_DeleteTensor)
    shape = [lib.TF_Dim(tensor, axis) for axis in range(lib.TF_NumDims(tensor))]
    return np.frombuffer(
        ffi.buffer(lib.TF_TensorData(tensor), lib.TF_TensorByteSize(tensor))[:], np.float32
    ).reshape(shape)


options = ffi.gc(lib.TFE_NewContextOptions(), lib.TFE_DeleteContextOptions)
context = checked(lib.TFE_NewContext(options, status))
matrix = to_handle(np.array([[1, 2], [3, 4]], np.float32))

with ffi.gc(checked(lib.TFE_NewOp(context, b"MatMul", status)), lib.TFE_DeleteOp) as op:
    for _ in range(2):
        checked(lib.TFE_OpAddInput(op, matrix, status))
    lib.TFE_OpSetAttrBool(op, b"transpose_b", True)
    outputs, count = ffi.new("TFE_TensorHandle*[1]"), ffi.new("int*", 1)
    checked(lib.TFE_Execute(op, outputs, count, status))

print("TensorFlow", ffi.string(lib.TF_Version()).decode())
print("A·Aᵀ =", to_array(ffi.gc(outputs[0], lib.TFE_DeleteTensorHandle)).tolist())
