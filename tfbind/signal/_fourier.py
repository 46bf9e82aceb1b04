"""Fourier transforms over the last one, two or three axes, or over any axes."""

from __future__ import annotations

import math
from typing import Any

from tfbind._array._checks import need_rank
from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.static import all_axes, static_value
from tfbind._values.tensor import Tensor
from tfbind.linalg._matrices import size_at
from tfbind.signal._sizes import as_float, as_size, at_least_zero, extended, resized

COMPLEX_OF = {dtypes.float32: dtypes.complex64, dtypes.float64: dtypes.complex128}


def fft(input: Any, name: str | None = None) -> Tensor:
    """The Fourier transform along the last axis."""
    return ops.FFT(input, name=name)


def fft2d(input: Any, name: str | None = None) -> Tensor:
    """The Fourier transform over the last two axes."""
    return ops.FFT2D(input, name=name)


def fft3d(input: Any, name: str | None = None) -> Tensor:
    """The Fourier transform over the last three axes."""
    return ops.FFT3D(input, name=name)


def ifft(input: Any, name: str | None = None) -> Tensor:
    """The inverse of `fft`."""
    return ops.IFFT(input, name=name)


def ifft2d(input: Any, name: str | None = None) -> Tensor:
    """The inverse of `fft2d`."""
    return ops.IFFT2D(input, name=name)


def ifft3d(input: Any, name: str | None = None) -> Tensor:
    """The inverse of `fft3d`."""
    return ops.IFFT3D(input, name=name)


def _lengths(fft_length: Any, count: int) -> list[Any]:
    lengths = fft_length if isinstance(fft_length, (list, tuple)) else convert_to_tensor(fft_length)
    if isinstance(lengths, Tensor) and lengths._dims in (None, (None,)):
        lengths = ops.Unpack(lengths, num=count)
    if len(lengths) != count:
        raise ValueError(f"`fft_length` must hold {count} sizes, but holds {len(lengths)}.")
    return [as_size(length, "fft_length") for length in lengths]


def _real_forward(op: Any, count: int, x: Any, fft_length: Any, name: str | None) -> Tensor:
    x = convert_to_tensor(x, dtype_hint=dtypes.float32)
    result = COMPLEX_OF.get(x.dtype.base_dtype)
    if result is None:
        raise ValueError(f"`input_tensor` must be float32 or float64, but is {x.dtype.name}.")
    need_rank(x, count, "input_tensor")
    if fft_length is None:
        return op(x, [size_at(x, axis) for axis in range(-count, 0)], Tcomplex=result, name=name)
    lengths = _lengths(fft_length, count)
    for axis, length in enumerate(lengths, -count):
        x = extended(x, length, axis)
    if (lengths[-1] > 0) is not True:  # the kernel aborts on a length of 0, unless its input is empty too
        x = x[..., : lengths[-1]]
    return op(x, lengths, Tcomplex=result, name=name)


def _real_inverse(op: Any, count: int, x: Any, fft_length: Any, name: str | None) -> Tensor:
    x = convert_to_tensor(x, dtype_hint=dtypes.complex64)
    if not x.dtype.is_complex:
        raise ValueError(f"`input_tensor` must be complex, but is {x.dtype.name}.")
    need_rank(x, count, "input_tensor")
    if fft_length is None:
        lengths = [size_at(x, axis) for axis in range(-count, 0)]
        lengths[-1] = at_least_zero(2 * (lengths[-1] - 1))
    else:
        lengths = _lengths(fft_length, count)
        for axis, length in enumerate([*lengths[:-1], lengths[-1] // 2 + 1], -count):
            x = extended(x, length, axis)
    if (lengths[-1] <= 0) is True and 0 not in (x._dims or ()):
        raise ValueError(f"The last `fft_length` must be positive, but is {lengths[-1]}.")
    return op(x, lengths, Treal=x.dtype.real_dtype, name=name)


def rfft(input_tensor: Any, fft_length: Any = None, name: str | None = None) -> Tensor:
    """The `n // 2 + 1` distinct bins of a real signal, which is first cropped or padded to `fft_length`."""
    return _real_forward(ops.RFFT, 1, input_tensor, fft_length, name)


def rfft2d(input_tensor: Any, fft_length: Any = None, name: str | None = None) -> Tensor:
    """`rfft` over the last two axes."""
    return _real_forward(ops.RFFT2D, 2, input_tensor, fft_length, name)


def rfft3d(input_tensor: Any, fft_length: Any = None, name: str | None = None) -> Tensor:
    """`rfft` over the last three axes."""
    return _real_forward(ops.RFFT3D, 3, input_tensor, fft_length, name)


def irfft(input_tensor: Any, fft_length: Any = None, name: str | None = None) -> Tensor:
    """The inverse of `rfft`. Without `fft_length`, the signal's length is taken to be even."""
    return _real_inverse(ops.IRFFT, 1, input_tensor, fft_length, name)


def irfft2d(input_tensor: Any, fft_length: Any = None, name: str | None = None) -> Tensor:
    """The inverse of `rfft2d`."""
    return _real_inverse(ops.IRFFT2D, 2, input_tensor, fft_length, name)


def irfft3d(input_tensor: Any, fft_length: Any = None, name: str | None = None) -> Tensor:
    """The inverse of `rfft3d`."""
    return _real_inverse(ops.IRFFT3D, 3, input_tensor, fft_length, name)


def _axes_and_lengths(x: Tensor, fft_length: Any, axes: Any) -> list[tuple[int, Any]]:
    if x._dims is None or (axes is not None and static_value(axes) is None):
        raise ValueError("The rank of `input_tensor` and the value of `axes` must be known.")
    rank = len(x._dims)
    if axes is None:
        axes = range(0 if fft_length is None else rank - len(fft_length), rank)
    else:
        axes = static_value(axes).tolist()  # type: ignore[union-attr]
    if not axes or not all(-rank <= axis < rank for axis in axes):
        raise ValueError(f"`axes` {list(axes)} must name some axes of a tensor of shape {x.shape}.")
    return list(zip(axes, [None] * len(axes) if fft_length is None else _lengths(fft_length, len(axes))))


def _over_axes(
    x: Any, fft_length: Any, axes: Any, norm: str | None, name: str | None, inverse: bool, real: bool
) -> Tensor:
    """One axis at a time, since the kernels for several axes exist only for GPUs."""
    if norm not in (None, "backward", "ortho", "forward"):
        raise ValueError(f'`norm` must be None, "backward", "ortho" or "forward", but is {norm!r}.')
    x = convert_to_tensor(x, dtype_hint=dtypes.float32 if real and not inverse else dtypes.complex64)
    steps = list(enumerate(_axes_and_lengths(x, fft_length, axes)))
    points = []
    for at, (axis, length) in steps if inverse else steps[::-1]:
        swap = list(range(len(x._dims)))
        swap[axis], swap[-1] = swap[-1], swap[axis]
        x = ops.Transpose(x, swap)
        before = size_at(x, -1) if length is None else length
        if real and at == len(steps) - 1:
            x = (irfft if inverse else rfft)(x, None if length is None else [length])
        else:
            x = (ifft if inverse else fft)(x if length is None else resized(x, length))
        points.append(size_at(x, -1) if inverse else before)
        x = ops.Transpose(x, swap)
    power = {"ortho": 0.5, "forward": 1.0}.get(norm or "")
    if power is None:
        return ops.Identity(x, name=name)
    scale = as_float(math.prod(points), x.dtype) ** power
    return (ops.Mul if inverse else ops.RealDiv)(x, scale, name=name)


def fftnd(
    input_tensor: Any,
    fft_length: Any = None,
    axes: Any = None,
    norm: str | None = None,
    name: str | None = None,
) -> Tensor:
    """The Fourier transform over `axes`, by default all. `norm` is as in NumPy."""
    return _over_axes(input_tensor, fft_length, axes, norm, name, inverse=False, real=False)


def ifftnd(
    input_tensor: Any,
    fft_length: Any = None,
    axes: Any = None,
    norm: str | None = None,
    name: str | None = None,
) -> Tensor:
    """The inverse of `fftnd`."""
    return _over_axes(input_tensor, fft_length, axes, norm, name, inverse=True, real=False)


def rfftnd(
    input_tensor: Any,
    fft_length: Any = None,
    axes: Any = None,
    norm: str | None = None,
    name: str | None = None,
) -> Tensor:
    """`fftnd` of a real signal, with only the distinct bins along the last of `axes`."""
    return _over_axes(input_tensor, fft_length, axes, norm, name, inverse=False, real=True)


def irfftnd(
    input_tensor: Any,
    fft_length: Any = None,
    axes: Any = None,
    norm: str | None = None,
    name: str | None = None,
) -> Tensor:
    """The inverse of `rfftnd`."""
    return _over_axes(input_tensor, fft_length, axes, norm, name, inverse=True, real=True)


def _shifted(x: Any, axes: Any, direction: int, name: str | None) -> Tensor:
    x = convert_to_tensor(x)
    axes = ops.Reshape(all_axes(x) if axes is None else axes, (-1,))
    axes = ops.Cast(axes, DstT=dtypes.int32)
    axes = ops.SelectV2(axes < 0, axes + ops.Rank(x), axes)
    return ops.Roll(x, ops.GatherV2(ops.Shape(x), axes, 0) // 2 * direction, axes, name=name)


def fftshift(x: Any, axes: Any = None, name: str | None = None) -> Tensor:
    """Move frequency zero to the middle of `axes`, by default all."""
    return _shifted(x, axes, 1, name)


def ifftshift(x: Any, axes: Any = None, name: str | None = None) -> Tensor:
    """The inverse of `fftshift`."""
    return _shifted(x, axes, -1, name)
