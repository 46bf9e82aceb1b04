"""The defaults that hold for all layers, losses and metrics."""

from __future__ import annotations

from typing import Any

from tfbind._values import dtypes

float_dtype = dtypes.float32
fuzz = 1e-7
image_format = "channels_last"


def floatx() -> str:
    """The name of the default float dtype."""
    return float_dtype.name


def set_floatx(value: str) -> None:
    """Set the default float dtype by name."""
    global float_dtype
    if not isinstance(value, str) or value not in ("bfloat16", "float16", "float32", "float64"):
        raise ValueError(f'`value` must be "bfloat16", "float16", "float32" or "float64", but is {value!r}.')
    float_dtype = dtypes.as_dtype(value)


def epsilon() -> float:
    """The small number that keeps logarithms and quotients finite."""
    return fuzz


def set_epsilon(value: float) -> None:
    """Set what `epsilon` gives."""
    global fuzz
    fuzz = value


def image_data_format() -> str:
    """Where images have their channels by default: "channels_last" or "channels_first"."""
    return image_format


def set_image_data_format(data_format: str) -> None:
    """Set what `image_data_format` gives."""
    global image_format
    if str(data_format).lower() not in ("channels_first", "channels_last"):
        raise ValueError(f'`data_format` must be "channels_first" or "channels_last", not {data_format!r}.')
    image_format = data_format.lower()


def dtype_or_floatx(dtype: Any) -> dtypes.DType:
    """The dtype for a name, a dtype or a policy, and the default float for None."""
    if dtype is None:
        return float_dtype
    dtype = getattr(dtype, "compute_dtype", dtype)
    return dtypes.as_dtype(dtype.removeprefix("mixed_") if isinstance(dtype, str) else dtype)
