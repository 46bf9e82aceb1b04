"""Fourier transforms. Each is linear, so its gradient is its adjoint: the inverse, rescaled."""

import math
from typing import Any

from tfbind._values import dtypes, ops
from tfbind._values.static import shape_of, static_value
from tfbind._values.tensor import Tensor
from tfbind.autodiff._record import Record
from tfbind.autodiff._registry import rule
from tfbind.autodiff.rules._common import of_input


def _axes(op: Record) -> tuple[int, str]:
    """How many axes are transformed, and the suffix that says so in an op's name."""
    suffix = op.type.partition("FFT")[2]
    return int(suffix[:1] or 1), suffix


def _points(sizes: Any, dtype: dtypes.DType) -> Any:
    return math.prod(sizes) if type(sizes) is tuple else ops.Cast(ops.Prod(sizes, 0), DstT=dtype)


def _lengths(op: Record) -> Any:
    known = static_value(op.inputs[1])
    return op.inputs[1] if known is None else tuple(known.tolist())


def _padded(x: Tensor, shape: Any) -> Tensor:
    """`x` with zeros after it along each axis, up to `shape`."""
    if type(shape) is tuple and x._dims == shape:
        return x
    missing = shape - ops.Shape(x)
    return ops.Pad(x, ops.Pack([ops.ZerosLike(missing), missing], axis=1))


def _uncropped(op: Record, grad: Tensor) -> Tensor:
    """The gradient of the whole input, of which the op took only the start if it was longer."""
    return of_input(op, 0, _padded(grad, op.input_shape(0)))


@rule("FFT", "FFT2D", "FFT3D")
def _forward(op: Record, grad: Tensor) -> Any:
    count, suffix = _axes(op)
    return getattr(ops, "IFFT" + suffix)(grad) * _points(shape_of(grad)[-count:], grad.dtype)


@rule("IFFT", "IFFT2D", "IFFT3D")
def _inverse(op: Record, grad: Tensor) -> Any:
    count, suffix = _axes(op)
    return getattr(ops, "FFT" + suffix)(grad) / _points(shape_of(grad)[-count:], grad.dtype)


@rule("RFFT", "RFFT2D", "RFFT3D", inputs=(1,))
def _real_forward(op: Record, grad: Tensor) -> Any:
    lengths, real = _lengths(op), grad.dtype.real_dtype
    spectrum = _padded(grad, ops.ConcatV2([ops.Shape(grad)[:-1], lengths[-1:]], 0))
    signal = ops.Real(getattr(ops, "IFFT" + _axes(op)[1])(spectrum), Tout=real)
    return _uncropped(op, signal * _points(lengths, real))


@rule("IRFFT", "IRFFT2D", "IRFFT3D", inputs=(1,))
def _real_inverse(op: Record, grad: Tensor) -> Any:
    lengths, dtype = _lengths(op), op.input_dtype(0)
    spectrum = getattr(ops, "RFFT" + _axes(op)[1])(grad, lengths, Tcomplex=dtype)
    # Each bin also stands for its mirror image, except the constant one and the one at Nyquist's frequency.
    bins = ops.Range(0, lengths[-1] // 2 + 1, 1)
    copies = ops.Cast(ops.SelectV2(ops.Equal(bins * 2 % lengths[-1], 0), 1, 2), DstT=dtype)
    return _uncropped(op, spectrum * (copies / _points(lengths, dtype)))
