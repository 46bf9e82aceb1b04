"""Complex numbers and their parts."""

import math
from typing import Any

from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.tensor import Tensor


def complex(real: Any, imag: Any, name: str | None = None) -> Tensor:
    """real + imag * j, from two float32 or two float64 tensors."""
    real, imag = convert_to_tensor(real), convert_to_tensor(imag)
    dtype = real.dtype.base_dtype
    if dtype is not imag.dtype.base_dtype or dtype not in (dtypes.float32, dtypes.float64):
        raise TypeError(
            f"`real` and `imag` must both be float32 or float64, not {dtype.name} and {imag.dtype.name}."
        )
    whole = dtypes.complex64 if dtype is dtypes.float32 else dtypes.complex128
    return ops.Complex(real, imag, Tout=whole, name=name)


def real(input: Any, name: str | None = None) -> Tensor:
    """The real part. A real tensor is returned as it is."""
    x = convert_to_tensor(input)
    if x.dtype.is_complex:
        return ops.Real(x, Tout=x.dtype.real_dtype, name=name)
    if not x.dtype.is_numeric:
        raise TypeError(f"Only numbers have a real part, but the dtype is {x.dtype.name}.")
    return x


def imag(input: Any, name: str | None = None) -> Tensor:
    """The imaginary part, which is zero for a real tensor."""
    x = convert_to_tensor(input)
    return (
        ops.Imag(x, Tout=x.dtype.real_dtype, name=name) if x.dtype.is_complex else ops.ZerosLike(x, name=name)
    )


def angle(input: Any, name: str | None = None) -> Tensor:
    """The angle from the positive real axis, between -pi and pi."""
    x = convert_to_tensor(input)
    if x.dtype.is_complex:
        return ops.Angle(x, Tout=x.dtype.real_dtype, name=name)
    return ops.SelectV2(x < 0, convert_to_tensor(math.pi, x.dtype), 0, name=name)


def conj(x: Any, name: str | None = None) -> Tensor:
    """The complex conjugate. A real tensor is returned as it is."""
    x = convert_to_tensor(x)
    if x.dtype.is_complex or x.dtype is dtypes.variant:
        return ops.Conj(x, name=name)
    if not x.dtype.is_floating and not x.dtype.is_integer:
        raise TypeError(f"Only numbers have a conjugate, but the dtype is {x.dtype.name}.")
    return x
