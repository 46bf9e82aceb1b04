"""Discrete cosine transforms, each as a real Fourier transform of a longer signal."""

from __future__ import annotations

import math
from typing import Any

from tfbind._array._checks import need_rank
from tfbind._values import ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.tensor import Tensor
from tfbind.linalg._matrices import size_at
from tfbind.signal._fourier import COMPLEX_OF, irfft, rfft
from tfbind.signal._sizes import as_float, as_size, ramp, resized


def _turns(size: Any, dtype: Any, sign: int) -> Tensor:
    """exp(sign * i * pi * k / (2 * size)) for each k."""
    angles = ramp(size, dtype) * (sign * math.pi / 2) / as_float(size, dtype)
    return ops.Complex(ops.Cos(angles), ops.Sin(angles), Tout=COMPLEX_OF[dtype])


def _orthonormal(size: Any, dtype: Any, first: float) -> Tensor:
    """sqrt(1 / (2 * size)) for each k, where the first has the factor `first` under its root."""
    steps = ramp(size, dtype)
    weights = ops.SelectV2(ops.Equal(steps, 0), first, ops.OnesLike(steps))
    return ops.Sqrt(weights / (2 * as_float(size, dtype)))


def _second(x: Tensor, size: Any) -> Tensor:
    return ops.Real(rfft(x, [2 * size])[..., :size] * _turns(size, x.dtype, -1), Tout=x.dtype) * 2


def dct(
    input: Any, type: int = 2, n: Any = None, axis: int = -1, norm: str | None = None, name: str | None = None
) -> Tensor:
    """The cosine transform of type 1 to 4 along the last axis, which is cropped or padded to `n`."""
    if axis != -1:
        raise NotImplementedError(f"`axis` must be -1, but is {axis}.")
    n = None if n is None else as_size(n, "n")
    if n is not None and (n < 1) is True:
        raise ValueError(f"`n` must be positive, but is {n}.")
    if type not in (1, 2, 3, 4):
        raise ValueError(f"`type` must be 1, 2, 3 or 4, but is {type!r}.")
    if norm not in (None, "ortho") or (norm and type == 1):
        raise ValueError(f'`norm` must be None, or "ortho" for types 2 to 4, but is {norm!r}.')
    x = convert_to_tensor(input)
    dtype = x.dtype.base_dtype
    if dtype not in COMPLEX_OF:
        error = ValueError if dtype.is_floating or dtype.is_complex else TypeError
        raise error(f"`input` must be float32 or float64, but is {dtype.name}.")
    need_rank(x, 1, "input")
    x = x if n is None else resized(x, n)
    size = size_at(x, -1)
    if type == 1:
        if (size < 2) is True:
            raise ValueError(f"Type 1 needs at least 2 samples, but got {size}.")
        return ops.Real(rfft(ops.ConcatV2([x, x[..., -2:0:-1]], -1)), Tout=dtype, name=name)
    if type == 3:
        x = x * _orthonormal(size, dtype, 2.0) if norm else x
        spectrum = ops.Cast(x, DstT=COMPLEX_OF[dtype]) * _turns(size, dtype, 1)
        return ops.Mul(irfft(spectrum, [2 * size])[..., :size], 2 * as_float(size, dtype), name=name)
    y = _second(x, size) if type == 2 else _second(x, 2 * size)[..., 1::2]
    if norm:
        return ops.Mul(y, _orthonormal(size, dtype, 0.5 if type == 2 else 1.0), name=name)
    return ops.Identity(y, name=name)


def idct(
    input: Any, type: int = 2, n: Any = None, axis: int = -1, norm: str | None = None, name: str | None = None
) -> Tensor:
    """The inverse of `dct` with `norm="ortho"`. Without that, it is the inverse up to a factor."""
    return dct(input, {2: 3, 3: 2}.get(type, type), n, axis, norm, name)
