"""Operators that are convolutions, and are applied by Fourier transforms."""
# ruff: noqa: ARG002, RUF012  (`_start` reads the hints from `locals()`)

from __future__ import annotations

import math
from typing import Any

import numpy as np

import tfbind as tf
from tfbind._operators import hints, shapes
from tfbind._operators.base import LinearOperator, adjoint_if
from tfbind._operators.diagonal import ByEigenvalues
from tfbind._operators.specs import make_composite_tensor


def _complex(x: Any) -> tf.Tensor:
    return tf.cast(x, tf.complex128 if x.dtype.real_dtype == tf.float64 else tf.complex64)


def _as(x: tf.Tensor, dtype: tf.DType) -> tf.Tensor:
    return tf.cast(x if dtype.is_complex else tf.math.real(x), dtype)


class _Circulant(ByEigenvalues):
    block_depth: int
    _composite_tensor_fields = ("spectrum", "input_output_dtype")
    spectrum = property(lambda self: self._spectrum, doc="The Fourier transform of the kernel.")

    def __init__(
        self,
        spectrum: Any,
        input_output_dtype: Any = tf.complex64,
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = True,
        name: str | None = None,
    ) -> None:
        self._spectrum = shapes.of_rank(spectrum, self.block_depth, "spectrum")
        self._start(
            input_output_dtype,
            locals(),
            is_square=True,
            is_self_adjoint=not self._spectrum.dtype.is_complex or None,
        )

    @property
    def _experimental_parameter_ndims_to_matrix_ndims(self) -> Any:  # type: ignore[override]
        return {"spectrum": self.block_depth}

    @property
    def block_shape(self) -> tf.TensorShape:
        """The shape of the grid on which the operator convolves."""
        return self._spectrum.shape[-self.block_depth :]

    def block_shape_tensor(self) -> tf.Tensor:
        """`block_shape` as a tensor."""
        return tf.convert_to_tensor(self._grid(), tf.int32)

    def _grid(self) -> list[Any]:
        return [shapes.size(self._spectrum, axis) for axis in range(-self.block_depth, 0)]

    def _layout(self, ruler: Any) -> tuple[Any, ...]:
        count = math.prod(ruler.size(self._spectrum, axis) for axis in range(-self.block_depth, 0))
        return [ruler.batch(self._spectrum, self.block_depth)], count, count

    def _transform(self, x: Any, inverse: bool = False) -> tf.Tensor:
        return getattr(tf.signal, "i" * inverse + ("fft", "fft2d", "fft3d")[self.block_depth - 1])(x)

    def convolution_kernel(self, name: str = "convolution_kernel") -> tf.Tensor:
        """The kernel: the operator's first column, on the grid."""
        return _as(self._transform(_complex(self._spectrum), inverse=True), self.dtype)

    def assert_hermitian_spectrum(self, name: str = "assert_hermitian_spectrum") -> Any:
        """An op that raises InvalidArgumentError unless the kernel is real, within rounding."""
        parts = tf.abs(tf.math.imag(self._transform(_complex(self._spectrum), inverse=True)))
        bound = np.finfo(parts.dtype.as_numpy_dtype).eps * tf.cast(shapes.size(self, -1), parts.dtype)
        return tf.debugging.assert_less(parts, bound, message="The spectrum is not Hermitian.")

    def _convolved(self, x: Any, spectrum: tf.Tensor, adjoint: bool) -> tf.Tensor:
        grids = shapes.reshaped(tf.linalg.matrix_transpose(tf.cast(x, spectrum.dtype)), 1, self._grid())
        factors = tf.expand_dims(tf.math.conj(spectrum) if adjoint else spectrum, -1 - self.block_depth)
        grids = self._transform(factors * self._transform(grids), inverse=True)
        rows = shapes.reshaped(grids, self.block_depth, [shapes.size(self, -1)])
        return _as(tf.linalg.matrix_transpose(rows), self.dtype)

    def _matmul(self, x: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        return self._convolved(adjoint_if(x, adjoint_arg), _complex(self._spectrum), adjoint)

    def _solve(self, rhs: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        return self._convolved(adjoint_if(rhs, adjoint_arg), 1 / _complex(self._spectrum), adjoint)

    def _eigvals(self) -> tf.Tensor:
        return shapes.reshaped(
            tf.convert_to_tensor(self._spectrum), self.block_depth, [shapes.size(self, -1)]
        )

    def _determinant(self) -> tf.Tensor:
        return _as(tf.reduce_prod(self._eigvals(), -1), self.dtype)

    def _diag_part(self) -> tf.Tensor:
        mean = _as(tf.reduce_mean(self._eigvals(), -1, keepdims=True), self.dtype)
        return tf.broadcast_to(mean, shapes.sizes(self)[:-1])

    def _linop_adjoint(self) -> LinearOperator:
        return type(self)(tf.math.conj(self._spectrum), self.dtype, **hints.of(self))

    def _linop_inverse(self) -> LinearOperator:
        return type(self)(1 / tf.convert_to_tensor(self._spectrum), self.dtype, **hints.of(self))

    def _linop_matmul(self, left_operator: Any, right_operator: Any) -> Any:
        left, right = left_operator, right_operator
        if type(left) is not type(right) or not left.block_shape.is_compatible_with(right.block_shape):
            return super()._linop_matmul(left, right)
        a, b = left.spectrum, right.spectrum
        product = tf.multiply(a, b) if a.dtype == b.dtype else _complex(a) * _complex(b)
        return type(left)(product, left.dtype, **hints.of_product(left, right, commute=True))


@make_composite_tensor
class LinearOperatorCirculant(_Circulant):
    """Circular convolution with the kernel whose Fourier transform is `spectrum`, of shape `[..., N]`.

    For a real `input_output_dtype` the kernel must be real, and what rounding leaves of imaginary parts is
    dropped.
    """

    block_depth = 1


@make_composite_tensor
class LinearOperatorCirculant2D(_Circulant):
    """`LinearOperatorCirculant` on a grid of two axes, which are the last two of `spectrum`."""

    block_depth = 2


@make_composite_tensor
class LinearOperatorCirculant3D(_Circulant):
    """`LinearOperatorCirculant` on a grid of three axes, which are the last three of `spectrum`."""

    block_depth = 3


@make_composite_tensor
class LinearOperatorToeplitz(LinearOperator):
    """Matrices with constant diagonals, from their first `col` and `row`. `row[0]` is ignored."""

    _composite_tensor_fields = ("col", "row")
    _experimental_parameter_ndims_to_matrix_ndims = {"col": 1, "row": 1}
    col = property(lambda self: self._col, doc="The first column.")
    row = property(lambda self: self._row, doc="The first row.")

    def __init__(
        self,
        col: Any,
        row: Any,
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = None,
        name: str = "LinearOperatorToeplitz",
    ) -> None:
        self._col = shapes.of_rank(col, 1, "col")
        self._row = shapes.of_rank(row, 1, "row", self._col.dtype)
        self._start(self._col.dtype, locals(), is_square=True)
        self._shape()  # which checks that they fit

    def _layout(self, ruler: Any) -> tuple[Any, ...]:
        count = ruler.same(ruler.size(self._col, -1), ruler.size(self._row, -1))
        return [ruler.batch(self._col, 1), ruler.batch(self._row, 1)], count, count

    def _kernel(self) -> tf.Tensor:
        """The first column of a circulant matrix of twice the size, in whose corner this one stands."""
        col, row = shapes.same_batch([self._col, self._row], 1)
        return tf.concat([col, tf.zeros_like(col[..., :1]), tf.reverse(row[..., 1:], [-1])], -1)

    def _matmul(self, x: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        x = adjoint_if(x, adjoint_arg)
        circulant = LinearOperatorCirculant(tf.signal.fft(_complex(self._kernel())), self.dtype)
        return circulant.matmul(tf.concat([x, tf.zeros_like(x)], -2), adjoint)[
            ..., : shapes.size(self, -1), :
        ]

    def _diag_part(self) -> tf.Tensor:
        return tf.broadcast_to(self._col[..., :1], shapes.sizes(self)[:-1])

    def _to_dense(self) -> tf.Tensor:
        places = tf.range(count := shapes.size(self, -1))
        return tf.gather(self._kernel(), (places[:, None] - places) % (2 * count), axis=-1)
