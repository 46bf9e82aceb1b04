"""Changes of dtype."""

from __future__ import annotations

from typing import Any, TypeVar, overload

import numpy as np

from tfbind._dispatch.op_functions import ByDType
from tfbind._values import dtypes, ops
from tfbind._values.convert import as_operand, convert_to_tensor, warn_of_dropped_part
from tfbind._values.dtypes import DType, as_dtype
from tfbind._values.indexed_slices import IndexedSlices
from tfbind._values.nest import CompositeTensor
from tfbind._values.operand import Operand
from tfbind._values.sparse_tensor import SparseTensor
from tfbind._values.tensor import EagerTensor, Tensor

_Composite = TypeVar("_Composite", bound=CompositeTensor)

_CAST = ByDType("Cast", "DstT")


def _convert_for(value: Any, dtype: DType) -> Tensor:
    """`value` as a tensor to be cast to `dtype`. Python's floats reach 64 bits unrounded."""
    is_wide = dtype is dtypes.float64 or dtype is dtypes.complex128
    return convert_to_tensor(
        value, None, dtype if is_wide and isinstance(value, (float, list, tuple)) else None
    )


@overload
def cast(x: _Composite, dtype: Any, name: str | None = None) -> _Composite: ...  # type: ignore[overload-overlap]
@overload
def cast(x: object, dtype: Any, name: str | None = None) -> Tensor: ...
def cast(x: Any, dtype: Any, name: str | None = None) -> Any:
    """`x` in another dtype. Floats are cut towards zero for integers.

    Dropping an imaginary part warns. A SparseTensor or IndexedSlices keeps its form.

    Args:
        x: A tensor, or anything that converts to one.
        dtype: The dtype of the result.
        name: A name for the op in a graph.

    Example:
        >>> tf.cast([1.9, -1.9], tf.int32).numpy().tolist()
        [1, -1]
    """
    dtype = (dtype if type(dtype) is DType else as_dtype(dtype)).base_dtype
    if type(x) is not EagerTensor:
        if isinstance(x, (SparseTensor, IndexedSlices)):
            return x.__composite_gradient__.replace_gradient_components(x, cast(x.values, dtype, name))
        if isinstance(x, Operand) and x.dtype.base_dtype is dtype:
            return x
        x = _convert_for(x, dtype)
    source = x.dtype
    if source is dtype:
        return x
    if source.is_complex and not dtype.is_complex:
        warn_of_dropped_part(source, dtype)
    return _CAST[dtype.as_datatype_enum](x, name)


def cast_tensor(value: Any, dtype: DType) -> Tensor:
    """`value` as a tensor of `dtype`, whatever its own. Unlike `cast`, this reads a variable in any case."""
    x = value if type(value) is EagerTensor else _convert_for(value, dtype)
    return x if x.dtype is dtype else ops.Cast(x, DstT=dtype)


def bitcast(input: Any, type: Any, name: str | None = None) -> Tensor:
    """The same bytes as another dtype. A last axis appears or disappears if the widths differ."""
    return ops.Bitcast(input, type=type, name=name)


def _inward(bound: Any, dtype: DType) -> Tensor:
    """The value of `dtype` that is nearest to `bound` without being further from zero."""
    value = np.array(bound).astype(dtype.as_numpy_dtype)
    if dtype.is_floating and abs(float(value)) > abs(bound):
        value = np.nextafter(value, np.zeros_like(value))
    return as_operand(np.asarray(value), dtype)


def _clamped(x: Tensor, target: DType) -> Tensor:
    source = x.dtype.base_dtype
    # Python compares ints with floats exactly, which NumPy does not.
    exact = [(int if dtype.is_integer else float, dtype) for dtype in (source, target)]
    low = max(number(dtype.min) for number, dtype in exact)
    high = min(number(dtype.max) for number, dtype in exact)
    bounds = _inward(low, source), _inward(high, source)
    if source.is_integer:  # ClipByValue has no kernel for the widest unsigned ones
        return ops.Minimum(ops.Maximum(x, bounds[0]), bounds[1])
    return ops.ClipByValue(x, *bounds)


def saturate_cast(value: Any, dtype: Any, name: str | None = None) -> Tensor:
    """`cast`, after clipping `value` to the range that `dtype` can hold."""
    dtype = as_dtype(dtype).base_dtype
    x = _convert_for(value, dtype)
    if x.dtype.is_complex:
        real = ops.Real(x, Tout=x.dtype.real_dtype)
        if dtype.is_complex:
            parts = (real, ops.Imag(x, Tout=x.dtype.real_dtype))
            return ops.Complex(
                *(saturate_cast(part, dtype.real_dtype) for part in parts), Tout=dtype, name=name
            )
        warn_of_dropped_part(x.dtype, dtype)
        x = real
    return cast(_clamped(x, dtype.real_dtype), dtype, name)
