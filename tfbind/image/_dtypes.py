"""Images in other dtypes. Floats span 0 to 1, and integers 0 to their largest value."""

from __future__ import annotations

from typing import Any

from tfbind._array._casting import saturate_cast
from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.dtypes import DType, as_dtype
from tfbind._values.tensor import Tensor


def convert_image_dtype(image: Any, dtype: Any, saturate: bool = False, name: str | None = None) -> Tensor:
    """`image` in `dtype`, rescaled to its range. `saturate` clips what would overflow an integer."""
    image, dtype = convert_to_tensor(image), as_dtype(dtype)
    source = image.dtype
    if not dtype.is_floating and not dtype.is_integer:
        raise AttributeError(f"An image is of floats or integers, not {dtype.name}.")  # TensorFlow's type
    if source is dtype:
        return image
    if dtype.is_floating:
        if source.is_floating:
            return ops.Cast(image, DstT=dtype, name=name)
        return ops.Mul(ops.Cast(image, DstT=dtype), 1 / int(source.max), name=name)
    levels, gain = int(dtype.max) + 1, 1
    if not source.is_integer:
        image = ops.Mul(image, levels - 0.5)
    elif source.max > dtype.max:
        image = ops.FloorDiv(image, (int(source.max) + 1) // levels)
    else:
        gain = levels // (int(source.max) + 1)
    image = saturate_cast(image, dtype, name) if saturate else ops.Cast(image, DstT=dtype, name=name)
    return image if gain == 1 else ops.Mul(image, gain, name=name)


def in_floats(image: Any, takes_float64: bool = False) -> tuple[Tensor, DType]:
    """`image` in a float dtype of the kernels that adjust it, and the dtype that it had."""
    image = convert_to_tensor(image)
    dtype = image.dtype
    kept = dtype is dtypes.float32 or dtype is dtypes.float16 or (takes_float64 and dtype is dtypes.float64)
    return image if kept else convert_image_dtype(image, dtypes.float32), dtype
