"""Window functions."""

from __future__ import annotations

import math
from typing import Any

from tfbind._array._casting import cast_tensor
from tfbind._array._checks import same
from tfbind._values import dtypes, ops
from tfbind._values.tensor import Tensor
from tfbind.signal._sizes import as_float, as_size, ramp


def _checked(window_length: Any, dtype: Any) -> tuple[Any, dtypes.DType]:
    dtype = dtypes.as_dtype(dtype)
    if not dtype.is_floating:
        raise ValueError(f"`dtype` must be floating, but is {dtype.name}.")
    return as_size(window_length, "window_length"), dtype


def _one_if_single(window: Tensor, length: Any, name: str | None) -> Tensor:
    return ops.SelectV2(same(length, 1), 1, window, name=name)


def _raised_cosine(window_length: Any, periodic: Any, dtype: Any, a: float, name: str | None) -> Tensor:
    length, dtype = _checked(window_length, dtype)
    periodic = int(periodic) if isinstance(periodic, int) else ops.Cast(periodic, DstT=dtypes.int32)
    period = length - 1 + periodic * (1 - length % 2)  # an odd window is symmetric either way
    angles = ramp(length, dtype) * (2 * math.pi) / as_float(period, dtype)
    return _one_if_single(a - (1 - a) * ops.Cos(angles), length, name)


def hann_window(
    window_length: Any, periodic: Any = True, dtype: Any = dtypes.float32, name: str | None = None
) -> Tensor:
    """The Hann window. A `periodic` one suits spectral analysis, and a symmetric one filters."""
    return _raised_cosine(window_length, periodic, dtype, 0.5, name)


def hamming_window(
    window_length: Any, periodic: Any = True, dtype: Any = dtypes.float32, name: str | None = None
) -> Tensor:
    """The Hamming window. A `periodic` one suits spectral analysis, and a symmetric one filters."""
    return _raised_cosine(window_length, periodic, dtype, 0.54, name)


def kaiser_window(
    window_length: Any, beta: Any = 12.0, dtype: Any = dtypes.float32, name: str | None = None
) -> Tensor:
    """The Kaiser window, which a larger `beta` makes narrower."""
    length, dtype = _checked(window_length, dtype)
    beta = cast_tensor(beta, dtype)
    places = ramp(length, dtype) * 2 / as_float(length - 1, dtype) - 1
    inner = beta * ops.Sqrt(ops.Relu(1 - places * places))
    return _one_if_single(ops.Exp(inner - beta) * ops.BesselI0e(inner) / ops.BesselI0e(beta), length, name)


def kaiser_bessel_derived_window(
    window_length: Any, beta: Any = 12.0, dtype: Any = dtypes.float32, name: str | None = None
) -> Tensor:
    """The Kaiser-Bessel derived window, for `mdct`. Its length is rounded down to an even one."""
    length, dtype = _checked(window_length, dtype)
    sums = ops.Cumsum(kaiser_window(length // 2 + 1, beta, dtype), 0)
    half = ops.Sqrt(sums[:-1] / sums[-1])
    return ops.ConcatV2([half, half[::-1]], 0, name=name)


def vorbis_window(window_length: Any, dtype: Any = dtypes.float32, name: str | None = None) -> Tensor:
    """The Vorbis window, for `mdct`."""
    length, dtype = _checked(window_length, dtype)
    inner = ops.Sin((ramp(length, dtype) + 0.5) * math.pi / as_float(length, dtype))
    return ops.Sin(inner * inner * (math.pi / 2), name=name)
