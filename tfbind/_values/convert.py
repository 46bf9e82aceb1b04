"""Turning any value into a tensor."""

from __future__ import annotations

import contextlib
import math
import struct
import sys
import warnings
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from tfbind._native.handles import call
from tfbind._native.library import lib
from tfbind._runtime import context
from tfbind._runtime.state import local
from tfbind._values import dtypes, literals, ops
from tfbind._values.dtypes import DType, as_dtype
from tfbind._values.layout import MAX_RANK, checked_key
from tfbind._values.nest import CompositeTensor, flatten
from tfbind._values.operand import Operand
from tfbind._values.shape import TensorShape
from tfbind._values.tensor import EagerTensor, Tensor, wrap

T = TypeVar("T")
_conversions: list[tuple[int, Any, Callable[..., Any]]] = []
_SCALARS = {int, float, bool, str, bytes, complex}
_only_ints = {int}.issuperset
_WIDER: dict[DType | None, DType] = {
    dtypes.int32: dtypes.int64,
    dtypes.float32: dtypes.float64,
    dtypes.complex64: dtypes.complex128,
}
_CACHE_SIZE = 3072
constants: dict[tuple[Any, ...], Any] = {}  # the tensors of small Python values and of subscripts


def register_tensor_conversion_function(
    base_type: Any, conversion_func: Callable[..., Any], priority: int = 100
) -> None:
    """Convert `base_type` by `conversion_func(value, dtype=, name=, as_ref=)`. Low priorities go first."""
    classes = base_type if isinstance(base_type, tuple) else (base_type,)
    if not all(isinstance(cls, type) for cls in classes) or not callable(conversion_func):
        raise TypeError("`base_type` must be a type or a tuple of types, and `conversion_func` a callable.")
    if any(issubclass(cls, (*_SCALARS, np.ndarray, np.generic)) for cls in classes):
        raise TypeError("The conversion of Python scalars and NumPy values cannot be replaced.")
    for cls in classes:
        if issubclass(cls, Operand) and not cls.__module__.startswith("tfbind."):  # a variable of one's own
            cls._as_tensor = cls._as_operand = cls._as_input = lambda x, *_: conversion_func(  # type: ignore[method-assign]
                x, dtype=None, name=None, as_ref=False
            )
    _conversions.append((priority, classes, conversion_func))
    _conversions.sort(key=lambda entry: entry[0])


def _registered(value: Any, dtype: DType | None, hint: DType | None, name: str | None) -> Tensor | None:
    functions = [function for _, classes, function in _conversions if isinstance(value, classes)]
    if hasattr(type(value), "__tf_tensor__"):
        return value.__tf_tensor__(dtype, name)
    if functions and hint and not dtype:
        with contextlib.suppress(TypeError, ValueError, RuntimeError):
            if (result := _registered(value, hint, None, name)) is not None:
                return result
    for function in functions:
        result = function(value, dtype=dtype, name=name, as_ref=False)
        if result is NotImplemented:
            continue
        if not isinstance(result, Tensor) or (dtype is not None and result.dtype.base_dtype is not dtype):
            raise RuntimeError(
                f"The conversion function {function!r} returned {result!r}, for dtype {dtype}."
            )
        return result
    return None


def _first_tensor(value: Any, depth: int = 0) -> Operand | None:
    if isinstance(value, Operand):
        return value
    if hasattr(type(value), "__tf_tensor__"):
        return to_tensor(value)
    if depth > MAX_RANK:
        raise ValueError(f"The value is nested more than {MAX_RANK} deep, or contains itself.")
    found = (_first_tensor(item, depth + 1) for item in value) if isinstance(value, (list, tuple)) else ()
    return next((item for item in found if item is not None), None)


def warn_of_dropped_part(source: DType, target: DType) -> None:
    """Warn of a cast from complex to real, at the line of the user's that asks for it."""
    frame: Any = sys._getframe()
    level = 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("tfbind."):
        frame, level = frame.f_back, level + 1
    message = f"Casting {source.name} to {target.name} drops the imaginary part. math.real does so silently."
    warnings.warn(message, RuntimeWarning, stacklevel=level)


def _packed(value: Any, dtype: DType | None, depth: int = 0) -> Tensor:
    """A nested list with tensors in it. Those are cast if `dtype` is given, and must agree if not."""
    first = _first_tensor(value, depth)
    if first is None:
        raise ValueError(f"Tensors are converted inside lists and tuples only, not a {type(value).__name__}.")
    common = dtype or first.dtype.base_dtype
    parts = []
    for item in value:
        if isinstance(item, Operand):
            if item.dtype.is_complex and not common.is_complex and dtype:
                warn_of_dropped_part(item.dtype, dtype)
            parts.append(item if dtype in (None, item.dtype.base_dtype) else ops.Cast(item, DstT=dtype))
        elif not isinstance(item, (list, tuple)) or _first_tensor(item, depth) is None:
            parts.append(as_operand(item, common))
        else:
            parts.append(_packed(item, dtype, depth + 1))
    return ops.Pack(parts, name="packed")


def _scalar(form: str, value: float, dtype: DType) -> EagerTensor:
    data = struct.pack(form, value)
    return wrap(checked_key(lib.tfb_from_memory(dtype.as_datatype_enum, b"", 0, data, len(data))))


def to_tensor(
    value: Any,
    dtype: DType | None = None,
    hint: DType | None = None,
    insist: bool = True,
    name: str | None = None,
) -> Tensor:
    """The conversion itself. A plain value gives an eager tensor, also while a graph is being built.

    Without `insist`, `hint` is only an op's default: it narrows no tensor in a list, and users' conversions
    do not get it. They get `name`.
    """
    cls = type(value)
    if cls is np.ndarray:
        return literals.from_numpy(value, dtype or (hint and _numpy_hint(value, hint)))
    if isinstance(value, Operand):
        tensor = value._as_tensor()
        if dtype is not None and tensor.dtype.base_dtype is not dtype:
            raise ValueError(f"A tensor of dtype {dtype.name} is needed here, but got {tensor.dtype.name}.")
        return tensor
    wanted = dtype or hint
    if cls is float and (wanted is None or wanted is dtypes.float32) and abs(value) < 3e38:
        return _scalar("f", value, dtypes.float32)
    if cls is int and (wanted is None or wanted is dtypes.int32) and abs(value) < 2**31:
        return _scalar("i", value, dtypes.int32)
    if cls not in _SCALARS and cls is not list and cls is not tuple:
        if isinstance(value, TensorShape):
            return _from_shape(value, dtype, hint)
        converted = _registered(value, dtype, hint if insist else None, name)
        if converted is not None:
            return converted
        if hasattr(cls, "__array__") and not isinstance(value, (str, bytes)):
            return to_tensor(_foreign_array(value), dtype, hint)
    try:
        return literals.from_python(value, dtype, hint)
    except literals.HoldsTensors:
        pass
    wider = None if dtype or insist else _WIDER.get(hint)
    holds_wider = wider and any(isinstance(x, Operand) and x.dtype is wider for x in flatten(value))
    return _packed(value, wider if holds_wider else wanted)


def _foreign_array(value: Any) -> np.ndarray:
    try:
        return np.asarray(value)
    except TypeError:  # PyTorch hands over bfloat16 only through DLPack
        if not hasattr(value, "__dlpack__"):
            raise
    from tfbind._values.dlpack import from_dlpack

    return np.asarray(from_dlpack(value))


def _numpy_hint(array: np.ndarray, hint: DType) -> DType | None:
    numeric = hint._numpy is not None and hint is not dtypes.string
    return hint if numeric and array.dtype.kind not in "SUOT" else None


def _from_shape(shape: TensorShape, dtype: DType | None, hint: DType | None) -> Tensor:
    if not shape.is_fully_defined():
        raise ValueError(f"The shape {shape} is partly unknown, so it cannot become a tensor.")
    if dtype not in (None, dtypes.int32, dtypes.int64):
        raise TypeError(f"A shape becomes an int32 or int64 tensor, not {dtype}.")
    return literals.from_python(shape.as_list(), dtype, hint if hint is dtypes.int64 else dtypes.int32)


def as_operand(value: Any, dtype: DType | None = None, hint: DType | None = None) -> Tensor:
    """`to_tensor` through a cache of scalars and short lists of ints.

    The result is shared, so it is only for an op's input: a user who watched it would watch every use.
    """
    cls = type(value)
    if cls is float:
        token = value or repr(value)  # 0.0 == -0.0
    elif cls is int or cls is bool:
        token = value
    elif (cls is tuple or cls is list) and len(value) <= 8 and _only_ints(map(type, value)):
        token = tuple(value)
    else:
        return to_tensor(value, dtype, hint, False)
    key = (token, cls, dtype.as_datatype_enum if dtype else -hint.as_datatype_enum if hint else 0)
    tensor = constants.get(key)
    return remember(key, to_tensor(value, dtype, hint)) if tensor is None else tensor


def remember(key: tuple[Any, ...], constant: T) -> T:
    """Put `constant` into the bounded cache of constants, and return it."""
    if len(constants) >= _CACHE_SIZE:
        constants.clear()
    constants[key] = constant
    return constant


def as_sizes(value: Any, dtype: DType = dtypes.int32) -> Tensor:
    """`as_operand` for sizes and indices, where an integer that `dtype` cannot hold must not wrap around."""
    if dtype is dtypes.int32:
        for item in value if type(value) in (list, tuple) else (value,):
            if type(item) is int and not -(2**31) <= item < 2**31:
                raise ValueError(f"{item} is out of range for the int32 that is needed here.")
    return as_operand(value, dtype)


def _placed(tensor: Tensor, name: str | None) -> Tensor:
    """A new constant where the thread is working: in its graph, or on its device."""
    if local.graph is not None:
        return local.graph._add_constant(tensor, name) if type(tensor) is EagerTensor else tensor
    return ops.Identity(tensor) if local.device else tensor


def convert_to_tensor(
    value: Any, dtype: Any = None, dtype_hint: Any = None, name: str | None = None
) -> Tensor:
    """`value` as a tensor: of `dtype`, or else of `dtype_hint` where the value allows that.

    Args:
        value: A tensor, a variable, an array, a Python value, or an object with a registered
            conversion.
        dtype: The dtype that the result must have. A tensor of another one raises.
        dtype_hint: The dtype to try first.
        name: A name for the op in a graph.

    Example:
        >>> tf.convert_to_tensor([1, 2], dtype_hint=tf.float32).numpy().tolist()
        [1.0, 2.0]
    """
    if dtype is None:
        if type(value) is EagerTensor:
            return value
    elif type(dtype) is not DType or dtype._is_ref_dtype:
        dtype = as_dtype(dtype).base_dtype
    hint = None if dtype_hint is None else as_dtype(dtype_hint).base_dtype
    tensor = to_tensor(value, dtype, hint, True, name)
    return tensor if isinstance(value, Operand) else _placed(tensor, name)


def convert_pair(x: Any, y: Any) -> tuple[Tensor, Tensor]:
    """Two inputs of an op as tensors, where a plain value takes the dtype of the other. See `as_operand`."""
    if isinstance(x, Operand):
        x = x._as_operand()
        return x, y._as_operand() if isinstance(y, Operand) else as_operand(y, x.dtype.base_dtype)
    if isinstance(y, Operand):
        y = y._as_operand()
        return as_operand(x, y.dtype.base_dtype), y
    x = as_operand(x)
    return x, as_operand(y, x.dtype.base_dtype)


def constant(value: Any, dtype: Any = None, shape: Any = None, name: str | None = "Const") -> Tensor:
    """A tensor that holds `value`. With `shape`, the value is reshaped to it, or one element fills it.

    Args:
        value: A number, text, an array, an eager tensor, or nested lists of those.
        dtype: By default float32 for Python's floats, int32 for its ints, and an array's own.
        shape: The size of each axis.
        name: A name for the op in a graph.

    Example:
        >>> tf.constant(7, shape=[2]).numpy().tolist()
        [7, 7]
    """
    if type(value) is np.ndarray and dtype is None and shape is None:
        made = literals.from_numpy(value, None)
        return made if local.graph is None and not local.device else _placed(made, name)
    if dtype is not None:
        dtype = as_dtype(dtype).base_dtype
    if isinstance(value, Operand):
        if dtype is not None and value.dtype.base_dtype is not dtype:
            raise TypeError(
                f"A constant of dtype {dtype.name} cannot be made of a {value.dtype.name} tensor."
            )
        if isinstance(value, Tensor) and type(value) is not EagerTensor:
            raise TypeError(f"A constant cannot be made of {value!r}, whose value is not known yet.")
    tensor = to_tensor(value, dtype)
    if shape is not None:
        tensor = _shaped(tensor, TensorShape(shape))
    return _placed(tensor, name)


def _shaped(tensor: Tensor, shape: TensorShape) -> Tensor:
    if not shape.is_fully_defined():
        raise ValueError(f"The shape of a constant must be fully known, but got {shape}.")
    count = math.prod(tensor._dims)
    if count not in (1, shape.num_elements()):
        raise TypeError(f"{count} values do not make a constant of shape {shape}.")
    array = tensor._static_value()
    if local.graph is not None and array is not None:
        dims: Any = shape._dims
        array = np.broadcast_to(array.reshape(()), dims) if count == 1 else array.reshape(dims)
        return literals.from_numpy(array, tensor.dtype)
    return ops.Fill(shape, ops.Reshape(tensor, ())) if count == 1 else ops.Reshape(tensor, shape)


def is_tensor(x: Any) -> bool:
    """Whether `x` is a tensor, a variable, or stands for a tensor as a SparseTensor does."""
    if isinstance(x, CompositeTensor):
        return hasattr(x, "values") or hasattr(x, "is_tensor_like")  # datasets and TensorArrays have neither
    return isinstance(x, Operand) or bool(getattr(x, "is_tensor_like", False))


def copy_to(tensor: Tensor, device_name: str) -> Tensor:
    """An eager tensor's value on the device with this full name."""
    handle = call(
        lib.TFE_TensorHandleCopyToDevice, lib.tfb_handle(tensor._key), context.handle(), device_name.encode()
    )
    return wrap(checked_key(lib.tfb_adopt(handle)))
